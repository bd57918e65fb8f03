// Headless Chromium, for the tests and the benchmark.

import { type Browser, chromium, type Locator, type Page } from "playwright-core";

export function launch(): Promise<Browser> {
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
}

export async function type(editor: Locator, script: string): Promise<void> {
  const content = editor.locator(".cm-content");
  await content.press("Control+a");
  await content.page().keyboard.insertText(script);
}

export async function start(page: Page, script: string): Promise<void> {
  await type(page.locator(".work"), script);
  await page.keyboard.press("Control+Enter");
}

/** Runs the script in the lab, and gives the text of the results once its last one holds `awaited`. */
export async function run(page: Page, script: string, awaited: string | RegExp): Promise<string> {
  await start(page, script);
  await page.locator(".results > :last-child").filter({ hasText: awaited }).waitFor();
  return page.locator(".results").innerText();
}
