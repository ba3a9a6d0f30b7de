// The proof and the review.
import { h } from "./dom.js";
import { count, duration, visible } from "./format.js";
import { prose } from "./prose.js";
import { strengthView } from "./strength.js";
import { badge, card, code, empty, fold, notice, table, toneOf } from "./widgets.js";

const suspectKinds = ["removed", "weakened", "skipped", "expectation-changed", "harness-changed", "hard-coded", "still-failing", "ignored-file"];
const weakKinds = ["hollow", "untested"];
const countedKinds = ["pre-existing", "flaky", "already-skipped"];
const shownTests = 12;

/** @type {Record<string, string>} */
const meanings = {
  proven: "A test fails on the old code and passes on the new, and nothing stands against the change.",
  partial: "A test fails on the old code and passes on the new, but a changed function can be broken with no test failing.",
  clean: "The tests pass, but none of them tells the old code from the new. That is weaker than proven.",
  suspect: "Something in the change needs a judgment.",
  failed: "The tests, the build or the lint fail on the new code.",
  unverified: "Tests that may reach the change could not be run, or there are none.",
};

/** @param {Proof} proof */
function meaningOf({ verdict, findings }) {
  const hasOpen = (/** @type {string[]} */ kinds) => findings?.some(({ kind, accepted }) => kinds.includes(kind) && !accepted);
  if (verdict === "suspect" && !hasOpen(suspectKinds)) return "Something in the change needed a judgment, and it has been accepted.";
  if (verdict === "partial" && !hasOpen(["untested"])) return "Every untested function has been accepted, so the change stands as proven.";
  if (verdict === "clean" && hasOpen(["hollow"])) return "The tests pass, but none of them both tells the old code from the new and notices a fault in it.";
  return meanings[verdict];
}

/** @param {string} kind a finding's */
export function failsProof(kind) {
  return ![...suspectKinds, ...weakKinds, ...countedKinds, "not-run"].includes(kind);
}

/** @param {Finding} finding @returns {Tone} */
function toneOfFinding({ kind, accepted, reaches }) {
  if (kind === "not-run") return reaches ? "warn" : "plain";
  return accepted || countedKinds.includes(kind) ? "plain" : failsProof(kind) ? "bad" : "warn";
}

/** @param {Receipt} receipt @returns {Remark[]} */
export function remarksOf({ proof, review, tree }) {
  // Once the files have changed, marks would fall on the wrong lines.
  const current = proof?.tree === tree, gaps = (current && proof?.strength?.gaps) || [];
  /** @type {(f: Finding) => Remark} */
  const ofFinding = (f) => ({
    noun: "finding", file: f.file, line: f.line, label: f.kind, tone: toneOfFinding(f),
    text: f.accepted ? `${f.message} Accepted by the ${f.accepted.by}.` : f.message,
    unguardedTo: current && f.kind === "untested" && !f.accepted ? f.line : undefined,
  });
  /** @type {(g: Gap) => Remark} */
  const ofGap = (g) => ({ noun: "gap", file: g.file, line: g.line, label: g.kind, tone: "plain", text: g.message, unguardedTo: g.end_line });
  /** @type {(c: ReviewComment) => Remark} */
  const ofComment = (c) => ({ noun: "finding", file: c.file, line: c.line, label: c.severity, tone: toneOf(c.severity), text: c.note });
  return [...(proof?.findings ?? []).map(ofFinding), ...gaps.map(ofGap), ...(review?.findings ?? []).map(ofComment)];
}

