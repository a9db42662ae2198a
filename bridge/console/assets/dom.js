// Builds elements, and brings the page into line with them. Text only ever
// becomes text nodes, so nothing in a payload can become markup.

const svgTags = new Set(['svg', 'rect', 'title']);

// h('a.link', {href}, ...children) returns an element. A false or null attribute or child is left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.').filter(Boolean);
  const element = svgTags.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(rest[0]?.constructor === Object ? rest.shift() : {})) {
    if (isShown(value)) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...rest.flat(Infinity).filter(isShown).map(child => typeof child === 'string' ? visible(child) : child));
  return element;
}

const isShown = value => value !== false && value != null;

// visible spells out the characters that would reorder the text around them.
export const visible = text => text.replace(/\p{Bidi_Control}/gu, control => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);

const identity = node => `${node.nodeName} ${node.dataset?.key ?? ''}`;

// patch changes only what differs, so that focus, selection and typed text
// survive. Siblings that come and go should have a data-key.
export function patch(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const nodes = wanted.map(next => {
    const node = spare.get(identity(next))?.shift();
    if (node) update(node, next);
    return node ?? next;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  nodes.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

function update(node, next) {
  if (node.isEqualNode(next)) return;
  if (node.nodeType === Node.TEXT_NODE) {
    node.data = next.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!next.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  patch(node, [...next.childNodes]);
}
