// The search and the filters of the list of runs. They are kept in the address, so that Back and a link find them again.
import { h } from "./dom.js";
import { form } from "./forms.js";
import { field } from "./widgets.js";

const statuses = ["running", "waiting", "succeeded", "failed", "stopped", "interrupted"];

/** @param {URLSearchParams} query it is changed as the fields are @param {() => void} onChange */
export function filterForm(query, onChange) {
  /** @param {string} label @param {string} name @param {Field} control */
  function filter(label, name, control) {
    control.value = query.get(name) ?? "";
    control.addEventListener("input", () => {
      query.set(name, control.value);
      onChange();
    });
    return field(label, control);
  }
  return form({ class: "filters", role: "search" }, onChange,
    filter("Search", "q", h("input", { type: "search", placeholder: "A task, a file or an id" })),
    filter("Status", "status", h("select", "", h("option", { value: "" }, "any"), statuses.map((status) => h("option", { value: status }, status === "waiting" ? "needs you, or waits" : status)))),
    filter("From", "from", h("input", { type: "date" })),
    filter("To", "to", h("input", { type: "date" })));
}

/** What the server is asked for an address's query. @param {URLSearchParams} query */
export function requestOf(query) {
  const { q = "", status = "", before = "", from = "", to = "" } = Object.fromEntries(query);
  return { q, status, before, since: timeOf(from, "00:00"), until: timeOf(to, "24:00") };
}

/** The reader's own time on that day, or "" if it is no day. @param {string} day @param {string} clock */
function timeOf(day, clock) {
  return new Date(`${day}T${clock}`).toJSON() ?? "";
}
