// Talks to the server, with the token.
import { remembered } from "./frame.js";

const patience = 60_000;

/** Says "online", "offline", "unauthorized", and "changed" once the page has changed something on the server. */
export const connection = new EventTarget();

let token = remembered("sessionStorage", "token");

export function hasToken() {
  return token !== "";
}

/** @param {string} value */
export function setToken(value) {
  token = remembered("sessionStorage", "token", value.trim());
}

/** An answer that is an error. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} options @param {Record<string, string>} [headers] */
export async function request(path, options, headers) {
  const sent = token;
  let response;
  try {
    // A header holds bytes, and the server compares those of UTF-8.
    const bytes = String.fromCharCode(...new TextEncoder().encode(sent));
    response = await fetch(path, { ...options, headers: { ...headers, Authorization: "Bearer " + bytes } });
  } catch (error) {
    if (error instanceof DOMException && error.name === "AbortError") throw error;
    connection.dispatchEvent(new Event("offline"));
    throw new Error("the server cannot be reached; check that tenon serve is running");
  }
  connection.dispatchEvent(new Event([502, 504].includes(response.status) ? "offline" : "online"));
  if (response.ok) return response;
  if (response.status === 401 && sent === token) connection.dispatchEvent(new Event("unauthorized"));
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.error ?? `the server answered with HTTP ${response.status}`);
}

/** @param {string} path @param {AbortSignal} signal */
function read(path, signal) {
  return request(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(patience)]) });
}

/** @param {string} path @param {AbortSignal} signal @returns {Promise<any>} */
export async function get(path, signal) {
  return (await read(path, signal)).json();
}

/**
 * Reads one page of a list. The server ends a long search early, so this may take several requests. `next` is what the following page comes before, or empty.
 * @param {"runs" | "loops"} kind @param {number} limit @param {Record<string, string>} query a field that is empty is left out @param {AbortSignal} signal
 */
export async function getPage(kind, limit, query, signal) {
  const page = { items: /** @type {any[]} */ ([]), next: query.before ?? "" };
  do {
    const given = Object.entries({ ...query, limit: String(limit - page.items.length), before: page.next }).filter(([, value]) => value);
    const response = await read(`v1/${kind}?${new URLSearchParams(given)}`, signal);
    page.items.push(...(await response.json()));
    page.next = /&before=([^>&]+)>/.exec(response.headers.get("Link") ?? "")?.[1] ?? "";
  } while (page.next && page.items.length < limit);
  return page;
}

/** Has the browser save what a route gives. A plain link could not carry the token. @param {string} path @param {string} name @param {AbortSignal} signal */
export async function download(path, name, signal) {
  const href = URL.createObjectURL(await (await read(path, signal)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  signal.addEventListener("abort", () => URL.revokeObjectURL(href));
}

/** @param {string} path @param {object} [body] @param {Record<string, string>} [headers] @returns {Promise<any>} */
export async function post(path, body = {}, headers = {}) {
  const response = await request(path, { method: "POST", body: JSON.stringify(body) }, { ...headers, "Content-Type": "application/json" });
  connection.dispatchEvent(new Event("changed"));
  return response.json();
}
