// The form in which a clinician gives the final diagnosis, for the model to learn.

import { hasSeveral } from "./answer.js";
import { byId, diseaseName, fill, make } from "./elements.js";
import { say } from "./language.js";

const folded = (label) => label.trim().toLowerCase();
const ticked = () => Array.from(byId("ticks").querySelectorAll(":checked"), (box) => box.value);
let suggested = []; // the labels that saving would confirm
let known = new Set();
let several = false;

export const changedModel = (saved) => ["learned", "corrected"].includes(saved?.outcome);

/** Fill the form with the suggestion. An unsure model proposes nothing. */
export function propose(answer, model) {
  several = hasSeveral(answer);
  const sure = answer.uncertain ? [] : answer.diagnoses;
  suggested = sure.filter((diagnosis, rank) => diagnosis.selected ?? rank === 0).map(({ label }) => label);
  known = new Set([...model.diseases, ...answer.diagnoses].map(({ label }) => folded(label)));
  fill(byId("known"), model.diseases.map(({ label, title }) => new Option(title, label)));
  fill(byId("ticks"), several && answer.diagnoses.map(tick));
  byId("final").value = several ? "" : (suggested[0] ?? "");
}

/** Choosing a disease in the list offers it as the diagnosis. */
export function offer({ label }) {
  if (!several) byId("final").value = label;
}

export function finalLabels() {
  const typed = several ? byId("final").value.split(/[;；]/) : [byId("final").value];
  return [...ticked(), ...typed.map((label) => label.trim()).filter(Boolean)];
}

/** `saved` is what the model has been taught from this note, if anything. */
export function showFeedback(saved) {
  const labels = finalLabels();
  const added = labels.filter((label) => !known.has(folded(label)));
  const confirms = labels.map(folded).join() === suggested.map(folded).join();
  byId("teach").hidden = Boolean(saved);
  byId("undo").hidden = !saved;
  byId("save").disabled = labels.length === 0;
  fill(byId("final-label"), say(several ? "otherDiagnoses" : "finalDiagnosis"));
  fill(byId("save"), say(added.length ? "addDisease" : confirms && labels.length ? "confirm" : "correct"));
  fill(byId("new-disease"), added.length > 0 && say("isNew", { labels: added.join("; ") }));
  fill(byId("undo"), say(changedModel(saved) ? "undo" : "back"));
  fill(byId("saved"), saved && say(`saved.${saved.outcome}`, { labels: saved.labels.join("; ") }));
}

function tick(diagnosis) {
  const box = Object.assign(make("input"), { type: "checkbox", value: diagnosis.label });
  box.checked = suggested.includes(diagnosis.label);
  return make("label", box, make("span", diseaseName(diagnosis)));
}
