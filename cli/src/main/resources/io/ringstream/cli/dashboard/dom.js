// Creates and updates elements. Text only ever becomes a text node, so no name can turn into markup.

const isPresent = value => value != null && value !== false;

function populateElement(element, attributes, children) {
  Object.entries(attributes).filter(([, value]) => isPresent(value))
    .forEach(([name, value]) => element.setAttribute(name, value));
  children.flat(2).filter(isPresent).forEach(child => element.append(child));
  return element;
}

/** Attributes and children that are null, undefined or false are omitted. */
export const createHtml = (tag, attributes, ...children) =>
  populateElement(document.createElement(tag), attributes, children);

export const createSvg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const createBadge = (className, text) => createHtml('span', {class: `badge ${className}`}, text);

/** A long name wraps after a separator where it can. */
export const renderName = name =>
  createHtml('bdi', {}, name.split(/(?<=[.:_/+])/).flatMap(part => [part, createHtml('wbr', {})]));

export const createNote = text => createHtml('p', {class: 'note'}, text);

/** Changes only what differs, so that scroll position, focus, selection and tooltips survive. */
export function updateContent(id, ...content) {
  patchChildren(document.getElementById(id), createHtml('div', {}, ...content));
}

function patchChildren(current, target) {
  const currentNodes = [...current.childNodes];
  const targetNodes = [...target.childNodes];
  currentNodes.slice(targetNodes.length).forEach(node => node.remove());
  targetNodes.forEach((node, i) => (i < currentNodes.length ? patchNode(currentNodes[i], node) : current.append(node)));
}

function patchNode(current, target) {
  if (current.isEqualNode(target)) return;
  if (current.nodeName !== target.nodeName || !(current instanceof Element)) return current.replaceWith(target);
  current.getAttributeNames().filter(name => !target.hasAttribute(name)).forEach(name => current.removeAttribute(name));
  target.getAttributeNames().forEach(name => current.setAttribute(name, target.getAttribute(name)));
  patchChildren(current, target);
}
