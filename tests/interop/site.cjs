// Uses the site as a visitor does. Arguments: Chromium's path, the site's folder, and what
// `diff fake@1.2.14 fake@1.5.13 --json` printed.
"use strict";

const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** @typedef {import("playwright-core").Page} Page */

const [executablePath, folder, diffFile] = process.argv.slice(2);
const root = `${pathToFileURL(folder).href}/`;
const TIMEOUT = "timeout/one-second";
const DENIED = "permissions/command-denied";
const ALL = 9;

/** @type {(page: Page) => Promise<string[]>} */
const shown = (page) => page.locator("[scope=row] code:visible").allTextContents();

/** @param {Page} page */
async function oneClickShowsWhereATimeoutExitsZero(page) {
  await page.goto(`${root}index.html`);
  await page.getByRole("radio", { name: "timeout" }).click();
  assert.deepEqual(await shown(page), [TIMEOUT]);
  const cell = page.locator(".cell.silent:visible").first();
  assert.match(await cell.innerText(), /timed out\s+exit 0, silent\s+1\.1\.28–1\.4\.12/);
  await cell.click();
  await page.waitForURL(/scenarios/);
  assert.match(await page.locator("li:has(:target) h4").innerText(), /1\.1\.28–1\.4\.12/);
}

/** @param {Page} page */
async function filtersCombineAndSurviveAReload(page) {
  await page.goto(`${root}index.html`);
  assert.equal((await shown(page)).length, ALL);
  await page.getByLabel("Changed only").check();
  const changed = await shown(page);
  assert(changed.includes(TIMEOUT) && !changed.includes("markup/script"), changed.join());
  await page.getByLabel("Changed only").uncheck();
  await page.getByLabel("Silent failures").check();
  await page.reload();
  assert.deepEqual(await shown(page), [DENIED, "settings/network-rules/no-rule", TIMEOUT]);
  await page.getByRole("searchbox").fill("ordinary");
  assert.deepEqual(await shown(page), []);
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await page.getByText(`${ALL} of ${ALL}`).waitFor();
  const searches = { "Timeout EXIT 0": [TIMEOUT], "--print-timeout 1s": [TIMEOUT], "exit 5": [], "[*": [] };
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
    assert(presses < 25, "the first scenario is too many Tab presses away");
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
  const pages = ["index", "compare", "releases/index", "releases/1.5.19", "files/timeout_one-second", "scenarios/timeout_one-second", "docs-disagree", "our-mistakes"];
  for (const name of pages) {
    await page.goto(`${root}${name}.html`);
    assert(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name);
  }
}

/** @type {(page: Page, locator: import("playwright-core").Locator) => Promise<void>} */
async function assertInView(page, locator) {
  const box = await locator.boundingBox();
  assert(box && box.y >= 0 && box.y + 20 <= page.viewportSize().height, `${locator} is at ${box?.y}`);
}

