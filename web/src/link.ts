// A script and its settings in the part of an address after `#`, which no server is sent.

import { NAMES, type Settings } from "./settings.ts";

const VERSION = "1";

export interface Link {
  script: string;
  settings: Settings;
}

export function addressOf({ script, settings }: Link): string {
  const fields = new URLSearchParams([["v", VERSION], ...settings, ["sql", script]]);
  return new URL(`#${fields.toString()}`, location.href).href;
}

export function linkIn(hash: string): Link | "too new" | undefined {
  const fields = new URLSearchParams(hash.slice(1));
  const version = fields.get("v");
  if (version === null) return undefined;
  if (version !== VERSION) return "too new";
  const settings = NAMES.flatMap((name): Settings => {
    const value = fields.get(name);
    return value === null ? [] : [[name, value]];
  });
  return { script: fields.get("sql") ?? "", settings };
}
