// Opens a long run in a fresh page, and prints the milliseconds until its last step and its graph have been painted,
// and those of processor time that the page has used by then.
import assert from "node:assert/strict";
import { browse, press, sees, token, url } from "./browser.mjs";

await browse(async (page) => {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  await page.addInitScript((token) => {
    sessionStorage.setItem("tenon.token", token);
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".graph") || !document.querySelector(".entries")?.lastElementChild?.textContent?.includes("The run succeeded")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => performance.mark("open")));
    }).observe(document, { childList: true, subtree: true });
  }, token);
  await page.goto(`${url}/#/runs/${process.argv[2]}`);
  const opened = await page.waitForFunction(() => performance.getEntriesByName("open")[0]?.startTime, undefined, { polling: 500 });
  const { metrics } = await devtools.send("Performance.getMetrics");
  console.log(await opened.jsonValue(), 1000 * Number(metrics.find((metric) => metric.name === "ProcessTime")?.value));

  assert.equal(await page.locator(".entry").count(), 100);
  await press(page, /^Show earlier/);
  await sees(page, "Show earlier");
  assert.equal(await page.locator(".entry").count(), 600);
});
