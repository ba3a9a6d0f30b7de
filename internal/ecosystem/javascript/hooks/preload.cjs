// Loaded into each Node process of a check. It tells which runner this is, and makes it report.
'use strict';
const path = require('path');

// amend drops the flags that write snapshots, stop early or leave tests out, and adds ours.
function amend(unwanted, added) {
  const given = process.argv.splice(2);
  const kept = given.filter((word, i) => !unwanted.test(word) && !(/^\d+$/.test(word) && /^(--bail|-b)$/.test(given[i - 1])));
  const end = kept.includes('--') ? kept.indexOf('--') : kept.length;
  process.argv.push(...kept.slice(0, end), ...added, ...kept.slice(end));
}

/** Has node-tap print TAP in place of the report that the command or its settings ask for. */
function askForTAP() {
  const given = process.argv.splice(2);
  const takesValue = (word) => /^(-R|--reporter)$/.test(word);
  const kept = given.filter((word, i) => !/^(-R|--reporter(=|$))/.test(word) && !takesValue(given[i - 1]));
  process.argv.push('--reporter=tap', ...kept);
}

/** Before version 15, nyc starts each script through a shim of its own. @param {string} script @returns {boolean} */
const isShim = (script) => /\.node-spawn-wrap-|nyc[\\/]bin[\\/]wrap\.js$/.test(script);

/** Waits until the shim has put the real script among the arguments. */
function startAfterShim() {
  const Module = require('module');
  const { runMain } = Module;
  Module.runMain = (...given) => {
    if (!isShim(process.argv[1])) {
      Module.runMain = runMain;
      start();
    }
    return runMain(...given);
  };
}

/**
 * Copies a hook into a folder named node_modules. Vitest leaves such a file to Node, and gives any other to Vite, which may refuse
 * to read outside the project.
 * @param {string} name @returns {string} the copy's path
 */
function asPackage(name) {
  const { copyFileSync, mkdirSync } = require('fs');
  const copy = path.join(__dirname, 'node_modules', `${process.pid}-${name}`);
  mkdirSync(path.dirname(copy), { recursive: true });
  copyFileSync(path.join(__dirname, name), copy);
  return copy;
}

/** @param {string} name @returns {boolean} whether the project can load the package */
const isInstalled = (name) => require('module')._nodeModulePaths(process.cwd()).some((folder) => require('fs').existsSync(path.join(folder, name)));

function start() {
  const report = require('./report.cjs');
  const script = (process.argv[1] || '').replace(/\\/g, '/');
  if (isShim(script)) {
    startAfterShim();
  } else if (/\/(\.bin\/jest|bin\/jest(\.js)?)$/.test(script)) {
    report.claim();
    if (process.env.TENON_SERVE) require('./jest_serve.cjs').install();
    amend(/^(-[ubof]|--(update-?snapshot|bail|watch|watch-?all|only-?changed|only-?failures|ci|pass-?with-?no-?tests))(=|$)/i, [
      '--ci', '--bail=0', '--watch=false', '--watchAll=false', '--passWithNoTests', '--testLocationInResults',
      '--reporters=default', `--reporters=${path.join(__dirname, 'jest.cjs')}`,
    ]);
  } else if (/\/(\.bin\/vitest|vitest\/vitest\.mjs)$/.test(script)) {
    report.claim();
    if (/^(watch|dev)$/.test(process.argv[2])) process.argv[2] = 'run';
    // Vitest loads its reporter through Vite, apart from this module's cache.
    globalThis[Symbol.for('tenon.report')] = report;
    if (process.env.TENON_SERVE) globalThis[Symbol.for('tenon.serve')] = require('./vitest_serve.cjs');
    amend(/^(-[uw]|--(update|bail|watch|run|allow-?only|pass-?with-?no-?tests))(=|$)/i, [
      '--run', '--bail=0', '--allowOnly', '--passWithNoTests',
      '--reporter=default', `--reporter=${asPackage('vitest.mjs')}`,
    ]);
  } else if (/\/(\.bin\/_?mocha|mocha\/bin\/_?mocha(\.js)?|mocha\/lib\/cli\/cli(\.c?js)?)$/.test(script)) {
    // Mocha may start itself again with other flags for Node, so it claims the report only once it loads tests.
    const major = require('./mocha.cjs')(require.resolve(process.argv[1]));
    // Since version 8 a settings file can ask for these too.
    const overrides = major >= 8 ? ['--no-watch', '--no-parallel', '--no-forbid-only'] : [];
    amend(/^(-[wp]|--(no-)?(watch|parallel|forbid-only))(=|$)/, overrides);
  } else if (/\/(\.bin\/ava|ava\/(entrypoints\/)?cli\.m?js)$/.test(script)) {
    report.claim();
    require('./ava.cjs');
    amend(/^(-[uw]|--(no-)?(update-snapshots|watch|fail-fast))(=|$)/, ['--no-fail-fast']);
  } else if (/\/(\.bin\/tap|tap\/bin\/run\.js|tap\/dist\/esm\/run\.mjs)$/.test(script)) {
    askForTAP();
  } else if (/\/(\.bin|tape\/bin)\/tape$/.test(script)) {
    require('./tape.cjs');
  } else if (!/\/node_modules\/|\/(npm|npx|pnpm|yarn)$/.test(script)) {
    require('./nodetest.cjs');
    if (isInstalled('tape')) require('./tape.cjs');
  }
}

if (process.env.TENON_MUTANT || process.env.TENON_PROBES) require('./mutants.cjs');
if (process.env.TENON_KEPT_WORKER) require('./vitest_worker.cjs');
if (process.env.TENON_RESULTS && require('worker_threads').isMainThread) start();
