// Starts a loop, settles a decision from the inbox, and watches the board. Then pages through many runs.
import assert from "node:assert/strict";
import { browse, hasStatus, inspect, openTab, press, sees, token, url } from "./browser.mjs";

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
  await sees(column("Blocked"), "Refund part of an order", "Report refunds by month");
  await sees(column("Done"), "Export orders as CSV", "proven");
  await hasStatus(page, "failed");
  await inspect(page, "board");

  await openTab(page, "Inbox");
  await sees(page, "Which value?", "one (recommended)");
  await inspect(page, "inbox");
  await press(page, /^two/);
  await sees(page, "Nothing waits for you");
  await page.goBack();
  await hasStatus(page, "succeeded");
  assert.deepEqual(await column("Done").getByRole("link").allTextContents(), ["Export orders as CSV", "Refund part of an order", "Report refunds by month"]);
  await page.getByRole("link", { name: "Report refunds by month" }).click();
  await sees(page, "Lane report of");
  await openTab(page, "Loops");
  await sees(page, "3 of 3");
  await inspect(page, "loops");

  await openTab(page, "Runs");
  await sees(page, "Old task 30");
  const titles = () => page.locator(".list tbody a").allTextContents(), firstPage = await titles();
  await inspect(page, "runs");
  await page.getByRole("link", { name: "Older" }).click();
  await sees(page, /^Old task 1$/);
  assert.equal(firstPage.length, 25);
  assert.deepEqual([...firstPage, ...(await titles())].filter((title) => title.startsWith("Old")), Array.from({ length: 30 }, (_, i) => `Old task ${30 - i}`));
});
