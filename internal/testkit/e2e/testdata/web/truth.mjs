// Its arguments are a run that is proven and can be told to break, one that asks about a skipped test, and one that only adds notes.
import assert from "node:assert/strict";
import { browse, hasStatus, inspect, openTab, press, region, sees, visit } from "./browser.mjs";

const [fragile, skips, notes] = process.argv.slice(2);

await browse(async (page) => {
  const tile = (/** @type {string} */ name) => page.locator(".tile").filter({ has: page.getByText(name, { exact: true }) });
  const say = async (/** @type {string} */ text) => {
    await page.getByLabel("Message the agent").fill(text);
    await page.getByLabel("Message the agent").press("Control+Enter");
  };

  await visit(page, `runs/${notes}`);
  await sees(tile("Proof"), "clean, not proven");
  assert.equal(await tile("Proof").locator(".good").count(), 0);

  await visit(page, `runs/${skips}`);
  const question = region(page, "Question");
  await sees(question, "skipped", "TestValue");
  await question.getByRole("link", { name: /^base\/base_test.go/ }).waitFor();
  assert.doesNotMatch(await question.innerText(), /\bf[0-9a-f]{6}\b/);
  await inspect(page, "finding");
  await say("Keep the test.");
  await sees(page, "The message took the place of an answer");
  await hasStatus(page, "failed");

  await visit(page, `runs/${fragile}`);
  await hasStatus(page, "succeeded");
  await sees(tile("Proof"), "proven");
  await press(page, "Ask for more");
  await page.keyboard.type("Break it.");
  await page.keyboard.press("Control+Enter");
  await sees(tile("Proof"), "outdated");
  // The model has stalled, so no event moves the clock.
  for (let ticks = 0; ticks < 3; ticks++) {
    const shown = await tile("Time").locator(".value").innerText();
    await tile("Time").locator(".value").filter({ hasNotText: new RegExp(`^${shown}$`) }).waitFor();
  }
  await press(page, "Stop");
  await hasStatus(page, "stopped");
  await sees(tile("Review"), "outdated");
  await sees(page, "Do not trust this change yet");
  assert.equal(await page.locator(".tiles .good").count(), 0);
  await sees(tile("Cost"), "1 more call may be billed");
  await openTab(page, "Usage");
  await sees(page, "(1 unmetered)", "It may have been billed");
  await inspect(page, "outdated");

  await openTab(page, "Runs");
  const row = page.locator("tr", { hasText: "fragile" });
  await sees(row, "outdated");
  assert.equal(await row.locator(".good").count(), 0);

  await visit(page, `runs/${fragile}`);
  await say("Give up.");
  await sees(tile("Proof"), /1 test failed, \d+ tests? passed/);
});
