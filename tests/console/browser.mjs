// Headless Chromium, in which a script's error or a breach of the content policy fails the test.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { createRequire } from "node:module";

export const request = JSON.parse(process.argv[2]);
export const installed = createRequire(`${process.env.PACKAGES}/`);

export const see = (page, text) => page.getByText(text).first().waitFor();

/** The first that these words find. */
export async function openHold(page, words) {
  await page.goto(`/?search=${words}`);
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await page.waitForURL(/holds/);
}

/** Gives `job` a function that opens the console in a window with cookies of its own. */
export async function inBrowser(job) {
  const browser = await installed("playwright-core").chromium.launch({
    executablePath: execSync("command -v chromium").toString().trim(),
    args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  const faults = [];
  try {
    await job(async () => {
      const page = await browser.newPage({ baseURL: request.url, ignoreHTTPSErrors: true });
      page.setDefaultTimeout(90_000);
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
      page.on("dialog", (dialog) => dialog.accept());
      await page.goto("/");
      return page;
    });
  } finally {
    await browser.close();
  }
  assert.deepEqual(faults, []);
}
