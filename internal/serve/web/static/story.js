// Folds a run's events into what the views draw: the transcript, the edges taken, and the cost so far.
import { count, firstLine, words } from "./format.js";
import { describeFileFlag } from "./notes.js";
import { labelOf, toneOf } from "./widgets.js";

/** @typedef {[kind: Entry["kind"], title: string, text?: string, tone?: Tone, tab?: string]} Told */

/** What each type of event adds to the transcript. Other types add nothing. @type {Record<string, (e: RunEvent) => Told | false>} */
const tellers = {
  "run.started": (e) => ["person", "Task", e.task],
  "run.resumed": () => ["mark", "Resumed"],
  "run.queued": () => ["mark", "Waiting for a free place"],
  "run.waiting": (e) => e.cause !== "question" && ["mark", "Waiting", e.reason, "warn"],
  "run.ended": (e) => ["mark", `The run ${e.status}`, e.reason, toneOf(e.status)],
  "stage.entered": (e) => ["stage", e.stage, e.visit > 1 ? `round ${e.visit}` : ""],
  "stage.ended": (e) => e.ending !== "normal" && ["mark", `The stage ended: ${words(e.ending)}`, e.detail, "warn"],
  "stage.flagged": (e) => e.flag !== "shell_edits" && ["mark", `Flagged: ${words(e.flag)}`, describeFileFlag({ flag: e.flag, stage: e.stage, subject: e.subject, kept: e.kept }) || e.subject, "warn"],
  "model.failed": (e) => ["mark", `${e.model} failed`, e.error, "warn"],
  "model.switched": (e) => ["mark", "Switched models", `${e.from} → ${e.to}`, "warn"],
  "note.added": (e) => !["message", "answer"].includes(e.kind) && ["note", `tenon: ${words(e.kind)}`, e.text],
  "context.compacted": (e) => ["mark", "Context compacted", e.reason],
  "question.asked": (e) => ["mark", "Question", e.prompt, "warn"],
  "question.answered": (e) => (e.unanswered ? ["mark", e.set_aside ? "The message took the place of an answer" : "Nobody answered", "", "warn"] : ["person", "Answer", e.answer || "Go on."]),
  "message.received": (e) => ["person", "Message", e.text],
  "point.decided": (e) => ["mark", e.point, words(e.decision)],
  checkpoint: (e) => e.changes?.length > 0 && ["mark", `${verbOf(e)} ${count(e.changes.length, "file")}`, pathsOf(e.changes), "plain", "changes"],
  "proof.started": () => ["mark", "Running the checks on the old code and the new"],
  "proof.finished": (e) => ["mark", `Proof: ${e.proof.verdict}`, "", toneOf(e.proof.verdict), "proof"],
  "proof.accepted": (e) => ["mark", `The ${e.by} accepted a finding`, e.reason],
  "review.finished": (e) => ["mark", `Review: ${labelOf(e.review.verdict)}`, e.review.summary, toneOf(e.review.verdict), "review"],
  "worktree.committed": (e) => ["mark", "Committed", e.commit.slice(0, 12)],
  "fanout.started": (e) => ["mark", `Split into ${count(e.items?.length ?? 0, "item")}`],
  "fanout.ended": (e) => ["note", "The workers' report", e.report],
  "worker.started": (e) => ["note", `Worker ${e.item} started`, e.task],
  "worker.ended": (e) => (e.error ? ["mark", `Worker ${e.item} failed`, e.error, "bad"] : ["note", `Worker ${e.item} ended`, e.answer]),
  "project.described": (e) => ["note", "tenon: the project", e.text],
  "baseline.run": (e) => ["mark", "Baseline", e.text],
  "run.escalated": (e) => ["note", `${e.to} takes over from ${e.from}`, e.handover],
  "attempts.started": (e) => ["mark", `${e.runs.length} authors work apart`],
  "attempt.reported": ({ attempt: a }) => a.status !== "running" && ["mark", `Attempt ${a.run} ${a.status}`, a.reason ?? a.verdict, toneOf(a.status)],
  "attempts.ranked": (e) => ["mark", `Attempt ${e.attempts[0].run} is the best`, e.why],
  "decision.filed": (e) => ["mark", "Filed a decision", e.decision.question, "warn"],
  "red.checked": (e) => ["mark", "Tests that fail before the change", e.failing?.join(", ") || (e.unbuilt ? "they do not build" : "none")],
  "tutorial.run": (e) => ["note", e.failure ? "The tutorial failed" : "The tutorial ran", e.transcript],
  "agent.started": (e) => ["mark", `Started ${e.agent}`, e.version],
  "agent.plan": (e) => ["note", "Plan", (e.items ?? []).map((/** @type {{status: string, title: string}} */ i) => `${i.status}: ${i.title}`).join("\n")],
  "agent.diagnostic": (e) => e.severity === "warning" && ["mark", words(e.code), e.summary, "warn"],
  "agent.ended": (e) => e.outcome !== "completed" && ["mark", `${e.agent} ${e.outcome}`, e.detail, "warn"],
  notice: (e) => ["mark", "Notice", e.text, "warn"],
};

