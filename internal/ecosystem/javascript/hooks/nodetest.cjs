// Reports node:test's tests from inside the process that runs them. A reporter would clash with
// the command's own, and hears nothing of a file in which process.exit is called early.
'use strict';
const report = require('./report.cjs');

const isTestFile = Boolean(process.env.NODE_TEST_CONTEXT);
const tests = new Map();
const running = new Set();
let crash = '';

const kind = (test) => test.constructor.name;
const fileOf = (test) => (test.loc && test.loc.file || '').replace(/^file:\/\//, '');
const unitOf = (test) => process.argv[1] && !process.execArgv.includes('--test') ? process.argv[1] : fileOf(test);
const nameOf = (test) => (test.parent.parent ? nameOf(test.parent) + ' > ' : '') + test.name;
const isTodo = (test) => Boolean(test) && (test.isTodo || test.expectFailure || isTodo(test.parent));
const failureOf = (test) => report.describe(test.error && test.error.cause || test.error);

function statusOf(test) {
  if (test.skipped || test.filtered || isTodo(test)) return ['skipped', test.message];
  if (test.error) return ['failed', failureOf(test)];
  if (test.startTime === null) return ['failed', 'the process ended before this test began'];
  return test.endTime !== null && test.passed ? ['passed'] : ['running'];
}

function write(id, test) {
  if (!test.parent) return;
  if (kind(test) === 'Suite' && !test.skipped) {
    const ownFailure = test.error && test.error.failureType !== 'subtestsFailed';
    if (ownFailure && !isTodo(test)) report.write({ unit: unitOf(test), status: 'broken', output: failureOf(test) });
    return;
  }
  const [status, output] = statusOf(test);
  const parent = test.parent.parent && kind(test.parent) === 'Test' ? String(test.parent.asyncId()) : '';
  report.write({
    id: String(id), unit: unitOf(test), name: nameOf(test), parent,
    file: fileOf(test), line: test.loc && test.loc.line, status, output,
  });
}

// Results are written as each test begins, so that they survive a process that is killed.
function began(id) {
  const test = tests.get(id);
  if (!test || kind(test) !== 'Test' || running.has(id)) return;
  for (const other of running) {
    if (tests.get(other).endTime === null) continue;
    write(other, tests.get(other));
    running.delete(other);
  }
  running.add(id);
  write(id, test);
}

function ended(code) {
  if (!isTestFile && tests.size === 0) return;
  for (const [id, test] of tests) write(id, test);
  const explained = [...tests.values()].some((test) => test.parent && statusOf(test)[0] === 'failed');
  const root = [...tests.values()].find((test) => !test.parent);
  const broken = (code || process.exitCode || root && root.error && root.error.failureType === 'hookFailed') && !explained;
  const output = crash || (root && root.error ? failureOf(root) : `the process ended with status ${code || process.exitCode} outside any test`);
  report.write({ unit: process.argv[1], status: broken ? 'broken' : 'closed', output: broken ? output : '' });
}

function created(id, type, _trigger, test) {
  if (type !== 'Test' || !/^(Test|Suite)$/.test(kind(test))) return;
  if (!isParent || isolatesNothing) report.claim();
  tests.set(id, test);
}

const isParent = !isTestFile && process.execArgv.includes('--test');
const isolatesNothing = /test-isolation[= ]none/.test(process.execArgv.join(' '));
if (!isParent || isolatesNothing) {
  if (isTestFile) {
    report.claim();
    report.write({ unit: process.argv[1], status: 'opened' });
  }
  require('async_hooks').createHook({ init: created, before: began }).enable();
  process.on('uncaughtExceptionMonitor', (error) => { crash = crash || report.describe(error); });
  process.on('exit', ended);
}
