// Opens the view at an address in a fresh page, and prints the milliseconds until the part that a selector names has been painted,
// and those of processor time that the page has used by then.
import { browse, timeOpening } from "./browser.mjs";

const [address, part] = process.argv.slice(2);

await browse(async (page) => console.log(...(await timeOpening(page, address, { [part]: "" }))));
