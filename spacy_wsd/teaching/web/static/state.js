// What this tab shows, and the ways in which it changes.

import { call, deliver, insist } from "./connection.js";
import { $ } from "./dom.js";
import { lockNote, markedSpans } from "./note.js";
import { describe, senseLabel } from "./wording.js";

/** No one reads a card in fewer milliseconds, so a key pressed sooner was meant for the last one. */
const READING_TIME = 400;

export const state = {
  view: { audit: false, term: null }, // what to ask about
  overview: null, // the terms, the audit, and this expert's latest action
  card: null,
  end: null, // why there is no card
  isChosen: false, // whether the card was opened from a list
  onAnswered: null, // goes back to that list
  notice: null,
  isBusy: true,
};

/** Sends "card" and "overview" when those have changed. */
export const changes = new EventTarget();

let readingTimer;

export const termNamed = (name) => state.overview.terms.find((term) => term.name === name);
export const currentTerm = () =>
  termNamed(state.card?.term ?? state.view.term) ?? state.overview.terms[0];
export const isReady = () => document.body.hasAttribute("data-ready");

/** Take in a reply of the server. */
function take(reply, { isChosen = false, onAnswered = null } = {}) {
  state.overview = reply.overview;
  state.notice = null;
  if (reply.overruled) {
    const { sense, who } = reply.overruled;
    state.notice = `Saved, in place of “${senseLabel(sense)}”, which ${who} gave in another window.`;
  } else if ("undone" in reply) {
    state.notice = reply.undone ? `Undid ${describe(reply.undone)}` : "That was undone already.";
  }
  if ("card" in reply) {
    Object.assign(state, { card: reply.card, end: reply.end, isChosen, onAnswered });
    changes.dispatchEvent(new Event("card"));
  }
  changes.dispatchEvent(new Event("overview"));
}

/** Wait for a request. No answer is taken meanwhile, nor until its card has been on show a moment. */
async function exclusively(request, options) {
  clearTimeout(readingTimer);
  state.isBusy = true;
  lockNote(true);
  document.body.removeAttribute("data-ready");
  $("main").ariaBusy = "true";
  $("problem").textContent = "";
  try {
    take(await request, options);
  } finally {
    state.isBusy = false;
    lockNote(!state.card);
    $("main").ariaBusy = "false";
    readingTimer = setTimeout(() => document.body.setAttribute("data-ready", ""), READING_TIME);
  }
}

function checkIdle() {
  if (state.isBusy) throw new Error("The last step has not been saved yet. Try again in a moment.");
}

export function showProblem(error) {
  $("problem").textContent = error.message;
  if (state.overview) changes.dispatchEvent(new Event("overview"));
  else $("end").hidden = true;
}

export async function begin(view) {
  state.view = view;
  await exclusively(insist("ask", { view })).catch(showProblem);
}

/** Turn to the audit, to one term, or to whichever term needs answers most. */
export async function turnTo({ audit = false, term = null }) {
  if (!state.isBusy) await begin({ audit, term });
}

export async function answer(sense) {
  const { card, view, onAnswered } = state;
  const values = { view, term: card.term, key: card.key, sense, highlights: markedSpans() };
  const replaces = card.earlier?.number ?? null;
  const request = deliver("answer", { ...values, replaces }, `answer “${senseLabel(sense)}”`);
  await exclusively(request).then(onAnswered, showProblem);
}

export async function undo(number) {
  checkIdle();
  await exclusively(deliver("undo", { number }, "undo"));
}

/** Put a mention from a list on the card. */
export async function choose({ term, key }, onAnswered = null) {
  checkIdle();
  await exclusively(call("show", { term, key }), { isChosen: true, onAnswered });
}

/** Make a request that changes senses or cues, or saves. The card stays, with its highlights. */
export async function change(name, values) {
  checkIdle();
  await exclusively(call(name, values));
}

export async function startAudit(size) {
  checkIdle();
  const request = call("start_audit", { size }).then((reply) => {
    state.view = { audit: true, term: null };
    return reply;
  });
  await exclusively(request);
}
