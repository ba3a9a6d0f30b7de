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
  if (r.loop) return h("p", "row", "This run belongs to a loop, whose board says what has become of it.", link("Open the loop", `#/loops/${encodeURIComponent(r.loop)}`), r.lane && again);
  if (!r.worktree) {
    return [h("p", "", "This run works in your own checkout, which the server never changes. A terminal shows how to go on: ", command(`tenon show ${r.run}`)), h("div", "row", again)];
  }
  const wouldBeHeard = !resume?.spent && landing?.loop?.status !== "running";
  const tell = wouldBeHeard && h("button", { type: "button", onclick: compose }, r.status === "succeeded" ? "Ask for more" : "Tell it what to do");
  return [r.cause === "proof" && h("p", "", "Resume only checks the same files again. To have them changed, tell it what to do."),
    resume && resumeForm("runs", r.run, r.max_cost_usd, resume),
    landing && landingView(r, landing),
    h("div", "row", tell, r.status !== "succeeded" && again)];
}

/** @param {Receipt} r @param {LandOffer} offer */
function landingView(r, { modes, loop, holds }) {
  if (loop && (holds || loop.lanes[0].status === "merged" || loop.lanes[0].pr_url)) return landingNews(r, loop);
  const outcome = h("div"), isSound = r.proof?.verdict === "proven" && r.review?.verdict !== "block";
  const land = (/** @type {string} */ merge) => actionButton(landings[merge], outcome, () => post(`v1/runs/${encodeURIComponent(r.run)}/land`, { merge }), isSound ? "primary" : "");
  return [loop && landingNews(r, loop),
    h("p", "", "The change is on the branch ", h("code", "", r.worktree?.branch), ". In a terminal, take it with ", command(`tenon land ${r.run}`), " or ", command(`git merge ${r.worktree?.branch}`), "."),
    modes.length > 0 ? h("div", "row", modes.map(land)) : h("p", "quiet", "To take changes from this page, start the server with ", command("tenon serve --merge local"), "."), outcome];
}

/** @param {Receipt} r @param {LoopReport} loop the one that lands it */
function landingNews(r, { loop, main, lanes: [lane], display }) {
  const isReworked = lane.run !== "" && lane.run !== r.run;
  return [h("div", "row", badge(display.lanes[lane.id]), lane.status === "merged" && `The change is on ${main}.`, lane.pr_url && outsideLink(lane.pr_url, "Pull request"), link("Open the landing", `#/loops/${loop}`)),
    isReworked && h("p", "", "The change needed more work to land, so ", h("a", { href: `#/runs/${lane.run}` }, "another run"), " took it over. What is shown below is from before that."),
    lane.status !== "merged" && lane.reason && h("p", "typed", messageOf(lane.reason))];
}
