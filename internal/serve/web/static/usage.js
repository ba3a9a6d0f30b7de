// What a run cost, and what filled its context.
import { h, svg } from "./dom.js";
import { compact, count, money, words } from "./format.js";
import { card, empty, table } from "./widgets.js";

const mostPoints = 400, colours = 8;

/** @param {Receipt} receipt @param {number[]} costs @param {ContextSample[]} samples */
export function usageView(receipt, costs, samples) {
  if (receipt.spending.length === 0) return empty("Nothing spent yet", "Cost and context appear here after the model's first reply.");
  const rows = receipt.spending.map((s) => [s.model, costOf(s), s.purpose, s.day, callsOf(s), ...[s.usage.input, s.usage.cache_read, s.usage.cache_write, s.usage.output].map(compact)]);
  return h("div", "stack",
    h("div", "pair", card("Cost", costChart(receipt, costs)), card("Context by region", contextChart(samples))),
    card("Spending", table("Spending by model", ["Model", "Cost", "Purpose", "Day", "Calls", "Input", "Cache read", "Cache write", "Output"], rows, "figures"),
      receipt.spending.some((s) => s.unmetered) && h("p", "quiet", "An unmetered call broke off or reported no usage. It may have been billed, and is not in the cost."),
      receipt.usage_incomplete && h("p", "quiet", "A coding CLI has not reported all its usage, so the cost may be higher."),
      receipt.cost_note && h("p", "quiet", receipt.cost_note)));
}

/** @param {Spend} spend */
function costOf({ cost_usd, assumed_usd }) {
  return assumed_usd ? `unknown, counted as ${money(assumed_usd)}` : money(cost_usd);
}

/** @param {Spend} spend */
function callsOf({ calls, unmetered }) {
  return unmetered ? `${calls} (${unmetered} unmetered)` : calls;
}

/** The least round number that is not below a value. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 3, 4, 6, 8].find((n) => n * unit >= value) ?? 10);
}

/**
 * The marks fill a square of 100, which stretches. The axes are outside it, so their text keeps its size.
 * @param {string} label @param {string[]} ticks from the top @param {string[]} ends of the other axis @param {Child} marks
 */
function chart(label, ticks, ends, marks) {
  return h("div", { class: "chart", role: "img", "aria-label": label },
    h("div", "ticks", ticks.map((tick) => h("span", "", tick))),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, svg("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }), marks),
    h("div", "ends", ends.map((end) => h("span", "", end))));
}

/** @param {Receipt} receipt @param {number[]} costs */
function costChart(receipt, costs) {
  const total = costs.at(-1);
  if (!total) return h("p", "quiet", receipt.cost_usd === null ? "The model's price is not known." : "No call has reported a cost.");
  const top = roundUp(total), stride = Math.ceil(costs.length / mostPoints);
  const line = "M0 100" + costs.map((cost, i) => (i % stride === 0 || i === costs.length - 1 ? `L${(100 * (i + 1)) / costs.length} ${100 - (100 * cost) / top}` : "")).join("");
  const summary = `${receipt.cost_usd === null || receipt.spending.some((s) => s.unmetered) ? "At least " : ""}${money(total)} over ${count(costs.length, "call")}`;
  return [h("p", "quiet", summary),
    chart(`Cost so far: ${summary}`, [top, top / 2, 0].map(money), ["start", `call ${costs.length}`], [svg("path", { class: "area", d: line + "V100z" }), svg("path", { class: "curve", d: line })])];
}

/** @param {ContextSample[]} samples */
function contextChart(samples) {
  const sizeOf = (/** @type {ContextSample} */ sample) => Object.values(sample.regions ?? {}).reduce((sum, n) => sum + n, 0);
  const fullest = samples.toSorted((a, b) => sizeOf(b) - sizeOf(a))[0];
  if (!fullest || sizeOf(fullest) === 0) return h("p", "quiet", "tenon sent no request itself. A coding CLI keeps its own context.");
  const peakOf = (/** @type {string} */ name) => Math.max(...samples.map((sample) => sample.regions?.[name] ?? 0));
  const names = [...new Set(samples.flatMap((sample) => Object.keys(sample.regions ?? {})))].filter(peakOf);
  const top = roundUp(sizeOf(fullest)), step = 100 / samples.length, inset = samples.length > 60 ? 0 : step * 0.12;
  const bars = samples.map((sample, column) => {
    let y = 100;
    return names.map((name, i) => {
      const tokens = sample.regions?.[name] ?? 0, height = (100 * tokens) / top;
      return tokens > 0 && svg("rect", { class: `series-${i % colours}`, x: column * step + inset, y: (y -= height), width: step - 2 * inset, height },
        svg("title", "", `Request ${sample.request}, in ${sample.stage}: ${count(tokens, "token")} of ${words(name)}`));
    });
  });
  const summary = `At most about ${compact(sizeOf(fullest))} tokens, of a window of ${compact(fullest.window)}`;
  return [h("p", "quiet", summary),
    chart(`Context by region. ${summary}`, [top, top / 2, 0].map(compact), ["request 1", `request ${samples.at(-1)?.request}`], bars),
    h("ul", { class: "legend", "aria-label": "Regions, each with its largest size" },
      names.map((name, i) => h("li", "", h("i", `series-${i % colours}`), words(name), " ", h("span", "quiet", compact(peakOf(name))))))];
}
