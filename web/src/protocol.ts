// The requests that the engine answers. `web/engine/src` has the same, in Rust.

export type Language = "en" | "ru";

export interface SqlError {
  name: string;
  message: string;
  /** Within its statement, counted from 1. */
  place: { line: number; column: number } | null;
}

export interface Table {
  columns: { name: string; isNumber: boolean }[];
  /** Only the first of `rowCount`. */
  rows: string[][];
  rowCount: number;
}

export interface Outcome {
  table: Table | null;
  status: string | null;
  summary: string | null;
  notices: string[];
  error: SqlError | null;
  /** The query that the statement ran, explained or compared. */
  query: string | null;
  /** Whether it is an EXPLAIN that ran nothing. */
  isPlan: boolean;
  isDiagnosis: boolean;
  changesSession: boolean;
}

export interface Task {
  name: string;
  conditions: string[];
  hints: string[][];
  solution: { prose: string[]; sql: string }[];
}

export interface Step {
  prose: string[];
  sql: string;
  task: Task | null;
}

export interface LessonEntry {
  name: string;
  title: string;
  script: string;
}

interface AtStep {
  script: string;
  step: number;
}

/** Each request's fields, and its reply. */
export interface Calls {
  split: [{ script: string }, { sql: string; start: number }[]];
  run: [{ sql: string }, Outcome];
  functions: [object, string[]];
  file: [{ name: string }, boolean];
  picture: [
    { query: string; mostRows: number; isChange: boolean },
    { page: string; isForecast: boolean } | null,
  ];
  report: [object, string];
  lessons: [object, LessonEntry[]];
  text: [{ name: string }, string];
  lesson: [{ script: string }, { steps: Step[]; warnings: string[] }];
  ask: [AtStep, { text: string; choices: string[] }[]];
  play: [
    AtStep & { guesses: (string | null)[] },
    { outcome: Outcome; verdicts: { text: string; isRight: boolean | null }[] },
  ];
  try: [AtStep & { answer: string }, { outcomes: Outcome[]; objections: string[] | null }];
  work: [{ answers: [task: string, script: string][] }, string];
}

export type ToWorker =
  | { kind: "start"; module: WebAssembly.Module; memoryLimit: number }
  | { kind: "call"; json: string; file: Uint8Array | undefined };

export type FromWorker =
  | { kind: "progress"; share: number }
  | { kind: "reply"; json: string }
  /** The module has trapped, and its memory can no longer be trusted. */
  | { kind: "crash"; cause: string };
