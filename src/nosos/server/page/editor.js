// The form in which a note and its fields, such as age and sex, are entered.

import { button, byId, fill, isChinese, make } from "./elements.js";
import { fieldName, fieldText, fieldValue, inChinese, say } from "./language.js";

const fieldInputs = () => Array.from(byId("fields").querySelectorAll("[name]"));

/** As the API takes it. */
export function currentNote() {
  const filled = fieldInputs().filter((input) => input.value.trim());
  return { text: byId("text").value, fields: Object.fromEntries(filled.map(({ name, value }) => [name, value])) };
}

export function setNote({ text, fields = {} }) {
  byId("text").value = text;
  byId("text").setSelectionRange(0, 0);
  for (const input of fieldInputs()) input.value = fields[input.name] ?? "";
}

export function showFields(names) {
  const { fields } = currentNote();
  fill(byId("fields"), names.map((name) => field(name, fields[name] ?? "")));
}

function field(name, value) {
  const options = ["", "female", "male"].map((sex) => new Option(fieldValue(sex), sex));
  const input = name === "sex" ? make("select", options) : make("input");
  Object.assign(input, { name, value, autocomplete: "off", spellcheck: false });
  return make("label", make("bdi.faint", fieldName(name)), input);
}

/** The fields that an answer was given for. */
export const fieldChips = ({ fields }) => Object.entries(fields).map((pair) => make("bdi.chip", fieldText(...pair)));

/** Those in the page's language, if the model suits any. */
export function exampleButtons(examples, choose) {
  const own = examples.filter((text) => isChinese(text) === inChinese());
  return (own.length ? own : examples).map((text, place) =>
    button("quiet", () => choose({ text }), say("example", { number: place + 1 })),
  );
}
