// The transcript. Only its end is drawn until more is asked for, and a fold's inside only once it is opened.
import { h, redrawEach } from "./dom.js";
import { clock, count, firstLine, visible } from "./format.js";
import { prose } from "./prose.js";
import { code, fold, icon } from "./widgets.js";

const atFirst = 100, atEachAsking = 500;

/** @type {Record<string, string>} */
const argumentStyles = { old_str: "was", new_str: "now" };

/** @param {Entry[]} entries a list that grows @param {string} base the address of the run */
export function transcriptView(entries, base) {
  const list = h("ol", "entries");
  const earlier = h("button", { class: "wide", type: "button", hidden: true, onclick: showEarlier });
  const node = h("div", { class: "card transcript", tabindex: 0, role: "region", "aria-label": "Transcript", onscroll: noteScroll }, earlier, list);
  /** @type {Set<number>} */
  const opened = new Set();
  let first = 0, following = true;

  function noteScroll() {
    if (node.clientHeight > 0) following = node.scrollHeight - node.scrollTop - node.clientHeight < 40;
  }

  function draw() {
    const indexes = Array.from({ length: entries.length - first }, (_, i) => first + i);
    redrawEach(list, indexes, drawEntry, (i) => [i, entries[i].tone]);
    earlier.hidden = first === 0;
    earlier.textContent = `Show earlier (${count(first, "step")})`;
  }

  /** A call that finishes is drawn again, and stays open if it was. @param {number} index */
  function drawEntry(index) {
    const entry = entries[index];
    const item = h("li", `entry ${entry.kind} ${entry.tone}`, h("time", { datetime: entry.time }, clock(entry.time)),
      h("div", "what", entry.worker && h("span", "tag", entry.worker), entryView(entry, base)));
    const details = item.querySelector("details");
    details?.addEventListener("toggle", () => {
      opened[details.open ? "add" : "delete"](index);
      noteScroll();
    });
    if (details) details.open = opened.has(index);
    return item;
  }

  function showEarlier() {
    const fromEnd = node.scrollHeight - node.scrollTop;
    [first, following] = [Math.max(0, first - atEachAsking), false];
    draw();
    node.scrollTop = node.scrollHeight - fromEnd;
    if (earlier.hidden) node.focus();
  }

  function update() {
    if (following) first = Math.max(first, entries.length - atFirst);
    draw();
    if (following) node.scrollTop = node.scrollHeight;
  }

  return { node, update };
}

/** @param {Entry} entry @param {string} base */
function entryView(entry, base) {
  switch (entry.kind) {
    case "stage":
      return h("h2", "", entry.title, entry.text && h("span", "quiet", " · ", entry.text));
    case "person":
      return h("div", "speech", h("div", "speaker", entry.title), h("p", "typed", entry.text));
    case "model":
      return h("div", "speech", h("div", "speaker", entry.title), prose(entry.text));
    case "tool":
      return fold("call", [icon(entry.tone), h("b", "", entry.title), h("code", "subject", visible(firstLine(entry.text))), entry.outcome && h("span", "outcome", entry.outcome)],
        () => callView(entry));
    case "note":
      return fold("call", [h("b", "", entry.title), h("span", "subject", firstLine(entry.text))], () => code(entry.text));
    case "mark":
      return h("p", "", icon(entry.tone), h("span", "", entry.tab ? h("a", { href: `${base}/${entry.tab}` }, entry.title) : h("b", "", entry.title), " ", h("span", "quiet typed", entry.text)));
  }
}

/** @param {Entry} entry */
function callView(entry) {
  const part = (/** @type {string} */ name, /** @type {unknown} */ value) => [
    h("div", "speaker", name),
    code(typeof value === "string" ? value : JSON.stringify(value, null, 2), Object.hasOwn(argumentStyles, name) ? argumentStyles[name] : ""),
  ];
  return [Object.entries(entry.args ?? {}).map(([name, value]) => part(name, value)), entry.result !== undefined && part("result", entry.result || "(nothing)")];
}
