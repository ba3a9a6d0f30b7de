// Takes the Back button to where the reader was. The browser cannot, as a view is drawn only after the address has changed.

/** How far each entry of the history was scrolled when it was left. @type {Map<number, number>} */
const scrolled = new Map();
let entry = 0;
let restoring = new AbortController();

history.scrollRestoration = "manual";

/** Call it once the address has changed, and before the view does. It returns where the new entry was left, if it has been seen. */
export function changeEntry() {
  scrolled.set(entry, scrollY);
  restoring.abort();
  entry = history.state ?? Math.random();
  history.replaceState(entry, "");
  return scrolled.get(entry);
}

/** Scrolls there as the view grows, until it is reached or the reader moves. @param {number} top */
export function returnTo(top) {
  restoring = new AbortController();
  const { signal } = restoring;
  const growth = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) restoring.abort();
  });
  growth.observe(document.body);
  signal.addEventListener("abort", () => growth.disconnect());
  for (const move of ["wheel", "pointerdown", "keydown"]) addEventListener(move, () => restoring.abort(), { signal });
}
