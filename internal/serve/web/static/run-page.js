// A run on the server: live, with the means to answer, message, stop, save and go on with it.
import { download, get, post } from "./api.js";
import { fill, h, redraw } from "./dom.js";
import { actionButton, replyForm } from "./forms.js";
import { follow, poll } from "./live.js";
import { nextCard } from "./next.js";
import { questionCard } from "./questions.js";
import { RunView } from "./run.js";
import { unreadable } from "./states.js";

/** @param {string} id @param {AbortSignal} signal @returns {View} */
export function runPage(id, signal) {
  const path = `v1/runs/${encodeURIComponent(id)}`, base = `#/runs/${encodeURIComponent(id)}`;
  const view = new RunView(base, { outline: () => get(path + "/outline", signal), change: () => get(path + "/diff", signal) }, signal);
  const outcome = h("div"), question = h("div"), next = h("div");
  fill(view.question, h("div", "stack", outcome, question, next));
  fill(view.composer, replyForm(`${id}.message`, { label: "Message the agent" }, sendMessage));

  /** A loop that has the run's work knows whether a message is an answer or a follow-up, and its page shows what comes of it. @param {string} text */
  async function sendMessage(text) {
    const { loop, lane, status, display } = view.receipt ?? {};
    const holder = lane ? loop : display?.landing?.holds && display.landing.loop?.loop;
    if (!holder) return post(path + "/messages", { text });
    await post(`v1/loops/${encodeURIComponent(holder)}/messages`, { lane: lane ?? id, text });
    if (status !== "running") location.hash = `#/loops/${holder}`;
  }

  function compose() {
    view.go("transcript", new URLSearchParams());
    location.hash = base + "/transcript";
    view.composer.querySelector("textarea")?.focus();
  }

  /** @param {Receipt} r */
  function show(r) {
    const isGoing = ["running", "waiting"].includes(r.status);
    view.setReceipt(r);
    redraw(question, [r.question, r.status, r.due], () => r.question && r.status === "waiting" && questionCard(r, r.question, false));
    redraw(next, [r.status, r.cause, r.max_cost_usd, r.display.resume, r.display.landing], () => nextCard(r, compose));
    redraw(view.actions, isGoing, () => [
      isGoing && actionButton("Stop", outcome, () => post(path + "/stop")),
      actionButton("Save as a file", outcome, () => download(path + "/file", `tenon-${id}.html`, signal)),
    ]);
  }

  const refresh = poll(800, signal, async () => show(await get(path, signal)), (error) => view.receipt || fill(view.node, unreadable(error, "run")));
  follow(path + "/events", signal, (events) => {
    view.addEvents(events);
    refresh();
  });
  return view;
}
