// Numbers, times and names, as people read them.

/** @param {number | null | undefined} usd */
export function money(usd) {
  if (usd === null || usd === undefined) return "unknown";
  return "$" + usd.toFixed(usd > 0 && usd < 0.01 ? 4 : usd > 0 && usd < 1 ? 3 : 2);
}

/** Says how much of a budget is used, to follow a cost. @param {number} budget @param {number | null} cost @param {number} [assumed] what is counted for a cost that is not known */
export function shareOf(budget, cost, assumed) {
  if (cost !== null) return `of ${money(budget)}`;
  return assumed ? `counted as ${money(assumed)} of ${money(budget)}` : `limit ${money(budget)}`;
}

/** Where a loop's changes go, by its mode of merging. @type {Record<string, string>} */
export const destinations = {
  none: "Each change gets a branch.", local: "Each change is merged once it is proven and reviewed.", pr: "Each change gets a pull request.",
  "pr-auto": "Each change gets a pull request, which is merged once CI passes.",
};

/** @param {number} n */
export function compact(n) {
  const [unit, suffix] = n >= 1e6 ? [1e6, "M"] : n >= 1e3 ? [1e3, "k"] : [1, ""];
  return Number((n / unit).toFixed(1)) + suffix;
}

/** @param {number} n @param {string} noun */
export function count(n, noun) {
  return `${String(n).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 10) return seconds.toFixed(1) + " s";
  const whole = Math.round(seconds);
  if (whole < 60) return whole + " s";
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return minutes + " min ago";
  if (minutes < 24 * 60) return Math.floor(minutes / 60) + " h ago";
  return count(Math.floor(minutes / (24 * 60)), "day") + " ago";
}

/** @param {string} time */
export function moment(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @param {string} time */
export function clock(time) {
  return new Date(time).toTimeString().slice(0, "00:00:00".length);
}

/** Turns a name for programs, such as gave_up, into words. @param {string} name */
export function words(name) {
  return name.replace(/[_-]/g, " ");
}

/** @param {string} text */
export function firstLine(text, most = 160) {
  const line = text.trimStart().slice(0, most + 1).split("\n", 1)[0].trimEnd();
  return line.length > most ? line.slice(0, most) + "…" : line;
}

/** Names the characters that would hide text or reorder it, so that code is read as it runs. @param {string} text */
export function visible(text) {
  return text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069\ufeff]/g,
    (c) => `‹U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`);
}

/** @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}
