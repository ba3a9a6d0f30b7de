// What the scripts share: a browser whose every complaint fails the test.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium, firefox } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

export const { PAGE_URL: url = "", PAGE_TOKEN: token = "", PAGE_MARKUP: markup = "" } = process.env;

const desk = { width: 1200, height: 860 }, phone = { width: 375, height: 760 };

/** The scripts cause refusals and outages on purpose. The hash is that of an empty style, which Playwright adds for a picture. */
const expected = /^Failed to load resource|sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT/;

const downloadsPath = fileURLToPath(new URL("downloads", import.meta.url));

export const isFirefox = /firefox/.test(process.env.PAGE_BROWSER ?? "");

/** The channel has Playwright drive a stock Firefox, by WebDriver BiDi. With no DNS, that reaches only the loopback's address. */
function launch() {
  const options = { executablePath: process.env.PAGE_BROWSER, downloadsPath };
  mkdirSync(downloadsPath);
  return isFirefox ? firefox.launch({ ...options, channel: "moz-firefox", firefoxUserPrefs: { "network.dns.disabled": true } }) : chromium.launch(options);
}

/** Waits for a whole HTML file among the downloads, and returns its text. Firefox has no event for one that a script made. @param {Page} page */
export async function downloaded(page) {
  for (;; await page.waitForTimeout(100)) {
    const finished = readdirSync(downloadsPath).filter((name) => !/\.(part|crdownload)$/.test(name));
    const text = finished.map((name) => readFileSync(join(downloadsPath, name), "utf8")).find((each) => each.endsWith("</html>\n"));
    if (text) return text;
  }
}

/** @param {(page: Page) => Promise<void>} script */
export async function browse(script) {
  const browser = await launch();
  const context = await browser.newContext({ viewport: desk, reducedMotion: "reduce", locale: "en-GB" });
  /** @type {string[]} */
  const complaints = [];
  context.setDefaultTimeout(120_000);
  context.on("weberror", (error) => complaints.push(String(error.error().stack)));
  context.on("dialog", (dialog) => dialog.dismiss().then(() => complaints.push("a dialog opened")));
  context.on("request", (request) => {
    if (!request.url().startsWith(url) || request.url().includes(token)) complaints.push("a request for " + request.url());
  });
  context.on("console", (line) => line.type() === "error" && complaints.push(line.text()));
  const page = await context.newPage();
  try {
    await script(page);
    assert.deepEqual(complaints.filter((complaint) => !expected.test(complaint)), []);
  } catch (error) {
    console.error(complaints, await page.locator("body").innerText());
    throw error;
  } finally {
    await browser.close();
  }
}

/** Waits until each text is shown. @param {Page | Locator} scope @param {...(string | RegExp)} texts */
export async function sees(scope, ...texts) {
  for (const text of texts) await scope.getByText(text).filter({ visible: true }).first().waitFor();
}

/** @param {Page | Locator} scope @param {string | RegExp} name */
export function press(scope, name) {
  return scope.getByRole("button", { name, exact: true }).click();
}

/** Signs in, if need be, and shows a view. @param {Page} page @param {string} address what follows #/ */
export async function visit(page, address) {
  if (!page.url().startsWith(url)) await page.goto(`${url}/#token=${token}`);
  await page.goto(`${url}/#/${address}`);
}

/**
 * Shows a view in a page that has shown none, and times that.
 * @param {Page} page @param {string} address what follows #/ @param {Record<string, string>} parts the text that each selector's element must hold
 * @returns {Promise<number[]>} the milliseconds until all parts are painted, and those of the page's processor time
 */
export async function timeOpening(page, address, parts) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  await page.addInitScript(({ token, parts }) => {
    sessionStorage.setItem("tenon.token", token);
    new MutationObserver((_, observer) => {
      if (!Object.entries(parts).every(([selector, text]) => document.querySelector(selector)?.textContent?.includes(text))) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => performance.mark("open")));
    }).observe(document, { childList: true, subtree: true });
  }, { token, parts });
  await page.goto(`${url}/#/${address}`);
  const opened = await page.waitForFunction(() => performance.getEntriesByName("open")[0]?.startTime, undefined, { polling: 500 });
  const { metrics } = await devtools.send("Performance.getMetrics");
  return [Number(await opened.jsonValue()), 1000 * Number(metrics.find((metric) => metric.name === "ProcessTime")?.value)];
}

/** @param {Page | Locator} scope @param {string | RegExp} name */
export function region(scope, name) {
  return scope.getByRole("region", { name, exact: true });
}

/** @param {Page} page @param {string} name */
export function openTab(page, name) {
  return page.getByRole("navigation").getByRole("link", { name }).click();
}

/** @param {Page} page @param {string} status */
export function hasStatus(page, status) {
  return sees(page.locator(".page-head"), new RegExp(`^${status}$`));
}

/** @param {Locator} rows @returns {Promise<(string | null)[][]>} */
export async function cellsOf(rows) {
  await rows.first().waitFor();
  return rows.evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
}

/**
 * Checks a view in both themes and on a phone, and saves pictures of it if TENON_TEST_SHOTS names a folder.
 * @param {Page} page @param {string} name
 */
export async function inspect(page, name) {
  const folder = process.env.TENON_TEST_SHOTS;
  for (const [look, colorScheme, size] of /** @type {const} */ ([["phone", "light", phone], ["dark", "dark", desk], ["light", "light", desk]])) {
    await page.setViewportSize(size);
    // Firefox cannot be told what the system prefers.
    await (isFirefox ? page.evaluate((theme) => (document.documentElement.dataset.theme = theme), colorScheme) : page.emulateMedia({ colorScheme }));
    if (folder) await page.screenshot({ path: join(folder, `${name}-${look}${isFirefox ? "-firefox" : ""}.png`), fullPage: true });
    assert.deepEqual(await page.evaluate(faultsOfView), [], `${name}, ${look}`);
  }
}

/** Runs in the page. */
function faultsOfView() {
  const faults = new Set();
  if (document.documentElement.scrollWidth > innerWidth) faults.add("the page scrolls sideways");
  for (const table of document.querySelectorAll(".scroll:has(> .data)")) if (table.scrollWidth > table.clientWidth) faults.add("a column is off the screen: " + table.ariaLabel);
  if (document.querySelector("body :is(script, img, iframe), a[href^='javascript' i]")) faults.add("a text became markup");
  for (const control of document.querySelectorAll("button, input, select, textarea, a[href]")) {
    if (!(control.ariaLabel || control.closest("label") || control.textContent?.trim())) faults.add("no name: " + control.outerHTML);
  }
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true }));
  /** WCAG's relative luminance, of colours laid over each other. @param {string[]} layers */
  const luminance = (layers) => {
    for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => (v <= 10 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  /** @param {Element | null} node @returns {string[]} */
  const behind = (node) => (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : []);
  for (const node of document.querySelectorAll("body *:not(svg *)")) {
    if (!node.checkVisibility() || ![...node.childNodes].some((child) => child instanceof Text && child.data.trim())) continue;
    const ratio = luminance([getComputedStyle(node).color]) / luminance(behind(node));
    if (Math.max(ratio, 1 / ratio) < 4.5) faults.add(`low contrast: ${node.localName}.${node.className}`);
  }
  return [...faults];
}
