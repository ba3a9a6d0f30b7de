// Four runs ask whether to accept what their reviewer blocked. Each haste must accept one of them, and no more.
import assert from "node:assert/strict";
import { browse, inspect, press, region, sees, visit } from "./browser.mjs";

await browse(async (page) => {
  await visit(page, "inbox");
  const cardOf = (/** @type {string} */ name) => region(page, "Question").filter({ hasText: `${name}: Add it` });
  const accept = (/** @type {string} */ name) => cardOf(name).getByRole("button", { name: "Accept" });
  await sees(cardOf("a"), "The reviewer rejected the change", "P0", "It loses data.", /With no answer by .*, the run fails/);
  assert.equal(await region(page, "Question").locator(".primary").count(), 0);
  await inspect(page, "accept");

  await accept("d").hover();
  const place = await accept("c").boundingBox();
  await accept("d").dblclick({ delay: 120 });
  await sees(cardOf("d"), "no longer waits");
  await page.mouse.down();
  await page.mouse.up();
  assert.ok(((await accept("c").boundingBox())?.y ?? 0) >= (place?.y ?? Infinity) - 1, "the next card has moved up");

  await accept("b").press("Enter");
  await sees(cardOf("b"), "no longer waits");
  await page.keyboard.press("Enter");

  await cardOf("c").getByRole("textbox").fill("Half a thought");
  const other = await page.context().newPage();
  await visit(other, "inbox");
  await press(region(other, "Question").filter({ hasText: "c: Add it" }), "Fail the run");
  await sees(other, "no longer waits");
  await other.close();
  await sees(cardOf("c"), "What you typed was not sent", "Half a thought");

  await cardOf("a").getByRole("textbox").fill("   ");
  await press(cardOf("a"), "Send");
  await sees(cardOf("a"), "only spaces");
  await cardOf("a").getByRole("link", { name: "a.md:1" }).click();
  await sees(page.locator("tr:focus + tr"), "It loses data.");
});
