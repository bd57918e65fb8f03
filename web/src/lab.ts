// The lab: the editor, its results, the tables and the history, beside the live picture.

import { askAboutFile, askForPaste, showLink } from "./dialogs.ts";
import { button, el, fileButton, sqlName } from "./dom.ts";
import { Editor, vocabulary } from "./editor.ts";
import { type Engine, EngineError, errorOf } from "./engine.ts";
import { addressOf, type Link } from "./link.ts";
import { MOST_ROWS, Picture } from "./picture.ts";
import type { Outcome } from "./protocol.ts";
import { errorView, outcomeView } from "./results.ts";
import { setSession, settingsOf } from "./settings.ts";
import { store, stored } from "./store.ts";
import { t } from "./text.ts";

const JOIN = `SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o
JOIN customer c ON o.custkey = c.custkey`;

const LONGEST_HISTORY = 50;
const LARGEST_FILE = 200 * 2 ** 20;
/** A query that took longer is not run a second time for its picture. */
const QUICK_MS = 3000;
/** Painting each of a script's results as it comes would take the processor from the next statement. */
const SHOW_EVERY_MS = 250;

export async function giveFile(engine: Engine, file: File): Promise<void> {
  if (file.size > LARGEST_FILE) {
    throw new EngineError({ name: "INVALID_ARGUMENTS", message: t("fileTooLarge"), place: null });
  }
  await engine.call("file", { name: file.name }, new Uint8Array(await file.arrayBuffer()));
}

export class Lab {
  readonly dom: HTMLElement;
  readonly picture: Picture;

