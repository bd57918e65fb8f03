// Plays one lesson, a step at a time, from where the student last stopped.

import { button, el } from "./dom.ts";
import { type Engine, errorOf } from "./engine.ts";
import type { Calls, LessonEntry, Step } from "./protocol.ts";
import { errorView, outcomeView } from "./results.ts";
import { type Progress, store, stored } from "./store.ts";
import { paragraphs, scratchView, sqlView, taskView } from "./task.ts";
import { t } from "./text.ts";

export class Player {
  readonly dom = el("div");

  readonly #engine: Engine;
  readonly #lesson: LessonEntry;
  readonly #steps: Step[];
  readonly #progress: Progress;
  readonly #played = el("div");

  constructor(engine: Engine, lesson: LessonEntry, steps: Step[]) {
    this.#engine = engine;
    this.#lesson = lesson;
    this.#steps = steps;
    this.#progress = stored().progress[lesson.name] ?? { step: 0, answers: {} };
    const here = () => ({ script: lesson.script, step: Math.min(this.#progress.step, steps.length - 1) });
    this.dom.append(this.#played, scratchView(engine, here));
  }

  /** Earlier steps are shown without their results, which would take long to make again. */
  async resume(): Promise<void> {
    this.#progress.step = Math.min(this.#progress.step, this.#steps.length);
    this.#steps.slice(0, this.#progress.step).forEach((step, at) => {
      const view = this.#show(step, at);
      if (!step.sql || step.task) return;
      const again = button(t("runAgain"), () => this.#play(at, view, again, []), "quiet");
      view.append(again);
    });
    await this.#offerNext(false);
  }

  #show(step: Step, at: number): HTMLElement {
    const view = el("div", { className: "step" }, ...paragraphs(at === 0 ? step.prose.slice(1) : step.prose));
    const { task } = step;
    if (task) {
      const answer = this.#progress.answers[task.name] ?? { script: `${step.sql};\n`, isSolved: false };
      view.append(
        taskView(this.#engine, { script: this.#lesson.script, step: at }, task, answer, (kept) => {
          this.#progress.answers[task.name] = kept;
          this.#save();
        }),
      );
    } else if (step.sql) {
      view.append(sqlView(step.sql));
    }
    this.#played.append(view);
    return view;
  }

  /** Shows steps up to one that waits for the student. `moveFocus` is for one who is working on. */
  async #offerNext(moveFocus: boolean): Promise<void> {
    const at = this.#progress.step;
    const step = this.#steps[at];
    if (!step) {
      this.#played.append(el("p", { className: "end" }, t("end")), this.#downloadButton());
      return;
    }
    const view = this.#show(step, at);
    const goOn = async () => {
      this.#progress.step = at + 1;
      this.#save();
      await this.#offerNext(true);
    };
    if (!step.sql || step.task) return goOn();
    const asked = await this.#engine.call("ask", { script: this.#lesson.script, step: at }).catch(() => []);
    const form = el("form", {}, ...asked.map(questionView), el("button", { className: "primary" }, t("run")));
    const submit = async () => {
      const chosen = new FormData(form);
      const guesses = asked.map((_, number) => chosen.get(String(number)) as string | null);
      if (await this.#play(at, view, form, guesses)) await goOn();
    };
    form.onsubmit = (event) => (event.preventDefault(), void submit());
    view.append(form);
    // A statement with nothing to read or to guess before it runs without a pause.
    if (at > 0 && step.prose.length === 0 && asked.length === 0) await submit();
    else if (moveFocus) form.querySelector<HTMLElement>("input, button")?.focus({ preventScroll: true });
  }

  /** Puts the step's result in place of `control`. False if it was cancelled, and the control stays. */
  async #play(
    at: number,
    view: HTMLElement,
    control: HTMLElement,
    guesses: (string | null)[],
  ): Promise<boolean> {
    control.inert = true;
    view.querySelector(":scope > .error")?.remove();
    try {
      const { outcome, verdicts } = await this.#engine.call("play", {
        script: this.#lesson.script,
        step: at,
        guesses,
      });
      const verdictView = ({ text, isRight }: (typeof verdicts)[number]) =>
        el(
          "p",
          { className: isRight === null ? "verdict" : isRight ? "right" : "wrong", role: "status" },
          text,
        );
      control.replaceWith(outcomeView(outcome), ...verdicts.map(verdictView));
      return true;
    } catch (cause) {
      view.append(errorView(errorOf(cause)));
      control.inert = false;
      return false;
    }
  }

  #downloadButton(): HTMLElement | string {
    const download = async () => {
      const answers = Object.entries(this.#progress.answers).map(([task, it]): [string, string] => [
        task,
        it?.script ?? "",
      ]);
      const href = URL.createObjectURL(new Blob([await this.#engine.call("work", { answers })]));
      el("a", { href, download: `${this.#lesson.name.replace(/\.sql$/, "")}-answers.sql` }).click();
    };
    return this.#steps.some((step) => step.task) ? button(t("download"), download) : "";
  }

  #save(): void {
    store((it) => (it.progress[this.#lesson.name] = this.#progress));
  }
}

function questionView({ text, choices }: Calls["ask"][1][number], number: number): HTMLElement {
  const choice = (value: string) =>
    el("label", {}, el("input", { type: "radio", name: String(number), value }), value);
  return el("fieldset", {}, el("legend", {}, text), ...choices.map(choice));
}
