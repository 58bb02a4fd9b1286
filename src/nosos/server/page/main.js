// What the page holds, and what changes it. Notes live only in this page's memory.

import { showAnswer } from "./answer.js";
import { Trouble, call, useToken } from "./api.js";
import { currentNote, exampleButtons, fieldChips, setNote, showFields } from "./editor.js";
import { button, byId, fill } from "./elements.js";
import { changedModel, finalLabels, offer, propose, showFeedback } from "./feedback.js";
import { showKnowledge } from "./knowledge.js";
import { inChinese, say, showWords, switchLanguage } from "./language.js";

const TOP = 5;
const LONGEST_NOTE = 1_000_000;
const WATCH_MS = 5000;
const text = byId("text");
const state = {
  service: null, // what the server offers with its present model
  model: null,
  answer: null,
  saved: null, // what the model has been taught from this note
  cleared: null, // the note that "New note" removed, and what was taught from it
  trouble: null,
  working: 0,
};
let edits = 0; // an answer is shown only if the note has not changed since it was asked for
const view = () => (location.hash === "#model" ? "model" : "note");

/** Runs an action that calls the server, and shows that it is under way, or why it failed. */
async function attempt(action) {
  state.trouble = null;
  state.working++;
  showFrame();
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof Trouble)) throw error;
    state.trouble = error;
  } finally {
    state.working--;
    showFrame();
    if (state.trouble?.locked) byId("token").select();
    else if (state.trouble) byId("trouble").scrollIntoView({ block: "nearest" });
  }
}

async function followModel() {
  const service = await call("v1/service");
  if (service.version === state.service?.version) return;
  const model = await call("v1/model");
  if (service.fields.join() !== state.service?.fields.join()) showFields(service.fields);
  Object.assign(state, { service, model });
}

/** Null if the note has changed meanwhile. */
async function answerTo(note) {
  const mine = edits;
  await followModel();
  const { version, fields } = state.service;
  note = { ...note, fields: Object.fromEntries(Object.entries(note.fields).filter(([name]) => fields.includes(name))) };
  const [diagnosed, read] = await Promise.all([
    call("v1/diagnose", { notes: [note], top: TOP, explain: true }),
    call("v1/entities", { notes: [note], leave_out: true }),
  ]);
  return mine === edits ? { note, version, chosen: 0, ...read.results[0], ...diagnosed.results[0] } : null;
}

async function suggest() {
  if (Array.from(text.value).length > LONGEST_NOTE) throw new Trouble("tooLong");
  edits++;
  const answer = await answerTo(currentNote());
  if (!answer) return;
  state.answer = answer;
  propose(answer, state.model);
  showContent();
  (byId("diagnoses").querySelector(":checked") ?? byId("ranking-title")).focus();
  byId("marked").scrollTop = 0;
  scrollTo(0, 0);
}

/** An answer never stands under another model than the one that gave it. */
async function renewAnswer() {
  await followModel();
  const old = state.answer;
  if (!old || old.version === state.service.version) return;
  const answer = await answerTo(old.note).catch((error) => {
    if (state.answer === old) state.answer = null;
    showFrame();
    throw error;
  });
  if (!answer || state.answer !== old) return;
  const gist = ({ uncertain, diagnoses }) => [uncertain, diagnoses[0]?.label].join();
  const label = old.diagnoses[old.chosen]?.label;
  answer.changed = old.changed || gist(answer) !== gist(old);
  if (gist(answer) === gist(old)) answer.chosen = Math.max(answer.diagnoses.findIndex((one) => one.label === label), 0);
  else if (!byId("teach").contains(document.activeElement)) propose(answer, state.model);
  const hadFocus = byId("diagnoses").contains(document.activeElement);
  state.answer = answer;
  showContent();
  if (hadFocus) byId("diagnoses").querySelector(":checked")?.focus({ preventScroll: true });
}

