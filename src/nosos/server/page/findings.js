// The findings that the note names, grouped by whether the patient has them.

import { byId, fill, make } from "./elements.js";
import { say } from "./language.js";

const GROUPS = ["present", "negated", "uncertain", "historical", "family", "hypothetical", "mentioned"];
// That a note names a test or a site does not make it a positive finding.
const DETAILS = ["body_part", "place", "feature", "test", "measurement", "duration"];

export function showFindings(entities) {
  fill(byId("entities"), entities.length ? findings(entities) : make("p.faint", say("noFindings")));
}

function findings(entities) {
  const groupOf = ({ assertion, type }) =>
    (assertion === "present" && DETAILS.includes(type)) || type === "duration" ? "mentioned" : assertion;
  const groups = GROUPS.map((group) => {
    const own = entities.filter((entity) => groupOf(entity) === group);
    const distinct = new Map(own.map((entity) => [entity.text.toLowerCase(), entity]));
    const list = make("dd.row", Array.from(distinct.values(), finding));
    return own.length > 0 && make(`div.${group}`, make("dt", say(`assertion.${group}`)), list);
  });
  return make("dl", groups);
}

function finding({ text, type, cue }) {
  const name = say(`type.${type}`) ?? type;
  const obvious = type === "symptom" || DETAILS.includes(type);
  const chip = make("span.chip", make("bdi", text), !obvious && make("small", name));
  chip.title = cue ? `${name} · ${say("cue", { cue })}` : name;
  return chip;
}
