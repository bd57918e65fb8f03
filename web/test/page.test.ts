// The built site in headless Chromium, used as a student would use it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import type { BrowserContextOptions, Page } from "playwright-core";

import { launch, run, type } from "../tools/browser.ts";
import { serve } from "../tools/site.ts";

const ROOT = join(import.meta.dirname, "../..");
const JOIN =
  "SELECT count(*), sum(o.orderkey), max(c.name) FROM orders o JOIN customer c ON o.custkey = c.custkey";
const TINY =
  "CREATE SCHEMA s; USE s; CREATE TABLE orders AS SELECT orderkey, custkey FROM tpch.tiny.orders; " +
  "CREATE TABLE customer AS SELECT custkey, name FROM tpch.tiny.customer;";

const [site, browser] = await Promise.all([serve(0), launch()]);
after(() => Promise.all([browser.close(), site.stop()]));

/** A link opens the lab without running the join at scale 1, which is slow in a `dev` build. */
function scenario(
  name: string,
  body: (page: Page) => Promise<void>,
  hash = "#v=1",
  options: BrowserContextOptions = {},
): void {
  void test(name, async () => {
    const context = await browser.newContext({ locale: "en", ...options });
    context.setDefaultTimeout(90_000);
    const [page, faults] = [await context.newPage(), [] as string[]];
    page.on("pageerror", (error) => faults.push(error.message));
    await page.goto(site.address + hash);
    await page.locator("main").waitFor();
    await body(page);
    await context.close();
    assert.deepEqual(faults, []);
  });
}

function shell(flags: string[], input = ""): string {
  const options = { cwd: ROOT, input, encoding: "utf8", stdio: "pipe" } as const;
  return execFileSync(
    process.env.JOINLAB ?? join(ROOT, "target/debug/joinlab"),
    ["--lang", "en", ...flags],
    options,
  );
}

const click = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last().click();
const drawn = (page: Page, text: string | RegExp) =>
  page.frameLocator("iframe").locator("article").last().filter({ hasText: text }).waitFor();

