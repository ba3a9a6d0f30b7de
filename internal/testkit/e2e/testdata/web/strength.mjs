// Opens a run whose proof is partial, and follows a gap from the proof to the diff.
import assert from "node:assert/strict";
import { browse, cellsOf, inspect, openTab, sees, url } from "./browser.mjs";

await browse(async (page) => {
  await page.goto(url);
  await openTab(page, "Transcript");
  await sees(page, "Proof: partial");
  await openTab(page, "Proof");
  await sees(page, "a changed function can be broken with no test failing", "Tests reach 5 of 8 changed lines and notice 3 of 4 breakages.",
    "Time ran out with 3 of 4 changed functions judged.", "strength measured only in part", "Accepted by the reviewer: It only prints.");
  await inspect(page, "strength-proof");
  await page.getByRole("link", { name: "tax.go:4" }).click();
  await sees(page.locator(".diff"), "with <= made <, no test fails", "No test runs Refund.", "No test runs main. Accepted by the reviewer.");
  await sees(page, "2 gaps");
  assert.deepEqual((await cellsOf(page.locator(".diff .unguarded"))).map((cells) => cells[1]), ["4", "8", "9", "14"]);
  await inspect(page, "strength-diff");
});
