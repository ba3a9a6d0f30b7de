// A loop's lane board.
import { get, post } from "./api.js";
import { fill, h, outsideLink, redraw, redrawEach } from "./dom.js";
import { firstLine, messageOf, moment, money, shareOf } from "./format.js";
import { actionButton, replyForm } from "./forms.js";
import { loopTitle, progressOf } from "./lists.js";
import { poll } from "./live.js";
import { itemCard } from "./questions.js";
import { unreadable } from "./states.js";
import { badge, card, loading, notice, setTitle, table, toneOf } from "./widgets.js";

const columns = { "To do": ["pending"], "At work": ["working", "landing"], Blocked: ["blocked"], Done: ["ready", "merged", "skipped"] };

/** @param {string} id @param {AbortSignal} signal @returns {View} */
export function boardPage(id, signal) {
  const path = `v1/loops/${encodeURIComponent(id)}`;
  const node = h("article", "stack", loading());
  const heading = h("div", "heading"), actions = h("div", "actions"), outcome = h("div"), reason = h("div"), board = h("div", "board"), items = h("div", "stack"), traces = h("div");
  const hearer = h("select", { "aria-label": "Lane" });
  const composer = replyForm({ label: "Message the authors", extra: hearer }, (text) => post(path + "/messages", { lane: hearer.value, text }));
  setTitle(id);

  /** @param {LoopReport} loop */
  function show(loop) {
    if (!board.parentNode) fill(node, h("header", "page-head", heading, actions), outcome, reason, board, composer, items, traces);
    const working = loop.lanes.filter((lane) => lane.status === "working").map((lane) => lane.id);
    redraw(heading, loop, () => headingOf(loop));
    redraw(reason, [loop.status, loop.reason], () => loop.reason && loop.status !== "succeeded" && notice(toneOf(loop.status), messageOf(loop.reason)));
    redraw(actions, loop.status, () => loop.status === "running"
      ? actionButton("Stop", outcome, () => post(path + "/stop"))
      : loop.status !== "succeeded" && actionButton("Resume", outcome, () => post(path + "/resume")));
    redraw(board, loop.lanes, () => Object.entries(columns).map(([title, states]) => columnView(title, loop.lanes.filter((lane) => states.includes(isHeldUp(lane) ? "blocked" : lane.status)))));
    redrawEach(items, loop.inbox.filter((item) => !item.closed), (item) => itemCard(id, item, false));
    redraw(traces, loop.requirements, () => loop.requirements && tracesView(loop.requirements));
    // A lane that was chosen stays chosen when it ends, so that its message never goes to the others.
    redrawEach(hearer, [...new Set(["", ...working, hearer.value])], (lane) => h("option", { value: lane }, lane || "Every lane at work"));
    composer.hidden = working.length === 0 && !composer.querySelector("textarea")?.value;
  }

  poll(1000, signal, async () => show(await get(path, signal)), (error) => board.parentNode || fill(node, unreadable(error, "loop")));
  return { node };
}

/** A lane that was skipped for want of another goes on once that one has landed. @param {Lane} lane */
function isHeldUp(lane) {
  return lane.status === "skipped" && lane.cause === "needs";
}

/** @param {LoopReport} loop */
function headingOf(loop) {
  const cost = loop.cost_usd === null ? "Cost unknown," : money(loop.cost_usd);
  return [h("h1", "", loopTitle(loop)),
    h("p", "row quiet", badge(loop.status), progressOf(loop.lanes), h("span", "", cost, " ", shareOf(loop.max_cost_usd, loop.cost_usd, loop.assumed_usd)),
      (loop.ceiling_usd ?? 0) > loop.max_cost_usd && h("span", "", `At most ${money(loop.ceiling_usd ?? 0)} if tasks are added`),
      h("span", "", `From ${loop.main}, merge: ${loop.merge}`), h("code", "", loop.loop), h("span", "", moment(loop.started)))];
}

/** @param {string} title @param {Lane[]} lanes */
function columnView(title, lanes) {
  return h("section", { class: "column", "aria-label": title }, h("h2", "", title, " ", h("span", "count", lanes.length)), h("ul", "", lanes.map(laneView)));
}

/** @param {Lane} lane */
function laneView(lane) {
  return h("li", "card lane",
    h("div", "row spread", h("code", "quiet", lane.id), lane.run && h("span", "quiet", money(lane.cost_usd))),
    h("a", { href: lane.run !== "" && `#/runs/${encodeURIComponent(lane.run)}` }, lane.title),
    h("div", "row", badge(lane.status), lane.proof && badge(lane.proof), lane.review && badge(lane.review), lane.status === "working" && lane.stage && h("span", "tag", lane.stage)),
    lane.reason && h("p", "quiet", messageOf(firstLine(lane.reason))),
    lane.concern && h("p", "quiet", "The planner's concern: ", lane.concern),
    (lane.caveats ?? []).map((caveat) => h("p", "quiet", "The author left: ", caveat)),
    (lane.minor_findings ?? []).map((finding) => h("p", "quiet", `The reviewer notes (${[finding.severity, finding.file].filter(Boolean).join(", ")}): `, finding.note)),
    lane.status === "ready" && h("code", "quiet", lane.branch),
    lane.pr_url && outsideLink(lane.pr_url, "Pull request"));
}

/** @param {Trace[]} traces */
function tracesView(traces) {
  const rows = traces.map((t) => [t.requirement, t.done ? badge("done", "good") : badge("open"), t.tasks?.join(", "), t.tests?.join(", ")]);
  return card("Requirements", table("Requirements", ["Requirement", "State", "Tasks", "Proving tests"], rows));
}