/** @param {Page} page */
async function anyTwoReleasesGiveTheListOfDiff(page) {
  /** @type {Record<string, string[]>} */
  const expected = {};
  const { changes, compared, undated } = JSON.parse(readFileSync(diffFile, "utf8"));
  for (const [id, found] of Object.entries(changes)) {
    for (const cause of new Set(found.map((change) => change.cause).filter(Boolean))) {
      (expected[cause.replaceAll("`", "")] ??= []).push(id);
    }
  }
  assert(Object.keys(expected).length >= 4 && Object.values(expected).flat().includes("settings/network-rules/no-rule"));

  await page.goto(`${root}compare.html`);
  await page.getByLabel("From").selectOption("1.2.14 (emulated)");
  await page.getByLabel(/^to/).selectOption("1.5.13 (emulated)");
  for (const address of [page.url(), `${root}compare.html?old=1.2.14&new=1.5.13`]) {
    await page.goto(address);
    const listed = await page.locator("#causes .card").evaluateAll((cards) =>
      cards.map((card) => [card.firstChild.textContent, Array.from(card.querySelectorAll(".id"), (id) => id.textContent)]),
    );
    assert.deepEqual(Object.fromEntries(listed), expected);
    assert.match(await page.locator("#summary").innerText(), new RegExp(`of ${compared} compared`));
    const guesses = await page.locator("#undated li").allTextContents();
    assert.deepEqual(guesses.sort(), [...new Set(undated)].map((text) => text.replaceAll("`", "")).sort());
  }
  await page.goto(`${root}compare.html?old=1.5.18&new=1.5.19`);
  assert.match(await page.locator("#summary").innerText(), /1\.5\.19 \(emulated\): breaking drift in 0/);
  await page.goto(`${root}compare.html?old=1.5.18&new=1.5.19-real`);
  assert.match(await page.locator("#causes").innerText(), /timed out now exits 0 in place of 3/);
  await page.goto(`${root}compare.html?old=9.9.9`);
  assert.match(await page.locator("#result").innerText(), /^There is no record of 9\.9\.9 here\.$/);
}

