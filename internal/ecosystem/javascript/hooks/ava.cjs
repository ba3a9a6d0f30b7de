// Reports AVA's tests from the messages that its workers send. AVA takes no reporter, and its TAP does not name files.
'use strict';
const childProcess = require('child_process');
const threads = require('worker_threads');
const report = require('./report.cjs');

/** @param {any} error as AVA serialises it @returns {string} */
function describe(error) {
  if (!error) return '';
  const details = (error.formattedDetails || error.values || []).map(({ label, formatted }) => `${label}\n${formatted}`);
  return [error.message, error.formattedError || error.formatted, ...details, error.stack].filter(Boolean).join('\n');
}

/** @param {import('events').EventEmitter} worker @param {string} unit the test file that it runs */
function listen(worker, unit) {
  const test = (name, status, output) => report.write({ id: `${unit}\n${name}`, unit, name, status, output });
  const broken = (output) => report.write({ unit, status: 'broken', output });
  let declared = false;
  report.write({ unit, status: 'opened' });
  worker.on('message', (message) => {
    const event = (message && message.ava) || {};
    switch (event.type) {
      case 'selected-test':
        declared = true;
        return test(event.title, event.skip || event.todo ? 'skipped' : 'running');
      case 'test-passed':
        return event.knownFailing ? test(event.title, 'skipped', 'expected to fail') : test(event.title, 'passed');
      case 'test-failed':
        return test(event.title, 'failed', describe(event.err));
      case 'hook-failed':
        return broken(`${event.title}\n${describe(event.err)}`);
      case 'uncaught-exception':
      case 'unhandled-rejection':
      case 'internal-error':
        return broken(describe(event.err));
      case 'process-exit':
        return declared ? undefined : broken('process.exit was called while the file loaded');
      default:
        return undefined;
    }
  });
  worker.on('exit', () => report.write({ unit, status: 'closed' }));
}

const { Worker } = threads;
threads.Worker = class extends Worker {
  constructor(script, settings) {
    super(script, settings);
    const options = settings && settings.workerData && settings.workerData.options;
    if (options && options.file) listen(this, options.file);
  }
};

// Without worker threads, a process is told its file in a message.
const { fork } = childProcess;
childProcess.fork = (...args) => {
  const child = fork(...args);
  const { send } = child;
  child.send = (message, ...rest) => {
    if (message && message.ava && message.ava.type === 'options') listen(child, message.ava.options.file);
    return send.call(child, message, ...rest);
  };
  return child;
};

require('module').syncBuiltinESMExports();
