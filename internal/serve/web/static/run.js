// One run, for reading. The served page adds the controls, and the saved file shows it as it is.
import { diffView } from "./diff.js";
import { fill, h, redraw } from "./dom.js";
import { proofView, remarksOf, reviewView } from "./evidence.js";
import { detailsView, tilesOf } from "./facts.js";
import { firstLine, messageOf, moment, visible } from "./format.js";
import { graphView } from "./graph.js";
import { notesOf } from "./notes.js";
import { Story } from "./story.js";
import { transcriptView } from "./transcript.js";
import { usageView } from "./usage.js";
import { failure, loading, notice, setTitle, statusBadge, toneOf } from "./widgets.js";

const tabs = { transcript: "Transcript", changes: "Changes", proof: "Proof", review: "Review", usage: "Usage", details: "Details" };

/** An outline replays the whole run, so a live one is not read more often than this. */
const outlineGap = 2000;

/** Holds the newest answer of a request that is made only when its key changes, and never twice at once. @template T */
class Latest {
  /** @type {T | undefined} */
  value;
  /** @type {unknown} */
  error;
  /** The key that the value was read for. @type {unknown} */
  key;
  #busy = false;

  /** @param {() => Promise<T>} read @param {() => void} onChange @param {number} gap */
  constructor(read, onChange, gap) {
    /** @param {unknown} key */
    this.want = async (key) => {
      if (this.#busy || (this.value && this.key === key)) return;
      this.#busy = true;
      try {
        [this.value, this.key, this.error] = [await read(), key, undefined];
      } catch (error) {
        this.error = error;
      }
      onChange();
      await new Promise((resolve) => setTimeout(resolve, this.error ? 5000 : gap));
      this.#busy = false;
      onChange();
    };
  }
}

export class RunView {
  story = new Story();
  actions = h("div", "actions");
  question = h("div");
  composer = h("div");
  node = h("article", "stack", loading());
  /** @type {Receipt | undefined} */
  receipt;

  #heading = h("div", "heading");
  #reason = h("div", "stack");
  #tiles = h("dl", "card tiles");
  #graph = h("section", { class: "card stages", "aria-label": "Stages" });
  #tabs = h("nav", { class: "tabs", "aria-label": "Parts of the run" });
  #panels = Object.fromEntries(Object.keys(tabs).map((tab) => [tab, h("div", { class: "panel", hidden: true })]));
  #tab = "transcript";
  /** The line of the diff to go to, once that is drawn. @type {Place | undefined} */
  #wanted;
  /** @type {ReturnType<typeof diffView> | undefined} */
  #diff;
  #due = false;
  #base;
  #transcript;
  #outline;
  #change;

