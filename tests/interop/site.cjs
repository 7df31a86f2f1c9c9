// Uses the site as a visitor does. Arguments: Chromium's path, and the site's folder.
"use strict";

const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */

const [executablePath, folder] = process.argv.slice(2);
const root = `${pathToFileURL(folder).href}/`;
const TIMEOUT = "timeout/one-second";

/** @type {(page: Page) => Promise<string[]>} */
const shown = (page) => page.locator("[scope=row] code:visible").allTextContents();

/** @param {Page} page */
async function oneClickShowsWhereATimeoutExitsZero(page) {
  await page.goto(`${root}index.html`);
  await page.getByRole("radio", { name: "timeout" }).click();
  assert.deepEqual(await shown(page), [TIMEOUT]);
  const cell = page.locator(".cell.silent:visible");
  assert.match(await cell.innerText(), /timed out\s+exit 0, silent\s+1\.1\.28–1\.4\.12/);
  await cell.click();
  await page.waitForURL(/scenarios/);
  assert.match(await page.locator(":target h4").innerText(), /1\.1\.28–1\.4\.12/);
}

/** @param {Page} page */
async function filtersCombineAndSurviveAReload(page) {
  await page.goto(`${root}index.html`);
  assert.equal((await shown(page)).length, 4);
  await page.getByLabel("Changed only").check();
  const changed = await shown(page);
  assert(changed.includes(TIMEOUT) && !changed.includes("markup/script"), changed.join());
  await page.getByLabel("Changed only").uncheck();
  await page.getByLabel("Silent failures").check();
  await page.reload();
  assert.deepEqual(await shown(page), [TIMEOUT]);
  await page.getByRole("searchbox").fill("ordinary");
  assert.deepEqual(await shown(page), []);
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await page.getByText("4 of 4").waitFor();
  const searches = { "Timeout EXIT 0": [TIMEOUT], "--model": ["models/unknown-model"], "exit 5": [], "[*": [] };
  for (const [words, found] of Object.entries(searches)) {
    await page.getByRole("searchbox").fill(words);
    assert.deepEqual(await shown(page), found, words);
  }
}

/** @param {Page} page */
async function theKeyboardIsEnough(page) {
  await page.goto(`${root}index.html`);
  await page.keyboard.press("/");
  await page.keyboard.type("markup/");
  assert.deepEqual(await shown(page), ["markup/script"]);
  for (let presses = 0; !(await page.locator("[scope=row] a:focus").count()); presses++) {
    assert(presses < 15, "the first scenario is too many Tab presses away");
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await page.waitForURL(/markup_script/);
}

/** @param {Page} page */
async function markupStaysText(page) {
  await page.goto(`${root}scenarios/markup_script.html`);
  assert.equal(await page.locator("h1").innerText(), "An answer that holds <b>markup</b>");
  assert.match(await page.locator(".streams pre").first().innerText(), /^<\/pre><script>window\.ran/);
  assert.equal(await page.evaluate("window.ran"), undefined);
}

/** @param {Page} page */
async function noPageScrollsSideways(page) {
  const pages = ["index", "releases/index", "releases/1.5.0", "scenarios/timeout_one-second", "docs-disagree", "our-mistakes"];
  for (const name of pages) {
    await page.goto(`${root}${name}.html`);
    assert(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name);
  }
}

async function main() {
  const browser = await chromium.launch({ executablePath });
  try {
    const trouble = [];
    for (const [width, colorScheme] of [[1280, "light"], [390, "dark"]]) {
      const page = await browser.newPage({ viewport: { width, height: 850 }, colorScheme });
      page.setDefaultTimeout(120_000);
      page.on("console", (message) => trouble.push(message.text()));
      page.on("pageerror", (error) => trouble.push(error.message));
      page.on("request", (request) => request.url().startsWith(root) || trouble.push(request.url()));
      await oneClickShowsWhereATimeoutExitsZero(page);
      await filtersCombineAndSurviveAReload(page);
      await theKeyboardIsEnough(page);
      await markupStaysText(page);
      await noPageScrollsSideways(page);
    }
    assert.deepEqual(trouble, []);

    const withoutScripts = await browser.newPage({ javaScriptEnabled: false });
    await withoutScripts.goto(`${root}index.html`);
    assert.equal((await shown(withoutScripts)).length, 4);
    assert(await withoutScripts.locator("#filters").isHidden());
  } finally {
    await browser.close();
  }
  console.log("the site works");
}

main();
