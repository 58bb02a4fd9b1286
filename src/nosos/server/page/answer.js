// One note's answer: any doubt first, then the diseases, each with its evidence.

import { bar, button, byId, diseaseName, fill, make } from "./elements.js";
import { showFindings } from "./findings.js";
import { fieldText, percent, say, translated } from "./language.js";
import { SIDES, bringIntoBox, goTo, showNote, sideOf } from "./note.js";

export const hasSeveral = ({ diagnoses }) => diagnoses.some((diagnosis) => "selected" in diagnosis);

export function showAnswer(answer, model) {
  const choices = answer.diagnoses.map((diagnosis, rank) => choice(answer, diagnosis, rank));
  fill(byId("doubt"), answer.uncertain && doubt(answer));
  fill(byId("lead"), lead(answer));
  fill(byId("diagnoses"), choices);
  fill(byId("unexplained"), !answer.uncertain && unexplained(answer));
  const isCovered = model.calibration && answer.differential?.length > 0 && !answer.uncertain;
  fill(byId("calibrated"), isCovered && calibrated(answer, model));
  showFindings(answer.entities);
  showNote(answer);
}

const doubt = (answer) => [
  make("strong", say(answer.diagnoses.length ? "unsure" : "noSuggestion")),
  translated(answer.reason),
  unexplained(answer),
];

function lead(answer) {
  if (answer.uncertain) return answer.diagnoses.length > 0 && say("nearest");
  return hasSeveral(answer) && say("several");
}

function unexplained({ diagnoses, unexplained: spans = [] }) {
  const chips = spans.map((span) => button("chip", () => goTo(span), make("bdi.unexplained", span.text)));
  return spans.length > 0 && [make("p", say("unexplained", diagnoses[0])), make("div.row", chips)];
}

function choice(answer, diagnosis, rank) {
  const { probability, evidence = [], selected, unlearned } = diagnosis;
  const radio = Object.assign(make("input"), { type: "radio", name: "diagnosis", checked: rank === answer.chosen });
  radio.onchange = () => {
    answer.chosen = rank;
    showNote(answer);
    bringIntoBox(evidence.find((span) => !span.field));
  };
  const tags = [
    selected && !answer.uncertain && make("span.tag.selected", say("selected")),
    unlearned && make("span.tag", say("unlearned")),
  ];
  // A probability weighs only the known diseases against each other, so it misleads when none of them fits.
  const share = !answer.uncertain && [make("span.share", percent(probability)), bar(probability)];
  const line = make("label", radio, make("span", make("span.name", diseaseName(diagnosis)), tags), share);
  const sides = SIDES.map((side) => {
    const spans = evidence.filter((span) => sideOf(span) === side);
    return spans.length > 0 && [make("dt", say(side)), make("dd.row", spans.map(clue))];
  });
  return make("div.diagnosis", line, make("dl.grounds", sides));
}

function clue(span) {
  const style = `chip.${sideOf(span)}`;
  if (span.field) return make(`bdi.${style}`, fieldText(span.field, span.text));
  const assertion = span.assertion && make("small", say(`assertion.${span.assertion}`));
  const chip = button(style, () => goTo(span), make("bdi", span.text), assertion);
  if (span.topic !== undefined) chip.title = say("topic", { number: span.topic + 1 });
  return chip;
}

function calibrated(answer, { calibration }) {
  const coverage = `${Number((100 * calibration.coverage).toFixed(2))}%`;
  const labels = answer.differential.map((label) => make("bdi.chip", label));
  return [say(hasSeveral(answer) ? "calibratedSeveral" : "calibrated", { coverage }), make("span.row", labels)];
}
