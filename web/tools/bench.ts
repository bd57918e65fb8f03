// Measures the built site beside the native program: `npm run bench -- PATH/TO/joinlab`.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { launch, start } from "./browser.ts";
import { DIST, serve } from "./site.ts";

const JOIN =
  "SELECT count(*), sum(o.orderkey), max(c.name) FROM orders o JOIN customer c ON o.custkey = c.custkey;";
const ROUNDS = 50;
const VISITS = 5;

const packed = readdirSync(DIST).map((name) => gzipSync(readFileSync(join(DIST, name))).length);
const site = await serve(0);

/** The time of one more join, so that starting and generating the tables cancel out. */
async function perJoin(runAll: (script: string, mark: number) => unknown): Promise<number> {
  const times = [];
  for (const count of [1, 1, 1 + ROUNDS]) {
    const began = performance.now();
    await runAll(JOIN.repeat(count), times.length);
    times.push(performance.now() - began);
  }
  return ((times[2] ?? NaN) - (times[1] ?? NaN)) / ROUNDS;
}

/** Each has a new browser, which has yet to compile the engine. The native program runs after it. */
async function visit(): Promise<{ firstPlan: number; inBrowser: number; native: number }> {
  const browser = await launch();
  const page = await browser.newPage();
  await page.goto(site.address);
  await page.waitForFunction(() => document.querySelector(".results .plan"), null, { polling: 10 });
  const firstPlan = await page.evaluate(() => performance.now());

  // A locator looks only twice a second once it has waited a while, which would be most of the time.
  const inBrowser = await perJoin(async (script, mark) => {
    await start(page, `${script} SELECT 'end' || '${String(mark)}'`);
    const hasEnded = (end: string) =>
      document.querySelector(".results > :last-child")?.textContent.includes(end);
    await page.waitForFunction(hasEnded, `end${String(mark)}`, { polling: 10 });
  });
  await browser.close();
  const program = process.argv[2] ?? "joinlab";
  const native = await perJoin((input) => {
    if (spawnSync("taskset", ["-c", "0", program], { input }).status !== 0)
      throw new Error(`${program} failed`);
  });
  return { firstPlan, inBrowser, native };
}

const visits: Awaited<ReturnType<typeof visit>>[] = [];
while (visits.length < VISITS) visits.push(await visit());
await site.stop();
const median = (figure: keyof (typeof visits)[0]) =>
  visits.map((it) => it[figure]).sort((a, b) => a - b)[Math.floor(VISITS / 2)] ?? NaN;
const [firstPlan, inBrowser, native] = [median("firstPlan"), median("inBrowser"), median("native")];

const figures: [string, number, number][] = [
  ["MB to download", packed.reduce((sum, size) => sum + size) / 1e6, 5],
  ["seconds to the first plan", firstPlan / 1000, 1],
  [`times as long as the native ${native.toFixed(1)} ms for the join`, inBrowser / native, 3],
];
for (const [name, figure, target] of figures)
  console.log(`${figure.toFixed(2)} ${name} (at most ${String(target)})`);
process.exitCode = figures.every(([, figure, target]) => figure <= target) ? 0 : 1;
