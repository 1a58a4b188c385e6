// The card: the question, its answers, and what stands in their place when none is left.

import { auditResult, openAudit, openTeaching, reportButton } from "./audit.js";
import { Choices, digitsOf } from "./digits.js";
import { $, button, fill, h } from "./dom.js";
import { nearText, showNote } from "./note.js";
import { openSave } from "./save.js";
import { openSenses } from "./senses.js";
import { answer, currentTerm, isReady, leave, showProblem, state, turnTo, undo } from "./state.js";
import { openWholeNote } from "./whole.js";
import { NONE, OTHER, describe, listedSenses, number, senseLabel } from "./wording.js";

const choices = new Choices();
let lastTerm = null;
let isNewTerm = false;

function choice(label, sense, key, kind) {
  function pick() {
    if (!isReady()) return;
    element.classList.add("picked");
    answer(sense);
  }
  const element = button(label, pick, { key, kind });
  if (state.card.earlier?.sense === sense) element.ariaCurrent = "true";
  choices.set(key, element);
  return element;
}

/** Handle a key that answers, or begins to, and tell whether it was one. */
export const answerKey = (key) => choices.press(key, isReady());

export function drawCard() {
  const { card } = state;
  $("card").hidden = !card;
  $("end").hidden = !!(card ?? state.screen);
  document.body.classList.toggle("auditing", card ? card.is_audit : state.view.audit);
  if (!$("dialog").open) $("main").focus({ preventScroll: true });
  if (!card) return;
  isNewTerm = !!lastTerm && lastTerm !== card.term && !card.is_audit && !state.isChosen;
  lastTerm = card.term;
  drawChoices();
  showNote(card);
  const spelling = [...card.text].slice(card.start, card.end).join("");
  fill($("question"), "What does ", h("b", spelling), " mean here?");
  $("card").dataset.key = card.key;
  $("spoken").textContent = `${spelling}, in: ${nearText()}`;
  $("note").animate({ opacity: [0.4, 1] }, 160);
  $("stage").scrollTop = 0;
  $("main").scrollIntoView({ block: "nearest" });
}

/** Draw all that depends on the overview, and leave the note and its highlights alone. */
export function drawAroundCard() {
  choices.clear();
  if (state.card) {
    drawChoices();
    fill($("about"), about());
  } else if (!state.screen) {
    fill($("end"), state.view.audit ? auditEnd() : teachingEnd());
  }
  const latest = undoable();
  const said = state.notice ?? (latest && [h("span.tick", "Saved"), describe(latest)]);
  const title = latest && `Undo ${describe(latest)}`;
  fill(
    $("latest"),
    h("p", said),
    latest && button("Undo", undoLatest, { key: "U", kind: "plain", title }),
  );
}

/** The expert's latest action, unless it belongs to an audit whose result is out. */
function undoable() {
  const { latest, audit } = state.overview;
  return latest?.kind === "audit" && !audit.is_under_way ? null : latest;
}

export function undoLatest() {
  const latest = undoable();
  if (latest && isReady()) undo(latest.number).catch(showProblem);
}

const isCut = () => state.card.is_cut_before || state.card.is_cut_after;

export function openCardsNote() {
  if (state.card) openWholeNote(state.card);
}

function drawChoices() {
  const senses = listedSenses(currentTerm());
  $("senses").classList.toggle("many", senses.length > 4);
  fill(
    $("senses"),
    senses.map(({ name }, i) => choice(name, name, digitsOf(i, senses.length), "sense")),
  );
  fill(
    $("others"),
    choice("Cannot tell", null, "C", "plain"),
    choice("Not this term", NONE, "N", "plain"),
    state.card.is_audit
      ? choice("A sense not listed", OTHER, "O", "plain")
      : button("Add a sense", openSenses, { key: "A", kind: "plain" }),
    isCut() && button("Whole note", openCardsNote, { key: "W", kind: "plain" }),
    state.isChosen && button("Leave as it is", leave, { key: "Esc", kind: "plain" }),
  );
}

function about() {
  const { earlier, others, is_audit, is_unfamiliar, note_id } = state.card;
  const { n_drawn, n_open } = state.overview.audit;
  const badges = [
    isNewTerm && "Another term",
    earlier && `Answered “${senseLabel(earlier.sense)}”`,
    ...others.map(({ who, sense }) => `${who} said “${senseLabel(sense)}”`),
    is_audit &&
      (earlier ? "Audit" : `Audit: ${number(n_drawn - n_open + 1)} of ${number(n_drawn)}`),
    is_unfamiliar && "Unlike the others: a sense may be missing",
  ];
  return [
    badges.map((badge) => badge && h("span.badge", badge)),
    note_id && h("span", `Note ${note_id}`),
  ];
}

function teachingEnd() {
  const { term } = state.view;
  return [
    h("h1", term ? `Nothing left to ask about ${term}` : "Nothing left to ask"),
    h("p", state.end),
    h(
      "div.row",
      term && button("Go on with the other terms", () => turnTo({}), { kind: "primary" }),
      button("Save pipeline", openSave, { kind: term ? null : "primary" }),
    ),
  ];
}

function auditEnd() {
  if (!state.overview.audit.n_drawn) {
    return [
      h("h1", "Audit this pipeline"),
      h(
        "p",
        "You will be shown mentions drawn at random from these notes. The pipeline stays as it is.",
      ),
      h("div.row", button("Start the audit", openAudit, { kind: "primary" })),
    ];
  }
  if (state.overview.audit.is_under_way) {
    return [
      h("h1", "The rest is with other experts"),
      h("p", "The result appears once they have answered."),
      h(
        "div.row",
        button("Look again", () => turnTo({ audit: true }), { kind: "primary" }),
      ),
    ];
  }
  const onward = state.overview.audits_only
    ? button("Teach it on these notes", openTeaching)
    : [
        button("Save pipeline", openSave, { kind: "primary" }),
        button("Back to teaching", () => turnTo({})),
      ];
  return [
    h("h1", state.overview.audit.is_stopped ? "The audit was stopped" : "The audit is complete"),
    h("div.row", onward, reportButton()),
    auditResult(),
  ];
}
