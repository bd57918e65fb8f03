// The live picture: the last query, drawn again by the report's code after every change.

import { button, el, sqlName, sqlText } from "./dom.ts";
import { type Engine, errorOf } from "./engine.ts";
import { errorView } from "./results.ts";
import { Controls } from "./settings.ts";
import { t } from "./text.ts";

/** A query that reads more is forecast, until the user asks for it to be run. */
export const MOST_ROWS = 10_000_000;

interface Inputs {
  inputTableColumnInfos: { table: { catalog: string; schemaTable: { schema: string; table: string } } }[];
}

export class Picture {
  readonly dom: HTMLElement;
  readonly controls = new Controls((statement) => this.#change(() => [statement]));
  query: string | undefined;

  readonly #engine: Engine;
  readonly #onChange: () => Promise<void>;
  readonly #subject = el("pre", { className: "subject" }, t("noPicture"));
  readonly #problem = el("div");
  // The page in it has no script, and could run none.
  readonly #frame = el("iframe", { title: t("picture"), hidden: true });
  readonly #measure = button(t("measure"), () => this.draw(Number.MAX_SAFE_INTEGER));

  /** `onChange` is called when a control has changed the session. */
  constructor(engine: Engine, onChange: () => Promise<void>) {
    this.#engine = engine;
    this.#onChange = onChange;
    this.#measure.hidden = true;
    this.#frame.sandbox.add("allow-same-origin");
    const fits = new ResizeObserver(([page]) => {
      if (page) this.#frame.style.height = `${String(Math.ceil(page.contentRect.height) + 20)}px`;
    });
    this.#frame.onload = () => {
      fits.disconnect();
      if (this.#frame.contentDocument) fits.observe(this.#frame.contentDocument.body);
    };
    const forEachTable = (statement: (catalog: string, schema: string, table: string) => string) => () =>
      this.#change(async () => (await this.#tables()).map((name) => statement(...name)));
    this.dom = el(
      "section",
      { className: "picture" },
      el("h2", {}, t("picture")),
      el(
        "div",
        { className: "controls" },
        ...this.controls.elements,
        button(
          "ANALYZE",
          forEachTable((...name) => `ANALYZE ${sqlName(...name)}`),
          "primary",
        ),
        button(
          t("dropStatistics"),
          forEachTable(
            (catalog, schema, table) =>
              `CALL ${sqlName(catalog)}.system.drop_stats(${sqlText(schema)}, ${sqlText(table)})`,
          ),
        ),
        this.#measure,
      ),
      this.#subject,
      this.#problem,
      this.#frame,
    );
  }

  /** With `isChange`, what was drawn last stands beside it. */
  async draw(mostRows: number, isChange = false, query = this.query): Promise<void> {
    if (query === undefined) return;
    await this.#reporting(async () => {
      const drawn = await this.#engine.call("picture", { query, mostRows, isChange });
      if (!drawn) return;
      this.query = query;
      this.#show(drawn.page, query);
      this.#measure.hidden = !drawn.isForecast;
    });
  }

  async drawDiagnosis(statement: string): Promise<void> {
    await this.#reporting(async () => {
      this.#show(await this.#engine.call("report", {}), statement);
      [this.query, this.#measure.hidden] = [undefined, true];
    });
  }

  #show(page: string, subject: string): void {
    [this.#frame.srcdoc, this.#frame.hidden, this.#subject.textContent] = [page, false, subject];
    this.#frame.classList.remove("stale");
  }

  async #tables(): Promise<[string, string, string][]> {
    if (this.query === undefined) return [];
    const plan = JSON.parse((await this.#engine.rows(`EXPLAIN (TYPE IO) ${this.query}`)).join("")) as Inputs;
    return plan.inputTableColumnInfos.map(({ table: { catalog, schemaTable } }) => [
      catalog,
      schemaTable.schema,
      schemaTable.table,
    ]);
  }

  async #change(statements: () => string[] | Promise<string[]>): Promise<void> {
    const hasChanged = await this.#reporting(async () => {
      for (const sql of await statements()) await this.#engine.rows(sql);
    });
    if (hasChanged) await this.draw(MOST_ROWS, true);
    await this.#onChange();
  }

  /** Whether the work succeeded. If not, the picture is greyed, since it may no longer be true. */
  async #reporting(work: () => Promise<void>): Promise<boolean> {
    this.#problem.replaceChildren();
    try {
      await work();
      return true;
    } catch (cause) {
      this.#problem.append(errorView(errorOf(cause)));
      this.#frame.classList.add("stale");
      return false;
    }
  }
}