async function teach() {
  const note = { ...state.answer.note, id: byId("record").value.trim() || null, labels: finalLabels() };
  const mine = edits;
  const { results } = await call("v1/feedback", { notes: [note] });
  if (mine !== edits) return;
  state.saved = { ...results[0], ...note };
  showFrame();
  byId("undo").focus();
  await renewAnswer();
}

async function undo() {
  if (changedModel(state.saved)) await call("v1/feedback/undo", { notes: [state.saved] });
  state.saved = null;
  showFrame();
  byId("final").focus();
  await renewAnswer();
}

function edit(note, { saved = null, record = "" } = {}) {
  Object.assign(state, { answer: null, trouble: null, saved });
  byId("record").value = record;
  edits++;
  setNote(note);
  showFrame();
  text.focus();
  text.scrollTop = 0;
}

const teaching = () => ({ saved: state.saved, record: byId("record").value });

/** All that is cheap to draw, and holds nothing that the reader has opened or chosen. */
function showFrame() {
  const { service, model, answer, cleared, trouble, working } = state;
  byId("unlock").hidden = !trouble?.locked;
  byId("trouble").hidden = !trouble?.message;
  fill(byId("trouble"), trouble?.message && say(trouble.message, trouble));
  fill(byId("working"), working > 0 && say("working"));
  byId("ask").ariaBusy = String(working > 0);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view()}` ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = trouble?.locked || !link.ariaCurrent;
  }
  byId("note-view").classList.toggle("has-answer", Boolean(answer));
  const restore = cleared && button("quiet", () => edit(cleared.note, cleared), say("restore"));
  fill(byId("examples"), !text.value && [restore, exampleButtons(service?.examples ?? [], edit)]);
  fill(byId("scope"), model && say("scope", { count: model.diseases.length }));
  fill(byId("changed"), answer?.changed && say("changed"));
  byId("feedback").hidden = !service?.learns;
  if (answer) showFeedback(state.saved);
}

function showContent() {
  showFrame();
  if (!state.answer) return;
  fill(byId("given"), fieldChips(state.answer.note));
  showAnswer(state.answer, state.model);
}

async function openView() {
  await renewAnswer();
  if (view() !== "model") return;
  const topics = state.model.has_topics ? await call("v1/topics") : null;
  const profileOf = (disease) => attempt(() => call(`v1/profile?${new URLSearchParams({ disease })}`));
  showKnowledge(state.model, topics, state.service.has_profiles && profileOf);
}

async function start() {
  showWords();
  text.placeholder = say("placeholder");
  byId("language").lang = inChinese() ? "en" : "zh-Hans";
  showFields(state.service?.fields ?? []);
  showContent();
  await attempt(openView);
}

function onSubmit(id, action) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

onSubmit("ask", () => attempt(suggest));
onSubmit("teach", () => state.working || attempt(teach));
onSubmit("unlock", async () => {
  useToken(byId("token").value);
  await start();
  if (!state.answer) text.focus();
});
text.onkeydown = (event) => {
  // While an input method is composing, Enter belongs to it.
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) byId("ask").requestSubmit();
};
byId("ask").oninput = () => {
  edits++;
  Object.assign(state, { trouble: null, saved: null });
  showFrame();
};
byId("teach").oninput = showFrame;
byId("diagnoses").onchange = () => {
  offer(state.answer.diagnoses[state.answer.chosen]);
  showFrame();
};
byId("undo").onclick = () => state.working || attempt(undo);
byId("edit").onclick = () => edit(currentNote(), teaching());
byId("clear").onclick = () => {
  state.cleared = { note: currentNote(), ...teaching() };
  edit({ text: "" });
};
byId("language").onclick = () => {
  switchLanguage();
  start();
};
onhashchange = () => attempt(openView);
setInterval(() => {
  if (state.answer && !state.working && !document.hidden) renewAnswer().catch(() => {}); // it is tried again
}, WATCH_MS);
start();
text.focus();
