// What the model has learned about one disease.

import { make } from "./elements.js";
import { say } from "./language.js";

export function profile() {
  return make("p.faint", say("noProfile"));
}
