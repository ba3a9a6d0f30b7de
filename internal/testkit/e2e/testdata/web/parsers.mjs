// Feeds the page's two parsers seeded noise. Neither may throw, lose a word or make anything but text.
import assert from "node:assert/strict";
import { browse, url } from "./browser.mjs";

await browse(async (page) => {
  await page.goto(url);
  const faults = await page.evaluate(async (root) => {
    const { prose } = await import(root + "/static/prose.js"), { diffView } = await import(root + "/static/diff.js");
    const pieces = ["\n", "\n", "\r\n", " ", " word ", "`", "\n```\n", "**", "\n- ", "\n1. ", "\n# ", "<img src=x>", "https://example.com/", "javascript:", "\\", '"', "\\303",
      "\ndiff --git ", "a/x b/x", "\n@@ -1,2 +3 @@", "\n+", "\n-", "\n ", "\ud83d"];
    let seed = 1;
    const pick = () => pieces[(seed = (seed * 48271) % 2147483647) % pieces.length];
    const wordsIn = (/** @type {string} */ text) => text.split("word").length;
    return Array.from({ length: 2000 }, () => Array.from({ length: 40 }, pick).join("").replace(/`{3,}(?!\n)/g, "")).filter((text) => {
      /** @type {HTMLElement[]} */
      const [shown, diff] = [prose(text), diffView({ diff: text, cut: false }, []).node];
      return wordsIn(shown.textContent ?? "") !== wordsIn(text) || [shown, diff].some((node) => node.querySelector("img, a:not([href^='https://'])"));
    });
  }, url);
  assert.deepEqual(faults.slice(0, 3), []);
});
