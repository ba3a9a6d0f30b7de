// A run's receipt: the headline figures, and the details.
import { h } from "./dom.js";
import { compact, count, duration, moment, money, shareOf, words } from "./format.js";
import { prose } from "./prose.js";
import { strengthCaveat } from "./strength.js";
import { badge, card, tile } from "./widgets.js";

/** @param {Receipt} receipt */
export function tilesOf({ proof, review, cost_usd, max_cost_usd, spending, seconds, turns }) {
  const assumed = spending.some((s) => s.assumed_usd) ? spending.reduce((sum, s) => sum + (s.cost_usd ?? s.assumed_usd ?? 0), 0) : 0;
  const none = () => h("span", "quiet", "none");
  return [
    tile("Proof", proof ? badge(proof.verdict) : none(), proof && [`${count(proof.after.passed, "test")} passed`, strengthCaveat(proof.strength)].filter(Boolean).join("; ")),
    tile("Review", review ? badge(review.verdict) : none(), review && count(review.findings?.length ?? 0, "finding")),
    tile("Cost", money(cost_usd), max_cost_usd > 0 && shareOf(max_cost_usd, cost_usd, assumed)),
    tile("Time", duration(seconds), count(turns, "turn")),
  ];
}

/** @param {Attempt} attempt */
function describeAttempt({ run, status, reason, verdict, rivals = [] }) {
  const failed = rivals.reduce((sum, tests) => sum + tests.failed, 0);
  const passed = rivals.reduce((sum, tests) => sum + tests.passed, 0);
  const score = rivals.length > 0 ? `; of the others' tests it passes ${passed} and fails ${failed}` : "";
  return `${run}: ${reason ?? verdict ?? status}${score}`;
}

/** @param {Receipt} r */
export function detailsView(r) {
  const { input, cache_read, cache_write, output } = r.usage;
  /** @type {[string, Child][]} */
  const facts = [
    ["Run", h("code", "", r.run)],
    ["Started", moment(r.started)],
    ["Blueprint", r.blueprint],
    ["Branch", r.worktree && h("code", "", r.worktree.branch)],
    ["Commit", r.worktree?.commit && h("code", "", r.worktree.commit.slice(0, 12))],
    ["Attempts", r.attempts?.map((attempt) => h("div", "", describeAttempt(attempt)))],
    ["Why the first", r.why_best],
    ["Takeover", r.escalation && `${r.escalation.to} took over from ${r.escalation.from}: ${r.escalation.why}`],
    ["Tokens", `${compact(input + cache_read + cache_write)} in, ${compact(output)} out`],
    ["Sandbox", [r.sandbox, r.sandbox_gaps?.map((gap) => h("div", "quiet", gap))]],
    ["Flags", r.flags?.map((f) => h("div", "", words(f.flag), f.stage && ` in ${f.stage}`, f.subject && `: ${f.subject}`))],
  ];
  return h("div", "pair",
    h("div", "stack", card("Task", h("p", "typed", r.task)),
      r.output && card("Answer", prose(r.output.content), r.output.artifacts?.map((path) => h("code", "", path)))),
    card("Receipt", h("dl", "facts", facts.map(([name, value]) => value && [h("dt", "", name), h("dd", "", value)]))));
}
