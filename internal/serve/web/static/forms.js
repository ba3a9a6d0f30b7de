// Controls that send something. Each sends once at a time, shows a refusal beside itself, and keeps what was typed until it is taken.
import { fill, h } from "./dom.js";
import { remembered } from "./frame.js";
import { failure } from "./widgets.js";

/** It is longer than the gap in a double-click. */
const settlingTime = 600;

/** A button that acts. It takes no press that was meant for whatever stood in its place a moment ago. @param {string | false | undefined} kind @param {() => void} act @param {...Child} children */
export function button(kind, act, ...children) {
  const node = h("button", { type: "button", class: kind, disabled: true, onclick: (/** @type {MouseEvent} */ click) => click.detail > 1 || act() }, children);
  setTimeout(() => (node.disabled = false), settlingTime);
  return node;
}

/** Has this tab remember what is typed in a field, across views, reloads and signing in. @template {Field} F @param {string} name @param {F} field */
export function drafted(name, field) {
  field.value = draft(name) || field.value;
  field.addEventListener("input", () => draft(name, field.value));
  return field;
}

/** Reads a draft, after writing it if a text is given. @param {string} name @param {string} [text] */
export function draft(name, text) {
  return remembered("sessionStorage", "draft." + name, text);
}

/** Empties a field whose text has been taken, and with it the draft. @param {Field} field */
export function clear(field) {
  field.value = "";
  field.dispatchEvent(new Event("input"));
}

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

/** The highlighted choice. It is never one that lifts a safeguard. @param {string} label @param {string} answer @returns {Choice} */
export function advised(label, answer) {
  return { label, answer, primary: true };
}

/**
 * Buttons for the usual answers, and a box for any other if it has a label.
 * @param {string} name under which what is typed is kept
 * @param {ReplyOptions} options
 * @param {(answer: string) => Promise<unknown>} send
 */
export function replyForm(name, { choices = [], label, text = "", verb = "Send", extra }, send) {
  const outcome = h("div", { "aria-live": "polite" });
  const box = drafted(name, h("textarea", { rows: text ? 12 : 1, required: true, "aria-label": label, placeholder: label }, text));
  const choiceView = (/** @type {Choice} */ c) =>
    button(c.detail ? `option ${c.primary ? "advised" : ""}` : c.primary && "primary", () => reply(c.answer), c.label, c.detail && h("small", "", c.detail));
  const node = form({ class: "reply" }, () => (box.value.trim() ? reply(box.value) : fill(outcome, failure("the box holds only spaces, so nothing was sent"))),
    choices.length > 0 && h("div", "choices", choices.map(choiceView)),
    label && h("div", "compose", extra, box, h("button", { type: "submit" }, verb)), outcome);
  const sending = sender(node, outcome);

  /** @param {string} answer */
  function reply(answer) {
    sending(async () => {
      await send(answer);
      clear(box);
      return h("p", "quiet", "Sent.");
    });
  }
  return node;
}

/** @param {string} label @param {HTMLElement} outcome @param {() => Promise<unknown>} task @param {string} [kind] */
export function actionButton(label, outcome, task, kind) {
  const node = button(kind, () => sending(async () => void (await task())), label), sending = sender(node, outcome);
  return node;
}
