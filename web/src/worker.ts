// Runs the engine off the page's thread, one request at a time.

import type { FromWorker, ToWorker } from "./protocol.ts";

interface Exports {
  memory: WebAssembly.Memory;
  buffer(length: number): number;
  call(length: number): number;
  limit_memory(bytes: number): void;
}

const PROGRESS_EVERY_MS = 100;

let engine: Promise<Exports>;
let lastProgress = 0;

function post(message: FromWorker): void {
  self.postMessage(message);
}

function progress(done: number, announced: number): void {
  if (announced > 0 && performance.now() - lastProgress > PROGRESS_EVERY_MS) {
    lastProgress = performance.now();
    post({ kind: "progress", share: Math.min(1, done / announced) });
  }
}

async function start(module: WebAssembly.Module, memoryLimit: number): Promise<Exports> {
  const host = { milliseconds: () => performance.now(), progress };
  const exports = (await WebAssembly.instantiate(module, { host })).exports as unknown as Exports;
  exports.limit_memory(memoryLimit);
  return exports;
}

function call(exports: Exports, json: string, file: Uint8Array = new Uint8Array()): string {
  // The memory may grow and move during any call, so a view of it is never kept.
  const view = (length: number) => {
    const address = exports.buffer(length) >>> 0;
    return new Uint8Array(exports.memory.buffer, address, length);
  };
  const request = new TextEncoder().encode(json);
  const bytes = view(request.length + file.length);
  bytes.set(request);
  bytes.set(file, request.length);
  return new TextDecoder().decode(view(exports.call(request.length) >>> 0));
}

self.onmessage = ({ data }: MessageEvent<ToWorker>) => {
  if (data.kind === "start") {
    engine = start(data.module, data.memoryLimit);
    return;
  }
  engine
    .then((exports) => {
      post({ kind: "reply", json: call(exports, data.json, data.file) });
    })
    .catch((cause: unknown) => {
      post({ kind: "crash", cause: String(cause) });
    });
};
