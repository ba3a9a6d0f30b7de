// Reads the patch that git prints, whole or cut short.

/** @type {Record<string, string>} */
const escapes = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** @param {string} text @returns {PatchFile[]} */
export function parsePatch(text) {
  /** @type {PatchFile[]} */
  const files = [];
  let old = 0, now = 0;
  for (const line of text.split("\n")) {
    const file = files.at(-1), hunk = line[0] === "@" && /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (line.startsWith("diff --git ")) {
      files.push({ path: pathIn(line.slice("diff --git ".length)), remarks: [], added: 0, removed: 0, rows: [] });
    } else if (!file) {
      continue;
    } else if (hunk) {
      [old, now] = [Number(hunk[1]), Number(hunk[2])];
      file.rows.push({ kind: "hunk", text: line });
    } else if (file.rows.length === 0) {
      readHeader(file, line);
    } else if (line[0] === "+") {
      file.rows.push({ kind: "added", text: line.slice(1), now: now++ });
      file.added++;
    } else if (line[0] === "-") {
      file.rows.push({ kind: "removed", text: line.slice(1), old: old++ });
      file.removed++;
    } else if (line[0] === " ") {
      file.rows.push({ kind: "same", text: line.slice(1), old: old++, now: now++ });
    } else if (line[0] === "\\") {
      file.rows.push({ kind: "remark", text: line.slice(2) });
    }
  }
  return files;
}

/** @param {PatchFile} file @param {string} line */
function readHeader(file, line) {
  if (line.startsWith("new file ")) file.remarks.push("new");
  else if (line.startsWith("deleted file ")) file.remarks.push("deleted");
  else if (line.startsWith("new mode ")) file.remarks.push(line.slice("new ".length));
  else if (line === "GIT binary patch" || line.startsWith("Binary files ")) file.remarks.push("binary");
}

/** Names may hold spaces, but the two are the same, as tenon asks git for no renames. @param {string} names "a/NAME b/NAME" */
function pathIn(names) {
  return unquote(names.slice(Math.floor(names.length / 2) + 1)).slice("b/".length);
}

/** @param {string} name */
function unquote(name) {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, /** @type {string | undefined} */ octal, letter) =>
    octal ? new TextDecoder().decode(Uint8Array.from(octal.split("\\").slice(1), (digits) => parseInt(digits, 8))) : (escapes[letter] ?? letter));
}
