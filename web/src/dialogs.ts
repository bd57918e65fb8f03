// The dialogs that take a pasted plan or a file, and the one that gives a link.

import { button, el, sqlName, sqlText } from "./dom.ts";
import { t } from "./text.ts";

const PASTED = "pasted.txt";

/** Gives the engine a file, and runs a statement that reads it. Without one, the file is a script. */
export type UseFile = (file: File, statement?: string) => unknown;

function open(title: string, content: (close: () => void) => Node[]): void {
  const dialog = el("dialog", { ariaLabel: title });
  const close = () => {
    dialog.close();
  };
  dialog.onclose = () => {
    dialog.remove();
  };
  dialog.append(el("h2", {}, title), ...content(close), button(t("close"), close));
  document.body.append(dialog);
  dialog.showModal();
}

function choices(name: string, choose: (statement: string) => unknown): HTMLElement[] {
  return [
    button(t("diagnose"), () => choose(`DIAGNOSE ${sqlText(name)}`), "primary"),
    button(t("importTables"), () => choose(`IMPORT TABLES FROM ${sqlText(name)}`)),
  ];
}

export function askForPaste(use: UseFile): void {
  open(t("paste"), (close) => {
    const text = el("textarea", { rows: 12, spellcheck: false, ariaLabel: t("paste") });
    const choose = (statement: string) => (close(), use(new File([text.value], PASTED), statement));
    return [
      el("p", {}, t("pasteNote")),
      text,
      el("div", { className: "toolbar" }, ...choices(PASTED, choose)),
    ];
  });
}

export function askAboutFile(file: File, use: UseFile): void {
  open(file.name, (close) => {
    const choose = (statement?: string) => (close(), use(file, statement));
    const table = file.name
      .replace(/\.[^.]*$/, "")
      .toLowerCase()
      .replace(/[^\p{L}\d]+/gu, "_");
    return [
      el("p", {}, t("fileNote")),
      el(
        "div",
        { className: "toolbar" },
        ...choices(file.name, choose),
        button(t("load"), () => choose(`LOAD TABLE ${sqlName(table)} FROM ${sqlText(file.name)}`)),
        button(t("asScript"), () => choose()),
      ),
    ];
  });
}

export function showLink(address: string): void {
  const field = el("textarea", { rows: 4, readOnly: true, value: address, ariaLabel: t("share") });
  open(t("share"), () => [el("p", {}, t("shareNote")), field]);
  field.select();
}
