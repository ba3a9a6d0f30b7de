// The stage graph: stages in a row, with edges that skip ahead above it and those that go back below.
import { h, svg } from "./dom.js";
import { count, firstLine, words } from "./format.js";
import { toneOf } from "./widgets.js";

const height = 44, gap = 88, letter = 7.6, margin = 12, arcStep = 18, mostLabels = 8;

/** @typedef {{stage: Stage, column: number, left: number, width: number}} Box */

/** @param {Outline} outline @param {Receipt} receipt @param {Set<string>} taken */
export function graphView(outline, receipt, taken) {
  let right = margin - gap;
  const boxes = new Map(inOrder(outline).map((stage, column) => {
    const box = { stage, column, left: right + gap, width: Math.max(104, firstLine(stage.name, 24).length * letter + 28) };
    right = box.left + box.width;
    return [stage.name, box];
  }));
  const links = [...boxes.values()].flatMap((from) => from.stage.edges.flatMap((edge) => {
    const to = boxes.get(edge.to);
    return to ? [{ from, to, edge, span: to.column - from.column, taken: taken.has(`${from.stage.name}\n${edge.to}`) }] : [];
  }));
  const room = (/** @type {number[]} */ spans) => (spans.length > 0 ? rise(Math.max(...spans)) : 0) + margin;
  const above = room(links.filter((l) => l.span > 1).map((l) => l.span)), below = room(links.filter((l) => l.span < 1).map((l) => -l.span));
  const path = receipt.stages.length > 0 ? pathText(receipt.stages) : "No stage has begun.";
  const picture = svg("svg", { class: "graph", viewBox: `0 ${-above} ${right + margin} ${above + height + below}`, role: "img", "aria-label": `Stage graph. Path taken: ${path}` },
    links.toSorted((a, b) => Number(a.taken) - Number(b.taken)).map((l) => edgeView(l.from, l.to, l.edge, l.taken, l.taken || links.length <= mostLabels)),
    [...boxes.values()].map((box) => stageView(box, receipt)));
  Object.assign(picture.style, { maxWidth: `${right + margin}px`, minWidth: `${(right + margin) * 0.62}px` });
  return [h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Stage graph" }, picture), h("p", "quiet trail", "Path: ", path)];
}

/** @param {string[]} stages */
function pathText(stages) {
  return (stages.length > 12 ? ["…", ...stages.slice(-12)] : stages).join(" → ");
}

/** The usual way through comes first, and then the stages for when something goes wrong. @param {Outline} outline */
function inOrder({ entry, stages }) {
  const names = new Set([entry]);
  for (const name of names) {
    for (const edge of stages.find((stage) => stage.name === name)?.edges ?? []) if (isUsual(edge)) names.add(edge.to);
  }
  for (const stage of stages) names.add(stage.name);
  return [...names].flatMap((name) => stages.filter((stage) => stage.name === name));
}

/** @param {Edge} edge */
function isUsual(edge) {
  return ["", "always", "approved", "llm_choice"].includes(edge.condition);
}

/** @param {number} columns */
function rise(columns) {
  return 4 + arcStep * Math.max(1, columns);
}

/** @param {Box} from @param {Box} to @param {Edge} edge @param {boolean} taken @param {boolean} labelled */
function edgeView(from, to, edge, taken, labelled) {
  const span = to.column - from.column;
  const label = [!["", "always", "llm_choice"].includes(edge.condition) && words(edge.condition), edge.proof && "proof"].filter(Boolean).join(", ");
  const shape = span === 1 ? straight(from, to) : arc(from, to, span);
  return svg("g", `edge ${taken ? "taken" : ""}`, svg("title", "", `${from.stage.name} → ${edge.to}${label && ": " + label}`),
    svg("path", { d: shape.line }), svg("path", { class: "head", d: shape.head }), labelled && svg("text", { x: shape.x, y: shape.y }, label));
}

/** @param {Box} from @param {Box} to */
function straight(from, to) {
  const start = from.left + from.width, y = height / 2;
  return { line: `M${start} ${y}H${to.left - 6}`, head: `M${to.left - 1} ${y}l-7 -4v8z`, x: (start + to.left) / 2 - 2, y: y - 13 };
}

/** Longer arcs meet a stage further out, so that they enclose the shorter ones. @param {Box} from @param {Box} to @param {number} span */
function arc(from, to, span) {
  const ahead = span > 0 ? 1 : -1, y = span > 0 ? 0 : height, out = -ahead, corner = 10;
  const offset = span === 0 ? -16 : Math.max(4, 40 - 14 * Math.abs(span));
  const start = from.left + from.width / 2 + ahead * offset, end = to.left + to.width / 2 - ahead * offset, level = y + out * rise(Math.abs(span));
  return {
    line: `M${start} ${y}V${level - out * corner}Q${start} ${level} ${start + ahead * corner} ${level}H${end - ahead * corner}Q${end} ${level} ${end} ${level - out * corner}V${y + out * 6}`,
    head: `M${end} ${y + out}l-4 ${out * 7}h8z`, x: (start + end) / 2, y: level,
  };
}

/** @param {Box} box @param {Receipt} receipt */
function stageView({ stage, left, width }, receipt) {
  const visits = receipt.stages.filter((name) => name === stage.name).length, x = left + width / 2;
  const state = receipt.stages.at(-1) === stage.name ? `visited last ${toneOf(receipt.status)}` : visits > 0 ? "visited" : "";
  return svg("g", `node ${state}`, svg("title", "", stage.name, stage.fresh && ": starts with a fresh context"),
    svg("rect", { x: left, y: 0, width, height, rx: 9 }),
    svg("text", { x, y: 16 }, firstLine(stage.name, 24)), svg("text", { class: "visits", x, y: 31 }, visits > 0 ? count(visits, "round") : "not reached"));
}
