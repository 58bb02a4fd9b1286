// What the page holds, and what changes it. Notes and the token live only in this page's memory.

import { showAnswer } from "./answer.js";
import { byId, fill, isChinese, make } from "./elements.js";
import { showKnowledge } from "./knowledge.js";
import { say, showWords, switchLanguage } from "./language.js";

const TOP = 5;
const examples = await (await fetch("page/examples.json")).json();
const text = byId("text");
const state = { token: "", locked: false, trouble: null, model: null, topics: null, answer: null };
let asked = 0; // an answer is shown only if the note has not changed since it was asked for

class Trouble extends Error {}

async function call(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (state.token) headers.Authorization = `Bearer ${state.token}`;
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(path, { headers, ...request });
  state.locked = response.status === 401;
  if (state.locked) throw new Trouble(state.token && "wrongToken");
  if (!response.ok) throw new Trouble([413, 422].includes(response.status) ? "tooLong" : "failed");
  return response.json();
}

async function attempt(action) {
  state.trouble = null;
  try {
    await action();
  } catch (error) {
    state.trouble = error instanceof Trouble ? error.message : "unreachable";
  }
  show();
  if (state.locked) byId("token").select();
}

async function learnOfModel() {
  const model = await call("v1/model");
  state.topics = model.has_topics && location.hash === "#model" ? await call("v1/topics") : null;
  state.model = model;
}

async function suggest() {
  const [note, mine] = [text.value, ++asked];
  const notes = [{ text: note }];
  byId("ask").ariaBusy = "true";
  await attempt(async () => {
    const [diagnosed, read] = await Promise.all([
      call("v1/diagnose", { notes, top: TOP, explain: true }),
      call("v1/entities", { notes }),
      learnOfModel(),
    ]);
    if (mine === asked) state.answer = { note, ...diagnosed.results[0], ...read.results[0], chosen: 0 };
  });
  byId("ask").ariaBusy = "false";
  if (!state.answer) return;
  (document.querySelector("#diagnoses :checked") ?? byId("ranking-title")).focus();
  scrollTo(0, 0);
}

function edit(note) {
  text.value = note;
  state.answer = null;
  asked++;
  show();
  text.focus();
}

function exampleButtons() {
  const chinese = state.model?.diseases.some((disease) => isChinese(disease.label));
  return examples[chinese ? "zh" : "en"].map((note, place) => {
    const button = make("button.quiet", say("example", { number: place + 1 }));
    button.type = "button";
    button.onclick = () => edit(note);
    return button;
  });
}

function show() {
  const view = location.hash === "#model" ? "model" : "note";
  showWords();
  text.placeholder = say("placeholder");
  byId("language").lang = document.documentElement.lang === "en" ? "zh-Hans" : "en";
  byId("unlock").hidden = !state.locked;
  byId("trouble").hidden = !state.trouble;
  fill(byId("trouble"), state.trouble && say(state.trouble));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = state.locked || !link.ariaCurrent;
  }
  byId("note-view").classList.toggle("has-answer", Boolean(state.answer));
  fill(byId("examples"), !text.value && exampleButtons());
  fill(byId("scope"), state.model && say("scope", { count: state.model.diseases.length }));
  if (state.answer) showAnswer(state.answer, state.model);
  if (state.model && view === "model") showKnowledge(state.model, state.topics);
}

async function open() {
  await attempt(learnOfModel);
  if (!state.answer) text.focus();
}

byId("ask").onsubmit = (event) => {
  event.preventDefault();
  suggest();
};
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  state.token = byId("token").value.trim().replace(/[^!-~]/g, "?"); // a header holds only ASCII
  open();
};
text.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("ask").requestSubmit();
};
text.oninput = () => {
  asked++;
  fill(byId("examples"), !text.value && exampleButtons());
};
byId("edit").onclick = () => edit(text.value);
byId("clear").onclick = () => edit("");
byId("language").onclick = () => {
  switchLanguage();
  show();
};
onhashchange = () => {
  show();
  attempt(learnOfModel);
};
showWords();
open();
