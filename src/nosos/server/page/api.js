// Calls to the server. The token lives only in this module's memory.

const PATIENCE_MS = 20_000;
const CHARACTERS_PER_MS = 25; // a long note is given longer
const TROUBLES = { 413: "tooLong", 422: "refused", 503: "busy" };
let token = "";

/** Why a call failed. The message is the key of a phrase, and `detail` is what the server said. */
export class Trouble extends Error {
  constructor(phrase, { detail = "", locked = false } = {}) {
    super(phrase);
    Object.assign(this, { detail, locked });
  }
}

export function useToken(given) {
  token = given.trim().replace(/[^!-~]/g, "?"); // a header holds only ASCII
}

export async function call(path, json) {
  const body = json && JSON.stringify(json);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const waiting = new AbortController();
  const timer = setTimeout(() => waiting.abort(), PATIENCE_MS + (body?.length ?? 0) / CHARACTERS_PER_MS);
  try {
    const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal: waiting.signal });
    if (response.ok) return await response.json();
    if (response.status === 401) throw new Trouble(token && "wrongToken", { locked: true });
    const { detail } = await response.json().catch(() => ({}));
    throw new Trouble(TROUBLES[response.status] ?? "failed", { detail });
  } catch (error) {
    throw error instanceof Trouble ? error : new Trouble(waiting.signal.aborted ? "noReply" : "unreachable");
  } finally {
    clearTimeout(timer);
  }
}
