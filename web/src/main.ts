// The page: its header, the bar that shows while the engine works, and which of two views is open.

import { button, el } from "./dom.ts";
import { Engine } from "./engine.ts";
import { Lab } from "./lab.ts";
import { LESSONS, showLessons } from "./lessons.ts";
import { linkIn } from "./link.ts";
import type { Language } from "./protocol.ts";
import { store } from "./store.ts";
import { language, t } from "./text.ts";

/** Work that ends sooner shows no bar, which would only flicker. */
const BAR_AFTER_MS = 250;

function busyBar(engine: Engine): HTMLElement {
  const progress = el("progress", { ariaLabel: t("running") });
  const cancel = button(t("cancel"), () => {
    engine.cancel();
  });
  const bar = el(
    "div",
    { className: "busy", hidden: true },
    t("running"),
    progress,
    cancel,
    el("kbd", {}, "Esc"),
  );
  let timer: number | undefined;
  engine.onProgress = (share) => {
    if (share === null) {
      clearTimeout(timer);
      [timer, bar.hidden] = [undefined, true];
      return;
    }
    timer ??= window.setTimeout(() => (bar.hidden = false), BAR_AFTER_MS);
    if (Number.isNaN(share)) progress.removeAttribute("value");
    else progress.value = share;
  };
  document.body.onkeydown = ({ key, defaultPrevented }) => {
    if (key === "Escape" && !defaultPrevented && !bar.hidden) engine.cancel();
  };
  return bar;
}

/** Builds the whole page, again if the language changes. The session is the engine's, and stays. */
function show(engine: Engine, pictured?: string): void {
  const lab = new Lab(engine);
  const lessons = el("div", { className: "lessons" });
  const [toLab, toLessons] = [el("a", { href: "#" }, t("lab")), el("a", { href: LESSONS }, t("lessons"))];
  const names = { en: "English", ru: "Русский" };
  const options = Object.entries(names).map(([value, name]) =>
    el("option", { value, selected: value === language() }, name),
  );
  const picker = el("select", { id: "language", ariaLabel: t("language") }, ...options);
  picker.onchange = () => {
    store((it) => (it.language = picker.value as Language));
    show(engine, lab.picture.query);
    document.getElementById("language")?.focus();
  };
  document.documentElement.lang = language();
  document.body.replaceChildren(
    el(
      "header",
      {},
      el("h1", {}, "joinlab"),
      el("p", { className: "faint tagline" }, t("tagline")),
      el("nav", {}, toLab, toLessons),
      picker,
    ),
    el("main", {}, lab.dom, lessons),
    busyBar(engine),
  );
  document.body.ondragover = (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  };
  // Before the editor sees it, which would paste the file's text.
  document.body.querySelector("main")?.addEventListener(
    "drop",
    (event) => {
      const file = event.dataTransfer?.files[0];
      if (!file) return;
      event.preventDefault();
      event.stopPropagation();
      if (lab.dom.hidden) location.hash = "";
      lab.takeFile(file);
    },
    { capture: true },
  );

  let hasOpened = false;
  const route = () => {
    const [isInLessons, link] = [location.hash.startsWith(LESSONS), linkIn(location.hash)];
    [lab.dom.hidden, lessons.hidden] = [isInLessons, !isInLessons];
    [toLab.ariaCurrent, toLessons.ariaCurrent] = isInLessons ? [null, "page"] : ["page", null];
    if (isInLessons) void showLessons(engine, lessons);
    else if (link) void lab.offer(link);
    else if (!hasOpened) void lab.open(pictured);
    hasOpened ||= !isInLessons;
  };
  window.onhashchange = route;
  route();
}

Engine.load().then(show, (cause: unknown) => {
  document.body.replaceChildren(
    el("p", { className: "error", role: "alert" }, `${t("loadFailed")}: ${String(cause)}`),
  );
});
