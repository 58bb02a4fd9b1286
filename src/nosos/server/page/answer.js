// One note's answer: the differential, the evidence marked in the note, and the findings.

import { bar, byId, fill, isChinese, make } from "./elements.js";
import { percent, say, translated } from "./language.js";

const GROUPS = ["present", "negated", "uncertain", "historical", "family", "hypothetical", "mentioned"];
const SIDES = ["for", "against"];
// That a note names a test or a site does not make it a positive finding.
const DETAILS = ["body_part", "place", "feature", "test", "measurement", "duration"];

export function showAnswer(answer, model) {
  byId("ranking").classList.toggle("unsure", answer.uncertain);
  const doubt = say(answer.diagnoses.length ? "unsure" : "noSuggestion");
  fill(byId("doubt"), answer.uncertain && [make("strong", doubt), translated(answer.reason)]);
  fill(byId("diagnoses"), answer.diagnoses.map((diagnosis, rank) => choice(answer, diagnosis, rank)));
  fill(byId("calibrated"), model.calibration && answer.differential?.length > 0 && calibrated(answer, model));
  fill(byId("entities"), answer.entities.length ? findings(answer.entities) : make("p.faint", say("noFindings")));
  showEvidence(answer);
}

function choice(answer, { label, probability, evidence }, rank) {
  const radio = Object.assign(make("input"), { type: "radio", name: "diagnosis", checked: rank === answer.chosen });
  radio.onchange = () => {
    answer.chosen = rank;
    showEvidence(answer);
  };
  const line = make("label", radio, make("bdi.name", label), make("span.share", percent(probability)), bar(probability));
  const sides = SIDES.map((side) => {
    const spans = evidence.filter((span) => sideOf(span) === side);
    return spans.length > 0 && [make("dt", say(side)), make("dd.row", spans.map(clue))];
  });
  return make("div.diagnosis", line, make("dl.grounds", sides));
}

const sideOf = (span) => (span.weight > 0 ? "for" : "against");

function clue(span) {
  const assertion = span.assertion && make("small", say(`assertion.${span.assertion}`));
  const chip = make(`span.chip.${sideOf(span)}`, make("bdi", span.text), assertion);
  if (span.topic !== undefined) chip.title = say("topic", { number: span.topic });
  return chip;
}

function calibrated({ differential }, { calibration }) {
  const coverage = `${Number((100 * calibration.coverage).toFixed(2))}%`;
  const labels = differential.map((label) => make("bdi.chip", label));
  return [say("calibrated", { coverage }), make("span.row", labels)];
}

function showEvidence({ note, diagnoses, chosen }) {
  const { label, evidence = [] } = diagnoses[chosen] ?? {};
  const characters = Array.from(note); // offsets count code points, and a string's indices do not
  const strongest = Math.max(...evidence.map((span) => Math.abs(span.weight)));
  const pieces = [];
  let done = 0;
  for (const span of [...evidence].sort((one, other) => one.start - other.start)) {
    const mark = make(`mark.${sideOf(span)}`, characters.slice(span.start, span.end).join(""));
    mark.style.setProperty("--strength", Math.abs(span.weight) / strongest);
    mark.title = say(`${sideOf(span)}Label`, { label });
    pieces.push(characters.slice(done, span.start).join(""), mark);
    done = span.end;
  }
  fill(byId("marked"), pieces, characters.slice(done).join("")).lang = isChinese(note) ? "zh-Hans" : "en";
  const key = (side) => make("span", make(`span.swatch.${side}`), say(`${side}Label`, { label }));
  const sides = SIDES.filter((side) => evidence.some((span) => sideOf(span) === side));
  fill(byId("legend"), sides.map(key), evidence.length > 1 && make("span", say("darker")));
}

function findings(entities) {
  const groupOf = ({ assertion, type }) =>
    assertion === "present" && DETAILS.includes(type) ? "mentioned" : assertion;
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
