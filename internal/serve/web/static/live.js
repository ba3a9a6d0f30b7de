// Keeps views up to date. A browser has six connections to a host for all its tabs, so a hidden tab uses none,
// and a visible one holds at most one stream, which it hands back every few seconds.
import { connection, request } from "./api.js";

const leastGap = 200, lease = 4000, deadAfter = 30_000, retry = 2000;

/** Waits for the time to pass or the page to change something, and then until the page is seen. @param {number} ms @param {AbortSignal} signal @param {EventTarget} [bell] */
async function rest(ms, signal, bell) {
  /** @param {number} most @param {[EventTarget | undefined, string][]} causes */
  const wait = (most, causes) => new Promise((resolve) => {
    const done = new AbortController();
    const wake = () => resolve(done.abort(clearTimeout(timer)));
    const timer = setTimeout(wake, most);
    for (const [target, name] of [...causes, /** @type {const} */ ([signal, "abort"])]) target?.addEventListener(name, wake, { signal: done.signal });
  });
  if (!signal.aborted) await wait(ms, [[connection, "changed"], [bell, "ring"]]);
  while (document.hidden && !signal.aborted) await wait(deadAfter, [[document, "visibilitychange"]]);
}

/**
 * Does a task now and then again and again, never twice at once. The function returned asks for an early turn.
 * @param {number} ms @param {AbortSignal} signal @param {() => Promise<unknown>} task @param {(error: unknown) => void} onError
 */
export function poll(ms, signal, task, onError) {
  const bell = new EventTarget();
  let due = false;
  const ring = () => {
    due = true;
    bell.dispatchEvent(new Event("ring"));
  };
  connection.addEventListener("changed", ring, { signal });
  (async () => {
    while (!signal.aborted) {
      due = false;
      await task().catch((error) => signal.aborted || onError(error));
      await rest(leastGap, signal);
      if (!due) await rest(ms, signal, bell);
    }
  })();
  return ring;
}

/** Gives each event once and in order, whatever becomes of the connection. @param {string} path @param {AbortSignal} signal @param {(events: RunEvent[]) => void} onEvents */
export async function follow(path, signal, onEvents) {
  let last = 0;
  while (!signal.aborted) {
    const handBack = new AbortController();
    try {
      const response = await request(path, { signal: AbortSignal.any([signal, handBack.signal]) }, { "Last-Event-ID": String(last) });
      for await (const events of batches(response, handBack)) {
        last = events[events.length - 1].seq;
        onEvents(events);
      }
    } catch {
      // The next request goes on from the last event. If that fails too, the page says that it is offline.
    }
    // The stream of a run that has ended closes at once, but a message may take the run up again.
    await rest(handBack.signal.aborted ? 0 : retry, signal);
  }
}

/** @param {Response} response @param {AbortController} handBack @returns {AsyncGenerator<RunEvent[]>} */
async function* batches(response, handBack) {
  if (!response.body) return;
  const reader = response.body.getReader(), decoder = new TextDecoder();
  let partial = "", heard = Date.now();
  const timer = setInterval(() => (partial === "" || Date.now() - heard > deadAfter) && handBack.abort(), lease);
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = decoder.decode(chunk.value, { stream: true }).split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      heard = Date.now();
      const events = lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice("data:".length)));
      if (events.length > 0) yield events;
    }
  } finally {
    clearInterval(timer);
    reader.cancel().catch(() => {});
  }
}
