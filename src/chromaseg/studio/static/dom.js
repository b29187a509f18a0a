// Elements are built from properties, never from markup, so users' text stays text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Leaves a control alone while the user is in it.
export function showValue(control, value) {
  if (document.activeElement !== control && control.value !== String(value)) control.value = value;
}

// Leaves unchanged text alone, so that it stays selected and is not announced again.
export function showText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function showChildren(parent, children) {
  const isSame = children.length === parent.children.length && children.every((x, i) => x === parent.children[i]);
  if (!isSame) parent.replaceChildren(...children);
}

export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const counted = (count, noun) => `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
