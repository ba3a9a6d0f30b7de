// Reports tape's tests by listening to them. Its TAP names only assertions, and no file.
'use strict';
const Module = require('module');
const path = require('path');
const report = require('./report.cjs');

let declared = 0;
/** The test that began last and has not ended. @type {{ fail: (output: string) => void } | undefined} */
let current;

/** @returns {{ file?: string, line?: number }} the place of the project's call that led here */
function caller() {
  for (const frame of String(new Error().stack).split('\n').slice(1)) {
    const place = /(?:\(|at (?:async )?)(?:file:\/\/)?([^()]+):(\d+):\d+\)?$/.exec(frame);
    const file = place && (frame.includes('file://') ? decodeURI(place[1]).replace(/^\/(?=\w:)/, '') : place[1]);
    if (file && path.isAbsolute(file) && !file.includes('node_modules') && !file.startsWith(__dirname)) {
      return { file, line: Number(place[2]) };
    }
  }
  return {};
}

/** @param {any} assertion one that failed @returns {string} */
function describe(assertion) {
  const { inspect } = require('util');
  const values = 'expected' in assertion ? [`expected: ${inspect(assertion.expected)}`, `actual: ${inspect(assertion.actual)}`] : [];
  return [assertion.name, ...values, assertion.error && assertion.error.stack].filter(Boolean).join('\n');
}

/** @param {any} test @param {{ id: string, unit: string, name: string }} [parent] */
function listen(test, parent) {
  const place = caller();
  const own = {
    id: `tape ${declared++}`,
    unit: parent ? parent.unit : place.file || process.argv[1],
    name: parent ? `${parent.name} > ${test.name}` : test.name,
  };
  if (!parent && !report.isWanted(own.unit, (name) => name === own.name || name.startsWith(`${own.name} > `))) {
    test._skip = true;
    return;
  }
  const isSkipped = test._skip || test._todo;
  const failures = [];
  const write = (status) => report.write({ ...own, ...place, parent: parent && parent.id, status, output: failures.join('\n') });
  const fail = (output) => {
    failures.push(output);
    write('failed');
  };
  let outer;
  test.on('test', (inner) => listen(inner, own));
  test.on('prerun', () => {
    if (process.tenonReach) process.tenonReach.enter(own.unit);
    outer = current;
    current = { fail };
    if (!isSkipped) write('running');
  });
  test.on('result', (assertion) => {
    const counts = typeof assertion !== 'string' && !assertion.todo && !assertion.skip;
    if (counts && !assertion.ok) fail(describe(assertion));
  });
  test.on('end', () => {
    current = outer;
    if (failures.length === 0) write(isSkipped ? 'skipped' : 'passed');
  });
}

/** Lets the later tests run after one has thrown, unless the tests wait for such errors themselves. @param {any} Test */
function surviveThrowing(Test) {
  const { run } = Test.prototype;
  Test.prototype.run = function (...given) {
    try {
      return run.apply(this, given);
    } catch (error) {
      if (this.ended || process.listenerCount('uncaughtException') > 0) throw error;
      this.fail(report.describe(error));
      return this.end();
    }
  };
}

/** @param {any} Results */
function watchResults(Results) {
  const { push } = Results.prototype;
  Results.prototype.push = function (test) {
    report.claim();
    listen(test);
    return push.call(this, test);
  };
  process.on('uncaughtExceptionMonitor', (error) => {
    if (current && process.listenerCount('uncaughtException') === 0) current.fail(report.describe(error));
  });
}

/** Lets the other files run if one does not load. @param {string} unit @param {() => any} load @returns {any} */
function surviveLoading(unit, load) {
  const failed = (error) => {
    if (!report.isWanted(unit)) return;
    report.claim();
    report.write({ unit, status: 'broken', output: report.describe(error) });
    process.exitCode = 1;
  };
  try {
    const loaded = load();
    return loaded instanceof Promise ? loaded.catch(failed) : loaded;
  } catch (error) {
    return failed(error);
  }
}

const hooks = new Map([['./lib/test', surviveThrowing], ['./lib/results', watchResults]]);
const hooked = new WeakSet();
const load = Module._load;
// tape is hooked when the project loads it, since tests may first prepare the globals that it captures.
Module._load = function (request, parent, ...rest) {
  const from = (parent && parent.filename) || '';
  const loadIt = () => load.call(this, request, parent, ...rest);
  if (/[\\/]tape[\\/]bin[\\/]tape$/.test(from)) {
    if (request === './import-or-require') return (file) => surviveLoading(file, () => loadIt()(file));
    if (path.isAbsolute(request) && !request.includes('node_modules')) return surviveLoading(request, loadIt);
  }
  const loaded = loadIt();
  const hook = /node_modules[\\/]tape[\\/]index\.js$/.test(from) && hooks.get(request);
  if (hook && !hooked.has(loaded)) {
    hooked.add(loaded);
    hook(loaded);
  }
  return loaded;
};
