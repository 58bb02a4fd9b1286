// The page's own words, in the reader's language.

const words = await (await fetch("page/words.json")).json();
const preferred = new URLSearchParams(location.search).get("lang") ?? navigator.language;
let language = preferred.startsWith("zh") ? "zh" : "en";

/** A phrase with its {places} filled in. The key `name.one` is used where `count` is 1. */
export function say(key, values = {}) {
  const phrase = (values.count === 1 && words[language][`${key}.one`]) || words[language][key];
  return phrase?.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en"));
}

/** A sentence that the server gave in English. */
export const translated = (sentence) => words[`reasons.${language}`]?.[sentence] ?? sentence;

/** Usual fields and their values have words in both languages. Any other is shown as the model names it. */
export const fieldName = (field) => say(`field.${field}`) ?? field;
export const fieldValue = (value) => say(`value.${value}`) ?? value;
export const fieldText = (field, value) => say("fieldText", { field: fieldName(field), value: fieldValue(value) });

/** Rounding never claims certainty. */
export function percent(share) {
  const whole = Math.round(100 * share);
  return whole < 1 ? "<1%" : whole > 99 ? ">99%" : `${whole}%`;
}

export const inChinese = () => language === "zh";

export function switchLanguage() {
  language = language === "en" ? "zh" : "en";
  history.replaceState(null, "", `?lang=${language}${location.hash}`);
}

export function showWords() {
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say(element.dataset.say);
}
