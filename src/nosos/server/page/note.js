// The note as it was read: the evidence marked, denied findings struck out, and unread sections greyed.

import { byId, fill, isChinese, make } from "./elements.js";
import { say } from "./language.js";

export const SIDES = ["for", "against"];
export const sideOf = (span) => (span.weight > 0 ? "for" : "against");
const places = new Map(); // each span's first element in the note

export function showNote({ note, diagnoses, chosen, entities, left_out: leftOut, unexplained = [] }) {
  const { label, evidence = [] } = diagnoses[chosen] ?? {};
  const words = evidence.filter((span) => !span.field);
  const strongest = Math.max(...words.map((span) => Math.abs(span.weight)));
  const denied = entities.filter((entity) => entity.assertion === "negated");
  const characters = Array.from(note.text); // offsets count code points, and a string's indices do not
  const styled = layer(characters.length, [
    [denied, () => make("s")],
    [unexplained, () => make("span.unexplained")],
    [leftOut, unread],
  ]);
  const marked = layer(characters.length, [[words, (span) => mark(span, strongest, label)]]);
  const plain = (start, end) => characters.slice(start, end).join("");

  places.clear();
  const pieces = wrap(marked, 0, characters.length, (start, end) => wrap(styled, start, end, plain));
  fill(byId("marked"), pieces).lang = isChinese(note.text) ? "zh-Hans" : "en";
  const key = (side) => make("span", make(`span.swatch.${side}`), say(`${side}Label`, { label }));
  fill(
    byId("legend"),
    SIDES.filter((side) => words.some((span) => sideOf(span) === side)).map(key),
    words.length > 1 && make("span", say("darker")),
    denied.length > 0 && make("s", say("deniedKey")),
    unexplained.length > 0 && make("span.unexplained", say("unexplainedKey")),
    leftOut.length > 0 && make("span", say("leftOutKey")),
  );
}

/** Scroll the page to a span's words, and point them out. */
export function goTo(span) {
  const element = places.get(span);
  element?.scrollIntoView({ block: "center" });
  element?.animate({ outline: ["3px solid var(--ink)", "3px solid transparent"] }, 1500);
}

/** Scroll only the note's own box to a span, so that the list of diseases stays where it is. */
export function bringIntoBox(span) {
  const [box, element] = [byId("marked"), places.get(span)];
  if (element) box.scrollTop = element.offsetTop - box.clientHeight / 2;
}

/** For each character, the span that covers it and how to draw that. Later kinds of span win. */
function layer(length, kinds) {
  const covers = new Array(length);
  for (const [spans, draw] of kinds) {
    for (const span of spans) covers.fill({ span, draw }, span.start, span.end);
  }
  return covers;
}

/** The stretch cut wherever its cover changes, with each covered piece inside its element. */
function wrap(covers, start, end, content) {
  const pieces = [];
  for (let from = start, to = start; from < end; from = to) {
    const cover = covers[from];
    while (to < end && covers[to] === cover) to++;
    pieces.push(cover ? fill(cover.draw(cover.span), content(from, to)) : content(from, to));
    if (cover && !places.has(cover.span)) places.set(cover.span, pieces.at(-1));
  }
  return pieces;
}

function mark(span, strongest, label) {
  const element = make(`mark.${sideOf(span)}`);
  element.style.setProperty("--strength", Math.abs(span.weight) / strongest);
  element.title = say(`${sideOf(span)}Label`, { label });
  if (span.assertion) element.dataset.tag = say(`assertion.${span.assertion}`);
  return element;
}

function unread({ heading }) {
  const element = make("span.left-out");
  element.dataset.tag = say("leftOut", { heading });
  return element;
}
