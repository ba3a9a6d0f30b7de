// Loaded into each child process of vitest_pool.cjs. It chooses the mutant for each file, and says what the file left behind.
'use strict';
const serve = require('./serve.cjs');

delete process.env.TENON_KEPT_WORKER;
const { emit, send, exit } = process;
const globals = new Set(Object.getOwnPropertyNames(globalThis));
/** @type {(message: object) => void} */
let finish;

/** @param {string} file */
const isOwn = (file) => /^(file:|\/|\w:)/.test(file) && !/[\\/]node_modules[\\/]/.test(file) && !file.startsWith(__dirname);

/** @returns {boolean} whether Node has loaded some of the project's code itself, which Vitest cannot reset */
function holdsOwnCode() {
  const modules = [...globalThis.__vitest_worker__.evaluatedModules.idToModuleMap.values()];
  const imported = modules.map(({ meta }) => (meta && meta.externalize) || '');
  return [...imported, ...Object.keys(require.cache)].some(isOwn);
}

/** @returns {boolean} whether there are globals that are neither Node's nor Vitest's */
const hasNewGlobals = () => Object.getOwnPropertyNames(globalThis)
  .some((name) => !globals.has(name) && !/^__vitest/i.test(name) && !(name in globalThis.__vitest_index__));

/** @param {any} request */
async function runFile(request) {
  let answer;
  serve.choose(request.mutant);
  // Vitest does these two things only for the first file of a process.
  process.env.SSR = '1';
  const leftNothing = await serve.leavesNothing(async () => {
    process.exit = (code) => { throw new Error(`process.exit unexpectedly called with "${code}"`); };
    answer = await new Promise((resolve) => {
      finish = resolve;
      emit.call(process, 'message', request);
    });
    process.exit = exit;
  });
  send.call(process, { ...answer, isFit: leftNothing && !answer.error && !hasNewGlobals() && !holdsOwnCode() });
}

process.emit = function (event, message, ...rest) {
  if (event !== 'message' || !message || !message.__vitest_worker_request__ || message.type !== 'run') return emit.call(this, event, message, ...rest);
  runFile(message).catch(serve.giveUp);
  return true;
};

process.send = function (message, ...rest) {
  if (!message || message.type !== 'testfileFinished') return send.call(this, message, ...rest);
  finish(message);
  return true;
};
