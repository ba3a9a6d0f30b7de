// Its arguments are runs that lack money, a working model and tokens, and a loop that lacks money. The server merges locally.
import assert from "node:assert/strict";
import { browse, hasStatus, inspect, press, region, sees, visit } from "./browser.mjs";

const [poor, refused, wordy, loop] = process.argv.slice(2);

await browse(async (page) => {
  const next = region(page, "Next step");
  const speaksOfNoFlag = async () => assert.doesNotMatch(await page.locator(".notice").first().innerText(), /--[a-z]|_usd/);

  await visit(page, `loops/${loop}`);
  await hasStatus(page, "needs you");
  await inspect(page, "spent-loop");
  await next.getByLabel("New budget").fill("5");
  await press(next, "Raise the budget and resume");
  await press(region(page, /^Item/).filter({ hasText: "It is unclear." }), "Drop the task");
  await hasStatus(page, "ended");
  await sees(page, "1 merged, 1 dropped");
  assert.equal(await region(page, "Done").getByRole("listitem").count(), 1);
  await inspect(page, "dropped");
  await press(region(page, "Dropped"), "Take it up again");
  await sees(page, "2 merged");
  await hasStatus(page, "succeeded");

  await visit(page, `runs/${poor}`);
  await sees(page, "The budget ran out");
  await speaksOfNoFlag();
  await inspect(page, "spent-run");
  await press(next, "Raise the budget and resume");
  await hasStatus(page, "succeeded");
  await inspect(page, "land");
  await press(next, "Merge it");
  await sees(next, "The change is on main.");
  await press(next, "Ask for more");
  await page.keyboard.type("Add a second note");
  await page.keyboard.press("Control+Enter");
  await sees(page, "2 merged");

  await visit(page, `runs/${refused}`);
  await hasStatus(page, "failed");
  await speaksOfNoFlag();
  await next.getByRole("link", { name: "Start again" }).click();
  await page.waitForFunction(() => document.querySelector("textarea")?.value === "refused: Add it");
  await page.goBack();
  await next.getByLabel("Another model").fill("anthropic/claude-sonnet-5-6");
  await press(next, "Resume");
  await hasStatus(page, "succeeded");

  await visit(page, `runs/${wordy}`);
  await sees(page, "of the 3000 tokens");
  await press(next, "Raise the limit on tokens and resume");
  await sees(page, /of the 6000 tokens|^succeeded$/);
});
