// A pool for Vitest 4 that uses its child processes again, since starting one takes longer than most test files do. Vitest
// resets the project's modules for each file, and vitest_worker.cjs tells whether a process is fit for another.
'use strict';
const { EventEmitter } = require('events');
const path = require('path');
const { pathToFileURL } = require('url');

const name = 'tenon';
/** @type {Map<any, Set<{worker: any, lease?: Lease}>>} the processes that wait for a file, by project */
const idle = new Map();

/** Counts the files that were run in a process that had run another. */
exports.reuses = 0;

/** What Vitest takes for a new process, for the time of one file. */
class Lease extends EventEmitter {
  /** @param {any} Worker Vitest's own kind of process @param {any} options */
  constructor(Worker, options) {
    super();
    if (!idle.has(options.project)) idle.set(options.project, new Set());
    this.waiting = idle.get(options.project);
    // Another environment, such as jsdom, holds state of its own.
    this.canBeKept = options.environment.name === 'node';
    [this.process] = this.canBeKept ? this.waiting : [];
    this.isReused = this.waiting.delete(this.process);
    if (!this.isReused) this.process = { worker: new Worker({ ...options, env: { ...options.env, TENON_KEPT_WORKER: '1' } }) };
    this.process.lease = this;
    this.name = this.process.worker.name;
    this.cacheFs = this.process.worker.cacheFs;
    this.isFit = false;
  }

  async start() {
    if (this.isReused) {
      exports.reuses++;
      return;
    }
    const { process: child, waiting } = this;
    await child.worker.start();
    for (const event of ['message', 'error', 'exit']) child.worker.on(event, (value) => child.lease.receive(event, value));
    child.worker.on('exit', () => waiting.delete(child));
  }

  /** @param {string} event @param {any} value */
  receive(event, value) {
    if (value && value.type === 'testfileFinished') this.isFit = this.canBeKept && value.isFit && !value.error;
    if (this.listenerCount(event) > 0) this.emit(event, value);
  }

  /** Answers in the place of a process that is already running, or is to stay so. @param {any} message */
  send(message) {
    const type = message && message.__vitest_worker_request__ && message.type;
    const answer = (done) => setImmediate(() => this.emit('message', { type: done, __vitest_worker_response__: true }));
    if (type === 'start') this.config = message.context.config;
    if (type === 'start' && this.isReused) answer('started');
    else if (type === 'stop' && this.isFit) answer('stopped');
    else if (type === 'run') this.process.worker.send({ ...message, mutant: process.tenonMutant, context: { ...message.context, config: this.config } });
    else this.process.worker.send(message);
  }

  async stop() {
    if (this.isFit) this.waiting.add(this.process);
    else await this.process.worker.stop();
  }

  deserialize(data) {
    return data;
  }
}

/** Moves to this pool the files that would each get a child process. @param {any} vitest @param {any[]} specifications */
exports.adopt = async (vitest, specifications) => {
  if (parseInt(vitest.version, 10) !== 4) return;
  const { ForksPoolWorker } = await import(pathToFileURL(path.join(vitest.distPath, 'node.js')).href);
  for (const specification of specifications) {
    const { config } = specification.project;
    if (specification.pool !== 'forks' || !config.isolate || config.experimental.viteModuleRunner === false) continue;
    specification.pool = name;
    config.poolRunner = { name, createPoolWorker: (options) => new Lease(ForksPoolWorker, options) };
  }
};