  readonly #engine: Engine;
  readonly #banner = el("div");
  readonly #results = el("div", { className: "results", role: "log", ariaLabel: t("results") });
  readonly #tables = el("div");
  readonly #history = el("ol", { className: "history" });
  readonly #editor = new Editor(
    stored().draft ?? `${JOIN};\n`,
    () => this.#run(),
    (draft) => {
      if (!this.#link) store((it) => (it.draft = draft));
    },
  );
  /** The one whose script is in the editor, and has not been run or discarded. */
  #link: Link | undefined;
  /** The statement whose plan is all that the results show. */
  #explained: string | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.picture = new Picture(engine, () => this.#followControls());
    const use = (file: File, statement?: string) => this.#useFile(file, statement);
    const share = async () => {
      showLink(addressOf({ script: this.#editor.text, settings: await settingsOf(engine) }));
    };
    const work = el(
      "section",
      { className: "work" },
      this.#banner,
      this.#editor.dom,
      el(
        "div",
        { className: "toolbar" },
        button(t("run"), () => this.#run(), "primary"),
        ...["EXPLAIN", "EXPLAIN WHY", "COMPARE"].map((prefix) => button(prefix, () => this.#run(prefix))),
      ),
      el("p", { className: "faint keys" }, t("keys")),
      this.#results,
      el(
        "div",
        { className: "toolbar" },
        button(t("paste"), () => {
          askForPaste(use);
        }),
        fileButton(t("openFile"), (file) => {
          askAboutFile(file, use);
        }),
        button(t("share"), share),
      ),
      el("details", {}, el("summary", {}, t("tables")), this.#tables),
      el("details", {}, el("summary", {}, t("history")), this.#history),
    );
    this.dom = el("div", { className: "lab" }, work, this.picture.dom);
    this.#listHistory();
  }

  /** `query` is the one to picture. A visit begins with the lesson's join. */
  async open(query = JOIN): Promise<void> {
    if (this.#editor.text.startsWith(query)) await this.#explain(`EXPLAIN ${query}`);
    // The forecast comes at once, and the run takes a moment.
    await this.picture.draw(0, false, query);
    await this.#followSession();
    await this.picture.draw(MOST_ROWS);
  }

  async offer(link: Link | "too new"): Promise<void> {
    if (link === "too new") {
      this.#banner.replaceChildren(el("p", { className: "banner", role: "alert" }, t("linkTooNew")));
    } else {
      [this.#link, this.#editor.text] = [link, link.script];
      const discard = () => {
        this.#editor.text = stored().draft ?? `${JOIN};\n`;
        this.#dropLink();
      };
      const settings = link.settings.map((setting) => `${setSession(...setting)};`).join("\n");
      const choices = [button(t("linkRun"), () => this.#run(), "primary"), button(t("linkDiscard"), discard)];
      this.#results.replaceChildren();
      this.#banner.replaceChildren(
        el(
          "div",
          { className: "banner" },
          el("p", {}, t("linked")),
          el("pre", {}, settings),
          el("div", { className: "toolbar" }, ...choices),
        ),
      );
    }
    await this.#followSession();
  }

  takeFile(file: File): void {
    askAboutFile(file, (file, statement) => this.#useFile(file, statement));
  }

  #dropLink(): void {
    this.#link = undefined;
    this.#banner.replaceChildren();
    history.replaceState(null, "", "#");
  }

  async #useFile(file: File, statement?: string): Promise<void> {
    await this.#showing(async () => {
      await giveFile(this.#engine, file);
      if (statement === undefined) this.#editor.text = await this.#engine.call("text", { name: file.name });
      else await this.#execute([{ sql: statement }]);
    });
  }

  /** With a prefix such as EXPLAIN, the script's last query is given to that statement. */
  async #run(prefix?: string): Promise<void> {
    const [script, settings] = [this.#editor.text, this.#link?.settings ?? []];
    if (this.#link) this.#dropLink();
    this.#editor.clearError();
    store(
      (it) =>
        (it.history = [...new Set([script.trim(), ...it.history])].filter(Boolean).slice(0, LONGEST_HISTORY)),
    );
    this.#listHistory();
    await this.#showing(async () => {
      const statements = await this.#engine.call("split", { script });
      const last = statements.at(-1);
      const before = settings.map((setting) => ({ sql: setSession(...setting) }));
      // On a line of its own, so that the query's columns stay where they are.
      const prefixed =
        prefix && last ? [{ ...last, sql: `${prefix}\n${last.sql}`, addedLines: 1 }] : statements;
      await this.#execute([...before, ...prefixed]);
    });
  }

  async #execute(statements: { sql: string; start?: number; addedLines?: number }[]): Promise<void> {
    const began = performance.now();
    let [query, isChange, diagnosis] = [this.picture.query, false, ""];
    const unseen = new DocumentFragment();
    const show = () => {
      this.#results.append(unseen);
    };
    const timer = setInterval(show, SHOW_EVERY_MS);
    try {
      for (const { sql, start, addedLines = 0 } of statements) {
        const outcome = await this.#engine.call("run", { sql });
        unseen.append(
          outcomeView(outcome, start === undefined ? undefined : this.#mark(outcome, start, addedLines)),
        );
        isChange ||= outcome.changesSession;
        if (statements.length === 1 && outcome.isPlan) this.#explained = sql;
        // A query that broke a limit is worth a picture, and one that is wrong has none.
        if (!outcome.error || /^EXCEEDED_(LOCAL|GLOBAL)/.test(outcome.error.name)) {
          [query, diagnosis] = [outcome.query ?? query, outcome.isDiagnosis ? sql : ""];
        }
        if (outcome.error) break;
      }
    } finally {
      clearInterval(timer);
      show();
    }
    const mostRows = performance.now() - began < QUICK_MS ? MOST_ROWS : 0;
    if (diagnosis) await this.picture.drawDiagnosis(diagnosis);
    else if (query !== this.picture.query) await this.picture.draw(mostRows, false, query);
    else if (isChange) await this.picture.draw(mostRows, true);
    if (isChange) await this.#followSession();
  }

  #mark({ error }: Outcome, start: number, addedLines: number): number | undefined {
    if (!error?.place) return undefined;
    const place = { ...error.place, line: Math.max(1, error.place.line - addedLines) };
    return this.#editor.markError({ ...error, place }, start);
  }

  async #explain(sql: string): Promise<void> {
    await this.#showing(async () => {
      this.#results.append(outcomeView(await this.#engine.call("run", { sql })));
      this.#explained = sql;
    });
  }

  /** A plan that is on show would no longer be the session's, so it is made again. */
  async #followControls(): Promise<void> {
    if (this.#explained) await this.#explain(this.#explained);
    await this.#followSession();
  }

  async #showing(work: () => Promise<void>): Promise<void> {
    this.#explained = undefined;
    this.#results.replaceChildren();
    await work().catch((cause: unknown) => {
      this.#results.append(errorView(errorOf(cause)));
    });
  }

  /** Brings the controls, the list of tables and the editor's completion up to date. */
  async #followSession(): Promise<void> {
    const engine = this.#engine;
    const follow = async () => {
      await this.picture.controls.follow(engine);
      const columns = await engine.rows(
        "SELECT table_name, array_join(array_agg(column_name), chr(10)) FROM information_schema.columns " +
          "WHERE table_schema = current_schema GROUP BY 1 ORDER BY 1",
      );
      vocabulary.tables = Object.fromEntries(
        columns.map(([table = "", names = ""]) => [table, names.split("\n")]),
      );
      this.#tables.replaceChildren(...Object.keys(vocabulary.tables).map((table) => this.#tableEntry(table)));
      if (vocabulary.others.length > 0) return;
      const properties = (await engine.rows("SHOW SESSION")).map(([name = ""]) => name);
      vocabulary.others = [...new Set([...(await engine.call("functions", {})), ...properties])].map(
        (label) => ({ label }),
      );
    };
    // A Cancel may cut this short. The next change makes up for it.
    await follow().catch(() => undefined);
  }

  #tableEntry(table: string): HTMLElement {
    const [content, entry] = [el("div"), el("details", {}, el("summary", {}, table))];
    entry.append(content);
    entry.ontoggle = () => {
      if (!entry.open) return;
      this.#engine.call("run", { sql: `SHOW STATS FOR ${sqlName(table)}` }).then(
        (outcome) => {
          content.replaceChildren(outcomeView(outcome));
        },
        () => (entry.open = false),
      );
    };
    return entry;
  }

  #listHistory(): void {
    const recall = (script: string) => () => {
      this.#editor.text = script;
      this.#editor.focus();
    };
    const entries = stored().history.map((script) => el("li", {}, button(script, recall(script))));
    this.#history.replaceChildren(
      ...(entries.length > 0 ? entries : [el("li", { className: "faint" }, t("noHistory"))]),
    );
  }
}
