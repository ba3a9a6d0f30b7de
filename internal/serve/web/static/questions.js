// What waits for a person: a run's question, and an item of a loop's inbox.
import { post } from "./api.js";
import { h } from "./dom.js";
import { objectionsView } from "./evidence.js";
import { firstLine, messageOf, moment, words } from "./format.js";
import { replyForm } from "./forms.js";
import { prose } from "./prose.js";
import { badge, code, notice } from "./widgets.js";

/** The highlighted choice. It is never one that lifts a safeguard. @param {string} label @param {string} answer */
const first = (label, answer) => ({ label, answer, primary: true });

/** @param {Question} question @returns {[string, ReplyOptions]} the heading and the form */
function formFor({ kind, options = [], document }) {
  switch (kind) {
    case "permission":
      return ["needs permission", { choices: [{ label: "Allow", answer: "yes" }, { label: "Allow this tool from now on", answer: "always" }, { label: "Refuse", answer: "no" }], label: "Or refuse, and say why" }];
    case "confirm":
      return ["question", { choices: [first("Yes", "yes"), { label: "No", answer: "no" }], label: "Or answer in words" }];
    case "choice":
      return ["question", { choices: options.map((option) => ({ label: option, answer: option })), label: "Or answer in words" }];
    case "edit":
      return ["needs editing", { choices: [{ label: "Keep it as it was", answer: "" }], label: "The document", text: document, verb: "Save" }];
    case "review":
      return ["needs approval", { choices: [first("Approve", "")], label: "Or say what to change" }];
    case "accept":
      return ["needs a judgment", { choices: [{ label: "Fail the run", answer: "no" }, { label: "Accept", answer: "yes" }], label: "Or say what to change" }];
    default:
      return ["question", { label: "Your answer" }];
  }
}

/** @param {Receipt} receipt @param {Question} question @param {boolean} linked */
export function questionCard(receipt, question, linked) {
  const [heading, options] = formFor(question), path = `runs/${encodeURIComponent(receipt.run)}`;
  return h("section", { class: "card padded asks", "aria-label": "Question" },
    h("div", "row", badge(heading, "warn"), linked && h("a", { href: `#/${path}` }, firstLine(receipt.task, 100)), question.item && h("span", "tag", question.item)),
    promptView(receipt, question),
    question.document && question.kind !== "edit" && h("div", { class: "document", tabindex: 0 }, prose(question.document)),
    replyForm(`${receipt.run}.answer.${question.kind}`, options, (answer) => post(`v1/${path}/respond`, { answer, prompt: question.prompt })),
    receipt.due && h("p", "quiet", `With no answer by ${moment(receipt.due)}, ${receipt.display.if_unanswered}.`));
}

/** What is to be allowed is shown exactly, never as Markdown. @param {Receipt} receipt @param {Question} question */
function promptView(receipt, { kind, prompt }) {
  if (kind === "accept") return objectionsView(receipt, `#/runs/${encodeURIComponent(receipt.run)}`);
  return kind === "permission" ? code(prompt) : prose(prompt);
}

/** What can be done about a lane that is blocked for a cause, beside skipping it. The default is to retry. @type {Record<string, Choice[]>} */
const cures = {
  sensitive: [{ label: "Let it through", answer: "yes" }],
  untrusted: [{ label: "Work it as it now reads", answer: "yes" }],
  proof: [first("Retry", "retry"), { label: "Land it with no proving test", answer: "merge it" }],
  paths: [first("Retry", "retry"), { label: "Allow any path", answer: "merge it" }],
  // A retry would end at once. The loop's own form raises the limit.
  budget: [],
  token_limit: [],
};

