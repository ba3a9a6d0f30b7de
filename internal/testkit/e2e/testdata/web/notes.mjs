// Opens a run, and looks among its notices for each text that is given as an argument.
import { browse, inspect, openTab, sees, url } from "./browser.mjs";

await browse(async (page) => {
  await page.goto(url);
  await sees(page.locator(".notice"), ...process.argv.slice(2));
  await openTab(page, "Transcript");
  await sees(page, "Someone else changed 1 file");
  await inspect(page, "notes");
});
