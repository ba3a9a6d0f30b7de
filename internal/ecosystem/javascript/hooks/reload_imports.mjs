// The part of reload.cjs for ES modules. Node keeps those by their URL, so the project's own get a new one for each load.
import { readFileSync } from 'node:fs';

const kept = new Set();
let shared;

export function initialize(data) {
  shared = data;
}

export async function resolve(specifier, context, next) {
  const found = await next(specifier, context);
  if (!found.url.startsWith('file:') || found.url.includes('/node_modules/') || kept.has(found.url)) return found;
  const url = new URL(found.url);
  if (shared[0] === 0) {
    kept.add(found.url);
    if (/\.tenonMutant === \d/.test(readFileSync(url, 'utf8'))) shared[1] = 1;
    return found;
  }
  url.searchParams.set('tenon', shared[0]);
  return { ...found, url: url.href };
}
