// Opens a long run in a fresh page, and prints the milliseconds until its last step and its graph have been painted,
// and those of processor time that the page has used by then.
import assert from "node:assert/strict";
import { browse, press, sees, timeOpening } from "./browser.mjs";

await browse(async (page) => {
  console.log(...(await timeOpening(page, `runs/${process.argv[2]}`, { ".graph": "", ".entries > :last-child": "The run succeeded" })));

  assert.equal(await page.locator(".entry").count(), 100);
  await press(page, /^Show earlier/);
  await sees(page, "Show earlier");
  assert.equal(await page.locator(".entry").count(), 600);
});
