// A statement's outcome as elements.

import { el } from "./dom.ts";
import type { Outcome, SqlError, Table } from "./protocol.ts";
import { language, t } from "./text.ts";

const TEXT_COLUMNS = ["Query Plan", "Diagnosis", "Create Table", "Create View"];

export function outcomeView({ table, status, notices, summary, error }: Outcome, line?: number): HTMLElement {
  return el(
    "div",
    { className: "outcome" },
    table && tableView(table),
    status && el("p", { className: "status" }, status),
    error && errorView(error, line),
    ...notices.map((notice) => el("p", { className: "notice" }, notice)),
    summary && el("p", { className: "faint" }, summary),
  );
}

export function errorView({ name, message }: SqlError, line?: number): HTMLElement {
  const place = line === undefined ? "" : `, ${t("line")} ${String(line)}`;
  return el(
    "div",
    { className: "error", role: "alert" },
    el("b", {}, name + place),
    el("pre", { tabIndex: 0 }, message),
  );
}

export function tableView({ columns, rows, rowCount }: Table): HTMLElement {
  if (rowCount === 1 && columns.length === 1 && TEXT_COLUMNS.includes(columns[0]?.name ?? "")) {
    return el("pre", { className: "plan", tabIndex: 0 }, rows[0]?.[0]);
  }
  const cell = (tag: "th" | "td") => (text: string, at: number) =>
    el(tag, { className: columns[at]?.isNumber ? "number" : "" }, text);
  const count = (number: number) => number.toLocaleString(language());
  const part = rows.length < rowCount ? `, ${t("shown")} ${count(rows.length)}` : "";
  const table = el(
    "table",
    {},
    el("thead", {}, el("tr", {}, ...columns.map(({ name }) => name).map(cell("th")))),
    el("tbody", {}, ...rows.map((row) => el("tr", {}, ...row.map(cell("td"))))),
  );
  return el(
    "div",
    {},
    el("div", { className: "scrolls", tabIndex: 0 }, table),
    el("p", { className: "faint" }, `${t("rows")}: ${count(rowCount)}${part}`),
  );
}
