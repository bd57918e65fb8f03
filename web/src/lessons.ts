// The list of lessons, and the page of one.

import { button, el, fileButton } from "./dom.ts";
import { type Engine, errorOf } from "./engine.ts";
import { giveFile } from "./lab.ts";
import { Player } from "./player.ts";
import type { LessonEntry } from "./protocol.ts";
import { errorView } from "./results.ts";
import { store, stored } from "./store.ts";
import { t } from "./text.ts";

export const LESSONS = "#lessons";

function addressOf(name: string): string {
  return `${LESSONS}/${encodeURIComponent(name)}`;
}

/** Fills `page` with the lesson that the address names, or else with the list. */
export async function showLessons(engine: Engine, page: HTMLElement): Promise<void> {
  const report = (cause: unknown) => {
    page.append(errorView(errorOf(cause)));
  };
  try {
    const own = Object.entries(stored().ownLessons).map(([name, script]) => ({ name, title: name, script }));
    const all = [...(await engine.call("lessons", {})), ...own];
    const wanted = all.find(({ name }) => location.hash === addressOf(name));
    if (wanted) {
      await showLesson(engine, page, wanted);
      return;
    }
    const open = async (file: File) => {
      await giveFile(engine, file);
      const script = await engine.call("text", { name: file.name });
      store((it) => (it.ownLessons[file.name] = script));
      location.hash = addressOf(file.name);
    };
    page.replaceChildren(
      el("h2", {}, t("lessons")),
      el("ol", { className: "lesson-list" }, ...all.map(entryView)),
      fileButton(t("openLesson"), (file) => open(file).catch(report)),
    );
  } catch (cause) {
    report(cause);
  }
}

function entryView({ name, title }: LessonEntry): HTMLElement {
  const progress = stored().progress[name];
  const isSolved = Object.values(progress?.answers ?? {}).some((answer) => answer?.isSolved);
  const badge =
    progress &&
    el("span", { className: isSolved ? "badge right" : "badge" }, t(isSolved ? "solved" : "begun"));
  return el("li", {}, el("a", { href: addressOf(name) }, title), badge);
}

async function showLesson(engine: Engine, page: HTMLElement, lesson: LessonEntry): Promise<void> {
  const back = el("a", { href: LESSONS }, `← ${t("allLessons")}`);
  page.replaceChildren(back);
  const { steps, warnings } = await engine.call("lesson", { script: lesson.script });
  const player = new Player(engine, lesson, steps);
  const startOver = () => {
    // The answers to its tasks are kept.
    store((it) => (it.progress[lesson.name] = { step: 0, answers: it.progress[lesson.name]?.answers ?? {} }));
    return showLessons(engine, page);
  };
  page.replaceChildren(
    el("div", { className: "toolbar spread" }, back, button(t("startOver"), startOver, "quiet")),
    el("h2", {}, steps[0]?.prose[0] ?? lesson.name),
    ...warnings.map((warning) => el("p", { className: "notice" }, warning)),
    player.dom,
  );
  await player.resume();
}
