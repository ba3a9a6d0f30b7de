// Supports the probes and the switch that tenon writes into a copy's code. It lies on the process object, which every
// runner hands on to its tests.
'use strict';
const { closeSync, openSync, writeSync } = require('fs');

const log = process.env.TENON_PROBES;
const jestState = Symbol.for('$$jest-matchers-object');
/** @type {Map<number, string>} the unit for which each probe has last reported */
const latest = new Map();
let entered = process.env.NODE_TEST_CONTEXT ? process.argv[1] : '';

/** @param {any} global that of the code under test @returns {string} the running test file, or "*" */
function unitOf(global) {
  const vitest = global.__vitest_worker__;
  const jest = global[jestState];
  return (vitest && vitest.filepath) || (jest && jest.state.testPath) || entered || '*';
}

/** @param {number} probe @param {any} global */
function reach(probe, global) {
  const unit = unitOf(global);
  if (latest.get(probe) === unit) return;
  latest.set(probe, unit);
  const fd = openSync(log, 'a');
  writeSync(fd, `${probe}\t${unit}\t\n`);
  closeSync(fd);
}

/** Names the running test file, for a runner that does not tell. @param {string} unit */
reach.enter = (unit) => {
  entered = unit;
};

process.tenonMutant = Number(process.env.TENON_MUTANT);
if (log) process.tenonReach = reach;
