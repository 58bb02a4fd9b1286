// What the model has learned about one disease: what its notes name more often than the other notes do.

import { make } from "./elements.js";
import { fieldText, say } from "./language.js";

const MOST_ROWS = 8;

export function profile(disease) {
  const { findings, other_terms: otherTerms, fields, recorded_with: companions, look_alikes: lookAlikes } = disease;
  const sizes = { of: disease.notes, other_of: disease.other_notes };
  const table = (heading, entries, name) =>
    entries.length > 0 &&
    make("table", header(heading), make("tbody", entries.slice(0, MOST_ROWS).map((one) => row(name(one), { ...sizes, ...one }))));
  const tables = [
    table("profileFindings", findings, term),
    table("profileTerms", otherTerms, term),
    table("profileFields", fields, ({ field, value }) => make("bdi", fieldText(field, value))),
    table("profileCompanions", companions, named),
  ];
  if (!tables.some(Boolean)) return make("p.faint", say("noProfile"));
  const alike = lookAlikes.length > 0 && [make("span.faint", say("lookAlikes")), lookAlikes.map((one) => make("span.chip", named(one)))];
  return make("div.profile", tables, make("p.row", alike), make("p.faint", say("profileHelp")));
}

const named = ({ label, title }) => make("bdi", title && !label.includes(title) ? `${label} ${title}` : label);
const term = ({ term, assertion }) => [make("bdi", term), assertion !== "present" && make("span.tag", say(`assertion.${assertion}`))];
const cell = (scope, content) => Object.assign(make("th", content), { scope });
const header = (heading) =>
  make("thead", make("tr", [heading, "itsNotes", "otherNotes", "oddsRatio"].map((key) => cell("col", say(key)))));
const rounded = (value) => Number(value.toPrecision(2)).toLocaleString("en");

/** The server withholds a count from 1 to 4, and can give only an upper bound for a long term. */
function row(name, { notes, of, other_notes: others, other_of: otherOf, odds_ratio: ratio, low, high, exact = true }) {
  const share = (count, total) => `${exact ? "" : "≤"}${count}/${total}`;
  const interval = make("small.faint", `(${rounded(low)}–${rounded(high)})`);
  return make(
    "tr",
    cell("row", name),
    make("td", share(notes, of)),
    make("td", others === null ? `<5/${otherOf}` : share(others, otherOf)),
    make("td", rounded(ratio), interval),
  );
}
