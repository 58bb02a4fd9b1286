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

export const button = (selector, onclick, ...children) =>
  Object.assign(make(`button.${selector}`, children), { type: "button", onclick });

/** A line that opens on a click. `content` is called then, and may return a promise. */
export function disclosure(summary, content) {
  const body = make("div");
  const details = make("details", make("summary", summary), body);
  details.ontoggle = async () => details.open && fill(body, await content());
  return details;
}

export function bar(share) {
  const filled = make("span");
  filled.style.width = `${100 * share}%`;
  return make("span.bar", filled);
}

export const isChinese = (text) => /\p{Script=Han}/u.test(text);

/** A disease's name and code. A label that is only a code is shown by its title. */
export function diseaseName({ label, code, title }) {
  const bare = (text) => text.replace(/^\w+:|[.\s]/g, "").toUpperCase();
  const name = code && bare(label).startsWith(bare(code)) ? title || label : label;
  return [code && code !== name && [make("code", code), " "], make("bdi", name)];
}
