// The lists of runs and of loops.
import { getPage } from "./api.js";
import { h, redraw, redrawEach } from "./dom.js";
import { filterForm, requestOf } from "./filters.js";
import { ago, count, firstLine, moment, money } from "./format.js";
import { poll } from "./live.js";
import { unreadable } from "./states.js";
import { badge, empty, loading, setTitle, statusBadge, toneOf, verdictBadge } from "./widgets.js";

const pageSize = 25;

/** @type {Record<string, {title: string, heads: string[], row(item: any): Element, none(): Child}>} */
const kinds = {
  runs: {
    title: "Runs", heads: ["Task", "Status", "Proof", "Cost", "Started"], row: runRow,
    none: () => empty("No runs yet", "Give tenon a task. It works on a branch of its own, and proves the change with your tests.", h("a", { class: "button primary", href: "#/new" }, "Start a task")),
  },
  loops: {
    title: "Loops", heads: ["Work", "Status", "Tasks", "Cost", "Started"], row: loopRow,
    none: () => empty("No loops yet", "A loop works the tasks of a goal or a backlog side by side, and proves and reviews each.", h("a", { class: "button primary", href: "#/new/loop" }, "Start a loop")),
  },
};

/** @param {"runs" | "loops"} name @param {URLSearchParams} query the address's, with the filters and the page @param {AbortSignal} signal @returns {View} */
export function listPage(name, query, signal) {
  const { title, heads, row, none } = kinds[name];
  const rows = h("tbody"), state = h("div", "", loading()), paging = h("nav", { class: "paging", "aria-label": "Pages" });
  const list = h("div", { class: "card", hidden: true }, h("table", { class: "list", "aria-label": title }, h("thead", "", h("tr", "", heads.map((head) => h("th", { scope: "col" }, head)))), rows));
  let reading = new AbortController();

  /** @param {string} before */
  function addressOf(before) {
    const given = Object.entries({ ...Object.fromEntries(query), before }).filter(([, value]) => value);
    return `#/${name}${given.length > 0 ? "?" : ""}${new URLSearchParams(given)}`;
  }

  /** @param {AbortSignal} life */
  async function read(life) {
    const request = requestOf(query), { items, next } = await getPage(name, pageSize, request, life);
    const isPart = Object.values(request).some(Boolean);
    list.hidden = items.length === 0;
    redraw(state, [list.hidden, isPart], () => list.hidden && (isPart ? empty("Nothing found", "No other run matches.") : none()));
    redrawEach(rows, items, row, (item) => [{ ...item, display: item.display.tally }, ago(item.started)]);
    redraw(paging, [next, request], () => [
      request.before && h("a", { class: "button", href: addressOf("") }, "Newest"),
      next && h("a", { class: "button", href: addressOf(next) }, "Older"),
    ]);
  }

  /** A search may read every run, so it is repeated less often. */
  function keepReading() {
    reading.abort();
    reading = new AbortController();
    const life = AbortSignal.any([signal, reading.signal]), isSearch = query.get("q") || query.get("status");
    poll(isSearch ? 10_000 : 1500, life, () => read(life), (error) => list.hidden && redraw(state, String(error), () => unreadable(error, "list")));
  }

  function refilter() {
    query.delete("before");
    history.replaceState(history.state, "", addressOf(""));
    keepReading();
  }

  setTitle(title);
  keepReading();
  const start = name === "loops" && h("a", { class: "button", href: "#/new/loop" }, "New loop");
  return { node: h("div", "stack", h("header", "page-head", h("h1", "", title), start), name === "runs" && filterForm(query, refilter), state, list, paging) };
}

/** @param {string} address @param {string} title @param {string} detail @param {Child} status @param {Child} evidence @param {{cost_usd: number | null, started: string}} item */
function listRow(address, title, detail, status, evidence, { cost_usd, started }) {
  return h("tr", "", h("th", { scope: "row" }, h("a", { href: address }, title), h("small", "quiet", detail)), h("td", "", status), h("td", "", evidence),
    h("td", "cost", money(cost_usd)), h("td", "quiet", h("time", { datetime: started, title: moment(started) }, ago(started))));
}

/** @param {Receipt} r */
function runRow(r) {
  const detail = [r.run, r.lane && `task of ${r.loop}`, r.status === "running" && r.stages.length > 0 && `in ${r.stages.at(-1)}`, r.files.length > 0 && count(r.files.length, "file")];
  return listRow(`#/runs/${encodeURIComponent(r.run)}`, firstLine(r.task), detail.filter(Boolean).join(" · "), statusBadge(r), r.proof && verdictBadge(r.proof.verdict, r.proof.tree !== r.tree), r);
}

/** @param {LoopReport} loop */
export function loopTitle({ lanes, status }) {
  if (lanes.length === 0) return status === "running" ? "Planning…" : "No tasks";
  return firstLine(lanes[0].title, 80) + (lanes.length > 1 ? `, and ${lanes.length - 1} more` : "");
}

/** @param {LoopReport} loop */
export function progressOf({ lanes, display }) {
  const done = lanes.filter((lane) => toneOf(lane.status) === "good").length;
  return h("span", "progress", h("progress", { value: done, max: Math.max(1, lanes.length), "aria-label": "Tasks done" }), display.tally);
}

/** @param {LoopReport} loop */
function loopRow(loop) {
  return listRow(`#/loops/${encodeURIComponent(loop.loop)}`, loopTitle(loop), loop.loop, badge(loop.display.standing), progressOf(loop), loop);
}
