// Plays an agent that calls verify with the official MCP SDK: node caller.mjs STEPS_FILE PROGRAM [ARG...]
// It prints what came of each call as JSON. The SDK holds each result to the tool's schema.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/**
 * @typedef {object} Step
 * @property {Record<string, string>} [write] Files to write first.
 * @property {Record<string, unknown>} [args]
 * @property {string} [cancelAt] Cancel once this file exists.
 *
 * @typedef {object} Outcome
 * @property {unknown} [result]
 * @property {string} [error]
 * @property {string[]} progress
 */

const [stepsFile, command, ...args] = process.argv.slice(2);
/** @type {Step[]} */
const steps = JSON.parse(readFileSync(stepsFile, "utf8"));
const client = new Client({ name: "caller", version: "1" });

/**
 * @param {Step} step
 * @returns {Promise<Outcome>}
 */
async function play(step) {
  for (const [file, text] of Object.entries(step.write ?? {})) writeFileSync(file, text);
  /** @type {string[]} */
  const progress = [];
  const abort = new AbortController();
  const call = client.callTool({ name: "verify", arguments: step.args }, undefined, {
    signal: abort.signal,
    onprogress: ({ message }) => progress.push(message ?? ""),
  });
  if (step.cancelAt) {
    while (!existsSync(step.cancelAt)) await sleep(10);
    abort.abort("the user cancelled");
  }
  return call.then(
    (result) => ({ result, progress }),
    (/** @type {Error} */ error) => ({ error: error.message, progress }),
  );
}

await client.connect(new StdioClientTransport({ command, args, env: /** @type {Record<string, string>} */ (process.env) }));
assert.deepEqual((await client.listTools()).tools.map(({ name }) => name), ["verify"]);
/** @type {Outcome[]} */
const outcomes = [];
for (const step of steps) outcomes.push(await play(step));
await client.close();
console.log(JSON.stringify(outcomes));
