// Controls that send something. Each sends once at a time, shows a refusal beside itself, and keeps what was typed until it is taken.
import { fill, h } from "./dom.js";
import { failure } from "./widgets.js";

/** @typedef {{label: string, answer: string, detail?: string, primary?: boolean}} Choice */

/** Returns a function that does a task unless one is under way. @param {HTMLElement} node @param {HTMLElement} outcome */
export function sender(node, outcome) {
  return async (/** @type {() => Promise<Child | void>} */ task) => {
    if (node.ariaBusy === "true") return;
    node.ariaBusy = "true";
    fill(outcome);
    try {
      fill(outcome, (await task()) ?? null);
    } catch (error) {
      fill(outcome, failure(error));
    }
    node.ariaBusy = "false";
  };
}

/** Ctrl-Enter sends the form from any of its fields. @param {Attributes} attributes @param {() => void} onSubmit @param {...Child} children */
export function form(attributes, onSubmit, ...children) {
  const node = h("form", attributes, children);
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  node.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) node.requestSubmit();
  });
  return node;
}

/**
 * Buttons for the usual answers, and a box for any other if it has a label.
 * @param {{choices?: Choice[], label?: string, text?: string, verb?: string, extra?: Child}} options
 * @param {(answer: string) => Promise<unknown>} send
 */
export function replyForm({ choices = [], label, text = "", verb = "Send", extra }, send) {
  const outcome = h("div", { "aria-live": "polite" });
  const box = h("textarea", { rows: text ? 12 : 1, required: true, "aria-label": label, placeholder: label }, text);
  const choiceView = (/** @type {Choice} */ c) =>
    h("button", { type: "button", class: c.detail ? `option ${c.primary ? "advised" : ""}` : c.primary && "primary", onclick: () => reply(c.answer) }, c.label, c.detail && h("small", "", c.detail));
  const node = form({ class: "reply" }, () => reply(box.value),
    choices.length > 0 && h("div", "choices", choices.map(choiceView)),
    label && h("div", "compose", extra, box, h("button", { type: "submit" }, verb)), outcome);
  const sending = sender(node, outcome);

  /** @param {string} answer */
  function reply(answer) {
    sending(async () => {
      await send(answer);
      box.value = text;
      return h("p", "quiet", "Sent.");
    });
  }
  return node;
}

/** @param {string} label @param {HTMLElement} outcome @param {() => Promise<unknown>} task */
export function actionButton(label, outcome, task) {
  const button = h("button", { type: "button" }, label), sending = sender(button, outcome);
  button.addEventListener("click", () => sending(async () => void (await task())));
  return button;
}
