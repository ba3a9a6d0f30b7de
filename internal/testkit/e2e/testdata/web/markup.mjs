// A run whose task, file name, replies and findings are all markup: steered on the server, or read from its saved file.
import assert from "node:assert/strict";
import { browse, cellsOf, hasStatus, inspect, markup, openTab, press, sees, token, url } from "./browser.mjs";

/** @param {import("playwright-core").Page} page */
async function steer(page) {
  await page.goto(`${url}/#token=${token}`);
  await sees(page.getByRole("table"), markup);
  await inspect(page, "markup-list");
  await page.getByRole("link", { name: "Task " + markup }).click();
  await sees(page.getByRole("region", { name: "Question" }), "Question " + markup);
  await press(page, "Stop");
  await hasStatus(page, "stopped");
  await press(page, "Resume");
  await hasStatus(page, "needs you");
  await page.getByRole("textbox", { name: "Message the agent" }).fill("Message " + markup);
  await page.keyboard.press("Control+Enter");
  await sees(page.getByRole("region", { name: "Transcript" }), "Message " + markup);
  await openTab(page, "Inbox");
  await sees(page.getByRole("button"), "Option " + markup);
  await inspect(page, "markup-inbox");
  await press(page, "Option " + markup);
  await sees(page, "Nothing waits for you");
  await page.goBack();
}

await browse(async (page) => {
  const saved = url.startsWith("file:");
  await (saved ? page.goto(url) : steer(page));
  await hasStatus(page, "succeeded");
  assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), "Task " + markup);
  await openTab(page, "Transcript");
  await sees(page.getByRole("region", { name: "Transcript" }), "Reply " + markup, "[here](javascript:alert(1))", "The run succeeded");
  assert.deepEqual(await page.locator(".transcript .prose a").evaluateAll((links) => links.map((a) => a.getAttribute("href"))), ["https://example.com/a?b=1"]);
  for (const summary of await page.locator(".transcript summary").all()) await summary.click();
  await sees(page.locator("pre"), "The user chose: Option " + markup);
  await inspect(page, "markup-transcript");

  await openTab(page, "Proof");
  await sees(page.getByRole("region", { name: "Findings" }), "Accepted by the reviewer");
  await inspect(page, "markup-proof");
  await page.getByRole("link", { name: /^cart\/cart_test.go:\d+$/ }).click();
  await sees(page.locator("tr:focus + tr"), "skipped");
  assert.deepEqual(await page.locator(".path").allTextContents(), [markup + ".txt", "cart/cart_test.go", 'größe "b" c.txt', "logo.bin"]);
  assert.deepEqual(await cellsOf(page.locator(".file").first().locator("tr.added")),
    [["", "1", "+", markup], ["", "2", "+", "++ b/other"], ["", "3", "+", "a‹U+202E›b"]]);
  await sees(page.locator(".file").last(), "binary");
  await inspect(page, "markup-changes");
  await openTab(page, "Review");
  await sees(page, "Finding " + markup);
  await inspect(page, "markup-review");
  await openTab(page, "Usage");
  await page.getByRole("img", { name: /^Context by region/ }).waitFor();
  assert.equal(await page.getByRole("textbox").count(), 0);

  // In a page of its own, as the browser complains when it refuses.
  const probe = await page.context().browser()?.newPage();
  assert.ok(probe);
  await probe.goto(url);
  await assert.rejects(probe.evaluate(() => void (document.createElement("p").innerHTML = "<b>")), /TrustedHTML/);
  if (saved) assert.equal(await page.locator("form, .actions button").count(), 0);
});
