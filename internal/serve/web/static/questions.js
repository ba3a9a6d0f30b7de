// A run's question.
import { post } from "./api.js";
import { h } from "./dom.js";
import { objectionsView } from "./evidence.js";
import { firstLine, moment } from "./format.js";
import { advised, replyForm } from "./forms.js";
import { prose } from "./prose.js";
import { badge, code } from "./widgets.js";

/** @param {Question} question @returns {[string, ReplyOptions]} the heading and the form */
function formFor({ kind, options = [], document }) {
  switch (kind) {
    case "permission":
      return ["needs permission", { choices: [{ label: "Allow", answer: "yes" }, { label: "Allow this tool from now on", answer: "always" }, { label: "Refuse", answer: "no" }], label: "Or refuse, and say why" }];
    case "confirm":
      return ["question", { choices: [advised("Yes", "yes"), { label: "No", answer: "no" }], label: "Or answer in words" }];
    case "choice":
      return ["question", { choices: options.map((option) => ({ label: option, answer: option })), label: "Or answer in words" }];
    case "edit":
      return ["needs editing", { choices: [{ label: "Keep it as it was", answer: "" }], label: "The document", text: document, verb: "Save" }];
    case "review":
      return ["needs approval", { choices: [advised("Approve", "")], label: "Or say what to change" }];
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
