// The session properties that have a control beside the picture, and a link's share of them.

import { el, sqlText } from "./dom.ts";
import type { Engine } from "./engine.ts";
import { type Label, t } from "./text.ts";

const CONTROLS = {
  join_distribution_type: ["distribution", ["AUTOMATIC", "BROADCAST", "PARTITIONED"]],
  worker_count: ["workers", ["1", "2", "4", "8", "16", "32", "100"]],
  join_max_broadcast_table_size: ["broadcastLimit", ["100kB", "1MB", "4MB", "10MB", "100MB", "1GB"]],
  query_max_memory_per_node: ["memoryLimit", ["1MB", "5MB", "10MB", "30MB", "100MB", "1GB", "10GB"]],
} satisfies Record<string, [Label, string[]]>;

type Name = keyof typeof CONTROLS;
export type Settings = [name: Name, value: string][];

export const NAMES = Object.keys(CONTROLS) as Name[];

export function setSession(name: Name, value: string): string {
  return `SET SESSION ${name} = ${/^\d+$/.test(value) ? value : sqlText(value)}`;
}

export async function settingsOf(engine: Engine): Promise<Settings> {
  const listed = await engine.rows("SHOW SESSION");
  return NAMES.map((name) => [name, listed.find((row) => row[0] === name)?.[1] ?? ""]);
}

export class Controls {
  readonly #selects: [Name, HTMLSelectElement][];

  constructor(change: (statement: string) => unknown) {
    this.#selects = NAMES.map((name) => {
      const select = el("select", { name }, ...CONTROLS[name][1].map((value) => el("option", {}, value)));
      select.onchange = () => void change(setSession(name, select.value));
      return [name, select];
    });
  }

  get elements(): HTMLElement[] {
    return this.#selects.map(([name, select]) => el("label", { title: name }, t(CONTROLS[name][0]), select));
  }

  /** Shows what the session has, which a typed SET SESSION may have changed. */
  async follow(engine: Engine): Promise<void> {
    const settings = new Map(await settingsOf(engine));
    for (const [name, select] of this.#selects) {
      const value = settings.get(name) ?? "";
      if (![...select.options].some((option) => option.value === value))
        select.append(el("option", {}, value));
      select.value = value;
    }
  }
}
