// Keeps Jest warm. Each request runs in this process, where Jest gives every file a new context and loads its modules again.
'use strict';
const Module = require('module');
const serve = require('./serve.cjs');

/** The test files that Jest found, each with its project. */
let found = [];
const neverInterrupted = { isInterrupted: () => false, isWatchMode: () => false, on() {} };

/** Jest's test sequencer. It notes every file, and lets one through to load the compilers. */
module.exports = class Sequencer {
  sort(tests) {
    found = tests;
    return tests.slice(0, 1);
  }

  cacheResults() {}
};

/** What a global set-up starts would keep its mutant, and another runner may keep its modules. @param {any} config */
const canRunAgain = (config) => !config.globalSetup && /[\\/]jest-runner[\\/]/.test(config.runner);

/** @param {any} core @param {any} globalConfig @param {import('./serve.cjs').Request} request */
async function run(core, globalConfig, request) {
  const scheduler = await core.createTestScheduler({
    ...globalConfig,
    testNamePattern: request.pattern ? request.pattern.source : globalConfig.testNamePattern,
    randomize: request.isReordered || globalConfig.randomize,
    seed: request.isReordered ? 1 : globalConfig.seed,
  }, { firstRun: false, previousSuccess: true });
  for (const test of found.filter(({ path }) => request.tests.has(path))) {
    const { numFailedTests } = await scheduler.scheduleTests([test], neverInterrupted);
    if (request.stopsEarly && numFailedTests > 0) break;
  }
}

/** Stands in for Jest's runCLI. @param {any} core @param {any} argv @param {string[]} projects */
async function serveInstead(core, argv, projects) {
  const { globalConfig: first } = await core.runCLI({
    ...argv, testSequencer: __filename, testNamePattern: '(?!)', runInBand: true, maxWorkers: undefined,
    reporters: ['default'], testLocationInResults: false, noStackTrace: true, silent: true,
  }, projects);
  if (!core.createTestScheduler || first.globalSetup || !found.every(({ context }) => canRunAgain(context.config))) serve.giveUp();
  const reporters = [[require.resolve('./jest.cjs'), {}]];
  const globalConfig = { ...first, reporters, testNamePattern: argv.testNamePattern, workerIdleMemoryLimit: undefined };
  return serve.forever((request) => serve.leavesNothing(() => run(core, globalConfig, request)));
}

/** Takes over once Jest has read its arguments. */
module.exports.install = () => {
  const { _load: load } = Module;
  Module._load = function (name, parent, ...rest) {
    const loaded = load.call(this, name, parent, ...rest);
    if (name !== '@jest/core' || !/jest-cli/.test(parent.filename)) return loaded;
    return { ...loaded, __esModule: true, runCLI: (argv, projects) => serveInstead(loaded, argv, projects) };
  };
};
