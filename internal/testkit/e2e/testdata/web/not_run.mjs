// Opens the proof of a run whose test could not be run, and looks for each text that is given as an argument.
import { browse, openTab, sees, url } from "./browser.mjs";

await browse(async (page) => {
  await page.goto(url);
  await openTab(page, "Proof");
  await page.locator(".findings").getByText("Evidence").click();
  await sees(page, "Not run", ...process.argv.slice(2));
});
