// Plays an editor with the official ACP SDK: node editor.mjs STEPS_FILE PROGRAM [ARG...]
// It prints what came of each step as JSON, and fails if the program writes anything that the SDK does not take.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";

/**
 * @typedef {object} Step
 * @property {string} method
 * @property {Record<string, unknown>} params
 * @property {string[]} [choose] Answers to permission requests, in order: an option's name, or "cancel".
 * @property {string} [cancelAt] Cancel once this file exists.
 * @property {string} [hangUpAt] Close the program's input once this file exists.
 *
 * @typedef {object} Outcome
 * @property {unknown} [result]
 * @property {string} [error]
 * @property {acp.SessionUpdate[]} updates
 * @property {acp.RequestPermissionRequest[]} requests
 */

const [stepsFile, program, ...args] = process.argv.slice(2);
/** @type {Step[]} */
const steps = JSON.parse(readFileSync(stepsFile, "utf8"));
const child = spawn(program, args, { cwd: "/", stdio: ["pipe", "pipe", "inherit"] });
const closed = once(child, "close");
/** @type {Buffer[]} */
const written = [];
/** @type {Outcome[]} */
const outcomes = [];
/** @type {string[]} */
let choices = [];
let sessionId = "";

const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(child.stdout)));
child.stdout.on("data", (/** @type {Buffer} */ chunk) => written.push(chunk));
const { agent } = acp
  .client({ name: "editor" })
  .onNotification(acp.methods.client.session.update, ({ params }) => {
    outcomes[outcomes.length - 1].updates.push(params.update);
  })
  .onRequest(acp.methods.client.session.requestPermission, ({ params }) => choose(params))
  .connect(stream);

/**
 * @param {acp.RequestPermissionRequest} request
 * @returns {Promise<acp.RequestPermissionResponse>}
 */
async function choose(request) {
  outcomes[outcomes.length - 1].requests.push(request);
  const choice = choices.shift();
  if (choice === "cancel") {
    await cancel();
    return { outcome: { outcome: "cancelled" } };
  }
  const option = request.options.find(({ name }) => name === choice);
  assert(option, `no option is named ${choice}`);
  return { outcome: { outcome: "selected", optionId: option.optionId } };
}

/** @returns {Promise<void>} */
function cancel() {
  return agent.notify(acp.methods.agent.session.cancel, { sessionId });
}

/**
 * @param {string} file
 * @returns {Promise<void>}
 */
async function appears(file) {
  while (!existsSync(file)) await sleep(10, undefined, { ref: false });
}

/**
 * @param {Step} step
 * @returns {Promise<void>}
 */
async function play(step) {
  /** @type {Outcome} */
  const outcome = { updates: [], requests: [] };
  outcomes.push(outcome);
  choices = step.choose ?? [];
  if (typeof step.params.sessionId === "string") sessionId = step.params.sessionId;
  if (step.cancelAt) void appears(step.cancelAt).then(cancel);
  if (step.hangUpAt) void appears(step.hangUpAt).then(() => child.stdin.end());
  try {
    /** @type {{sessionId?: string}} */
    const result = await agent.request(step.method, { sessionId, ...step.params });
    sessionId = result.sessionId ?? sessionId;
    outcome.result = result;
  } catch (error) {
    outcome.error = error instanceof Error ? error.message : String(error);
  }
  // The SDK may hand over the last updates just after the response.
  await sleep(10);
}

const hello = await agent.request(acp.methods.agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
assert.equal(hello.protocolVersion, acp.PROTOCOL_VERSION);
assert.equal(hello.agentCapabilities?.loadSession, true);
for (const step of steps) await play(step);
child.stdin.end();
assert.deepEqual(await closed, [0, null]);

/** @type {{jsonrpc: string, method?: string}[]} */
const messages = Buffer.concat(written).toString().trimEnd().split("\n").map((line) => JSON.parse(line));
assert(messages.every(({ jsonrpc }) => jsonrpc === "2.0"));
assert.equal(outcomes.flatMap(({ updates }) => updates).length, messages.filter(({ method }) => method === "session/update").length);
console.log(JSON.stringify(outcomes));
