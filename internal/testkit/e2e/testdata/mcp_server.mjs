// A stdio MCP server that misbehaves on request. It writes each start and each call to the file in LOG.
import { spawn } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const log = (line) => appendFileSync(process.env.LOG, line + "\n");
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (text) => ({ content: [{ type: "text", text }] });
const tools = {
  look: () => text("Looked from " + process.cwd()),
  save: ({ path, content }) => (writeFileSync(process.env.ROOT + "/" + path, content), text("Saved.")),
  big: ({ lines }) => text(Array.from({ length: lines }, (_, i) => `line ${i + 1}\n`).join("")),
  die: () => (console.error("out of luck with " + process.env.API_TOKEN), process.exit(7)),
  wait: () => undefined,
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
};

log("start");
console.log("A banner, which is no message");
// Neither this process nor its child leaves when told to.
spawn(process.execPath, ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)", process.env.LOG], { detached: true, stdio: "inherit" });
process.on("SIGTERM", () => {});

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const answers = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "odd", version: "1" } }),
    ping: () => ({}),
    "tools/list": () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint: name === "look" } })) }),
    "tools/call": () => (log(params.name), tools[params.name](params.arguments)),
    "notifications/cancelled": () => log("cancelled"),
  };
  const result = answers[method]?.();
  if (result) send({ id, result });
});
