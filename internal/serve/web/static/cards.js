// Holds the cards of what waits for a person.
import { h } from "./dom.js";
import { code, notice } from "./widgets.js";

/**
 * A list in which no card ever takes another's place under the pointer: a new one goes to the end, and one that no longer
 * waits stays, without its form, for as long as any other does or it has unsent text.
 */
export function keptCards() {
  const node = h("div", "stack");
  /** @type {Map<string, HTMLElement>} */
  const drawn = new Map();

  /** @param {Card[]} waiting */
  function update(waiting) {
    for (const { key, draw } of waiting) if (!drawn.has(key)) drawn.set(key, node.appendChild(draw()));
    const keys = new Set(waiting.map(({ key }) => key));
    for (const [key, card] of drawn) {
      const form = card.querySelector("form");
      if (keys.has(key) || !form) continue;
      const unsent = form.ariaBusy !== "true" && form.querySelector("textarea")?.value;
      const settled = h("div", "stack", notice("plain", "This no longer waits for you."), unsent && h("div", "unsent", "What you typed was not sent:", code(unsent)));
      settled.style.minHeight = `${form.offsetHeight}px`;
      form.replaceWith(settled);
      card.classList.remove("asks");
      drawn.delete(key);
    }
    if (waiting.length === 0) for (const card of node.querySelectorAll(":scope > :not(:has(.unsent))")) card.remove();
  }
  return { node, update };
}
