// Runs tests on tenon's request, many times in one process. runner/server.go describes the exchange, and warm.go what follows
// when the process is spent, or ends without an answer.
'use strict';
const { existsSync, readFileSync, writeFileSync } = require('fs');
const report = require('./report.cjs');

const folder = process.env.TENON_SERVE;
// Tests patch and fake these.
const { setTimeout: later } = globalThis;
const { parse } = JSON;
const exit = process.reallyExit.bind(process);

const maxMemory = 1.5 * 2 ** 30;
/** How many milliseconds a run's timers and sockets get to end. */
const grace = 30;
/** The modules that tests most often stub. */
const stubbed = ['fs', 'fs/promises', 'child_process', 'http', 'https', 'net', 'dns', 'os', 'path', 'crypto'];

/**
 * @typedef {object} Request
 * @property {number} mutant
 * @property {Map<string, string[]>} tests the chosen names by file; none stands for all of a file's
 * @property {RegExp | undefined} pattern matches the chosen names as Jest and Vitest write them
 * @property {boolean} stopsEarly
 * @property {boolean} isReordered
 */

const pause = () => new Promise((resolve) => later(resolve, 1));

/** @param {string[][]} names by file @returns {RegExp | undefined} */
function patternOf(names) {
  if (names.some((inFile) => inFile.length === 0)) return undefined;
  const escaped = names.flat().map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/ > /g, '(?: | > )'));
  return new RegExp(`^ ?(?:${escaped.join('|')})$`);
}

/** @param {number} number @returns {Promise<Request>} */
async function awaitRequest(number) {
  const file = `${folder}/request-${number}`;
  while (!existsSync(file)) await pause();
  const { mutant, tests, stops_early: stopsEarly, reordered: isReordered } = parse(readFileSync(file, 'utf8'));
  return { mutant, tests: report.byRealPath(tests), pattern: patternOf(Object.values(tests)), stopsEarly, isReordered };
}

/** @returns {number} the timers, sockets and child processes that are alive */
const countHandles = () => process.getActiveResourcesInfo().filter((kind) => /^(Timeout|TCP|UDP|Pipe|Process)/.test(kind)).length;

/** @returns {unknown[]} the functions that a test may have replaced, and the settings that it may have changed */
function sharedState() {
  const holders = [process, process.stdout, process.stderr, require('console'), Date, Math, JSON, ...stubbed.map((name) => require(name))];
  const values = holders.flatMap((holder) => Object.values(Object.getOwnPropertyDescriptors(holder)).map(({ value }) => value));
  const functions = values.filter((value) => typeof value === 'function');
  return [...functions, Date, setTimeout, setInterval, setImmediate, process.cwd()];
}

/** @param {number} limit @returns {Promise<boolean>} whether more handles than that outlive the grace */
async function handlesRemain(limit) {
  for (let waited = 0; waited < grace && countHandles() > limit; waited++) await pause();
  return countHandles() > limit;
}

/** @param {Record<string, string | undefined>} variables */
function restoreEnvironment(variables) {
  for (const name of Object.keys(process.env)) if (!(name in variables)) delete process.env[name];
  Object.assign(process.env, variables);
}

/**
 * Makes a run of tests in this process, and looks at what it left behind.
 * @param {() => Promise<unknown>} run
 * @returns {Promise<boolean>} whether the process is as it was
 */
exports.leavesNothing = async (run) => {
  const variables = { ...process.env };
  const before = sharedState();
  const handles = countHandles();
  await run();
  restoreEnvironment(variables);
  const after = sharedState();
  return after.length === before.length && after.every((value, i) => value === before[i]) && !(await handlesRemain(handles));
};

/** Chooses the mutant for this process, and for those that it starts. @param {number} mutant */
exports.choose = (mutant) => {
  process.tenonMutant = mutant;
  process.env.TENON_MUTANT = String(mutant);
};

/** Ends the process with no answer, so that tenon runs the tests in a new one. */
exports.giveUp = () => exit(1);

/**
 * Answers requests until tenon ends the process.
 * @param {(request: Request) => Promise<boolean>} run tells whether the process is fit for another request
 * @returns {Promise<never>}
 */
exports.forever = async (run) => {
  if (!process.getActiveResourcesInfo) exports.giveUp();
  delete process.env.TENON_SERVE;
  for (let served = 0; ; served++) {
    writeFileSync(`${folder}/done-${served}`, '');
    const request = await awaitRequest(served + 1);
    report.startOver(request.tests);
    exports.choose(request.mutant);
    const isFit = await run(request).catch(exports.giveUp);
    if (!isFit || process.memoryUsage.rss() > maxMemory) writeFileSync(`${report.folder}/spent`, '');
  }
};
