// Reports Mocha's tests by listening to its runner, so the project's own reporter stays in place.
'use strict';
const fs = require('fs');
const path = require('path');
const report = require('./report.cjs');

const isServing = Boolean(process.env.TENON_SERVE);
/** @type {import('./mocha_serve.cjs') | undefined} */
let server;
const lines = new WeakMap();
/** The files that did not load. */
const unloaded = new Set();

/** @param {any} test @returns {string} */
const nameOf = (test) => (test.parent && !test.parent.root ? `${nameOf(test.parent)} > ` : '') + test.title;

/** @param {any} node @returns {string} the file that declared a test, a hook or a suite */
const fileOf = (node) => (node ? node.file || fileOf(node.parent) : '');

/** Drops the tests that do not pass a filter. @param {any} suite @param {(test: any) => boolean} keeps */
function prune(suite, keeps) {
  suite.tests = suite.tests.filter(keeps);
  suite.suites.forEach((inner) => prune(inner, keeps));
}

/** @param {any} suite */
const narrow = (suite) => prune(suite, (test) => !unloaded.has(fileOf(test)) && report.isWanted(fileOf(test), (name) => name === nameOf(test)));

/** @param {any} mocha one that is about to load its files */
function beforeLoading(mocha) {
  report.claim();
  if (isServing && !server) server = new (require('./mocha_serve.cjs'))(mocha, listen, narrow);
}

/** Loads each file by itself, since Mocha runs nothing once one has thrown. @param {any} Mocha */
function surviveLoading(Mocha) {
  const failed = (mocha, file, error) => {
    const unit = path.resolve(file);
    unloaded.add(unit);
    if (report.isWanted(unit)) report.write({ unit, status: 'broken', output: report.describe(error) });
    // A describe that threw is still open. A new interface starts again from the root.
    mocha.ui(mocha.options.ui);
  };
  const { loadFiles, loadFilesAsync } = Mocha.prototype;
  Mocha.prototype.loadFiles = function (done) {
    beforeLoading(this);
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      try {
        loadFiles.call(this);
      } catch (error) {
        failed(this, file, error);
      }
    }
    this.files = files;
    if (done) done();
  };
  if (!loadFilesAsync) return;
  Mocha.prototype.loadFilesAsync = async function (options) {
    beforeLoading(this);
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      await loadFilesAsync.call(this, options).catch((error) => failed(this, file, error));
    }
    this.files = files;
  };
}

/** @param {any} Suite */
function noteLines(Suite) {
  const { addTest } = Suite.prototype;
  Suite.prototype.addTest = function (test) {
    const frame = String(new Error().stack).split('\n').find((text) => test.file && text.includes(`${path.basename(test.file)}:`));
    const place = /:(\d+):\d+\)?$/.exec(frame || '');
    if (place) lines.set(test, Number(place[1]));
    return addTest.call(this, test);
  };
}

/** @param {any} runner */
function listen(runner) {
  const ids = new Map();
  // Each file is open until its last test has ended, so that an exit names those that it cut off.
  const remaining = new Map();
  runner.suite.eachTest((test) => {
    ids.set(test, String(ids.size));
    remaining.set(fileOf(test), (remaining.get(fileOf(test)) || 0) + 1);
  });
  for (const unit of remaining.keys()) report.write({ unit, status: 'opened' });

  const record = (attempt, status, output) => {
    const test = (attempt.retriedTest && attempt.retriedTest()) || attempt;
    if (!ids.has(test)) ids.set(test, String(ids.size));
    report.write({ id: ids.get(test), unit: fileOf(test), name: nameOf(test), line: lines.get(test), status, output });
  };
  runner.on('test', (test) => record(test, 'running'));
  if (process.tenonReach) runner.on('suite', (suite) => process.tenonReach.enter(fileOf(suite)));
  runner.on('pass', (test) => record(test, 'passed'));
  runner.on('pending', (test) => record(test, 'skipped'));
  runner.on('fail', (runnable, error) => {
    const output = report.describe(error);
    if (runnable.type === 'test') record(runnable, 'failed', output);
    else report.write({ unit: fileOf(runnable), status: 'broken', output: `${runnable.title}\n${output}` });
  });
  runner.on('test end', (test) => {
    const unit = fileOf(test);
    remaining.set(unit, remaining.get(unit) - 1);
    if (remaining.get(unit) === 0) report.write({ unit, status: 'closed' });
  });
  runner.on('end', () => remaining.forEach((_count, unit) => report.write({ unit, status: 'closed' })));
}

/** @param {any} Runner */
function watchRunner(Runner) {
  const { run } = Runner.prototype;
  Runner.prototype.run = function (done, ...rest) {
    // Runners that the tests themselves make are left alone.
    Runner.prototype.run = run;
    report.claim();
    if (server) return server.start(this);
    this.forbidOnly = false;
    narrow(this.suite);
    listen(this);
    const loadFailures = [...unloaded].filter((file) => report.isWanted(file)).length;
    return run.call(this, (failures) => done && done(failures + loadFailures), ...rest);
  };
}

/** @param {any} Mocha @param {number} major */
function prepareToServe(Mocha, major) {
  const reload = require('./reload.cjs');
  if (major < 6 || !reload.isPossible) require('./serve.cjs').giveUp();
  reload.install();
  // Root hooks run again, so they must keep their functions.
  Mocha.Suite.prototype.cleanReferences = () => {};
}

/**
 * Hooks into the Mocha that a script belongs to.
 * @param {string} script
 * @returns {number} Mocha's major version
 */
module.exports = (script) => {
  let home = path.dirname(fs.realpathSync(script));
  while (!fs.existsSync(path.join(home, 'package.json')) && home !== path.dirname(home)) home = path.dirname(home);
  const loaded = require(home);
  const Mocha = loaded.default || loaded;
  const major = parseInt(require(path.join(home, 'package.json')).version, 10);
  surviveLoading(Mocha);
  if (isServing) prepareToServe(Mocha, major);
  else noteLines(Mocha.Suite);
  watchRunner(Mocha.Runner);
  Mocha.Suite.prototype.bail = function (...given) {
    return given.length > 0 ? this : false;
  };
  return major;
};
