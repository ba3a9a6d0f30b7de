// What a receipt says of the user's own files. The words are those of the text receipt, in internal/report/prose.

const mostPaths = 8;

/** By flag: its sentence, and what the content that was kept is. @type {Record<string, [(subject: string) => string, string?]>} */
const fileFlags = {
  ignored_removed: [(s) => `The run deleted ${s}, which git ignores; tenon undo brings it back.`],
  ignored_changed: [(s) => `The run changed ${s}, which git ignores; tenon undo puts it back.`],
  output_removed: [(s) => `The run deleted ${s}, which has no copy; install or build again to get it back.`],
  history_removed: [(s) => `The run deleted or replaced ${s}; tenon undo has a copy.`],
  writes_dropped: [(s) => `Writes to ${s} were dropped, as an undo could not restore it; --allow-write opens the real one.`, "replaced"],
  put_back: [(s) => `${s} was changed while a command ran, and was put back; --allow-write lets changes stay.`, "replaced"],
  git_change_taken_back: [(s) => `A change to ${s}, made while a command ran, was taken back.`, "replaced"],
  left_changed: [(s) => `${s} was changed while a command ran, and stays so, as the change may be yours.`, "earlier"],
  data_lost: [(s) => `${s} was damaged while a command ran. Check it, and restart any program that has it open.`, "earlier"],
};

/** Words a flag about a file, and gives "" for any other. @param {Flag} flag */
export function describeFileFlag({ flag, subject = "", kept }) {
  if (!Object.hasOwn(fileFlags, flag)) return "";
  const [sentence, other] = fileFlags[flag];
  return sentence(subject) + (kept ? ` The ${other} content is kept in ${kept}.` : "");
}

/** @param {string[]} paths */
function listOf(paths) {
  const more = paths.length - mostPaths;
  return paths.slice(0, mostPaths).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** @param {Receipt} receipt @returns {{tone: Tone, text: string}[]} */
export function notesOf({ changed_by_others, mixed, flags = [] }) {
  /** @type {{tone: Tone, text: string}[]} */
  const notes = [];
  if (changed_by_others) notes.push({ tone: "plain", text: `Changed by someone else meanwhile: ${listOf(changed_by_others)}` });
  if (mixed) notes.push({ tone: "warn", text: `Their edits cannot be parted from the run's in: ${listOf(mixed)}` });
  for (const flag of flags) {
    const text = describeFileFlag(flag);
    if (text) notes.push({ tone: flag.flag === "data_lost" ? "bad" : "warn", text });
  }
  return notes;
}
