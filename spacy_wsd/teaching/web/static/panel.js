// The side panel: the terms and their progress, one term's senses and cues, and the audit.

import { auditSummary, isUnderWay, openAudit } from "./audit.js";
import { session } from "./connection.js";
import { openCues } from "./cues.js";
import { $, button, fill, h } from "./dom.js";
import { openSenses } from "./senses.js";
import { currentTerm, state, turnTo } from "./state.js";
import { count, senseLabel } from "./wording.js";

const SETTLED =
  "The last five answers changed almost nothing. That does not prove the senses right.";

export function drawPanel() {
  const isBlind = state.view.audit || !!state.card?.is_audit;
  drawTerms(isBlind);
  $("term").hidden = isBlind;
  if (!isBlind) drawTerm(currentTerm());
  drawAccuracy();
}

export function focusTerms() {
  ($("terms").querySelector("li [aria-current]") ?? $("terms").querySelector("li button"))?.focus();
}

function status(term) {
  if (!term.n_mentions) return h("span.status", "Not in the notes");
  if (term.is_settled) return h("span.status.tick", { title: SETTLED }, "Settled");
  if (term.n_open === 0) return h("span.status.tick", "None left");
  return h("span.status", term.n_answers ? "Learning" : "Not started");
}

function termRow(term, isBlind) {
  const mentions = count(term.n_mentions, "mention");
  if (session.audits_only) return h("li", h("div.term", h("b", term.name), h("span", mentions)));
  const properties = {
    type: "button",
    title: `${mentions} in the notes. Click to stay on this term.`,
    ariaCurrent: !isBlind && term === currentTerm() ? "true" : null,
    onclick: () => turnTo({ term: term.name }),
  };
  return h(
    "li",
    h(
      "button.term",
      properties,
      h("b", term.name),
      h("span", count(term.n_answers, "answer")),
      status(term),
    ),
  );
}

function drawTerms(isBlind) {
  const { terms } = state.overview;
  const scrolled = $("terms").querySelector("ul")?.scrollTop ?? 0;
  const list = h(
    "ul",
    { onkeydown: moveInList },
    terms.map((term) => termRow(term, isBlind)),
  );
  const settled = `${terms.filter((term) => term.is_settled).length} of ${terms.length} settled`;
  fill(
    $("terms"),
    h("div.title", h("h2", "Terms"), !session.audits_only && h("span", settled)),
    list,
    !isBlind &&
      terms.every((term) => term.is_settled || term.n_open === 0 || !term.n_mentions) &&
      h(
        "p.tick",
        "More answers would change little. It is a good time to measure accuracy, and save.",
      ),
    state.view.term &&
      h(
        "p.pinned",
        `Staying on ${state.view.term}. `,
        button("Any term", () => turnTo({}), { kind: "link" }),
      ),
  );
  // Only the list scrolls: in a narrow window, the card would otherwise leave the screen.
  const row = list.querySelector("[aria-current]");
  const [top, bottom] = row ? [row.offsetTop, row.offsetTop + row.offsetHeight] : [scrolled, 0];
  list.scrollTop = Math.min(Math.max(scrolled, bottom - list.clientHeight), top);
}

function moveInList(event) {
  const side = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" }[event.key];
  if (!side) return;
  event.preventDefault();
  event.target.closest("li")?.[side]?.firstChild.focus();
}

function drawTerm(term) {
  const rows = term.senses.map(({ name, n_answers }) => {
    const cues = term.cues
      .filter((cue) => cue.sense === name)
      .map((cue) => cue.text)
      .reverse();
    return h(
      "li",
      h("div.title", h("span.name", senseLabel(name)), h("span", count(n_answers, "answer"))),
      h("p.cues", cues.join(" · ") || "No cues yet"),
    );
  });
  fill(
    $("term"),
    h("div.title", h("h2", "Senses and cues of ", h("span.name", term.name))),
    h("ul", rows),
    h(
      "div.row",
      button("Senses", openSenses, { key: "A" }),
      button("Cues", openCues, { key: "K" }),
    ),
  );
}

function drawAccuracy() {
  const { n_drawn } = state.overview.audit;
  fill(
    $("accuracy"),
    h("div.title", h("h2", "Accuracy")),
    auditSummary(),
    h(
      "div.row",
      button(n_drawn ? "Audit" : "Measure it", openAudit, { key: "M" }),
      isUnderWay() && !session.audits_only && button("Back to teaching", () => turnTo({})),
    ),
  );
}
