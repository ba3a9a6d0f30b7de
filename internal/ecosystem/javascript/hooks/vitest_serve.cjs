// Keeps Vitest warm. Its settings and compiled modules stay, and each file loads the project's code again.
'use strict';
const serve = require('./serve.cjs');
const pool = require('./vitest_pool.cjs');

/** Before version 3, a file to run is a pair of a project and a path. @param {any} specification @returns {string} */
const pathOf = (specification) => specification.moduleId || specification[1];

/** What a global set-up starts would keep its mutant, and a browser is told of none. @param {any} config */
const canRunAgain = (config) => [].concat(config.globalSetup || []).length === 0 && !(config.browser && config.browser.enabled);

let hasStopped = () => false;

/** @param {string} status @returns {boolean} whether a test may have it only because the run stopped at another's failure */
exports.mayBeCutOff = (status) => (status === 'skipped' || status === 'running') && hasStopped();

/**
 * Takes over once Vitest has found its test files.
 * @param {any} vitest
 * @param {any} reporter the only one that stays
 */
exports.install = (vitest, reporter) => {
  const configs = [vitest, ...(vitest.projects || [])].map(({ config }) => config);
  if (!vitest.runFiles || !vitest.configOverride || !configs.every(canRunAgain)) serve.giveUp();
  for (const config of configs) Object.assign(config, { minWorkers: 1, includeTaskLocation: false });
  const runFiles = vitest.runFiles.bind(vitest);
  const { testNamePattern } = vitest.configOverride;
  const sequences = configs.map(({ sequence }) => sequence);

  /** @returns {Promise<boolean>} whether nothing failed */
  const run = async (specifications, reporters) => {
    vitest.reporters = reporters;
    vitest.state.filesMap.clear();
    await runFiles(specifications, false);
    // A pool gives its workers the environment that it was made in.
    await vitest.pool.close();
    vitest.pool = undefined;
    return vitest.state.getUnhandledErrors().length === 0 && !vitest.state.getFiles().some(({ result }) => result && result.state === 'fail');
  };

  const answer = async (specifications, request) => {
    vitest.configOverride.testNamePattern = request.pattern || testNamePattern;
    configs.forEach((config, i) => {
      config.bail = request.stopsEarly ? 1 : 0;
      config.sequence = request.isReordered ? { ...sequences[i], shuffle: true, seed: 1 } : sequences[i];
    });
    hasStopped = () => request.stopsEarly && vitest.state.getCountOfFailedTests() > 0;
    const chosen = specifications.filter((specification) => request.tests.has(pathOf(specification)));
    const { reuses } = pool;
    const hasPassed = await run(chosen, [reporter]);
    if (hasPassed || pool.reuses === reuses || request.isReordered) return true;
    // Libraries keep their state in a worker, so a failure there counts only if the same tests then pass with no mutant.
    serve.choose(0);
    if (request.mutant === 0 || !await run(chosen, [])) serve.giveUp();
    return true;
  };

  vitest.runFiles = async (specifications) => {
    await pool.adopt(vitest, specifications);
    return serve.forever((request) => answer(specifications, request));
  };
};
