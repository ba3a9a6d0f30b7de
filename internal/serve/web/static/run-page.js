// A run on the server: live, with the means to answer, message, stop and resume it.
import { get, post } from "./api.js";
import { fill, h, redraw } from "./dom.js";
import { actionButton, replyForm } from "./forms.js";
import { follow, poll } from "./live.js";
import { questionCard } from "./questions.js";
import { RunView } from "./run.js";
import { unreadable } from "./states.js";

const passingCauses = ["budget", "token_limit", "timeout", "error", "workspace", "proof", "commit"];

/** @param {string} id @param {AbortSignal} signal @returns {View} */
export function runPage(id, signal) {
  const path = `v1/runs/${encodeURIComponent(id)}`;
  const view = new RunView(`#/runs/${encodeURIComponent(id)}`, { outline: () => get(path + "/outline", signal), change: () => get(path + "/diff", signal) }, signal);
  const outcome = h("div"), question = h("div");
  fill(view.question, outcome, question);
  fill(view.composer, replyForm({ label: "Message the agent" }, (text) => post(path + "/messages", { text })));

  /** @param {Receipt} r */
  function show(r) {
    view.setReceipt(r);
    redraw(question, [r.question, r.status, r.due], () => r.question && r.status === "waiting" && questionCard(r, r.question, false));
    redraw(view.actions, [r.status, r.cause], () => [
      ["running", "waiting"].includes(r.status) && actionButton("Stop", outcome, () => post(path + "/stop")),
      isResumable(r) && actionButton("Resume", outcome, () => post(path + "/resume")),
    ]);
  }

  const refresh = poll(3000, signal, async () => show(await get(path, signal)), (error) => view.receipt || fill(view.node, unreadable(error, "run")));
  follow(path + "/events", signal, (events) => {
    view.addEvents(events);
    refresh();
  });
  return view;
}

/** A lane's run goes on only with its loop, and one with a question only with an answer. @param {Receipt} r */
function isResumable(r) {
  if (r.loop || (r.question && r.status === "waiting")) return false;
  return r.status === "failed" ? passingCauses.includes(r.cause ?? "") : ["waiting", "interrupted", "stopped"].includes(r.status);
}
