// The form that starts a task or a loop.
import { get, post } from "./api.js";
import { fill, h } from "./dom.js";
import { destinations, money } from "./format.js";
import { clear, drafted, form, sender } from "./forms.js";
import { poll } from "./live.js";
import { field, setTitle } from "./widgets.js";

/** By the request's field: a label, and an example. @type {Record<string, [string, string]>} */
const sources = {
  task: ["Task", "Make Total reject a negative quantity, with a test."],
  goal: ["Goal", "Add CSV export to every report."],
  backlog: ["Backlog, in Markdown", "## export: Add CSV export\npaths: report/\n\nWrite it, with a test."],
  srd: ["Requirements, in YAML", ""],
  issues: ["Label of GitHub issues", "good first issue"],
};

/** The two forms share their drafts. @param {boolean} isLoop @param {string | null} again a run whose task to begin with @param {AbortSignal} signal @returns {View} */
export function startPage(isLoop, again, signal) {
  const title = isLoop ? "New loop" : "New task";
  const offered = Object.keys(sources).filter((name) => (name !== "task") === isLoop);
  const source = drafted(`source.${title}`, h("select", { onchange: relabel }, offered.map((name) => h("option", { value: name }, sources[name][0]))));
  const text = drafted(again ?? "work", h("textarea", { rows: 8, required: true, "data-first": true })), label = h("span"), outcome = h("div");
  const blueprint = h("select"), about = h("small", "quiet"), model = drafted("model", h("input", { spellcheck: "false", autocapitalize: "off" }));
  const budget = drafted("budget", h("input", { type: "number", min: 0, step: "any" })), lanes = drafted("lanes", h("input", { type: "number", min: 1 }));
  const limit = h("small", "quiet"), destination = h("small", "quiet", "It works on a branch of its own, from the last commit.");
  let key = newKey();
  const node = form({ class: "card padded", oninput: () => (key = newKey()) }, () => sending(start),
    isLoop && field("Start from", source), h("label", "field", label, text),
    h("div", "fields", field("Way of working", blueprint), field("Model", model), field("Budget, in dollars", budget), isLoop && field("Tasks at once", lanes)), about, limit, outcome,
    h("div", "row", h("button", { class: "primary", type: "submit" }, isLoop ? "Start the loop" : "Start the task"), destination));
  const sending = sender(node, outcome);

  function relabel() {
    [label.textContent, text.placeholder] = sources[source.value];
  }

  /** The key makes it safe to send the form again after an answer was lost. */
  async function start() {
    const kind = isLoop ? "loops" : "runs", number = (/** @type {HTMLInputElement} */ input) => (input.value === "" ? undefined : input.valueAsNumber);
    const body = { [source.value]: text.value, blueprint: blueprint.value, model: model.value.trim(), max_cost_usd: number(budget), lanes: isLoop ? number(lanes) : undefined };
    const made = await post(`v1/${kind}`, body, { "Idempotency-Key": key });
    for (const taken of [text, model, budget, lanes, blueprint]) clear(taken);
    if (!signal.aborted) location.hash = `#/${kind}/${isLoop ? made.loop : made.run}`;
  }

  /** @param {Info} info */
  function offer(info) {
    fill(blueprint, info.blueprints.map(({ name }) => h("option", "", name)));
    const describe = () => (about.textContent = info.blueprints[blueprint.selectedIndex]?.description);
    drafted("blueprint", blueprint).addEventListener("change", describe);
    describe();
    if (isLoop) destination.textContent = `It starts from the last commit. ${destinations[info.merge]}`;
    model.placeholder = info.model || "The server's own";
    const most = isLoop ? info.loop_ceiling_usd : info.max_cost_usd;
    Object.assign(budget, { placeholder: `At most ${money(most)}`, max: most });
    limit.textContent = most > info.max_cost_usd
      ? `With no budget given, it may spend ${money(info.max_cost_usd)} a task, and at most ${money(most)} in all.`
      : `With no budget given, it may spend ${money(most)}.`;
    Object.assign(lanes, { placeholder: `At most ${info.lanes}`, max: info.lanes });
  }

  // With no answer the form still works, on the server's defaults.
  poll(2000, signal, async () => blueprint.length > 0 || offer(await get("v1/info", signal)), () => {});
  // If the run cannot be read, the form is as empty as any other.
  if (again) get(`v1/runs/${encodeURIComponent(again)}`, signal).then(({ task }) => (text.value ||= task), () => {});
  relabel();
  setTitle(title);
  const tab = (/** @type {string} */ name, /** @type {string} */ href, /** @type {boolean} */ current) => h("a", { href, "aria-current": current && "page" }, name);
  return {
    node: h("div", "stack narrow", h("header", "page-head", h("h1", "", title)),
      h("nav", { class: "tabs", "aria-label": "What to start" }, tab("One task", "#/new", !isLoop), tab("A loop of tasks", "#/new/loop", isLoop)), node),
  };
}

function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
