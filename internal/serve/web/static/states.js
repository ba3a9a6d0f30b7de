// What a page shows in place of something that it cannot read.
import { Refusal } from "./api.js";
import { h } from "./dom.js";
import { messageOf } from "./format.js";
import { empty } from "./widgets.js";

/** @param {string} noun */
export function missing(noun) {
  return empty(`There is no such ${noun}`, "It may have been removed, or belong to another folder.", h("a", { class: "button", href: "#/runs" }, "See the runs"));
}

/** @param {unknown} error @param {string} noun */
export function unreadable(error, noun) {
  if (error instanceof Refusal && error.status === 404) return missing(noun);
  return empty(`The ${noun} cannot be read`, `${messageOf(error)}. The page keeps trying.`);
}