scenario(
  "it opens on the lesson's join, with its plan and its picture",
  async (page) => {
    assert.match(await page.locator(".cm-content").innerText(), /JOIN customer c/);
    assert.match(await page.locator(".results .plan").innerText(), /InnerJoin\[.*PARTITIONED/);
    await drawn(page, "30.33MB");
  },
  "",
);

scenario("the picture follows ANALYZE and the controls, with before and after", async (page) => {
  await run(page, TINY + JOIN, "449872500");
  await drawn(page, "orders x customer: PARTITIONED");
  await click(page, "ANALYZE");
  await drawn(page, /now.*REPLICATED.*188\.14kB/s);
  assert.match(
    await page.frameLocator("iframe").locator("article").first().innerText(),
    /before.*PARTITIONED/s,
  );
  await page.getByLabel("Workers").selectOption("16");
  await drawn(page, /now.*PARTITIONED/s);
  await run(page, "SET SESSION query_max_memory_per_node = '2kB'", "SET SESSION");
  await drawn(page, "EXCEEDED_LOCAL_MEMORY_LIMIT");
  await page.waitForFunction(
    () => document.querySelector<HTMLSelectElement>("[name^=query_max]")?.value === "2kB",
  );
});

scenario("the figures are the shell's", async (page) => {
  const script = `USE tpch.tiny; COMPARE ${JOIN}`;
  await run(page, script, "network_bytes");
  const cells = (rows: string[][]) => rows.map((row) => row.slice(0, 8).map((cell) => cell.trim()));
  const rows = await page.locator(".results tbody tr").allInnerTexts();
  const printed = shell([], script).split("\n").slice(2, 5);
  assert.deepEqual(cells(rows.map((row) => row.split("\t"))), cells(printed.map((row) => row.split("|"))));
});

scenario("so are the statistics of a large table, and the plan that is made of them", async (page) => {
  const script =
    "ANALYZE orders WITH (columns = ARRAY['orderkey', 'custkey']);" +
    `ANALYZE customer WITH (columns = ARRAY['custkey', 'name']); EXPLAIN ${JOIN}`;
  await run(page, script, "Fragment");
  const words = (text: string) => text.replaceAll("\\n", " ").trim().split(/\s+/);
  const printed = shell(["--output-format", "TSV"], script);
  assert.deepEqual(words(await page.locator(".results .plan").innerText()), words(printed));
  await run(page, `EXPLAIN WHY ${JOIN}`, "InnerJoin, REPLICATED");
  await page.getByLabel("Distribution").selectOption("PARTITIONED");
  await page.locator(".results .plan", { hasText: "InnerJoin, PARTITIONED" }).waitFor();
});

scenario("Cancel keeps the tables and the settings, and nothing is fetched", async (page) => {
  const fetched: string[] = [];
  page.context().on("request", (request) => fetched.push(request.url()));
  await run(
    page,
    "SET SESSION worker_count = 8; CREATE TABLE t AS SELECT random() AS r, now() AS n",
    "CREATE TABLE",
  );
  const row = () => page.locator(".results tbody").last().innerText();
  await run(page, "TABLE t", "UTC");
  const before = await row();
  await type(page.locator(".work"), "SELECT sum(orderkey) FROM tpch.sf10000.orders");
  await click(page, "Run");
  await page.locator("progress[value]").waitFor();
  await click(page, "Cancel");
  await page.getByText("USER_CANCELED").first().waitFor();
  assert.match(await run(page, "SHOW SESSION LIKE 'worker_count'; TABLE t", "UTC"), /worker_count\s+8/);
  assert.equal(await row(), before);
  assert.deepEqual(
    fetched.filter((url) => !url.startsWith("blob:")),
    [],
  );
});

scenario("a query that outgrows the tab gives an error, and the session goes on", async (page) => {
  const huge = "SELECT array_agg(repeat(orderkey, 10000)) FROM tpch.sf1.orders";
  await run(
    page,
    `SET SESSION query_max_memory_per_node = '1TB'; SET SESSION query_max_memory = '1TB'; ${huge}`,
    "EXCEEDED_HOST_MEMORY_LIMIT",
  );
  await run(page, `SELECT ${"(".repeat(5000)}1${")".repeat(5000)}`, /deep|stack/);
  await run(page, "SHOW SESSION LIKE 'query_max_memory'", "1TB");
});

scenario("an error is shown at its place, and names are completed", async (page) => {
  assert.match(
    await run(page, "SELECT 'я';\nSELECT 1;  SELECT nope FROM nation", "COLUMN_NOT_FOUND"),
    /line 2/,
  );
  assert.equal(await page.locator(".cm-lintRange-error").innerText(), "nope");
  await type(page.locator(".work"), "SELECT * FROM ");
  await page.keyboard.type("linei");
  await page.getByRole("option", { name: "lineitem" }).waitFor();
});

scenario("a link shows its script and its settings, and runs nothing until it is told to", async (page) => {
  await page.getByLabel("Workers").selectOption("16");
  await type(page.locator(".work"), "CREATE TABLE linked AS SELECT 'a&b=#' AS x; TABLE linked");
  await click(page, "Link");
  const address = await page.locator("dialog textarea").inputValue();
  await page.goto("about:blank");
  await page.goto(address);
  assert.match(await page.locator(".banner").innerText(), /worker_count = 16/);
  await page.locator("summary", { hasText: "Tables" }).click();
  await page.locator("summary", { hasText: "nation" }).waitFor();
  assert.equal(await page.locator("summary", { hasText: "linked" }).count(), 0);
  assert.equal(await page.getByLabel("Workers").inputValue(), "4");
  await click(page, "Apply and run");
  await page.getByRole("cell", { name: "a&b=#" }).waitFor();
  await page.goto(`${site.address}#v=2`);
  await page.getByText("needs a newer joinlab").waitFor();
});

scenario("users' text stays text", async (page) => {
  const markup = "<img src=x onerror=alert(1)>";
  await run(
    page,
    `CREATE TABLE "${markup}" AS SELECT '${markup}' AS "${markup}"; SELECT * FROM "${markup}", region`,
    "AFRICA",
  );
  await drawn(page, markup.slice(0, 12));
  assert.equal(
    (await page.locator("main img:not(.cm-widgetBuffer)").count()) +
      (await page.frameLocator("iframe").locator("img").count()),
    0,
  );
  await page.getByRole("cell", { name: markup }).first().waitFor();
});

scenario("a pasted plan is diagnosed, and files are imported and loaded", async (page) => {
  await click(page, "Paste a plan");
  await page
    .locator("dialog textarea")
    .fill(readFileSync(join(ROOT, "tests/data/printed/skew-analyze.txt"), "utf8"));
  await click(page, "A plan or an error: DIAGNOSE");
  await page.frameLocator("iframe").getByText("Skew", { exact: true }).waitFor();
  const drop = async (name: string, text: string) => {
    const files = ([name, text]: string[]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text ?? ""], name ?? ""));
      return transfer;
    };
    await page
      .locator(".cm-content")
      .dispatchEvent("drop", { dataTransfer: await page.evaluateHandle(files, [name, text]) });
  };
  await drop("tables.txt", readFileSync(join(ROOT, "tests/data/exported_version_1.txt"), "utf8"));
  await click(page, "DDL and statistics: IMPORT");
  await page.getByText("lake.shop.sales").waitFor();
  await drop("my clicks.csv", "\uFEFFid;name\r\n1;Аня\r\n2;Bob\r\n");
  await click(page, "CSV or Parquet: LOAD");
  await page.getByText("LOAD TABLE: 2 rows").waitFor();
  await run(page, "SELECT name FROM my_clicks WHERE id = 1", "Аня");
});

