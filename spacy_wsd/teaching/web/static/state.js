// What this tab shows, and the ways in which it changes.

import { call, deliver, insist } from "./connection.js";
import { $ } from "./dom.js";
import { lockNote, markedSpans } from "./note.js";
import { describe, senseLabel } from "./wording.js";

/** No one reads a card in fewer milliseconds, so a key pressed sooner was meant for the last one. */
const READING_TIME = 400;

/** The height in pixels of all that stands above and below the grid's lines. */
const AROUND_LINES = 230;

const UNCHANGED = {
  same: "That was its answer already. Nothing has changed.",
  late: "Not saved: you have answered that mention since, in another window.",
  audit: "Not saved: teaching would put your audit out of date.",
  final: "Not saved: that audit has ended.",
};

export const state = {
  view: { audit: false, term: null, review: false }, // what to ask about, and how
  overview: null, // the terms, the audit, and this expert's latest action
  terms: new Map(), // those that the server has given in full
  card: null,
  screen: null, // the grid's lines, in place of a card
  end: null, // why there is no card
  isChosen: false, // whether the card was opened from a list
  goBack: null, // goes back to that list
  notice: null,
  isBusy: true,
};

/** Sends "card", "overview" and "renamed" when those have changed. */
export const changes = new EventTarget();

let readingTimer;

export const termNamed = (name) => state.terms.get(name);
export const currentTerm = () =>
  termNamed((state.card ?? state.screen ?? state.view).term) ?? state.overview.term;
export const isReady = () => document.body.hasAttribute("data-ready");

function noticeOf({ overruled, disputed, unchanged, undone }) {
  if (overruled) return `Saved, in place of “${senseLabel(overruled.sense)}” from another window.`;
  if (disputed)
    return `Saved. ${disputed.who} said “${senseLabel(disputed.sense)}”, so it counts once that is settled.`;
  if (undone) return `Undid ${describe(undone)}`;
  return undone === null ? "That was undone already." : UNCHANGED[unchanged];
}

/** The view, with as many lines as the window has room for. */
function fitted() {
  const height = parseInt(getComputedStyle(document.body).getPropertyValue("--line-height"));
  const room = Math.floor((innerHeight - AROUND_LINES) / height);
  return { ...state.view, n_lines: Math.min(Math.max(room, 5), 20) };
}

/** Take in a reply of the server. */
function take(reply, { isChosen = false, goBack = null } = {}) {
  state.overview = reply.overview;
  if (reply.overview.term) state.terms.set(reply.overview.term.name, reply.overview.term);
  state.notice = noticeOf(reply);
  if (reply.unchanged) state.overview.latest = null; // or Undo would take back something else
  if ("is_audit" in reply) state.view = { ...state.view, audit: reply.is_audit };
  if (reply.renamed) changes.dispatchEvent(new CustomEvent("renamed", { detail: reply.renamed }));
  if ("card" in reply) {
    const { card, screen = null, end } = reply;
    Object.assign(state, { card, screen, end, isChosen, goBack });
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

/** Show the first card, of the view that the address keeps. */
export async function begin() {
  const kept = new URLSearchParams(location.hash.slice(1));
  await show({ audit: false, term: kept.get("term"), review: kept.has("review") });
  if (!state.overview && state.view.term) await show({ ...state.view, term: null });
}

async function show(view) {
  state.view = view;
  const kept = { ...(view.term && { term: view.term }), ...(view.review && { review: "" }) };
  history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
  await exclusively(insist("ask", { view: fitted() })).catch(showProblem);
}

/** Turn to the audit, to one term, or to whichever term needs answers most. */
export async function turnTo({ audit = false, term = null, review = state.view.review }) {
  if (!state.isBusy) await show({ audit, term, review });
}

/** Leave a chosen card as it is, for the list that it came from. */
export async function leave() {
  const { goBack } = state;
  if (!state.isBusy) await show(state.view).then(goBack);
}

export async function answer(sense) {
  const { card, goBack } = state;
  const { term, key, seen } = card;
  const values = { view: fitted(), term, key, sense, highlights: markedSpans(), replaces: seen };
  const request = deliver("answer", values, `answer “${senseLabel(sense)}”`);
  await exclusively(request).then(goBack, showProblem);
}

/** Answer some lines of the grid, each as its key, its prediction and its sense. */
export async function confirm(lines) {
  const values = { view: fitted(), term: state.screen.term, lines };
  await exclusively(deliver("confirm", values, "screen")).catch(showProblem);
}

export async function undo(number) {
  checkIdle();
  await exclusively(deliver("undo", { number, view: fitted() }, "undo"));
}

/** Put a mention from a list on the card. */
export async function choose({ term, key }, goBack = null) {
  checkIdle();
  await exclusively(call("show", { term, key }), { isChosen: true, goBack });
}

/** Make a request that changes something. Unless it brings a card, this one stays as it is. */
export async function change(name, values) {
  checkIdle();
  await exclusively(call(name, values));
}
