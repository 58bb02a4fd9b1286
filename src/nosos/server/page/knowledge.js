// What the model knows: its diseases, its stages and its topics.

import { bar, byId, fill, make } from "./elements.js";
import { say } from "./language.js";

const MOST_NAMED = 12;
const number = (value) => value.toLocaleString("en");

export function showKnowledge(model, topics) {
  fill(
    byId("model-view"),
    overview(model),
    panel("diseases", diseases(model.diseases)),
    panel("stages", make("ol", model.stages.map(stage))),
    topics && panel("topics", make("div.topics", topics.topics.map((one) => topic(one, topics.findings)))),
  );
}

function panel(name, content) {
  const section = make("section.panel", make("h2", say(name)), make("p.faint", say(`${name}Help`)), content);
  return Object.assign(section, { id: name });
}

function overview(model) {
  const figures = {
    diseases: number(model.diseases.length),
    notesLearned: number(model.notes),
    stages: number(model.stages.length),
    notesKept: number(model.notes_kept),
    method: model.method,
  };
  const entries = Object.entries(figures);
  return make("dl.overview.panel", entries.map(([name, value]) => make("div", make("dt", say(name)), make("dd", value))));
}

function diseases(known) {
  const ranked = [...known].sort((one, other) => other.notes - one.notes);
  const row = ({ label, notes }) =>
    make("tr", make("td", make("bdi", label)), make("td", bar(notes / ranked[0].notes)), make("td", number(notes)));
  const header = make("tr", make("th", say("disease")), make("td"), make("th", say("notes")));
  return make("table", make("thead", header), make("tbody", ranked.map(row)));
}

function stage({ stage, date, notes, diseases, new_diseases: added }) {
  const [known, unnamed] = [diseases.length - added.length, added.length - MOST_NAMED];
  const summary = [
    say("stageNotes", { count: notes }),
    added.length > 0 && say("stageNew", { count: added.length }),
    known > 0 && say("stageKnown", { count: known }),
  ];
  return make(
    "li",
    make("div.heading", make("h3", say("stage", { number: stage })), make("time.faint", date)),
    make("p.faint", summary.filter(Boolean).join(" · ")),
    make(
      "div.row",
      added.slice(0, MOST_NAMED).map((label) => make("bdi.chip", label)),
      unnamed > 0 && make("span.faint", say("more", { count: unnamed })),
    ),
  );
}

function topic({ id, words, share }, findings) {
  const confirmed = findings.filter((finding) => finding.topic === id && finding.low > 0);
  const link = ({ label, with_topic: some, notes, others_with_topic: others, other_notes: rest }) =>
    make("li", make("bdi.chip.for", label), make("span.faint", say("link", { some, notes, others, rest })));
  const size = make("span.faint", say("topicShare", { share: Math.round(100 * share) }));
  return make(
    "article",
    make("div.heading", make("h3", say("topic", { number: id })), size),
    make("p.words", words.slice(0, 10).map((word) => [make("bdi", word), " "])),
    confirmed.length ? make("ul", confirmed.map(link)) : make("p.faint", say("noLink")),
  );
}
