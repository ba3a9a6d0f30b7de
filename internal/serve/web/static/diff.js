// The change, file by file, with findings and gaps under their lines.
import { h } from "./dom.js";
import { count, visible } from "./format.js";
import { parsePatch } from "./patch.js";
import { withCode } from "./strength.js";
import { badge, empty, notice } from "./widgets.js";

/** So many rows are drawn unasked, and so many more at each asking. */
const rowsAtOnce = 1000;

/** @param {Change} change @param {Remark[]} remarks @returns {{node: HTMLElement, reveal(file: string, line: number): void}} */
export function diffView(change, remarks) {
  const files = parsePatch(change.diff);
  if (files.length === 0) return { node: empty("No file has changed", "The diff appears here as soon as the run edits a file."), reveal() {} };
  const placed = remarks.map((remark) => ({ remark, file: fileNamed(files, remark.file) }));
  let room = rowsAtOnce;
  const views = new Map(files.map((file) => {
    const fits = file.rows.length <= room || files.length === 1;
    if (fits) room -= file.rows.length;
    return [file, fileView(file, placed.filter((p) => p.file === file).map((p) => p.remark), fits)];
  }));
  const sum = (/** @type {"added" | "removed"} */ side) => files.reduce((n, file) => n + file[side], 0);
  return {
    node: h("div", "stack",
      change.cut && notice("warn", "This is only the start of a very large patch. ", h("code", "", "tenon diff RUN"), " prints all of it."),
      h("p", "quiet", count(files.length, "file"), " changed ", tally(sum("added"), sum("removed"))),
      [...views.values()].map((view) => view.node)),
    reveal(name, line) {
      const file = fileNamed(files, name);
      if (file) views.get(file)?.reveal(line);
    },
  };
}

/** A reviewer may name a file from the run's folder, and the patch from the top of the repository. @param {PatchFile[]} files @param {string | undefined} name */
function fileNamed(files, name) {
  const path = name?.replace(/^\.\//, "");
  return path ? (files.find((file) => file.path === path) ?? files.find((file) => file.path.endsWith("/" + path))) : undefined;
}

/** @param {number} added @param {number} removed */
function tally(added, removed) {
  return h("span", "tally", h("span", "plus", "+" + added), " ", h("span", "minus", "−" + removed));
}

/** @param {PatchFile} file @param {number | undefined} line @returns {number} the row's index, or -1 */
function rowOf(file, line) {
  if (!line) return -1;
  const index = file.rows.findIndex((row) => row.now === line);
  return index >= 0 ? index : file.rows.findIndex((row) => row.kind === "removed" && row.old === line);
}

/** @param {PatchFile} file @param {Remark[]} remarks @param {boolean} open */
function fileView(file, remarks, open) {
  const places = remarks.map((remark) => rowOf(file, remark.unguardedTo ?? remark.line));
  const isUnguarded = (/** @type {PatchRow} */ { now = 0 }) => remarks.some(({ line = 1, unguardedTo = 0 }) => line <= now && now <= unguardedTo);
  const tags = ["finding", "gap"].map((noun) => {
    const n = remarks.filter((remark) => remark.noun === noun).length;
    return n > 0 && h("span", "tag", count(n, noun));
  });
  const remarksAt = (/** @type {number} */ index) => remarks.filter((_, i) => places[i] === index).map(remarkView);
  const body = h("tbody"), partners = pairUp(file.rows);
  /** @type {HTMLElement[]} */
  const drawn = [];
  const more = h("button", { class: "wide", type: "button", onclick: () => drawUpTo(drawn.length + rowsAtOnce) });
  const summary = h("summary", "", h("span", "path", visible(file.path)),
    file.remarks.map((remark) => h("span", "tag", remark)), tags, tally(file.added, file.removed));
  const node = h("details", { class: "card file", open, ontoggle: () => drawUpTo(rowsAtOnce) },
    summary, remarksAt(-1), h("table", { class: "diff", "aria-label": "Changes to " + file.path }, body), more);

  /** @param {number} end */
  function drawUpTo(end) {
    for (let i = drawn.length; i < Math.min(end, file.rows.length); i++) {
      drawn.push(body.appendChild(rowView(file.rows[i], partners.get(i), isUnguarded(file.rows[i]))));
      if (places.includes(i)) body.append(h("tr", "", h("td", { colspan: 4 }, remarksAt(i))));
    }
    more.hidden = drawn.length === file.rows.length;
    more.textContent = `Show more (${count(file.rows.length - drawn.length, "line")} left)`;
  }

  /** @param {number} line */
  function reveal(line) {
    const index = rowOf(file, line);
    node.open = true;
    drawUpTo(index + rowsAtOnce);
    const target = drawn[index] ?? summary;
    if (target !== summary) target.tabIndex = -1;
    document.querySelector(".target")?.classList.remove("target");
    target.classList.add("target");
    target.scrollIntoView({ block: "center" });
    target.focus({ preventScroll: true });
  }

  if (open) drawUpTo(rowsAtOnce);
  return { node, reveal };
}

/** Where some lines give way to as many others, maps each row's index to the text of its counterpart. @param {PatchRow[]} rows */
function pairUp(rows) {
  /** @type {Map<number, string>} */
  const partners = new Map();
  for (let start = 0; start < rows.length; ) {
    let middle = start;
    while (rows[middle]?.kind === "removed") middle++;
    let end = middle;
    while (rows[end]?.kind === "added") end++;
    for (let i = 0; end - middle === middle - start && i < end - middle; i++) {
      partners.set(start + i, rows[middle + i].text).set(middle + i, rows[start + i].text);
    }
    start = Math.max(end, start + 1);
  }
  return partners;
}

/** @param {PatchRow} row @param {string | undefined} partner @param {boolean} unguarded whether a fault in the line would go unseen */
function rowView(row, partner, unguarded) {
  const sign = row.kind === "added" ? "+" : row.kind === "removed" ? "−" : "";
  return h("tr", unguarded ? `${row.kind} unguarded` : row.kind, h("td", "number", row.old), h("td", "number", row.now), h("td", "sign", sign), h("td", "line", marked(row.text, partner)));
}

/** Marks the words in which a line differs from its counterpart. @param {string} text @param {string | undefined} partner */
function marked(text, partner) {
  const plain = (/** @type {string} */ part) => visible(part.replace(/\r$/, "")).replaceAll("\r", "␍");
  if (partner === undefined) return plain(text);
  const [mine, theirs] = [text, partner].map((line) => line.match(/\w+|[^]/gu) ?? []);
  const shorter = Math.min(mine.length, theirs.length);
  let head = 0, tail = 0;
  while (head < shorter && mine[head] === theirs[head]) head++;
  while (head + tail < shorter && mine.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const [before, changed, after] = [mine.slice(0, head), mine.slice(head, mine.length - tail), mine.slice(mine.length - tail)].map((part) => part.join(""));
  if (changed === "" || (before + after).trim() === "") return plain(text);
  return [plain(before), h("mark", "", plain(changed.replaceAll("\r", "␍"))), plain(after)];
}

/** @param {Remark} remark */
function remarkView(remark) {
  return h("div", "line-remark", badge(remark.label, remark.tone), h("span", "", remark.noun === "gap" ? withCode(remark.text) : remark.text));
}
