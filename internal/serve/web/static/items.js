// The items of a loop's inbox.
import { post } from "./api.js";
import { h } from "./dom.js";
import { firstLine, messageOf, moment, words } from "./format.js";
import { advised, replyForm } from "./forms.js";
import { prose } from "./prose.js";
import { badge } from "./widgets.js";

/** What can be done about a lane that is blocked for a cause, beside dropping it. The default is to retry. @type {Record<string, Choice[]>} */
const cures = {
  sensitive: [{ label: "Let it through", answer: "yes" }],
  untrusted: [{ label: "Work it as it now reads", answer: "yes" }],
  proof: [advised("Retry", "retry"), { label: "Land it with no proving test", answer: "merge it" }],
  paths: [advised("Retry", "retry"), { label: "Allow any path", answer: "merge it" }],
  // A retry would end at once. The loop's own form raises the limit.
  budget: [],
  token_limit: [],
};

/** @param {InboxItem} item @param {Lane | undefined} lane @returns {ReplyOptions} */
function itemForm({ decision, decided, cause }, lane) {
  if (decided) return { choices: [advised("Acknowledge", "ok")], label: "Or leave a remark" };
  const skip = { label: "Drop the task", answer: "skip" }, label = "Or tell the author what to do";
  const accept = cause === "proof" && ["suspect", "partial"].includes(lane?.proof ?? "") ? [{ label: "Accept the findings", answer: "accept" }] : [];
  if (!decision) return { choices: [...(cures[cause] ?? [advised("Retry", "retry")]), ...accept, skip], label };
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
 * The items of a loop that wait, as cards for keptCards. Where the loop can be resumed, those of a stop need only that. On the loop's own page, so do those of a limit.
 * @param {LoopReport} loop @param {boolean} linked @returns {Card[]}
 */
export function itemsOf(loop, linked) {
  const { resume } = loop.display;
  const needsResume = (/** @type {string} */ cause) => resume && (cause === "stopped" || (!linked && cause === resume.spent));
  const open = loop.inbox.filter((item) => !item.closed && !needsResume(item.cause));
  return open.map((item) => ({ key: `${loop.loop}/${item.id}`, draw: () => itemCard(loop, item, linked) }));
}
