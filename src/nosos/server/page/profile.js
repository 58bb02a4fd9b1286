// What the model has learned about one disease: what its notes name more often than the other notes do.

import { make } from "./elements.js";
import { fieldText, say } from "./language.js";

const MOST_ROWS = 8;

export function profile(disease) {
  const { findings, other_terms: otherTerms, fields, recorded_with: companions, look_alikes: lookAlikes } = disease;
  const sizes = { of: disease.notes, other_of: disease.other_notes };
  const table = (heading, entries, name) => {
    const rows = entries.slice(0, MOST_ROWS).map((entry) => row(name(entry), { ...sizes, ...entry }));
    return rows.length > 0 && make("table", header(heading), make("tbody", rows));
  };
  const tables = [
    table("profileFindings", findings, term),
    table("profileTerms", otherTerms, term),
    table("profileFields", fields, ({ field, value }) => make("bdi", fieldText(field, value))),
    table("profileCompanions", companions, named),
  ];
  if (!tables.some(Boolean)) return make("p.faint", say("noProfile"));
  const chips = lookAlikes.map((other) => make("span.chip", named(other)));
  const alike = chips.length > 0 && make("p.row", make("span.faint", say("lookAlikes")), chips);
  return make("div.profile", tables, alike, make("p.faint", say("profileHelp")));
}

const named = ({ label, title }) => make("bdi", title && !label.includes(title) ? `${label} ${title}` : label);
const term = ({ term, assertion }) => [
  make("bdi", term),
  assertion !== "present" && make("span.tag", say(`assertion.${assertion}`)),
];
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
