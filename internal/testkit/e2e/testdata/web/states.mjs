// Its argument lists views in which work rests, each with the control that must lead on from there.
import { browse, region, visit } from "./browser.mjs";

/** @type {{address: string, region: string, way: string}[]} */
const places = JSON.parse(process.argv[2]);

await browse(async (page) => {
  for (const place of places) {
    await visit(page, place.address);
    await page.locator(".page-head code", { hasText: place.address.split("/")[1] }).waitFor();
    const way = region(page, place.region).locator("button, a[href]").filter({ hasText: new RegExp(`^(${place.way})$`) });
    await way.waitFor({ timeout: 60_000 }).catch(() => Promise.reject(new Error("no way on: " + JSON.stringify(place))));
  }
});
