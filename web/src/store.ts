// What the page keeps in this browser between visits.

import type { Language } from "./protocol.ts";

export interface Progress {
  /** How many steps have been played. */
  step: number;
  /** By each task's name. */
  answers: Record<string, { script: string; isSolved: boolean } | undefined>;
}

interface Stored {
  language?: Language;
  draft?: string;
  history: string[];
  /** The scripts of the lessons that were opened from files, by the files' names. */
  ownLessons: Record<string, string>;
  progress: Record<string, Progress | undefined>;
}

/** The version is part of the key, so a later one can read this and leave it as it is. */
const KEY = "joinlab.1";

function read(): Stored {
  const empty: Stored = { history: [], ownLessons: {}, progress: {} };
  try {
    return { ...empty, ...(JSON.parse(localStorage.getItem(KEY) ?? "{}") as Partial<Stored>) };
  } catch {
    return empty;
  }
}

let kept = read();
// Another tab may have gone on with a lesson.
addEventListener("storage", () => (kept = read()));

export function stored(): Readonly<Stored> {
  return kept;
}

export function store(change: (stored: Stored) => unknown): void {
  change(kept);
  try {
    localStorage.setItem(KEY, JSON.stringify(kept));
  } catch {
    // The browser may forbid storage, or it may be full. The visit goes on without it.
  }
}
