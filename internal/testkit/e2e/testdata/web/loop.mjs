// Starts a loop, settles a decision from the inbox, and watches the board. Then pages through many runs.
import assert from "node:assert/strict";
import { browse, hasStatus, inspect, openTab, press, region, sees, token, url } from "./browser.mjs";

const backlog = `## export: Export orders as CSV
paths: export/

Write it, with a test.

## refund: Refund part of an order
paths: refund/

Write it, with a test.

## report: Report refunds by month
paths: report/
needs: refund

Write it, with a test.
`;

await browse(async (page) => {
  await page.goto(`${url}/#token=${token}`);
  await openTab(page, "Loops");
  await page.getByRole("link", { name: "Start a loop" }).click();
  await page.getByLabel("Start from").selectOption("backlog");
  await page.getByRole("textbox", { name: "Backlog" }).fill(backlog);
  await inspect(page, "start-loop");
  await press(page, "Start the loop");

  const column = (/** @type {string} */ name) => page.getByRole("region", { name, exact: true });
  await sees(column("Needs you"), "Refund part of an order");
  await sees(column("To do"), "Report refunds by month", "held up");
  await sees(column("Done"), "Export orders as CSV", "proven");
  await hasStatus(page, "needs you");
  await sees(page, "1 ready, 1 needs you, 1 held up");
  assert.equal(await page.locator(".bad").or(page.getByRole("button", { name: "Resume" })).count(), 0);
  await inspect(page, "board");

  await openTab(page, "Inbox");
  await sees(page, "Which value?", "one (recommended)");
  await inspect(page, "inbox");
  await press(page, /^two/);
  await sees(page, "Nothing waits for you");
  await page.goBack();
  await hasStatus(page, "succeeded");
  assert.deepEqual(await column("Done").getByRole("link").allTextContents(), ["Export orders as CSV", "Refund part of an order", "Report refunds by month"]);
  await sees(column("Done"), "It is stacked on refund", "git merge tenon/report");
  await region(page, "Messages").getByLabel("Task").selectOption("refund");
  await page.getByLabel("Message the authors").fill("Only for the refund.");
  await page.getByRole("link", { name: "Report refunds by month" }).click();
  await sees(page, "Task report of");
  await page.goBack();
  assert.equal(await region(page, "Messages").getByLabel("Task").inputValue(), "refund");
  await openTab(page, "Loops");
  await sees(page, "3 ready");
  await inspect(page, "loops");

  await openTab(page, "Runs");
  await sees(page, "Old task 30");
  const titles = () => page.locator(".list tbody a").allTextContents(), firstPage = await titles();
  await inspect(page, "runs");
  await page.getByRole("link", { name: "Older" }).click();
  await sees(page, /^Old task 1$/);
  assert.equal(firstPage.length, 25);
  assert.deepEqual([...firstPage, ...(await titles())].filter((title) => title.startsWith("Old")), Array.from({ length: 30 }, (_, i) => `Old task ${30 - i}`));

  await page.goBack();
  await page.getByRole("link", { name: "Old task 10" }).scrollIntoViewIfNeeded();
  const place = await page.evaluate("scrollY");
  assert.ok(place > 300);
  await page.getByRole("link", { name: "Old task 10" }).click();
  await hasStatus(page, "succeeded");
  await page.goBack();
  await page.waitForFunction((top) => Math.abs(scrollY - top) < 2, place);

  const lists = (/** @type {string[]} */ wanted) => page.waitForFunction((text) => [...document.querySelectorAll(".list:not([hidden] *) tbody a")].map((a) => a.textContent).join() === text, wanted.join());
  await page.getByLabel("Search").fill("3 OLD task");
  await sees(page, /^Old task 3$/);
  await page.getByLabel("Search").fill("refund/REFUND.go");
  await lists(["refund: Refund part of an order"]);
  await page.getByRole("link", { name: "refund: Refund" }).click();
  await hasStatus(page, "succeeded");
  await page.goBack();
  await lists(["refund: Refund part of an order"]);
  await page.getByLabel("Status").selectOption("failed");
  await sees(page, "Nothing found");
  await page.getByLabel("Status").selectOption("succeeded");
  await page.getByLabel("From").fill("2020-01-01");
  await lists(["refund: Refund part of an order"]);
  await page.getByLabel("To", { exact: true }).fill("2020-01-31");
  await sees(page, "Nothing found");
});
