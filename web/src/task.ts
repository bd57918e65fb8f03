// An editor for the student's own SQL at one step of a lesson, and the task that is built on it.

import { button, el } from "./dom.ts";
import { Editor } from "./editor.ts";
import { type Engine, errorOf } from "./engine.ts";
import type { Task } from "./protocol.ts";
import { errorView, outcomeView } from "./results.ts";
import { t } from "./text.ts";

interface Place {
  script: string;
  step: number;
}

export function paragraphs(prose: string[]): HTMLElement[] {
  return prose.map((text) => el("p", { className: "prose" }, text));
}

export function sqlView(sql: string): HTMLElement {
  return el("pre", { className: "sql" }, `${sql};`);
}

/** What it runs is undone afterwards, so it cannot derail the lesson. */
export function scratchView(engine: Engine, place: () => Place): HTMLElement {
  const results = el("div", { role: "log" });
  const run = () => attempt(engine, place(), editor, results);
  const editor: Editor = new Editor("", run);
  return el(
    "details",
    {},
    el("summary", {}, t("ownSql")),
    editor.dom,
    el("div", { className: "toolbar" }, button(t("run"), run)),
    results,
  );
}

export interface Answer {
  script: string;
  isSolved: boolean;
}

/** `keep` is given each answer that is checked, unless it fails and an earlier one passed. */
export function taskView(
  engine: Engine,
  place: Place,
  task: Task,
  answer: Answer,
  keep: (answer: Answer) => void,
): HTMLElement {
  const [results, help, mark] = [
    el("div", { role: "log" }),
    el("div", { role: "log" }),
    el("p", { role: "status" }),
  ];
  const showMark = (objections: string[]) => {
    mark.className = objections.length === 0 ? "right" : "wrong";
    mark.textContent = objections.length === 0 ? t("passed") : `${t("notYet")} ${objections.join(". ")}.`;
  };
  let { isSolved } = answer;
  if (isSolved) showMark([]);
  const check = async () => {
    const script = editor.text;
    mark.textContent = "";
    const objections = await attempt(engine, place, editor, results);
    if (!objections) return;
    showMark(objections);
    if (objections.length === 0 || !isSolved)
      keep({ script, isSolved: (isSolved = objections.length === 0) });
  };
  const editor: Editor = new Editor(answer.script, check);
  const hints = [...task.hints];
  const hint = button(t("hint"), () => {
    help.append(el("div", { className: "hint" }, ...paragraphs(hints.shift() ?? [])));
    hint.disabled = hints.length === 0;
  });
  const solution = button(t("solution"), () => {
    help.append(
      el(
        "div",
        { className: "hint" },
        ...task.solution.flatMap(({ prose, sql }) => [...paragraphs(prose), sqlView(sql)]),
      ),
    );
    solution.disabled = true;
  });
  return el(
    "div",
    { className: "task" },
    el("p", {}, el("b", {}, t("goal"), " "), el("code", {}, task.conditions.join(", "))),
    editor.dom,
    el(
      "div",
      { className: "toolbar" },
      button(t("check"), check, "primary"),
      hints.length > 0 && hint,
      task.solution.length > 0 && solution,
    ),
    help,
    mark,
    results,
  );
}

/** Runs the editor's script, and gives the objections to it if the step is a task. */
async function attempt(
  engine: Engine,
  place: Place,
  editor: Editor,
  results: HTMLElement,
): Promise<string[] | null> {
  editor.clearError();
  try {
    const starts = await engine.call("split", { script: editor.text });
    const { outcomes, objections } = await engine.call("try", { ...place, answer: editor.text });
    const lineOf = (at: number) => {
      const [error, start] = [outcomes[at]?.error, starts[at]?.start];
      return error && start !== undefined ? editor.markError(error, start) : undefined;
    };
    results.replaceChildren(...outcomes.map((outcome, at) => outcomeView(outcome, lineOf(at))));
    return objections;
  } catch (cause) {
    results.replaceChildren(errorView(errorOf(cause)));
    return null;
  }
}
