// Starts the served page: takes the token, and shows the view that the address names.
import { connection, get, hasToken, setToken } from "./api.js";
import { boardPage } from "./board.js";
import { fill, h } from "./dom.js";
import { form } from "./forms.js";
import { readAddress, topBar } from "./frame.js";
import { inboxPage, readInbox } from "./inbox.js";
import { listPage } from "./lists.js";
import { poll } from "./live.js";
import { changeEntry, returnTo } from "./place.js";
import { runPage } from "./run-page.js";
import { startPage } from "./start.js";
import { missing } from "./states.js";
import { field, icon, notice, setTitle } from "./widgets.js";

const main = h("main", { tabindex: -1 }), offline = h("div", { class: "offline", role: "status" });
const folder = h("span", "quiet folder"), waiting = h("span", "count urgent");
const links = {
  runs: h("a", { href: "#/runs" }, "Runs"),
  loops: h("a", { href: "#/loops" }, "Loops"),
  inbox: h("a", { href: "#/inbox" }, "Inbox ", waiting),
};
const menu = h("nav", { class: "menu grow", "aria-label": "Main" }, Object.values(links), folder,
  h("a", { class: "button primary", href: "#/new", "aria-label": "New task" }, icon("plus"), h("span", "", "New task")));

/** @type {{key: string, view: View, life: AbortController} | undefined} */
let shown;
/** Ends what the page does on every view. @type {AbortController | undefined} */
let signedIn;
/** The view that a sign-in came between. */
let interrupted = "";

function route() {
  takeToken();
  if (!hasToken()) return askForToken(false);
  signedIn ??= watchServer();
  const { parts: [first, id = "", rest = ""], query } = readAddress();
  const section = first || "runs", key = `${section}/${id}`, leftAt = changeEntry();
  if (shown?.key !== key || !shown.view.go) {
    const life = new AbortController();
    show(key, viewOf(section, id, query, life.signal), life);
  }
  shown?.view.go?.(rest, query);
  if (leftAt) returnTo(leftAt);
  for (const [name, link] of Object.entries(links)) link.ariaCurrent = name === section ? "page" : null;
}

/** @param {string} section @param {string} id @param {URLSearchParams} query @param {AbortSignal} signal @returns {View} */
function viewOf(section, id, query, signal) {
  if (section === "runs") return id ? runPage(id, signal) : listPage(section, query, signal);
  if (section === "loops") return id ? boardPage(id, signal) : listPage(section, query, signal);
  if (section === "inbox") return inboxPage(signal);
  return section === "new" ? startPage(id === "loop", query.get("again"), signal) : { node: missing("page") };
}

/** @param {string} key @param {View} view @param {AbortController} life */
function show(key, view, life) {
  const first = view.node.querySelector("[data-first]"), moved = shown !== undefined;
  shown?.life.abort();
  shown = { key, view, life };
  menu.hidden = !hasToken();
  fill(main, view.node);
  scrollTo(0, 0);
  if (first instanceof HTMLElement) first.focus();
  else if (moved) main.focus({ preventScroll: true });
}

/** The link that the server prints carries the token, which must not stay in the address or the history. */
function takeToken() {
  const given = /^#token=(.*)/.exec(location.hash)?.[1];
  if (given === undefined) return;
  history.replaceState(null, "", location.pathname + location.search + interrupted);
  interrupted = "";
  try {
    setToken(decodeURIComponent(given));
  } catch {
    setToken(given);
  }
}

/** @param {boolean} refused */
function askForToken(refused) {
  signedIn?.abort();
  signedIn = undefined;
  interrupted = location.hash;
  setToken("");
  setTitle("Sign in");
  const token = h("input", { type: "password", required: true, autocomplete: "off", "data-first": true });
  const signIn = () => {
    setToken(token.value);
    route();
  };
  const node = form({ class: "card padded sign-in" }, signIn, h("h1", "", "Sign in"),
    h("p", "quiet", "Open the link that ", h("code", "", "tenon serve"), " printed, or paste its token. This tab keeps it until it closes."),
    refused && notice("bad", "The server refused that token. Unless TENON_TOKEN is set, it makes a new one each time it starts."),
    field("Token", token), h("button", { class: "primary", type: "submit" }, "Sign in"));
  show("", { node }, new AbortController());
}

function watchServer() {
  const life = new AbortController();
  // The views and the offline line report what goes wrong here.
  poll(5000, life.signal, async () => {
    /** @type {Info} */
    const info = await get("v1/info", life.signal);
    Object.assign(folder, { textContent: info.dir.split(/[\\/]/).at(-1), title: `${info.dir}, tenon ${info.version}` });
    fill(waiting, (await readInbox(1, life.signal)).waiting.length || null);
  }, () => {});
  return life;
}

connection.addEventListener("unauthorized", () => askForToken(true));
connection.addEventListener("online", () => fill(offline));
connection.addEventListener("offline", () => offline.hasChildNodes() || fill(offline, icon("busy"), "The server cannot be reached, so this may be out of date. Trying again…"));
addEventListener("hashchange", route);
fill(document.body, h("button", { class: "skip", type: "button", onclick: () => main.focus() }, "Skip to the content"), topBar("#/runs", menu), offline, main);
route();
