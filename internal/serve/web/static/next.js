// What a person can do about a run that rests. Every state has a way on here, or in the card of its question.
import { post } from "./api.js";
import { h, outsideLink } from "./dom.js";
import { messageOf } from "./format.js";
import { actionButton } from "./forms.js";
import { resumeForm } from "./resume.js";
import { badge, card, command } from "./widgets.js";

/** @type {Record<string, string>} */
const landings = { local: "Merge it", pr: "Open a pull request", "pr-auto": "Open a pull request, and merge it once CI passes" };

/** @param {Receipt} r @param {() => void} compose takes the person to the box for a message */
export function nextCard(r, compose) {
  const isAnswerable = r.question && r.status === "waiting" && r.worktree && !r.loop;
  return r.status !== "running" && !isAnswerable && card("Next step", waysOf(r, compose));
}

/** @param {string} text @param {string} href */
const link = (text, href) => h("a", { class: "button", href }, text);

/** @param {Receipt} r @param {() => void} compose @returns {Child} */
function waysOf(r, compose) {
  const [whole, attempt] = r.run.split("."), { resume, landing } = r.display;
  const again = link("Start again as a new task", `#/new?again=${encodeURIComponent(r.run)}`);
  if (attempt) return h("p", "row", "This is one attempt of several, and goes on only with them.", link("Open the whole run", `#/runs/${whole}`));
  if (r.loop) return h("p", "row", "This run belongs to a loop, which takes its change or goes on with it.", link("Open the loop", `#/loops/${encodeURIComponent(r.loop)}`), r.lane && again);
  if (!r.worktree) {
    return [h("p", "", "This run works in your own checkout, which the server never changes. A terminal shows how to go on: ", command(`tenon show ${r.run}`)), h("div", "row", again)];
  }
  const tell = h("button", { type: "button", onclick: compose }, r.status === "succeeded" ? "Ask for more" : "Tell it what to do");
  return [resume && resumeForm("runs", r.run, r.max_cost_usd, resume), landing && landingView(r, landing), h("div", "row", tell, r.status !== "succeeded" && again)];
}

/** @param {Receipt} r @param {LandOffer} offer */
function landingView(r, { modes, loop }) {
  const lane = loop?.lanes[0], outcome = h("div");
  const land = (/** @type {string} */ merge) => actionButton(landings[merge], outcome, () => post(`v1/runs/${encodeURIComponent(r.run)}/land`, { merge }), "primary");
  const standing = loop && lane && loop.display.lanes[lane.id];
  const news = loop && lane && standing && h("p", "row", badge(standing), lane.status === "merged" ? `The change is on ${loop.main}.` : messageOf(lane.reason ?? ""),
    lane.pr_url && outsideLink(lane.pr_url, "Pull request"), h("a", { href: `#/loops/${loop.loop}` }, "Follow the landing"));
  if (standing === "merged" || lane?.pr_url || loop?.status === "running") return news;
  return [news, h("p", "", "The change is on the branch ", h("code", "", r.worktree?.branch), ". In a terminal, take it with ", command(`tenon land ${r.run}`), " or ", command(`git merge ${r.worktree?.branch}`), "."),
    modes.length > 0 ? h("div", "row", modes.map(land)) : h("p", "quiet", "To take changes from this page, start the server with ", command("tenon serve --merge local"), "."), outcome];
}
