// Starts the file that `tenon show --html` prints. It holds all its data, and asks for nothing.
import { fill, h } from "./dom.js";
import { readAddress, topBar } from "./frame.js";
import { RunView } from "./run.js";
import { notice } from "./widgets.js";

/** @type {{receipt: Receipt, trust: string, events: RunEvent[], outline: Outline, change: Change, change_error?: string}} */
const saved = JSON.parse(document.getElementById("run")?.textContent ?? "");

const view = new RunView("#", {
  outline: async () => saved.outline,
  change: () => (saved.change_error ? Promise.reject(new Error(saved.change_error)) : Promise.resolve(saved.change)),
});

function route() {
  const { parts, query } = readAddress();
  view.go(parts[0] || (saved.receipt.proof ? "proof" : "transcript"), query);
}

fill(document.body, topBar(undefined, h("span", "quiet grow", "A saved run, for reading only")), h("main", "", view.node));
fill(view.question, saved.receipt.question && notice("warn", "It waits for an answer: ", h("span", "typed", saved.receipt.question.prompt)));
view.addEvents(saved.events);
view.setReceipt({ ...saved.receipt, display: { trust: saved.trust, seconds: saved.receipt.seconds } });
addEventListener("hashchange", route);
route();
