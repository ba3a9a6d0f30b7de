// Signs in, starts a task, watches it, answers its question, and reads what came of it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { browse, cellsOf, downloaded, hasStatus, inspect, isFirefox, openTab, press, sees, token, url } from "./browser.mjs";

await browse(async (page) => {
  await page.goto(url);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await sees(page, "The server refused that token");
  await inspect(page, "sign-in");
  await page.goto(`${url}/#token=${token}`);
  await sees(page, "No runs yet");
  assert.equal(page.url(), url + "/");
  await page.reload();
  await sees(page, "No runs yet");
  await inspect(page, "empty");

  await page.getByRole("link", { name: "Start a task" }).click();
  await page.getByRole("textbox", { name: "Task" }).fill("  ");
  await press(page, "Start the task");
  await sees(page.getByRole("alert"), "The task is empty");
  await page.getByRole("textbox", { name: "Task" }).fill("Apply discounts before tax, not after");
  await page.getByLabel("Model").fill("nowhere/best");
  await press(page, "Start the task");
  await sees(page.getByRole("alert"), 'provider "nowhere"');
  await page.getByLabel("Model").fill("gpt-4");
  await press(page, "Start the task");
  await sees(page.getByRole("alert"), /^"gpt-4" is not a provider/);
  await page.getByLabel("Model").fill("");

  // What was typed outlasts a look at the other form, and a sign-in.
  await openTab(page, "A loop of tasks");
  assert.equal(await page.getByRole("textbox", { name: "Goal" }).inputValue(), "Apply discounts before tax, not after");
  await openTab(page, "One task");
  await page.evaluate(() => sessionStorage.setItem("tenon.token", "outdated"));
  await page.reload();
  await sees(page, "The server refused that token");
  await page.goto(`${url}/#token=${token}`);
  assert.equal(await page.getByRole("textbox", { name: "Task" }).inputValue(), "Apply discounts before tax, not after");
  await inspect(page, "start");
  await page.getByRole("textbox", { name: "Task" }).press("Control+Enter");

  const transcript = page.getByRole("region", { name: "Transcript" }), question = page.getByRole("region", { name: "Question" });
  await sees(question, "May a discount take a total below zero?", /With no answer by .*, the run goes on by its own judgment/);
  await sees(transcript, "read_file");
  await sees(page.getByRole("link", { name: "Inbox" }), "1");
  await inspect(page, "question");

  // Tabs that each hold a stream must not use up the browser's six connections. Firefox is too slow to open so many in a test.
  const others = [];
  for (let i = 0; i < (isFirefox ? 1 : 6); i++) {
    const other = await page.context().newPage();
    await other.goto(`${url}/#token=${token}`);
    await other.getByRole("link", { name: "Apply discounts" }).click();
    await sees(other, "read_file");
    others.push(other);
  }
  await Promise.all(others.map((other) => other.close()));

  await page.context().setOffline(true);
  await sees(page, "The server cannot be reached, so");
  await question.getByRole("textbox").fill("Stop at zero.");
  await press(question, "Send");
  await sees(question.getByRole("alert"), "cannot be reached");
  await inspect(page, "offline");
  await page.context().setOffline(false);
  await press(question, "Send");
  await sees(transcript, "Stop at zero.", "The run succeeded");
  await hasStatus(page, "succeeded");
  assert.equal(await page.getByText("cannot be reached").count(), 0);
  assert.deepEqual(await transcript.locator(".tool summary b").allTextContents(),
    ["read_file", "ask_user_text", "write_file", "bash", "edit_file", "bash", "verdict", "edit_file", "verdict"]);
  assert.deepEqual(await page.locator(".edge.taken title").allTextContents(), ["work → review: proof", "review → work: changes requested"]);

  const failing = transcript.locator("details", { hasText: "exit 1" });
  assert.equal(await failing.locator("pre").count(), 0);
  await failing.locator("summary").press("Enter");
  await sees(failing, "--- FAIL: TestDiscountComesBeforeTax");
  await inspect(page, "transcript");

  await openTab(page, "Proof");
  assert.deepEqual(await cellsOf(page.getByRole("table", { name: "Tests before and after" }).locator("tbody tr")),
    [["Passed", "2", "4", "+2"], ["Failed", "0", "0", "0"], ["Skipped", "0", "0", "0"]]);
  await sees(page.getByRole("table", { name: "Proving tests" }), "TestDiscountComesBeforeTax");
  await inspect(page, "proof");

  await openTab(page, "Review");
  await sees(page, "Round 2");
  await inspect(page, "review");
  await page.getByRole("link", { name: "cart/cart.go:8" }).click();
  assert.deepEqual(await cellsOf(page.locator("tr:focus")), [["", "8", "+", "\treturn net + net*taxPercent/100"]]);
  await sees(page.locator("tr:focus + tr"), "rounds the tax down");
  assert.deepEqual(await page.locator(".path").allTextContents(), ["cart/cart.go", "cart/discount_test.go"]);
  await inspect(page, "changes");

  await openTab(page, "Usage");
  await page.getByRole("img", { name: /^Cost so far/ }).waitFor();
  await sees(page.getByRole("region", { name: "Cost" }), `${await page.locator(".tile", { hasText: "Cost" }).locator(".value").textContent()} over 11 calls`);
  await sees(page.getByRole("list", { name: "Regions" }), "conversation", "tool results");
  await inspect(page, "usage");
  await openTab(page, "Details");
  await sees(page, "Sandbox", "Way of working");
  assert.doesNotMatch(await page.locator("body").innerText(), /blueprint|namespaces|visit/i);
  await inspect(page, "details");

  await sees(page, "You can trust this change", "tenon land", "git merge tenon/", "tenon serve --merge local");
  assert.equal(await page.getByRole("button", { name: "Merge it" }).count(), 0);
  await press(page, "Save as a file");
  writeFileSync(process.argv[2], await downloaded(page));

  await page.goto(url + "/#/runs/nosuch");
  await sees(page, "There is no such run");
});
