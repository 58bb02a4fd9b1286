// Everything on the page is built here, from elements and text nodes, so users' text is never parsed as HTML.

export const byId = (id) => document.getElementById(id);

/** `make("span.tag", "text", child)`. Children that are false, null or undefined are left out. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

export function bar(share) {
  const filled = make("span");
  filled.style.width = `${100 * share}%`;
  return make("span.bar", filled);
}

export const isChinese = (text) => /\p{Script=Han}/u.test(text);
