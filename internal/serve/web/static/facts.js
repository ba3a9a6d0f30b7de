// A run's receipt: the headline figures, and the details.
import { h } from "./dom.js";
import { failsProof } from "./evidence.js";
import { compact, count, duration, moment, money, shareOf, words } from "./format.js";
import { prose } from "./prose.js";
import { strengthCaveat } from "./strength.js";
import { card, tile, verdictBadge } from "./widgets.js";

/** @param {Receipt} receipt */
export function tilesOf({ proof, review, tree, cost_usd, max_cost_usd, spending, display, turns }) {
  const assumed = spending.some((s) => s.assumed_usd) ? spending.reduce((sum, s) => sum + (s.cost_usd ?? s.assumed_usd ?? 0), 0) : 0;
  const unmetered = spending.reduce((sum, s) => sum + (s.unmetered ?? 0), 0);
  return [
    judgedTile("Proof", proof, tree, (p) => [countsOf(p), strengthCaveat(p.strength)].filter(Boolean).join("; ")),
    judgedTile("Review", review, tree, (r) => count(r.findings?.length ?? 0, "finding")),
    tile("Cost", money(cost_usd), [max_cost_usd > 0 && shareOf(max_cost_usd, cost_usd, assumed), unmetered > 0 && `; ${count(unmetered, "more call")} may be billed`]),
    tile("Time", duration(display.seconds), count(turns, "turn")),
  ];
}

/** @template {Proof | Review} E @param {string} label @param {E | null} evidence @param {string | undefined} tree @param {(evidence: E) => string} describe */
function judgedTile(label, evidence, tree, describe) {
  if (!evidence) return tile(label, h("span", "quiet", "none"));
  const outdated = evidence.tree !== tree;
  return tile(label, verdictBadge(evidence.verdict, outdated), outdated ? "the files have changed since" : describe(evidence));
}

/** A proof can fail with no test failing, as when the code does not build. @param {Proof} proof */
function countsOf({ verdict, after: { passed, failed, skipped }, findings }) {
  const otherFaults = verdict === "failed" && failed === 0 && new Set(findings?.map(({ kind }) => kind).filter(failsProof).map(words));
  return [...(otherFaults || []), failed > 0 && `${count(failed, "test")} failed`, `${count(passed, "test")} passed`, skipped > 0 && `${skipped} skipped`].filter(Boolean).join(", ");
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
    ["Way of working", r.blueprint],
    ["Branch", r.worktree && h("code", "", r.worktree.branch)],
    ["Commit", r.worktree?.commit && h("code", "", r.worktree.commit.slice(0, 12))],
    ["Attempts", r.attempts?.map((attempt) => h("div", "", describeAttempt(attempt)))],
    ["Why the first", r.why_best],
    ["Takeover", r.escalation && `${r.escalation.to} took over from ${r.escalation.from}: ${r.escalation.why}`],
    ["Tokens", `${compact(input + cache_read + cache_write)} in, ${compact(output)} out`],
    ["Sandbox", [r.sandbox === "off" ? "Off: commands ran with all your rights." : "On: commands had only limited access to this machine.", r.sandbox_gaps?.map((gap) => h("div", "quiet", gap))]],
    ["Notes", r.flags?.map((f) => h("div", "", words(f.flag), f.stage && ` in ${f.stage}`, f.subject && `: ${f.subject}`))],
  ];
  return h("div", "pair",
    h("div", "stack", card("Task", h("p", "typed", r.task)),
      r.output && card("Answer", prose(r.output.content), r.output.artifacts?.map((path) => h("code", "", path)))),
    card("Receipt", h("dl", "facts", facts.map(([name, value]) => value && [h("dt", "", name), h("dd", "", value)]))));
}
