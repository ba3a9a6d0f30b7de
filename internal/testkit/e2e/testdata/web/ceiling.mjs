// Reads the limits on both forms, starts the backlog that is its argument with a budget of its own, and reads the board.
import { browse, hasStatus, inspect, openTab, press, sees, token, url } from "./browser.mjs";

await browse(async (page) => {
  await page.goto(`${url}/#token=${token}`);
  await page.getByRole("link", { name: "Start a task" }).click();
  await sees(page, "it may spend $10.00.");
  await openTab(page, "A loop of tasks");
  await sees(page, "it may spend $10.00 a task, and at most $100.00 in all.");
  await page.getByLabel("Start from").selectOption("backlog");
  await page.getByRole("textbox", { name: "Backlog" }).fill(process.argv[2]);
  await page.getByLabel("Budget").fill("45");
  await inspect(page, "ceiling-form");
  await press(page, "Start the loop");

  await hasStatus(page, "needs you");
  await sees(page, "Cost unknown, counted as $0.420 of $20.00", "At most $45.00 if tasks are added");
  await inspect(page, "ceiling-board");
  await page.getByRole("link", { name: "Add t0" }).first().click();
  await sees(page, "counted as $0.210 of $10.00");
});
