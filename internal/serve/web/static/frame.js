// The bar at the top, and the choice of light or dark.
import { h, svg } from "./dom.js";
import { icon } from "./widgets.js";

/** @param {string | undefined} home @param {...Child} children */
export function topBar(home, ...children) {
  const mark = svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: "M1 3h8v6h6v6H9v6H1z" }), svg("path", { class: "mortise", d: "M11 3h12v18H11v-4h6V7h-6z" }));
  return h("header", "top", h("div", "bar", h("a", { class: "brand", href: home }, mark, h("span", "", "tenon")), children, themeButton()));
}

function themeButton() {
  const root = document.documentElement.dataset;
  root.theme = remembered("localStorage", "theme");
  const toggle = () => {
    const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = dark ? "light" : "dark";
    remembered("localStorage", "theme", root.theme);
  };
  return h("button", { class: "ghost", type: "button", "aria-label": "Switch between light and dark", onclick: toggle }, icon("theme"));
}

/**
 * Reads a stored value, after writing it if one is given. A browser may forbid storage, and the page works without.
 * @param {"localStorage" | "sessionStorage"} storage @param {string} name @param {string} [value]
 */
export function remembered(storage, name, value) {
  try {
    if (value !== undefined) window[storage].setItem("tenon." + name, value);
    return window[storage].getItem("tenon." + name) ?? "";
  } catch {
    return value ?? "";
  }
}

/** Reads an address such as #/runs/ID/changes?file=a.go. */
export function readAddress() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { parts: path.split("/"), query: new URLSearchParams(query.join("?")) };
}
