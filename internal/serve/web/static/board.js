// A loop's lane board.
import { get, post } from "./api.js";
import { keptCards } from "./cards.js";
import { fill, h, outsideLink, redraw, redrawEach } from "./dom.js";
import { destinations, firstLine, messageOf, moment, money, shareOf } from "./format.js";
import { actionButton, draft, replyForm } from "./forms.js";
import { itemsOf } from "./items.js";
import { loopTitle, progressOf } from "./lists.js";
import { poll } from "./live.js";
import { resumeForm } from "./resume.js";
import { unreadable } from "./states.js";
import { badge, card, command, loading, notice, setTitle, table, toneOf, verdictBadge } from "./widgets.js";

/** The standings in each. */
const columns = { "To do": ["to do", "paused", "held up"], "At work": ["at work"], "Needs you": ["needs you"], Done: ["ready", "merged"], Dropped: ["dropped"] };

/** What a message does to a lane of each standing. @type {Record<string, string>} */
const hearing = { "at work": "", ready: "Follow up on ", merged: "Follow up on ", dropped: "Take up " };

/** @param {string} id @param {AbortSignal} signal @returns {View} */
export function boardPage(id, signal) {
  const path = `v1/loops/${encodeURIComponent(id)}`;
  const node = h("article", "stack", loading());
  const heading = h("div", "heading"), actions = h("div", "actions"), outcome = h("div"), reason = h("div"), next = h("div"), board = h("div", "board"), traces = h("div");
  const items = keptCards(), hearer = h("select", { "aria-label": "Task" });
  const message = (/** @type {string} */ lane, /** @type {string} */ text) => post(path + "/messages", { lane, text });
  const composer = h("section", { "aria-label": "Messages", oninput: () => draft(`${id}.hearer`, hearer.value) },
    replyForm(`${id}.message`, { label: "Message the authors", extra: hearer }, (text) => message(hearer.value, text)));
  setTitle(id);

  /** @param {LoopReport} loop */
  function show(loop) {
    if (!board.parentNode) fill(node, h("header", "page-head", heading, actions), items.node, outcome, reason, next, board, composer, traces);
    const { standing, obstacle, lanes, hears, resume } = loop.display;
    const takeUp = (/** @type {Lane} */ lane) => hears.includes(lane.id) && actionButton("Take it up again", outcome, () => message(lane.id, "retry"));
    redraw(heading, loop, () => headingOf(loop));
    redraw(actions, loop.status, () => loop.status === "running" && actionButton("Stop", outcome, () => post(path + "/stop")));
    items.update(itemsOf(loop, false));
    redraw(reason, [standing, obstacle], () => obstacle && notice(toneOf(standing), messageOf(obstacle)));
    redraw(next, [resume, loop.max_cost_usd, standing, hears.length], () => nextCard(loop));
    redraw(board, [loop.lanes, lanes], () => Object.entries(columns).map(([title, standings]) =>
      columnView(title, loop.lanes.filter((lane) => standings.includes(lanes[lane.id])).map((lane) => laneView(lane, lanes[lane.id], takeUp)))));
    redraw(traces, loop.requirements, () => loop.requirements && tracesView(loop.requirements));
    // A text stays addressed to the lane that it was typed for, even once that has ended, so that it never goes to the others.
    const typedFor = composer.querySelector("textarea")?.value ? [draft(`${id}.hearer`)] : [];
    const choices = new Set([...(Object.values(lanes).includes("at work") ? [""] : []), ...hears, ...typedFor]);
    const chosen = typedFor[0] ?? hearer.value, labelOf = (/** @type {string} */ lane) => (lane ? (hearing[lanes[lane]] ?? "") + lane : "Every task at work");
    redrawEach(hearer, [...choices], (lane) => h("option", { value: lane, selected: lane === chosen }, labelOf(lane)), labelOf);
    composer.hidden = choices.size === 0;
  }

  poll(1000, signal, async () => show(await get(path, signal)), (error) => board.parentNode || fill(node, unreadable(error, "loop")));
  return { node };
}

/** @param {LoopReport} loop */
function nextCard({ loop, max_cost_usd, display: { standing, resume, hears } }) {
  if (resume) return card("Next step", resumeForm("loops", loop, max_cost_usd, resume));
  return !["running", "needs you"].includes(standing) && hears.length === 0 && card("Next step", h("div", "row", h("a", { class: "button", href: "#/new/loop" }, "Start another loop")));
}

/** @param {LoopReport} loop */
function headingOf(loop) {
  const cost = loop.cost_usd === null ? "Cost unknown," : money(loop.cost_usd);
  return [h("h1", "", loopTitle(loop)),
    h("p", "row quiet", badge(loop.display.standing), progressOf(loop), h("span", "", cost, " ", shareOf(loop.max_cost_usd, loop.cost_usd, loop.assumed_usd)),
      (loop.ceiling_usd ?? 0) > loop.max_cost_usd && h("span", "", `At most ${money(loop.ceiling_usd ?? 0)} if tasks are added`),
      h("span", "", `From ${loop.main}. ${destinations[loop.merge]}`), h("code", "", loop.loop), h("span", "", moment(loop.started)))];
}

/** @param {string} title @param {HTMLElement[]} cards */
function columnView(title, cards) {
  return (cards.length > 0 || title !== "Dropped") && h("section", { class: "column", "aria-label": title }, h("h2", "", title, " ", h("span", "count", cards.length)), h("ul", "", cards));
}

/** @param {Lane} lane @param {string} standing @param {(lane: Lane) => Child} takeUp */
function laneView(lane, standing, takeUp) {
  return h("li", "card lane",
    h("div", "row spread", h("code", "quiet", lane.id), lane.run && h("span", "quiet", money(lane.cost_usd))),
    h("a", { href: lane.run !== "" && `#/runs/${encodeURIComponent(lane.run)}` }, lane.title),
    h("div", "row", badge(standing), lane.proof && verdictBadge(lane.proof, lane.proof_outdated), lane.review && verdictBadge(lane.review, lane.review_outdated),
      standing === "at work" && lane.stage && h("span", "tag", lane.stage)),
    lane.reason && h("p", "quiet", messageOf(firstLine(lane.reason))),
    lane.concern && h("p", "quiet", "The planner's concern: ", lane.concern),
    (lane.caveats ?? []).map((caveat) => h("p", "quiet", "The author left: ", caveat)),
    (lane.minor_findings ?? []).map((finding) => h("p", "quiet", `The reviewer notes (${[finding.severity, finding.file].filter(Boolean).join(", ")}): `, finding.note)),
    lane.stacked_on && h("p", "", `It is stacked on ${lane.stacked_on.join(" and ")}, whose work comes with it.`),
    standing === "ready" && !lane.pr_url && h("p", "quiet", "Take it with ", command(`git merge ${lane.branch}`)),
    standing === "dropped" && takeUp(lane),
    lane.pr_url && outsideLink(lane.pr_url, "Pull request"));
}

/** @param {Trace[]} traces */
function tracesView(traces) {
  const rows = traces.map((t) => [t.requirement, t.done ? badge("done", "good") : badge("open"), t.tasks?.join(", "), t.tests?.join(", ")]);
  return card("Requirements", table("Requirements", ["Requirement", "State", "Tasks", "Proving tests"], rows));
}
