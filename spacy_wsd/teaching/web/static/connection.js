// Talking to the server, and keeping an answer until the server has it.

import { $, fill, h } from "./dom.js";

const PING_EVERY = 1000;
const PING_PATIENCE = 10000;
const GONE = [
  "The server is not answering.",
  "Run spacy-wsd teach again, and this page carries on.",
];
const REFUSED = [
  "This page’s address is no longer valid.",
  "Open the address that spacy-wsd teach printed last.",
];

const token = new URLSearchParams(location.search).get("token");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The server's latest word on itself: who is teaching which workspace. */
export const session = {};

let key = null;
let trouble = null;
let unsent = null;

class Unreachable extends Error {}

function report(now) {
  if (now === trouble) return;
  trouble = now;
  drawTrouble();
}

function drawTrouble() {
  $("offline").hidden = !trouble;
  if (!trouble) return;
  const kept = unsent ? `Your ${unsent} is kept.` : "Your answers are safe.";
  fill($("offline"), h("b", trouble[0]), ` ${kept} ${trouble[1]}`);
}

/** The token itself is never sent: while the server is away, another program may hold its port. */
async function keyOfRun(signal) {
  const run = await (await fetch("/run", { signal })).arrayBuffer();
  const method = { name: "HMAC", hash: "SHA-256" };
  const bytes = new TextEncoder().encode(token);
  const secret = await crypto.subtle.importKey("raw", bytes, method, false, ["sign"]);
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", secret, run));
  return [...signature].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function post(name, values, signal) {
  function send() {
    const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
    // The server's clock may differ from this one, so it is told an age and not a time.
    const { givenAt, ...others } = values;
    const body = JSON.stringify({ ...others, age: givenAt && (Date.now() - givenAt) / 1000 });
    const request = { method: "POST", headers, body, signal };
    // The page's own policy would make some browsers send the Origin "null".
    return fetch(`/api/${name}`, { ...request, referrerPolicy: "origin" });
  }
  const response = key && (await send());
  if (response && response.status !== 403) return response;
  key = await keyOfRun(signal);
  return send();
}

/** Make one request. A refusal throws an error whose message is for the expert. */
export async function call(name, values = {}, signal = null) {
  let response, body;
  try {
    response = await post(name, values, signal);
    body = await response.text();
  } catch {
    response = null;
  }
  report(!response ? GONE : response.status === 403 ? REFUSED : null);
  if (trouble) throw new Unreachable(trouble.join(" "));
  if (!response.ok) throw new Error(body);
  return JSON.parse(body);
}

/** Make a request that is safe to repeat, until the server answers it. */
export async function insist(name, values) {
  for (;;) {
    try {
      return await call(name, values);
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      do await pause(PING_EVERY / 4);
      while (trouble);
    }
  }
}

/**
 * Send an answer, a screen or an undo, under an id by which the server knows a repeat.
 * Until it is acknowledged it is also in the browser's storage, so it outlasts this tab. It holds
 * no text of the note.
 */
export async function deliver(name, values, description) {
  const request = { id: crypto.randomUUID(), givenAt: Date.now(), ...values };
  const slot = `${session.id} ${request.id}`;
  unsent = description;
  drawTrouble();
  storage()?.setItem(slot, JSON.stringify([name, request]));
  try {
    return await insist(name, request);
  } finally {
    unsent = null;
    storage()?.removeItem(slot);
  }
}

/** Send what closed tabs have left unsent. */
export async function deliverLeftovers() {
  const leftovers = Object.entries(storage() ?? {})
    .filter(([slot]) => slot.startsWith(`${session.id} `))
    .map(([slot, stored]) => [slot, ...JSON.parse(stored)])
    .sort((a, b) => b[2].givenAt - a[2].givenAt); // the newest first, so that it stands
  for (const [slot, name, request] of leftovers)
    await insist(name, request).finally(() => storage().removeItem(slot));
}

/** Fill in `session`, and from then on notice when the server goes or comes back. */
export async function connect() {
  async function watch() {
    for (;;) {
      await pause(PING_EVERY);
      const known = await call("ping", {}, AbortSignal.timeout(PING_PATIENCE)).catch(() => ({}));
      Object.assign(session, known);
    }
  }
  watch();
  Object.assign(session, await insist("ping"));
}

function storage() {
  try {
    return localStorage;
  } catch {
    return null; // a managed browser may forbid it
  }
}