/** @param {InboxItem} item @param {Lane | undefined} lane @returns {ReplyOptions} */
function itemForm({ decision, decided, cause }, lane) {
  if (decided) return { choices: [first("Acknowledge", "ok")], label: "Or leave a remark" };
  const skip = { label: "Drop the task", answer: "skip" }, label = "Or tell the author what to do";
  const accept = cause === "proof" && ["suspect", "partial"].includes(lane?.proof ?? "") ? [{ label: "Accept the findings", answer: "accept" }] : [];
  if (!decision) return { choices: [...(cures[cause] ?? [first("Retry", "retry")]), ...accept, skip], label };
  const options = decision.options.map(({ name, consequence }, i) => {
    const primary = name === decision.recommendation;
    return { label: primary ? `${name} (recommended)` : name, answer: String(i + 1), detail: consequence, primary };
  });
  return { choices: [...options, { ...skip, detail: "Its work is kept." }], label };
}

/** @param {LoopReport} loop @param {InboxItem} item @param {boolean} linked */
function itemCard(loop, item, linked) {
  const { decision, decided, cause } = item, path = `loops/${encodeURIComponent(loop.loop)}`, lane = loop.lanes.find(({ id }) => id === item.lane);
  const tab = { proof: "proof", review: "review" }[cause] ?? "changes";
  return h("section", { class: `card padded ${decided ? "" : "asks"}`, "aria-label": `Item ${item.id}` },
    h("div", "row", decided ? badge("decided") : badge(decision ? "needs a decision" : `blocked: ${words(cause)}`, "warn"),
      h("a", { href: linked && `#/${path}` }, `${item.id}, ${firstLine(lane?.title ?? item.lane, 80)}`), h("span", "quiet", moment(item.filed))),
    decision ? [h("h2", "typed", decision.question), prose(decision.context)] : h("p", "typed", messageOf(item.reason ?? "")),
    decision && h("p", "quiet", decided ? `The author chose ${decision.recommendation}. ${decision.reason} To undo that: ${decision.undo}` : `Why ${decision.recommendation}: ${decision.reason}`),
    h("div", "row", lane?.run && h("a", { href: `#/runs/${encodeURIComponent(lane.run)}/${tab}` }, `See its ${tab}`),
      linked && cures[cause]?.length === 0 && h("a", { href: `#/${path}` }, "Raise the limit")),
    replyForm(`${loop.loop}.${item.id}`, itemForm(item, lane), (answer) => post(`v1/${path}/respond`, { item: item.id, answer })));
}

/**
 * The items of a loop that wait, as cards for keptCards. Those of a stop need only a resume. On the loop's own page, so do those of a limit.
 * @param {LoopReport} loop @param {boolean} linked @returns {Card[]}
 */
export function itemsOf(loop, linked) {
  const needsResume = (/** @type {string} */ cause) => cause === "stopped" || (!linked && cause === loop.display.resume?.spent);
  const open = loop.inbox.filter((item) => !item.closed && !needsResume(item.cause));
  return open.map((item) => ({ key: `${loop.loop}/${item.id}`, draw: () => itemCard(loop, item, linked) }));
}

/**
 * A list in which no card ever takes another's place under the pointer: a new one goes to the end, and one that no longer
 * waits stays, without its form, for as long as any other does or it has unsent text.
 */
export function keptCards() {
  const node = h("div", "stack");
  /** @type {Map<string, HTMLElement>} */
  const drawn = new Map();

  /** @param {Card[]} waiting */
  function update(waiting) {
    for (const { key, draw } of waiting) if (!drawn.has(key)) drawn.set(key, node.appendChild(draw()));
    const keys = new Set(waiting.map(({ key }) => key));
    for (const [key, card] of drawn) {
      const form = card.querySelector("form");
      if (keys.has(key) || !form) continue;
      const unsent = form.ariaBusy !== "true" && form.querySelector("textarea")?.value;
      const settled = h("div", "stack", notice("plain", "This no longer waits for you."), unsent && h("div", "unsent", "What you typed was not sent:", code(unsent)));
      settled.style.minHeight = `${form.offsetHeight}px`;
      form.replaceWith(settled);
      card.classList.remove("asks");
      drawn.delete(key);
    }
    if (waiting.length === 0) for (const card of node.querySelectorAll(":scope > :not(:has(.unsent))")) card.remove();
  }
  return { node, update };
}
