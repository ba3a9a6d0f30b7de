// Keeps Mocha warm. Each request loads its test files and the project's modules again, into the same root suite.
'use strict';
const { pathToFileURL } = require('url');
const reload = require('./reload.cjs');
const report = require('./report.cjs');
const serve = require('./serve.cjs');

/** The lists of a suite that loading a file adds to. */
const hookLists = ['_beforeAll', '_beforeEach', '_afterEach', '_afterAll'];
const lists = [...hookLists, 'suites', 'tests', '_onlyTests', '_onlySuites'];
/** What Mocha sets on a runner. */
const settings = ['checkLeaks', 'ignoreLeaks', 'fullStackTrace', 'asyncOnly', 'allowUncaught', 'forbidPending'];

/** @param {any} holder @returns {() => void} drops the properties that it has gained since */
function markProperties(holder) {
  const names = new Set(Object.getOwnPropertyNames(holder));
  return () => Object.getOwnPropertyNames(holder).filter((name) => !names.has(name)).forEach((name) => Reflect.deleteProperty(holder, name));
}

/** @param {any} suite */
function reverse(suite) {
  suite.tests.reverse();
  suite.suites.reverse().forEach(reverse);
}

/** @param {any} root @returns {{tests: number, shared: number}} the tests, and the root hooks and globals, that exist so far */
const inventory = (root) => ({ tests: root.total(), shared: hookLists.flatMap((name) => root[name]).length + Object.keys(globalThis).length });

module.exports = class Server {
  /**
   * @param {any} mocha one that has loaded no test file yet
   * @param {(runner: any) => void} listen reports what a runner does
   * @param {(suite: any) => void} narrow drops the tests that were not chosen
   */
  constructor(mocha, listen, narrow) {
    // What a global set-up starts would keep its mutant, and a delayed root suite starts only once.
    if (mocha.options.delay || (mocha.options.globalSetup || []).length > 0) serve.giveUp();
    Object.assign(this, { mocha, listen, narrow, root: mocha.suite });
    this.emptyLists = lists.map((name) => [name, [...this.root[name]]]);
    this.dropProperties = [globalThis, this.root.ctx].map(markProperties);
    /** @type {{file: string, isCommonJS: boolean, servesOthers: boolean}[]} */
    this.files = [];
    let before = inventory(this.root);
    this.noteFile = (_global, file) => {
      const after = inventory(this.root);
      const servesOthers = after.tests === before.tests || after.shared > before.shared;
      this.files.push({ file, isCommonJS: reload.isCommonJS(report.realPath(file)), servesOthers });
      before = after;
    };
    this.root.on('post-require', this.noteFile);
    reload.keepLoaded();
  }

  /** Serves in place of a runner, whose settings later ones take over. @param {any} first */
  start(first) {
    this.first = first;
    this.root.removeListener('post-require', this.noteFile);
    this.demandReloading();
    return serve.forever((request) => serve.leavesNothing(() => this.answer(request)));
  }

  demandReloading() {
    if (!reload.isComplete(this.files.map(({ file }) => report.realPath(file)))) serve.giveUp();
  }

  /**
   * Libraries keep their state, so a failure counts only if the same tests then pass with no mutant.
   * @param {import('./serve.cjs').Request} request
   */
  async answer(request) {
    let ended = 0;
    const breakage = await this.load(request);
    if (breakage) report.write(breakage);
    const hasPassed = !breakage && await this.run((runner) => {
      this.listen(runner);
      runner.on('test end', () => ended++);
      if (request.stopsEarly) runner.on('fail', () => runner.abort());
    });
    this.demandReloading();
    if (hasPassed || request.isReordered) return;
    serve.choose(0);
    const isConfirmed = request.mutant !== 0 && !await this.load(request) && await this.run((runner) => {
      runner.on('test end', () => ended-- === 0 && runner.abort());
    });
    if (!isConfirmed) serve.giveUp();
  }

  /** @param {import('./serve.cjs').Request} request @returns {Promise<object | undefined>} the record of a file that did not load */
  async load(request) {
    const { root, mocha } = this;
    for (const [name, list] of this.emptyLists) root[name] = [...list];
    this.dropProperties.forEach((drop) => drop());
    reload.forget();
    for (const { file, isCommonJS, servesOthers } of this.files) {
      if (!servesOthers && !request.tests.has(report.realPath(file))) continue;
      try {
        root.emit('pre-require', globalThis, file, mocha);
        root.emit('require', isCommonJS ? require(file) : await import(pathToFileURL(file).href), file, mocha);
        root.emit('post-require', globalThis, file, mocha);
      } catch (error) {
        // A describe that threw is still open. A new interface starts again from the root.
        mocha.ui(mocha.options.ui);
        return { unit: file, status: 'broken', output: report.describe(error) };
      }
    }
    this.narrow(root);
    if (request.isReordered) reverse(root);
    return undefined;
  }

  /** @param {(runner: any) => void} watch @returns {Promise<boolean>} whether nothing failed */
  async run(watch) {
    const { first } = this;
    const runner = new first.constructor(this.root);
    for (const name of settings) runner[name] = first[name];
    runner.grep(first._grep, first._invert).globals(first.globals());
    watch(runner);
    const listeners = process.listeners('uncaughtException');
    const failures = await new Promise((resolve) => runner.run(resolve));
    if (runner.dispose) runner.dispose();
    for (const added of process.listeners('uncaughtException')) {
      if (!listeners.includes(added)) process.removeListener('uncaughtException', added);
    }
    return failures === 0;
  }
};