/** @param {RunEvent} checkpoint */
function verbOf({ undo, outside }) {
  if (undo) return "Undid";
  return outside ? "Someone else changed" : "Changed";
}

/** @param {{path: string}[]} changes */
function pathsOf(changes) {
  return firstLine(changes.slice(0, 20).map((change) => change.path).join(", "));
}

/** @param {Record<string, unknown>} args */
function subjectOf(args) {
  const subject = args.command ?? args.pattern ?? args.path ?? Object.values(args).find((value) => typeof value === "string");
  return typeof subject === "string" ? subject : "";
}

export class Story {
  /** @type {Entry[]} */
  entries = [];
  /** The cost so far after each priced call. @type {number[]} */
  costs = [];
  /** The edges taken, each as its two stages with a line between. @type {Set<string>} */
  taken = new Set();
  /** The newest event. */
  seq = 0;
  /** @type {Map<string, Entry>} */
  #openCalls = new Map();
  /** Between an agent CLI's start and end, its cost comes only as agent.usage. */
  #inAgent = false;
  /** What each attempt had cost by its newest report. @type {Map<string, number>} */
  #attemptCosts = new Map();

  /** @param {RunEvent} event */
  add(event) {
    let e = event;
    const workers = [];
    for (; e.type === "worker.event"; e = { ...e.event, type: e.event_type, seq: e.seq, time: e.time }) workers.push(e.item);
    const worker = workers.join(" / ");
    this.seq = e.seq;
    this.#charge(e);
    if (e.type === "stage.ended" && e.next && !worker) this.taken.add(`${e.stage}\n${e.next}`);
    if (e.type === "model.replied") this.#reply(e, worker);
    else if (e.type === "tool.started") this.#startCall(e, worker);
    else if (e.type === "tool.finished") this.#finishCall(e, worker);
    else if (Object.hasOwn(tellers, e.type)) {
      const told = tellers[e.type](e);
      if (told) this.#tell(e, worker, told);
    }
    if (e.type === "run.ended" && !worker) this.#abandonCalls();
  }

  /** @param {RunEvent} e */
  #charge(e) {
    if (e.type === "agent.started") this.#inAgent = true;
    if (e.type === "agent.ended" || e.type === "run.resumed") this.#inAgent = false;
    const billed = e.type === "agent.usage" || (!this.#inAgent && (e.type === "model.replied" || e.type === "model.failed"));
    if (billed && typeof e.cost_usd === "number") this.costs.push((this.costs.at(-1) ?? 0) + e.cost_usd);
    if (e.type === "attempt.reported") this.#chargeAttempt(e.attempt);
  }

  /** @param {Attempt} attempt */
  #chargeAttempt({ run, spending }) {
    const cost = spending.reduce((sum, spend) => sum + (spend.cost_usd ?? 0), 0);
    this.costs.push((this.costs.at(-1) ?? 0) + cost - (this.#attemptCosts.get(run) ?? 0));
    this.#attemptCosts.set(run, cost);
  }

  /** @param {RunEvent} e @param {string} worker @param {Told} told */
  #tell(e, worker, [kind, title, text = "", tone = "plain", tab]) {
    /** @type {Entry} */
    const entry = { seq: e.seq, time: e.time, worker, kind, title, text, tone, tab };
    this.entries.push(entry);
    return entry;
  }

  /** @param {RunEvent} e @param {string} worker */
  #reply(e, worker) {
    /** @type {{kind: string, text?: string}[]} */
    const blocks = e.message?.blocks ?? [];
    const textOf = (/** @type {string} */ kind) => blocks.filter((block) => block.kind === kind).map((block) => block.text ?? "").join("\n").trim();
    const reasoning = textOf("reasoning"), text = textOf("text");
    if (reasoning) this.#tell(e, worker, ["note", "Reasoning", reasoning]);
    if (text) this.#tell(e, worker, ["summary", "routing"].includes(e.purpose) ? ["note", `For ${e.purpose}`, text] : ["model", e.model, text]);
  }

  /** @param {RunEvent} e @param {string} worker */
  #startCall(e, worker) {
    const key = `${worker}\n${e.call.id}`, args = e.call.malformed ? { malformed: e.call.malformed } : (e.call.args ?? {});
    if (this.#openCalls.has(key)) return;
    this.#openCalls.set(key, Object.assign(this.#tell(e, worker, ["tool", e.call.name, e.subject || subjectOf(args), "busy"]), { args, outcome: "running" }));
  }

  /** A call that was refused, or that the engine answered itself, has no start. @param {RunEvent} e @param {string} worker */
  #finishCall(e, worker) {
    const key = `${worker}\n${e.call_id}`;
    const entry = this.#openCalls.get(key) ?? this.#tell(e, worker, ["tool", e.tool, e.text]);
    this.#openCalls.delete(key);
    entry.result = e.text;
    entry.outcome = e.denied ? "denied" : e.exit_code ? `exit ${e.exit_code}` : e.failed ? "failed" : "";
    entry.tone = entry.outcome ? "bad" : "good";
  }

  #abandonCalls() {
    for (const entry of this.#openCalls.values()) Object.assign(entry, { tone: "plain", outcome: "cut off" });
  }
}
