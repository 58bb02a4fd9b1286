// What the model knows: its diseases, its stages and its topics.

import { bar, byId, disclosure, diseaseName, fill, make } from "./elements.js";
import { say } from "./language.js";
import { profile } from "./profile.js";

const MOST_NAMED = 12;
const MOST_LISTED = 50;
const number = (value) => value.toLocaleString("en");

/** `profileOf` fetches a disease's profile, if the model has any. */
export function showKnowledge(model, topics, profileOf) {
  fill(
    byId("model-view"),
    overview(model),
    panel("diseases", diseases(model.diseases, profileOf)),
    make("div.column", trend(model.stages), panel("stages", make("ol", model.stages.map(stage)))),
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
    method: say(`method.${model.has_topics ? "topics" : model.method === "closed-form" ? "words" : "neural"}`),
  };
  const entries = Object.entries(figures);
  return make("dl.overview.panel", entries.map(([name, value]) => make("div", make("dt", say(name)), make("dd", value))));
}

function diseases(known, profileOf) {
  const ranked = [...known].sort((one, other) => other.notes - one.notes);
  const opened = async ({ label }) => (await profileOf(label))?.diseases.map(profile);
  const row = (disease) => {
    const count = make("span.faint", say("stageNotes", { count: disease.notes }));
    const line = make("span.measure", make("span", diseaseName(disease)), bar(disease.notes / ranked[0].notes), count);
    return make("li", profileOf ? disclosure(line, () => opened(disease)) : line);
  };
  const list = make("div");
  const search = Object.assign(make("input"), { type: "search", placeholder: say("find"), ariaLabel: say("find") });
  search.oninput = () => {
    const matches = ({ label, title = "" }) => `${label} ${title}`.toLowerCase().includes(search.value.toLowerCase());
    fill(list, abridged(ranked.filter(matches), MOST_LISTED, (some) => make("ul", some.map(row))));
  };
  search.oninput();
  return [profileOf && make("p.faint", say("openProfile")), known.length > MOST_NAMED && search, list];
}

/** The first few items, and the rest behind a line that opens. */
function abridged(items, most, draw) {
  const rest = items.slice(most);
  return [draw(items.slice(0, most)), rest.length > 0 && disclosure(say("more", { count: rest.length }), () => draw(rest))];
}

function trend(stages) {
  const row = ({ stage, before: { notes, accuracy } }) => {
    const share = make("span.faint", say("trendShare", { share: Math.round(100 * accuracy), notes }));
    return make("li.measure", make("span", say("stage", { number: stage })), bar(accuracy), share);
  };
  const scored = stages.filter((one) => one.before);
  return scored.length > 0 && panel("trend", make("ul", scored.map(row)));
}

function stage({ stage, date, notes, diseases, new_diseases: added }) {
  const known = diseases.length - added.length;
  const summary = [
    say("stageNotes", { count: notes }),
    added.length > 0 && say("stageNew", { count: added.length }),
    known > 0 && say("stageKnown", { count: known }),
  ];
  return make(
    "li",
    make("div.heading", make("h3", say("stage", { number: stage })), make("time.faint", date)),
    make("p.faint", summary.filter(Boolean).join(" · ")),
    abridged(added, MOST_NAMED, (labels) => make("div.row", labels.map((label) => make("bdi.chip", label)))),
  );
}

function topic({ id, words, share }, findings) {
  const confirmed = findings.filter((finding) => finding.topic === id && finding.low > 0);
  const link = ({ label, with_topic: some, notes, others_with_topic: others, other_notes: rest }) =>
    make("li", make("bdi.chip.for", label), make("span.faint", say("link", { some, notes, others, rest })));
  const size = make("span.faint", say("topicShare", { share: Math.round(100 * share) }));
  return make(
    "article",
    make("div.heading", make("h3", say("topic", { number: id + 1 })), size),
    make("p.words", words.slice(0, 10).map((word) => [make("bdi", word), " "])),
    confirmed.length ? make("ul", confirmed.map(link)) : make("p.faint", say("noLink")),
  );
}
