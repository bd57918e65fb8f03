// The page's side of the worker.
//
// A busy worker hears no message, and memory shared with it needs headers that a static host does
// not send. So Cancel ends the worker. The next one is given every request that changed the
// session, with its first time and seed, and so has the same tables and settings.

import type { Calls, FromWorker, Outcome, SqlError, ToWorker } from "./protocol.ts";
import { language, t } from "./text.ts";

/** The worker's script, which the build puts here so that a restart fetches nothing. */
declare const WORKER_SOURCE: string;

type Call = ToWorker & { kind: "call" };

export class EngineError extends Error {
  readonly error: SqlError;

  constructor(error: SqlError) {
    super(error.message);
    this.error = error;
  }
}

/** How many characters of a plan fit across the view that is open, at about 7.3 pixels each. */
function textColumns(): number {
  const view = document.querySelector(".lab:not([hidden]) .work, .lessons:not([hidden])");
  return Math.max(0, Math.floor(((view?.clientWidth ?? 800) - 40) / 7.3));
}

export function errorOf(cause: unknown): SqlError {
  return cause instanceof EngineError
    ? cause.error
    : { name: "GENERIC_INTERNAL_ERROR", message: String(cause), place: null };
}

export class Engine {
  /** Is told the share that is done: NaN where it is unknown, and null when nothing runs. */
  onProgress: (share: number | null) => void = () => undefined;

  readonly #module: WebAssembly.Module;
  readonly #url = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
  readonly #journal: Call[] = [];
  #worker: Worker;
  /** What has been sent and not answered, oldest first. A replayed request has no listener. */
  #waiting: ({ resolve: (json: string) => void; reject: (cause: EngineError) => void } | null)[] = [];

  static async load(): Promise<Engine> {
    // It is packed here, since not every host would compress it.
    const { body, ok, status } = await fetch("engine.bin");
    if (!ok || !body) throw new Error(`engine.bin: ${String(status)}`);
    const unpacked = body.pipeThrough(new DecompressionStream("gzip"));
    const headers = { "Content-Type": "application/wasm" };
    return new Engine(await WebAssembly.compileStreaming(new Response(unpacked, { headers })));
  }

  private constructor(module: WebAssembly.Module) {
    this.#module = module;
    this.#worker = this.#start();
  }

  async call<Op extends keyof Calls>(op: Op, fields: Calls[Op][0], file?: Uint8Array): Promise<Calls[Op][1]> {
    const json = JSON.stringify({
      now: Date.now(),
      language: language(),
      width: textColumns(),
      request: { op, ...fields },
    });
    const call: Call = { kind: "call", json, file };
    const reply = JSON.parse(
      await new Promise<string>((resolve, reject) => {
        this.#waiting.push({ resolve, reject });
        this.#worker.postMessage(call);
        this.onProgress(NaN);
      }),
    ) as { value: Calls[Op][1] } | { error: SqlError };
    if ("error" in reply) throw new EngineError(reply.error);
    if (op === "file" || (op === "run" && (reply.value as Outcome).changesSession)) {
      this.#journal.push(call);
    }
    return reply.value;
  }

  /** The rows of a statement of the page's own, which must succeed. */
  async rows(sql: string): Promise<string[][]> {
    const { table, error } = await this.call("run", { sql });
    if (error) throw new EngineError(error);
    return table?.rows ?? [];
  }

  cancel(): void {
    if (this.#waiting.some(Boolean)) this.#restart("USER_CANCELED", t("cancelled"));
  }

  #restart(name: string, message: string): void {
    this.#worker.terminate();
    for (const listener of this.#waiting) listener?.reject(new EngineError({ name, message, place: null }));
    this.#worker = this.#start();
  }

  #start(): Worker {
    const worker = new Worker(this.#url);
    const gigabytes = (navigator as { deviceMemory?: number }).deviceMemory ?? 4;
    const start: ToWorker = {
      kind: "start",
      module: this.#module,
      memoryLimit: Math.min(2, gigabytes / 4) * 2 ** 30,
    };
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      this.#hear(data);
    };
    for (const message of [start, ...this.#journal]) worker.postMessage(message);
    this.#waiting = this.#journal.map(() => null);
    this.onProgress(this.#waiting.length > 0 ? NaN : null);
    return worker;
  }

  #hear(message: FromWorker): void {
    switch (message.kind) {
      case "progress":
        this.onProgress(message.share);
        break;
      case "reply":
        this.#waiting.shift()?.resolve(message.json);
        this.onProgress(this.#waiting.length > 0 ? NaN : null);
        break;
      case "crash":
        // A replay that crashes would do so for ever, so the session then starts afresh.
        if (this.#waiting[0] === null) this.#journal.length = 0;
        this.#restart("EXCEEDED_HOST_MEMORY_LIMIT", `${t("crashed")} (${message.cause})`);
    }
  }
}