/** @param {Page} page */
async function aFailingRealRecordLeadsItsRelease(page) {
  await page.goto(`${root}releases/1.5.19.html`);
  await assertInView(page, page.getByText(/Google's binary fails \d+ scenarios/));
  const text = await page.locator("main").innerText();
  assert(text.indexOf("Failed scenarios") < text.indexOf("What changed"));
  assert.match(text, /Nothing changed in \d+ scenarios with both sides emulated\.\s+No earlier real record/);

  await page.goto(`${root}docs-disagree.html`);
  /** @type {(claim: string) => Promise<string>} */
  const tagsOf = (claim) => page.locator(".claim", { hasText: claim }).locator("p:has(.tag)").innerText();
  assert.match(await tagsOf("three effort levels"), /still so in 1\.5\.19/);
}

/** @param {Page} page */
async function silentFailuresShowTheirOwnRelease(page) {
  await page.goto(`${root}releases/1.3.3.html`);
  const section = page.locator("#scripted-linux");
  const timeout = section.locator(".run", { hasText: TIMEOUT });
  assert.match(await timeout.innerText(), /--print-timeout 1s[^]*"status":"SUCCESS"[^]*returning partial output/);
  const [silent, falseAlarms] = (await section.innerText()).split("Silent failures")[1].split("False alarms");
  assert(!silent.includes("api/recovered/503") && falseAlarms.includes("api/recovered/503"));
  await timeout.getByRole("link").click();
  await page.waitForURL(/scenarios/);
  assert.match(await page.locator(".variant:has(:target)").innerText(), /"status":"SUCCESS"/);
}

/** @param {Page} page */
async function searchFindsChangesFieldsAndReleases(page) {
  await page.goto(`${root}index.html`);
  const search = page.getByRole("searchbox");
  await search.fill("--effort xhigh");
  const first = page.locator("#changes li:visible").first();
  assert.match(await first.innerText(), /^1\.2\.15.*--effort.*xhigh/);
  await assertInView(page, first);
  assert.deepEqual(await shown(page), ["models/effort-xhigh"]);
  await search.fill("denied_actions");
  assert((await shown(page)).includes(DENIED));
  await search.fill("AGY_ERROR");
  assert((await shown(page)).includes(TIMEOUT));

  await page.getByLabel("Silent failures").check();
  await search.fill("1.3.3");
  assert.deepEqual(await shown(page), [DENIED, "settings/network-rules/no-rule", TIMEOUT]);
  await assertInView(page, page.locator("[scope=row]:visible").first());
  await search.fill("1.5.13");
  assert.deepEqual(await shown(page), [DENIED]);
}

/** @param {Page} page */
async function backReturnsToTheEarlierFilter(page) {
  await page.goto(`${root}index.html`);
  await page.getByRole("searchbox").pressSequentially("exit 0");
  const searched = await shown(page);
  await page.getByRole("radio", { name: "timeout" }).click();
  await page.locator("[scope=row] a:visible").click();
  await page.waitForURL(/scenarios/);
  await page.goBack();
  assert.deepEqual(await shown(page), [TIMEOUT]);
  await page.goBack();
  await page.getByText(`${searched.length} of ${ALL}`).waitFor();
  assert.deepEqual([await shown(page), new URL(page.url()).search], [searched, "?q=exit+0"]);
  await page.goBack();
  await page.getByText(`${ALL} of ${ALL}`).waitFor();
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
}

/** @param {Page} page */
async function theAccountMatrixLeadsToTheAccountResult(page) {
  for (const link of ["[scope=row] a", ".cell:visible"]) {
    await page.goto(`${root}account-linux.html?area=timeout`);
    await page.locator(`tbody:visible ${link}`).first().click();
    await page.waitForURL(/scenarios/);
    const heading = page.locator(".table-history:visible > h3");
    assert.match(await heading.innerText(), /^Linux, account route/);
    await assertInView(page, heading);
  }
}

/** @param {Page} page */
async function mistakesAreGroupedByCause(page) {
  await page.goto(`${root}our-mistakes.html`);
  const cards = await page.locator(".mistake").allInnerTexts();
  assert.match(cards.find((card) => card.includes("exit code")), /could break[^]*exit code — emulator: 3, real: 0/);
  assert.equal(cards.filter((card) => card.includes("the model's tools")).length, 1);
  assert.match(cards.find((card) => card.includes("the model's tools")), /\d scenarios/);
  assert(cards.findLastIndex((card) => card.includes("could break")) < cards.findIndex((card) => card.includes("in wording")));
}

/** @param {Page} page */
async function evidenceAndSetUpCanBeFollowed(page) {
  await page.goto(`${root}scenarios/timeout_one-second.html`);
  assert.match(await page.getByRole("link", { name: "Google's changelog" }).first().getAttribute("href"), /^https:/);
  await page.getByRole("link", { name: /^line \d+$/ }).first().click();
  await page.waitForURL(/files/);
  assert.match(await page.locator(":target").innerText(), / = /);
  await page.goto(`${root}scenarios/markup_script.html`);
  assert.match(await page.locator(".given").innerText(), /\$GREETING[^]*notes\.txt/);
}

/** @param {Page} page */
async function theFirstScreenExplainsItself(page) {
  await page.goto(`${root}index.html`);
  await assertInView(page, page.getByText("a scripted model stands in for Gemini"));
  await assertInView(page, page.getByText("the fake, our model of agy"));
  const widths = await page.locator(".cell:visible").evaluateAll((cells) => cells.map((cell) => cell.offsetWidth));
  assert(Math.min(...widths) >= 60, `${widths}`);
  if (page.viewportSize().width > 1000) await assertInView(page, page.locator(".axis").getByText("1.3.3", { exact: true }));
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
      await anyTwoReleasesGiveTheListOfDiff(page);
      await aFailingRealRecordLeadsItsRelease(page);
      await silentFailuresShowTheirOwnRelease(page);
      await searchFindsChangesFieldsAndReleases(page);
      await backReturnsToTheEarlierFilter(page);
      await theAccountMatrixLeadsToTheAccountResult(page);
      await mistakesAreGroupedByCause(page);
      await evidenceAndSetUpCanBeFollowed(page);
      await theFirstScreenExplainsItself(page);
    }
    assert.deepEqual(trouble, []);

    const withoutScripts = await browser.newPage({ javaScriptEnabled: false });
    await withoutScripts.goto(`${root}index.html`);
    assert.equal((await shown(withoutScripts)).length, ALL);
    assert(await withoutScripts.locator("#filters").isHidden());
  } finally {
    await browser.close();
  }
  console.log("the site works");
}

main();