scenario(
  "a lesson and its task are played by keyboard, kept over a reload, and marked by the shell",
  async (page) => {
    await page.getByRole("button", { name: "Run", exact: true }).first().press("Enter");
    await page.getByRole("radio", { name: "orders" }).waitFor();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.getByText("Right: orders.").waitFor();
    await page.reload();
    await page.getByText("Where will network_bytes be lower?").waitFor();
    while (!(await page.locator(".task").count())) {
      await page.locator("form:not([inert]) button").press("Enter");
      await page.locator("form:not([inert]), .task").waitFor();
    }
    await click(page, "Run and check");
    await page.getByText(/Not yet.*network_bytes/).waitFor();
    await click(page, "Hint");
    await click(page, "Solution");
    await type(page.locator(".task"), await page.locator(".hint .sql").innerText());
    await page.keyboard.press("Control+Enter");
    await page.getByText("The task is solved.").waitFor();
    await page.reload();
    await page.getByText("The task is solved.").waitFor();
    const [download] = await Promise.all([page.waitForEvent("download"), click(page, "Save my answers")]);
    assert.match(
      shell(["check", "outer-joins", await download.path(), "--output-format", "TSV"]),
      /\tgrouped\ttrue\t/,
    );
  },
  "#lessons/outer-joins",
);

scenario(
  "at phone width and in Russian, nothing runs off the screen",
  async (page) => {
    await run(page, `USE tpch.tiny; EXPLAIN WHY ${JOIN}`, "Вывод по одной лишь статистике");
    await drawn(page, "память воркера");
    const overflow = () => document.documentElement.scrollWidth - document.documentElement.clientWidth;
    assert.deepEqual(await Promise.all(page.frames().map((frame) => frame.evaluate(overflow))), [0, 0]);
    await page.getByRole("link", { name: "Уроки" }).click();
    await page.getByRole("link", { name: /Перекос данных/ }).click();
    await page.getByText("Две трети").waitFor();
    assert.equal(await page.evaluate(overflow), 0);
  },
  "#v=1",
  { locale: "ru", viewport: { width: 360, height: 740 } },
);
