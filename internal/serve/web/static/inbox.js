// Everything that waits for a person, across runs and loops.
import { getPage } from "./api.js";
import { keptCards } from "./cards.js";
import { h, redraw } from "./dom.js";
import { itemsOf } from "./items.js";
import { poll } from "./live.js";
import { questionCard } from "./questions.js";
import { unreadable } from "./states.js";
import { empty, loading, setTitle } from "./widgets.js";

const reach = { runs: 200, loops: 20 };

/** @param {"runs" | "loops"} kind @param {number} pages @param {AbortSignal} signal */
async function newest(kind, pages, signal) {
  const all = await getPage(kind, reach[kind], {}, signal);
  for (let read = 1; read < pages && all.next; read++) {
    const { items, next } = await getPage(kind, reach[kind], { before: all.next }, signal);
    Object.assign(all, { items: all.items.concat(items), next });
  }
  return all;
}

/** @param {number} pages how far back to look @param {AbortSignal} signal */
export async function readInbox(pages, signal) {
  const [runs, loops] = await Promise.all([newest("runs", pages, signal), newest("loops", pages, signal)]);
  // The question of a lane's run that has ended is an item of its loop's.
  const questions = runs.items.flatMap((/** @type {Receipt} */ r) => {
    const { question } = r;
    return question && r.status === "waiting" && !r.loop ? [{ key: JSON.stringify([r.run, question, r.due]), draw: () => questionCard(r, question, true) }] : [];
  });
  const items = loops.items.flatMap((loop) => itemsOf(loop, true));
  return { waiting: [...questions, ...items], more: Boolean(runs.next || loops.next) };
}

/** @param {AbortSignal} signal @returns {View} */
export function inboxPage(signal) {
  const cards = keptCards(), state = h("div", "", loading()), older = h("p", "row quiet");
  let pages = 1;
  setTitle("Inbox");
  const refresh = poll(2500, signal, async () => {
    const { waiting, more } = await readInbox(pages, signal);
    cards.update(waiting);
    redraw(state, waiting.length > 0, () => waiting.length === 0 && empty("Nothing waits for you", "Questions, approvals and blocked tasks appear here."));
    redraw(older, [more, pages], () => more && [`These are from the newest ${pages * reach.runs} runs and ${pages * reach.loops} loops.`, h("button", { type: "button", onclick: lookFurther }, "Look further back")]);
  }, (error) => cards.node.childElementCount > 0 || redraw(state, String(error), () => unreadable(error, "inbox")));

  function lookFurther() {
    pages++;
    refresh();
  }
  return { node: h("div", "stack narrow", h("header", "page-head", h("h1", "", "Inbox")), cards.node, state, older) };
}
