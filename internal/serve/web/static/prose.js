// Shows the little Markdown that replies use: fences, headings, lists, code, bold and links. All else stays as it was typed.
import { h, outsideLink } from "./dom.js";
import { code } from "./widgets.js";

/** A longer text is shown plain. */
const longest = 100_000;

/** @param {string} text */
export function prose(text) {
  if (text.length > longest) return code(text);
  const node = h("div", "prose");
  const lines = text.split(/\r?\n/);
  // The paragraph or list that the next line may add to.
  let open = /** @type {HTMLElement | null} */ (null);
  for (let i = 0; i < lines.length; i++) {
    const line = lines[i], fence = /^ *(`{3,})[^`]*$/.exec(line), item = /^ {0,3}(?:[-*]|(\d{1,6})[.)]) (.*)/.exec(line);
    if (fence) {
      const start = ++i;
      while (i < lines.length && !lines[i].trimStart().startsWith(fence[1])) i++;
      node.append(code(lines.slice(start, i).join("\n")));
      open = null;
    } else if (line.trim() === "") {
      open = null;
    } else if (/^#{1,6} /.test(line)) {
      node.append(h("p", "heading", inline(line.replace(/^#+ /, ""))));
      open = null;
    } else if (item) {
      const tag = item[1] ? "ol" : "ul";
      if (!open || open.localName !== tag) open = node.appendChild(h(tag));
      open.append(h("li", { value: item[1] }, inline(item[2])));
    } else if (open?.localName === "p") {
      open.append("\n", ...inline(line));
    } else {
      open = node.appendChild(h("p", "", inline(line)));
    }
  }
  return node;
}

/** A link always shows its own address, so that it cannot pass for another. @param {string} line */
function inline(line) {
  return line.split(/(`[^`]+`|\*\*[^*]+\*\*|https?:\/\/[!#-&*-;=?-Z_a-z~]{0,2000}[\w/])/).map((part, i) => {
    if (i % 2 === 0) return part;
    if (part.startsWith("`")) return h("code", "", part.slice(1, -1));
    return part.startsWith("*") ? h("strong", "", part.slice(2, -2)) : outsideLink(part, part);
  });
}