/** Only a file that is in the diff gets a link. @param {Place} place @param {Receipt} receipt @param {string} base */
function placeView({ file, line }, receipt, base) {
  if (!file) return null;
  const name = file.replace(/^\.\//, "");
  const changed = receipt.files.some((path) => path === name || name.endsWith("/" + path) || path.endsWith("/" + name));
  return h("a", { class: "place", href: changed && `${base}/changes?${new URLSearchParams({ file, line: String(line ?? 0) })}` }, visible(line ? `${file}:${line}` : file));
}

/** @param {{tree: string}} evidence @param {Receipt} receipt @param {string} noun */
function staleness(evidence, receipt, noun) {
  return receipt.tree && evidence.tree !== receipt.tree && notice("warn", `The files have changed since this ${noun}.`);
}

/** An outdated verdict is named, and has no colour. @param {Proof | Review} evidence @param {Receipt} receipt */
function verdictOf({ verdict, tree }, receipt) {
  return badge(verdict, tree === receipt.tree ? toneOf(verdict) : "plain");
}

/** What a person is asked to accept: the findings of a review that blocks, or else those of the proof. @param {Receipt} receipt @param {string} base */
export function objectionsView(receipt, base) {
  const { proof, review, flags } = receipt;
  if (review?.verdict === "block" && !flags?.some(({ flag }) => flag === "review_overruled")) {
    return [h("h2", "", "The reviewer rejected the change. Accept it all the same?"), prose(review.summary), commentsView(receipt, base)];
  }
  const open = proof?.findings?.filter(({ kind, accepted }) => !accepted && (suspectKinds.includes(kind) || kind === "untested")) ?? [];
  return [h("h2", "", "No reviewer accepted this. Is it what the task asks for?"), findingsView(open, receipt, base)];
}

/** Those of one kind at one line, such as the cases of one test, are folded behind their first. @param {Finding[]} findings @param {Receipt} receipt @param {string} base */
function findingsView(findings, receipt, base) {
  const view = (/** @type {Finding} */ finding) => findingView(finding, placeView(finding, receipt, base));
  const groups = Map.groupBy(findings, (f) => [f.kind, f.file, f.line, Boolean(f.accepted)].join());
  return h("ul", "findings", [...groups.values()].map(([first, ...alike]) =>
    h("li", "", view(first), alike.length > 0 && fold("", `${alike.length} more like it`, () => h("ul", "findings", alike.map((each) => h("li", "", view(each))))))));
}

/** @param {Receipt} receipt @param {string} base */
function commentsView(receipt, base) {
  return h("ul", "findings", receipt.review?.findings?.map((f) => h("li", "", h("div", "row", badge(f.severity), placeView(f, receipt, base)), prose(f.note))));
}

/** @param {Receipt} receipt @param {string} base */
export function proofView(receipt, base) {
  const { proof } = receipt;
  if (!proof) return h("div", "stack", empty("No proof", "Once there is a change to judge, tenon runs the project's checks on the old code and on the new."), claimView(receipt));
  const findings = proof.findings ?? [];
  return h("div", "stack", staleness(proof, receipt, "proof"),
    h("div", "pair",
      card("Before and after", h("p", "verdict", verdictOf(proof, receipt), h("span", "", meaningOf(proof))), countsTable(proof), proof.notes?.map((note) => h("p", "quiet", note))),
      h("div", "stack", provingView(proof.proving ?? []), claimView(receipt))),
    findings.length > 0 && card("Findings", findingsView(findings, receipt, base)),
    proof.strength && strengthView(proof.strength, (gap) => placeView(gap, receipt, base)),
    checksView(proof));
}

/** @param {Proof} proof */
function countsTable({ before, after }) {
  const rows = /** @type {const} */ ([["Passed", "passed"], ["Failed", "failed"], ["Skipped", "skipped"]]).map(([label, key]) => {
    const change = after[key] - before[key], better = change > 0 === (key === "passed");
    return [label, before[key], after[key], change === 0 ? h("span", "quiet", "0") : h("span", better ? "plus" : "minus", change > 0 ? "+" : "−", Math.abs(change))];
  });
  return table("Tests before and after", ["Tests", "Before", "After", "Change"], rows, "figures");
}

/** @param {string[]} tests */
function provingView(tests) {
  const list = (/** @type {string[]} */ names) => table("Proving tests", ["Test", "Old code", "New code"], names.map((name) => [h("code", "", name), badge("fails", "bad"), badge("passes", "good")]), "tests");
  return tests.length > 0 && card("Tests that prove it", list(tests.slice(0, shownTests)),
    tests.length > shownTests && fold("", count(tests.length - shownTests, "more test"), () => list(tests.slice(shownTests))));
}

/** @param {Receipt} receipt */
function claimView({ summary, contradicted }) {
  return summary && card("What the model claims", contradicted && notice("warn", "The proof does not bear this out."), prose(summary));
}

/** @param {Finding} finding @param {Child} place */
function findingView(finding, place) {
  const { detail, accepted } = finding;
  return [h("div", "row", badge(finding.kind, toneOfFinding(finding)), place, finding.test && h("code", "quiet", finding.test)),
    h("p", "typed", finding.message),
    accepted && h("p", "quiet", `Accepted by the ${accepted.by}: ${accepted.reason}`),
    detail && fold("", "Evidence", () => code(detail))];
}

/** @param {Proof} proof */
function checksView({ checks, scope, seconds }) {
  const rows = (checks ?? []).map((c) => [c.kind, h("code", "", c.command), c.dir || ".", c.not_compared ?? (c.by_test ? "test by test" : "by exit code")]);
  return rows.length > 0 && card("Checks", table("Checks", ["Kind", "Command", "Folder", "Compared"], rows), h("p", "quiet", `Scope: ${scope}. They took ${duration(seconds)}.`));
}

/** @param {Receipt} receipt @param {string} base */
export function reviewView(receipt, base) {
  const { review } = receipt;
  if (!review) return empty("No review", "Once the tests have passed, a model that has not seen the work judges the change, unless this way of working has no review.");
  return h("div", "stack", staleness(review, receipt, "review"),
    card("Verdict", h("p", "verdict", verdictOf(review, receipt), h("span", "quiet", `Round ${review.round}, by ${review.model}`)), prose(review.summary)),
    Boolean(review.findings?.length) && card("Findings", commentsView(receipt, base)));
}