  /** @param {string} base the address that a tab's name is added to @param {RunSource} source @param {AbortSignal} [signal] */
  constructor(base, source, signal) {
    this.signal = signal;
    this.#base = base;
    this.#transcript = transcriptView(this.story.entries, base);
    this.#outline = new Latest(source.outline, () => this.#drawSoon(), outlineGap);
    this.#change = new Latest(source.change, () => this.#drawSoon(), 0);
    this.#outline.want(undefined);
    fill(this.#panels.transcript, this.#transcript.node, this.composer);
  }

  /** @param {Receipt} receipt */
  setReceipt(receipt) {
    if (!this.receipt) {
      fill(this.node, h("header", "page-head", this.#heading, this.actions), this.#reason, this.question,
        h("div", "overview", this.#tiles, this.#graph), this.#tabs, Object.values(this.#panels));
      setTitle(firstLine(receipt.task, 60));
    }
    this.receipt = receipt;
    this.#drawSoon();
  }

  /** @param {RunEvent[]} events */
  addEvents(events) {
    for (const event of events) this.story.add(event);
    this.#drawSoon();
  }

  /** @param {string} tab @param {URLSearchParams} query */
  go(tab, query) {
    this.#tab = Object.hasOwn(tabs, tab) ? tab : "transcript";
    this.#wanted = query.has("file") ? { file: query.get("file") ?? "", line: Number(query.get("line")) } : undefined;
    this.#draw();
  }

  /** Events come in bursts. Drawing waits a little, so that a long run is read before much of it is drawn. */
  #drawSoon() {
    if (this.#due) return;
    this.#due = true;
    setTimeout(() => {
      this.#due = false;
      this.#draw();
    }, 40);
  }

  #draw() {
    const r = this.receipt, outline = this.#outline;
    if (!r || this.signal?.aborted) return;
    outline.want(this.#tab === "usage" ? this.story.seq : outline.key);
    redraw(this.#heading, [r.status, r.cause], () => headingOf(r, this.#base !== "#"));
    redraw(this.#reason, [r.display.trust, r.status, r.reason, r.undone, !r.question, notesOf(r)], () => reasonOf(r));
    redraw(this.#tiles, r, () => tilesOf(r));
    redraw(this.#graph, [!outline.value, String(outline.error), r.stages, r.status, this.story.taken.size],
      () => (outline.value ? graphView(outline.value, r, this.story.taken) : pending(outline.error)));
    redraw(this.#tabs, [this.#tab, countsOf(r)], () => this.#tabLinks(r));
    for (const [tab, panel] of Object.entries(this.#panels)) panel.hidden = tab !== this.#tab;
    this.#drawPanel(r, this.#panels[this.#tab]);
  }

  /** @param {Receipt} receipt */
  #tabLinks(receipt) {
    const counts = countsOf(receipt);
    return Object.entries(tabs).map(([tab, label]) =>
      h("a", { href: `${this.#base}/${tab}`, "aria-current": tab === this.#tab && "page" }, label, counts[tab] > 0 && [" ", h("span", "count", counts[tab])]));
  }

  /** @param {Receipt} r @param {HTMLElement} panel */
  #drawPanel(r, panel) {
    const { value: outline, error, key } = this.#outline, { costs } = this.story;
    switch (this.#tab) {
      case "transcript":
        return this.#transcript.update();
      case "changes":
        return this.#drawChanges(r, panel);
      case "proof":
        return redraw(panel, [r.proof, r.tree, r.summary, r.contradicted], () => proofView(r, this.#base));
      case "review":
        return redraw(panel, [r.review, r.tree], () => reviewView(r, this.#base));
      case "usage":
        return redraw(panel, [r.spending, costs.length, key, !outline, String(error)], () => (outline ? usageView(r, costs, outline.context) : pending(error)));
      default:
        return redraw(panel, { ...r, display: null }, () => detailsView(r));
    }
  }

  /** @param {Receipt} receipt @param {HTMLElement} panel */
  #drawChanges(receipt, panel) {
    this.#change.want(receipt.tree);
    const { value: change, key, error } = this.#change, remarks = remarksOf(receipt);
    redraw(panel, [!change, key, String(error), remarks], () => {
      this.#diff = change && diffView(change, remarks);
      return this.#diff ? [error ? failure(error) : null, this.#diff.node] : pending(error);
    });
    if (this.#diff && this.#wanted && key === receipt.tree) {
      this.#diff.reveal(this.#wanted.file ?? "", this.#wanted.line ?? 0);
      this.#wanted = undefined;
    }
  }
}

/** @param {unknown} error */
function pending(error) {
  return error ? failure(error) : loading();
}

/** @param {Receipt} receipt @returns {Record<string, number>} */
function countsOf({ files, proof, review }) {
  return { changes: files.length, proof: proof?.findings?.length ?? 0, review: review?.findings?.length ?? 0 };
}

/** @param {Receipt} r @param {boolean} served */
function headingOf(r, served) {
  return [
    h("h1", "", firstLine(r.task)),
    h("p", "row quiet", h("span", { role: "status" }, statusBadge(r)), h("code", "", r.run), h("span", "", moment(r.started)),
      r.loop && h("a", { href: served && `#/loops/${encodeURIComponent(r.loop)}` }, r.lane ? `Task ${r.lane} of ${r.loop}` : `Planner of ${r.loop}`)),
  ];
}

/** @param {Receipt} r */
function reasonOf(r) {
  return [
    r.status !== "running" && r.cause !== "question" && h("p", "trust", r.display.trust),
    r.reason && r.status !== "succeeded" && !r.question && notice(toneOf(r.status), h("span", "typed", messageOf(r.reason))),
    r.undone && notice("warn", "The run's newest change has been undone."),
    notesOf(r).map(({ tone, text }) => notice(tone, visible(text))),
  ];
}
