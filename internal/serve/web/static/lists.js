// The lists of runs and of loops.
import { getPage } from "./api.js";
import { h, redraw, redrawEach } from "./dom.js";
import { ago, count, firstLine, moment, money } from "./format.js";
import { poll } from "./live.js";
import { unreadable } from "./states.js";
import { badge, empty, loading, setTitle, statusBadge, toneOf } from "./widgets.js";

const pageSize = 25;

/** @type {Record<string, {title: string, heads: string[], row(item: any): Element, none(): Child}>} */
const kinds = {
  runs: {
    title: "Runs", heads: ["Task", "Status", "Proof", "Cost", "Started"], row: runRow,
    none: () => empty("No runs yet", "Give tenon a task. It works on a branch of its own, and proves the change with your tests.", h("a", { class: "button primary", href: "#/new" }, "Start a task")),
  },
  loops: {
    title: "Loops", heads: ["Work", "Status", "Lanes", "Cost", "Started"], row: loopRow,
    none: () => empty("No loops yet", "A loop works a goal or a backlog in parallel lanes, and proves and reviews each.", h("a", { class: "button primary", href: "#/new/loop" }, "Start a loop")),
  },
};

/** @param {"runs" | "loops"} name @param {string} before @param {AbortSignal} signal @returns {View} */
export function listPage(name, before, signal) {
  const { title, heads, row, none } = kinds[name];
  const rows = h("tbody"), state = h("div", "", loading()), paging = h("nav", { class: "paging", "aria-label": "Pages" });
  const list = h("div", { class: "card", hidden: true }, h("table", { class: "list", "aria-label": title }, h("thead", "", h("tr", "", heads.map((head) => h("th", { scope: "col" }, head)))), rows));
  setTitle(title);
  poll(1500, signal, async () => {
    const { items, next } = await getPage(name, pageSize, before, signal);
    list.hidden = items.length === 0;
    redraw(state, list.hidden, () => list.hidden && (before ? empty("Nothing older", "That was the last page.") : none()));
    redrawEach(rows, items, row, (item) => [item, ago(item.started)]);
    redraw(paging, next, () => [
      before && h("a", { class: "button", href: `#/${name}` }, "Newest"),
      next && h("a", { class: "button", href: `#/${name}?before=${next}` }, "Older"),
    ]);
  }, (error) => list.hidden && redraw(state, String(error), () => unreadable(error, "list")));
  const start = name === "loops" && h("a", { class: "button", href: "#/new/loop" }, "New loop");
  return { node: h("div", "stack", h("header", "page-head", h("h1", "", title), start), state, list, paging) };
}

/** @param {string} address @param {string} title @param {string} detail @param {Child} status @param {Child} evidence @param {{cost_usd: number | null, started: string}} item */
function listRow(address, title, detail, status, evidence, { cost_usd, started }) {
  return h("tr", "", h("th", { scope: "row" }, h("a", { href: address }, title), h("small", "quiet", detail)), h("td", "", status), h("td", "", evidence),
    h("td", "cost", money(cost_usd)), h("td", "quiet", h("time", { datetime: started, title: moment(started) }, ago(started))));
}

/** @param {Receipt} r */
function runRow(r) {
  const detail = [r.run, r.lane && `lane of ${r.loop}`, r.status === "running" && r.stages.length > 0 && `in ${r.stages.at(-1)}`, r.files.length > 0 && count(r.files.length, "file")];
  return listRow(`#/runs/${encodeURIComponent(r.run)}`, firstLine(r.task), detail.filter(Boolean).join(" · "), statusBadge(r), r.proof && badge(r.proof.verdict), r);
}

/** @param {LoopReport} loop */
export function loopTitle({ lanes, status }) {
  if (lanes.length === 0) return status === "running" ? "Planning…" : "No tasks";
  return firstLine(lanes[0].title, 80) + (lanes.length > 1 ? `, and ${lanes.length - 1} more` : "");
}

/** @param {Lane[]} lanes */
export function progressOf(lanes) {
  const done = lanes.filter((lane) => toneOf(lane.status) === "good").length;
  return h("span", "progress", h("progress", { value: done, max: Math.max(1, lanes.length), "aria-label": "Lanes done" }), `${done} of ${lanes.length}`);
}

/** @param {LoopReport} loop */
function loopRow(loop) {
  const open = loop.inbox.filter((item) => !item.closed).length;
  const detail = loop.loop + (open > 0 ? ` · ${count(open, "item")} in the inbox` : "");
  return listRow(`#/loops/${encodeURIComponent(loop.loop)}`, loopTitle(loop), detail, badge(loop.status), progressOf(loop.lanes), loop);
}
