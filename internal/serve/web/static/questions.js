// What waits for a person: a run's question, and an item of a loop's inbox.
import { post } from "./api.js";
import { h } from "./dom.js";
import { firstLine, messageOf, moment, words } from "./format.js";
import { replyForm } from "./forms.js";
import { prose } from "./prose.js";
import { badge, code } from "./widgets.js";

/** @param {string} label @param {string} answer */
const first = (label, answer) => ({ label, answer, primary: true });

/** @param {Question} question @returns {[string, Parameters<typeof replyForm>[0]]} the heading and the form */
function formFor({ kind, options = [], document }) {
  switch (kind) {
    case "permission":
      return ["needs permission", { choices: [first("Allow", "yes"), { label: "Allow this tool from now on", answer: "always" }, { label: "Refuse", answer: "no" }], label: "Or refuse, and say why" }];
    case "confirm":
      return ["question", { choices: [first("Yes", "yes"), { label: "No", answer: "no" }], label: "Or answer in words" }];
    case "choice":
      return ["question", { choices: options.map((option) => ({ label: option, answer: option })), label: "Or answer in words" }];
    case "edit":
      return ["needs editing", { choices: [{ label: "Keep it as it was", answer: "" }], label: "The document", text: document, verb: "Save" }];
    case "review":
      return ["needs approval", { choices: [first("Approve", "")], label: "Or say what to change" }];
    case "accept":
      return ["needs a judgment", { choices: [first("Accept", "yes"), { label: "Fail the run", answer: "no" }], label: "Or say what to change" }];
    default:
      return ["question", { label: "Your answer" }];
  }
}

/** @param {Receipt} receipt @param {Question} question @param {boolean} linked */
export function questionCard(receipt, question, linked) {
  const [heading, options] = formFor(question), path = `runs/${encodeURIComponent(receipt.run)}`;
  return h("section", { class: "card padded asks", "aria-label": "Question" },
    h("div", "row", badge(heading, "warn"), linked && h("a", { href: `#/${path}` }, firstLine(receipt.task, 100)), question.item && h("span", "tag", question.item)),
    // What is to be allowed is shown exactly, never as Markdown.
    ["permission", "accept"].includes(question.kind) ? code(question.prompt) : prose(question.prompt),
    question.document && question.kind !== "edit" && h("div", { class: "document", tabindex: 0 }, prose(question.document)),
    replyForm(options, (answer) => post(`v1/${path}/respond`, { answer, prompt: question.prompt })),
    receipt.due && h("p", "quiet", `With no answer by ${moment(receipt.due)}, the run goes on without one.`));
}

/** @param {InboxItem} item @returns {Parameters<typeof replyForm>[0]} */
function itemForm({ decision, decided, cause }) {
  if (decided) return { choices: [first("Acknowledge", "ok")], label: "Or leave a remark" };
  const skip = { label: "Skip the task", answer: "skip" }, label = "Or tell the author what to do";
  if (!decision) return { choices: [cause === "sensitive" ? first("Approve", "yes") : first("Retry", "retry"), skip], label };
  const options = decision.options.map(({ name, consequence }, i) => {
    const primary = name === decision.recommendation;
    return { label: primary ? `${name} (recommended)` : name, answer: String(i + 1), detail: consequence, primary };
  });
  return { choices: [...options, { ...skip, detail: "Its work is kept." }], label };
}

/** @param {string} loop @param {InboxItem} item @param {boolean} linked */
export function itemCard(loop, item, linked) {
  const { decision, decided } = item, path = `loops/${encodeURIComponent(loop)}`;
  return h("section", { class: `card padded ${decided ? "" : "asks"}`, "aria-label": `Item ${item.id}` },
    h("div", "row", decided ? badge("decided") : badge(decision ? "needs a decision" : `blocked: ${words(item.cause)}`, "warn"),
      h("a", { href: linked && `#/${path}` }, `${item.id}, lane ${item.lane}`, linked && ` of ${loop}`), h("span", "quiet", moment(item.filed))),
    decision ? [h("h2", "typed", decision.question), prose(decision.context)] : h("p", "typed", messageOf(item.reason ?? "")),
    decision && h("p", "quiet", decided ? `The author chose ${decision.recommendation}. ${decision.reason} To undo that: ${decision.undo}` : `Why ${decision.recommendation}: ${decision.reason}`),
    replyForm(itemForm(item), (answer) => post(`v1/${path}/respond`, { item: item.id, answer })));
}
