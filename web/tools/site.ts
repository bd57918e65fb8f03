// Builds the site into `dist`, and serves it on loopback.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import * as esbuild from "esbuild";

const TARGET = "wasm32-unknown-unknown";
const WEB = join(import.meta.dirname, "..");
export const DIST = join(WEB, "dist");

/** `dev` compiles in a third of the time, and runs many times slower. */
export type Profile = "web" | "dev";

function compileEngine(profile: Profile): Buffer {
  const library = execFileSync("rustc", ["--print", "target-libdir", "--target", TARGET], {
    encoding: "utf8",
  });
  if (!existsSync(library.trim())) execFileSync("rustup", ["target", "add", TARGET], { stdio: "inherit" });
  const built = join(WEB, "../target/wasm");
  const flags = [
    "--locked",
    "--package",
    "joinlab-web",
    "--target",
    TARGET,
    "--profile",
    profile,
    "--target-dir",
    built,
  ];
  // Every browser that can unpack the engine has vector instructions too.
  const env = { ...process.env, CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: "-Ctarget-feature=+simd128" };
  execFileSync("cargo", ["build", ...flags], { cwd: WEB, env, stdio: "inherit" });
  return readFileSync(join(built, TARGET, profile === "dev" ? "debug" : profile, "joinlab_web.wasm"));
}

export async function build(profile: Profile): Promise<void> {
  const engine = compileEngine(profile);
  rmSync(DIST, { recursive: true, force: true });
  mkdirSync(DIST);
  writeFileSync(join(DIST, "engine.bin"), gzipSync(engine, { level: profile === "dev" ? 1 : 9 }));
  const options = { absWorkingDir: WEB, bundle: true, minify: true, target: "es2022" };
  const worker = await esbuild.build({ ...options, entryPoints: ["src/worker.ts"], write: false });
  await esbuild.build({
    ...options,
    entryPoints: ["src/main.ts", "src/style.css", "src/index.html"],
    loader: { ".html": "copy" },
    define: { WORKER_SOURCE: JSON.stringify(worker.outputFiles[0]?.text) },
    format: "esm",
    outdir: DIST,
  });
}

/** With port 0, any free one is taken. */
export async function serve(port: number): Promise<{ address: string; stop: () => Promise<void> }> {
  const context = await esbuild.context({});
  const served = await context.serve({ servedir: DIST, host: "127.0.0.1", port });
  return { address: `http://127.0.0.1:${String(served.port)}/`, stop: () => context.dispose() };
}
