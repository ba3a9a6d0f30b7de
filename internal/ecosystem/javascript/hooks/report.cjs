// Writes the records that tenon reads.
'use strict';
const { closeSync, existsSync, openSync, readFileSync, realpathSync, writeSync } = require('fs');
const { stringify } = JSON;
const limit = 8000;
let fd;
/** @type {Map<string, string[]> | false | undefined} */
let selection;

// claim makes this process the one that reports: those that it starts will not.
exports.claim = () => {
  if (fd !== undefined) return;
  fd = openSync(`${exports.folder}/${process.pid}.records`, 'a');
  delete process.env.TENON_RESULTS;
};

exports.folder = process.env.TENON_RESULTS;

// A JavaScript error begins with its message and ends with its stack, so the start is kept.
exports.write = (record) => {
  if (record.status === 'skipped' && leavesOut(record.unit, record.name)) return;
  const lines = String(record.output || '').split('\n');
  const output = lines.filter((line) => !/^\s+at .*(node:|node_modules|<anonymous>\)$)/.test(line)).join('\n');
  writeSync(fd, stringify({ ...record, output: output.slice(0, limit) }) + '\n');
};

exports.describe = (error) => {
  if (!error || !error.stack) return String((error && error.message) || error);
  return error.stack.includes(error.message) ? error.stack : `${error.message}\n${error.stack}`;
};

/** @param {string} file @returns {string} */
exports.realPath = (file) => (existsSync(file) ? realpathSync(file) : file);

/** @param {Record<string, string[]>} tests @returns {Map<string, string[]>} */
exports.byRealPath = (tests) => new Map(Object.entries(tests).map(([unit, names]) => [exports.realPath(unit), names]));

/** @returns {Map<string, string[]> | undefined} the chosen tests by file, if the run is narrowed; none stands for all of a file's */
exports.selection = () => {
  const file = `${__dirname}/selection.json`;
  if (selection === undefined) selection = existsSync(file) && exports.byRealPath(JSON.parse(readFileSync(file, 'utf8')));
  return selection || undefined;
};

/**
 * @param {string} file
 * @param {(name: string) => boolean} [matches] picks the names of one test; without it, any test of the file will do
 * @returns {boolean} whether the run is to include the test
 */
exports.isWanted = (file, matches) => {
  if (!exports.selection()) return true;
  const names = exports.selection().get(exports.realPath(file));
  return Boolean(names) && (names.length === 0 || !matches || names.some(matches));
};

/** Begins the records of another run, as tenon has taken the last ones away. @param {Map<string, string[]>} tests the chosen ones */
exports.startOver = (tests) => {
  closeSync(fd);
  fd = undefined;
  exports.claim();
  selection = tests;
};

/** @param {string} unit @param {string} name @returns {boolean} whether the selection leaves a test out */
function leavesOut(unit, name) {
  const names = (selection && selection.get(unit)) || [];
  return names.length > 0 && !names.includes(name);
}
