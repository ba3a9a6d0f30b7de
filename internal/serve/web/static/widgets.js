// The small parts that every view is made of.
import { fill, h, svg } from "./dom.js";
import { messageOf, visible, words } from "./format.js";

const icons = {
  good: "M3.5 8.5l3 3 6-7",
  bad: "M4 4l8 8M12 4l-8 8",
  warn: "M8 3v6M8 12.5v.01",
  busy: "M8 2.5a5.5 5.5 0 1 0 5.5 5.5",
  plain: "M4.5 8h7",
  plus: "M8 3v10M3 8h10",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  tray: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
};

/** @type {Record<string, Tone>} */
const tones = {
  succeeded: "good", proven: "good", approve: "good", merged: "good", ready: "good",
  failed: "bad", block: "bad", P0: "bad", P1: "bad",
  waiting: "warn", interrupted: "warn", partial: "warn", suspect: "warn", unverified: "warn", request_changes: "warn", blocked: "warn", P2: "warn", "needs you": "warn",
  running: "busy", "at work": "busy",
};

/** @type {Record<string, string>} */
const labels = { clean: "clean, not proven", approve: "approved", request_changes: "changes requested", block: "blocked" };

/** @param {string} state a status, a verdict or a severity @returns {Tone} */
export function toneOf(state) {
  return Object.hasOwn(tones, state) ? tones[state] : "plain";
}

/** @param {string} state */
export function labelOf(state) {
  return Object.hasOwn(labels, state) ? labels[state] : words(state);
}

/** @param {keyof typeof icons} name */
export function icon(name) {
  return svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: icons[name] }));
}

/** @param {string} state */
export function badge(state, tone = toneOf(state)) {
  return h("span", `badge ${tone}`, icon(tone), h("span", "", labelOf(state)));
}

/** @param {Receipt} receipt */
export function statusBadge(receipt) {
  const { cause, status } = receipt;
  return cause === "question" ? badge("needs you") : badge(cause === "queued" ? cause : status);
}

/** A proof's or a review's verdict says nothing of files that have changed since. @param {string} verdict @param {boolean | undefined} outdated */
export function verdictBadge(verdict, outdated) {
  return outdated ? badge("outdated", "warn") : badge(verdict);
}

/** A command to run in a terminal. One click selects it whole. @param {string} text */
export function command(text) {
  return h("code", "command", visible(text));
}

/** @param {string} title @param {Child} text @param {Child} [action] */
export function empty(title, text, action) {
  return h("div", "empty", icon("tray"), h("h2", "", title), h("p", "", text), action);
}

export function loading() {
  return h("div", { class: "empty", role: "status" }, icon("busy"), h("p", "", "Loading…"));
}

/** @param {Tone} tone @param {...Child} children */
export function notice(tone, ...children) {
  return h("div", { class: `notice ${tone}`, role: tone === "bad" && "alert" }, icon(tone), h("div", "", children));
}

/** @param {unknown} error */
export function failure(error) {
  return notice("bad", messageOf(error));
}

/** @param {string} title @param {...Child} children */
export function card(title, ...children) {
  return h("section", { class: "card padded", "aria-label": title }, h("h2", "", title), children);
}

/** @param {string} label @param {Child} value @param {Child} [detail] */
export function tile(label, value, detail) {
  return h("div", "tile", h("dt", "", label), h("dd", "value", value), h("dd", "quiet", detail));
}

/** @param {string} text */
export function code(text, kind = "") {
  return h("pre", { class: kind, tabindex: 0 }, visible(text));
}

/** A fold whose inside is built when it is first opened. @param {string} kind @param {Child} summary @param {() => Child} draw */
export function fold(kind, summary, draw) {
  const inside = h("div", "inside");
  const node = h("details", kind, h("summary", "", summary), inside);
  node.addEventListener("toggle", () => fill(inside, draw()), { once: true });
  return node;
}

/** Each row's first cell is its heading. On a phone a wide table has a line for each cell. @param {string} label @param {string[]} heads @param {Child[][]} rows */
export function table(label, heads, rows, kind = "") {
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label },
    h("table", { class: `data ${kind} ${heads.length > 4 ? "wide" : ""}`, "aria-label": label },
      h("thead", "", h("tr", "", heads.map((head) => h("th", { scope: "col" }, head)))),
      h("tbody", "", rows.map(([first, ...rest]) => h("tr", "", h("th", { scope: "row" }, first), rest.map((cell, i) => h("td", { "data-head": heads[i + 1] }, cell)))))));
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return h("label", "field", h("span", "", label), control, hint && h("small", "quiet", hint));
}

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} · tenon`;
}
