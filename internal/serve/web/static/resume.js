// The form that takes up a run or a loop, with whatever must change for it to get further.
import { post } from "./api.js";
import { h } from "./dom.js";
import { money } from "./format.js";
import { actionButton, drafted, form } from "./forms.js";
import { command, field } from "./widgets.js";

/** @param {"runs" | "loops"} kind @param {string} id @param {number} budget what it has now @param {ResumeOffer} offer */
export function resumeForm(kind, id, budget, { spent, spent_usd, most_usd, can_raise }) {
  const doubled = Math.ceil(2 * Math.max(budget, spent_usd));
  if (spent === "budget" && !can_raise) {
    return h("p", "", `This server allows no more than ${money(most_usd)}. Whoever runs it can restart it with a higher limit, or go on in a terminal: `,
      command(`tenon resume ${id} --max-cost ${doubled}`));
  }
  const model = drafted(`${id}.model`, h("input", { spellcheck: "false", autocapitalize: "off", placeholder: "The same as before" }));
  const raised = h("input", { type: "number", step: "any", min: 0, max: most_usd, value: Math.min(most_usd, doubled), required: true });
  const label = spent ? `Raise the ${spent === "budget" ? "budget" : "limit on tokens"} and resume` : "Resume", outcome = h("div");
  const go = actionButton(label, outcome, resume, "primary");
  const node = form({ class: "stack" }, () => go.click(), h("div", "fields",
    spent === "budget" && field("New budget in all, in dollars", raised, `${money(spent_usd)} is spent of ${money(budget)}. It may be up to ${money(most_usd)}.`),
    field("Another model, if you want one", model)), h("div", "row", go), outcome);

  async function resume() {
    if (!node.reportValidity()) return;
    await post(`v1/${kind}/${encodeURIComponent(id)}/resume`, { model: model.value, max_cost_usd: spent === "budget" ? raised.valueAsNumber : undefined, more_tokens: spent === "token_limit" });
  }
  return node;
}
