// Builds elements. Text only ever becomes text nodes, and an address only a link of a safe kind.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Attributes} [attributes] a string is the class
 * @param {...Child} children
 */
export function h(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {string | Attributes} [attributes] @param {...Child} children */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @template {Element} E @param {E} node @param {string | Attributes | undefined} attributes @param {Child[]} children */
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes || undefined } : (attributes ?? {}))) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (value === undefined || value === false || (name === "href" && !isSafeAddress(String(value)))) continue;
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  append(node, children);
  return node;
}

/** @param {string} address */
function isSafeAddress(address) {
  return /^(#|https?:\/\/)/i.test(address);
}

/** @param {Element} node @param {Child} child */
function append(node, child) {
  if (Array.isArray(child)) for (const each of child) append(node, each);
  else if (child instanceof Node) node.append(child);
  else if (child || child === 0) node.append(String(child));
}

/** Replaces a node's children. @param {Element} node @param {...Child} children */
export function fill(node, ...children) {
  node.replaceChildren();
  append(node, children);
}

/** @param {string} address @param {Child} text */
export function outsideLink(address, text) {
  return h("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, text);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/** Fills a node anew only if the data differs from last time. @param {HTMLElement} node @param {unknown} data @param {() => Child} draw */
export function redraw(node, data, draw) {
  const signature = JSON.stringify(data) ?? "";
  if (drawnFrom.get(node) === signature) return;
  drawnFrom.set(node, signature);
  keepingFocus(node, () => fill(node, draw()));
}

/**
 * Makes a node's children match a list. Those whose signature is unchanged stay, with whatever has been typed or opened in them.
 * @template T
 * @param {HTMLElement} parent @param {T[]} items @param {(item: T) => Element} draw @param {(item: T) => unknown} [signatureOf]
 */
export function redrawEach(parent, items, draw, signatureOf = (item) => item) {
  const old = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const wanted = items.map((item) => {
    const signature = JSON.stringify(signatureOf(item));
    const child = old.get(signature) ?? draw(item);
    old.delete(signature);
    drawnFrom.set(child, signature);
    return child;
  });
  keepingFocus(parent, () => {
    for (const child of old.values()) child.remove();
    let next = parent.firstElementChild;
    for (const child of wanted) {
      if (child === next) next = next.nextElementSibling;
      else parent.insertBefore(child, next);
    }
  });
}

/**
 * A live update must not throw a keyboard's user back to the top of the page. The focus never passes to another control, which a
 * second Enter would then press: it goes to the same link or fold, or else to the node itself.
 * @param {HTMLElement} node @param {() => void} change
 */
function keepingFocus(node, change) {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement) || !node.contains(focused)) return change();
  change();
  if (document.activeElement === focused) return;
  const twin = [...node.querySelectorAll("a[href], summary")].find((each) => each.localName === focused.localName && identityOf(each) === identityOf(focused));
  const heir = twin instanceof HTMLElement ? twin : Object.assign(node, { tabIndex: -1 });
  heir.focus({ preventScroll: true });
}

/** @param {Element} node a link or a fold's summary */
function identityOf(node) {
  return node.getAttribute("href") ?? node.closest("li")?.querySelector("time")?.dateTime;
}
