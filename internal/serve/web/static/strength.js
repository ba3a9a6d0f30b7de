// Whether the tests would notice a fault. The words are those of the text receipt.
import { h } from "./dom.js";
import { count, visible } from "./format.js";
import { badge, card, fold, notice } from "./widgets.js";

const shownGaps = 5;

/** What a headline says of a strength that is not fully known, or "". @param {Strength | undefined} strength */
export function strengthCaveat(strength) {
  if (!strength || !limitOf(strength)) return "";
  return strength.unmeasured ? "strength not measured" : "strength measured only in part";
}

/** Sets what a gap's message has between backticks as code. @param {string} message */
export function withCode(message) {
  return visible(message).split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", "", part) : part));
}

/** @param {Strength} strength */
function sharesOf({ lines, reached, breakages, noticed }) {
  const shares = [lines > 0 && `reach ${reached} of ${count(lines, "changed line")}`, breakages > 0 && `notice ${noticed} of ${count(breakages, "breakage")}`].filter(Boolean);
  return shares.length > 0 && `Tests ${shares.join(" and ")}.`;
}

/** @param {Strength} strength */
function limitOf({ unmeasured, out_of_time, judged, functions }) {
  if (unmeasured) return `No breakage was tried, as ${unmeasured}.`;
  const share = `${judged} of ${count(functions, "changed function")}`;
  if (out_of_time) return functions > 0 ? `Time ran out with ${share} judged.` : "Time ran out.";
  return judged < functions && `${share} could be judged.`;
}

/** @param {Strength} strength @param {(gap: Gap) => Child} placeOf */
export function strengthView(strength, placeOf) {
  const shares = sharesOf(strength), limit = limitOf(strength), gaps = strength.gaps ?? [];
  const list = (/** @type {Gap[]} */ some) => h("ul", "findings", some.map((gap) => h("li", "", h("div", "row", badge(gap.kind, "plain"), placeOf(gap), h("span", "", withCode(gap.message))))));
  return (shares || limit || gaps.length > 0) && card("Strength", shares && h("p", "", shares), limit && notice("warn", limit),
    gaps.length > 0 && list(gaps.slice(0, shownGaps)),
    gaps.length > shownGaps && fold("", count(gaps.length - shownGaps, "more gap"), () => list(gaps.slice(shownGaps))));
}
