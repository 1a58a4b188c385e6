// The side panel: the terms and their progress, one term's senses and cues, and the audit.

import { auditSummary, openAudit } from "./audit.js";
import { call } from "./connection.js";
import { openCues } from "./cues.js";
import { $, button, fill, h } from "./dom.js";
import { openDisputes } from "./lists.js";
import { openSenses } from "./senses.js";
import { currentTerm, showProblem, state, turnTo } from "./state.js";
import { openUnknown } from "./unknown.js";
import { count, number, senseLabel } from "./wording.js";

const SETTLED =
  "The last five answers changed almost nothing. That does not prove the senses right.";

export function drawPanel() {
  const isShown = !!state.overview.terms;
  $("terms").hidden = !isShown;
  $("term").hidden = !(isShown && currentTerm()?.cues);
  if (isShown) drawTerms();
  if (!$("term").hidden) drawTerm(currentTerm());
  drawAccuracy();
}

export function focusTerms() {
  $("query").focus();
}

function status(term) {
  if (term.is_settled) return h("span.status.tick", { title: SETTLED }, "Settled");
  if (term.n_open === 0) return h("span.status.tick", "None left");
  return h("span.status", count(term.n_mentions, "mention"));
}

function pick(term) {
  $("query").value = "";
  turnTo({ term });
}

function termRow(term) {
  const properties = {
    type: "button",
    title: `${count(term.n_mentions, "mention")} in the notes. Click to stay on this term.`,
    ariaCurrent: term.name === currentTerm()?.name ? "true" : null,
    onclick: () => pick(term.name),
  };
  const answers = term.n_answers + term.n_skipped;
  const answered = h("span", answers > 0 && count(answers, "answer"));
  return h("li", h("button.term", properties, h("b", term.name), answered, status(term)));
}

function drawTerms() {
  const { terms, n_terms, n_unfinished, n_disputes } = state.overview;
  const link = (label, run) => button(label, run, { kind: "link" });
  fill($("terms-title"), h("h2", "Terms"), h("span", `${number(n_terms)}, most errors first`));
  if (!$("query").value) fill($("term-list"), terms.map(termRow));
  fill(
    $("terms-notes"),
    !n_unfinished && h("p.tick", "More answers would change little. Measure accuracy, and save."),
    n_disputes > 0 &&
      h(
        "p.warning",
        `Experts disagree on ${count(n_disputes, "mention")}.`,
        link("Settle", openDisputes),
      ),
    state.view.term &&
      h(
        "p.pinned",
        `Staying on ${state.view.term}.`,
        link("Any term", () => turnTo({})),
      ),
    h("p", link("Name unknown short forms", openUnknown)),
  );
}

async function findTerms() {
  const query = $("query").value;
  const { terms } = await call("find_terms", { query });
  if (query !== $("query").value) return [];
  fill($("term-list"), terms.length ? terms.map(termRow) : h("li.quiet", "None in the notes."));
  return terms;
}

$("query").addEventListener("input", () => findTerms().catch(showProblem));
$("terms").addEventListener("keydown", (event) => {
  const stops = [$("query"), ...$("term-list").querySelectorAll("button")];
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Escape") $("main").focus();
  else if (event.key === "Enter" && event.target === $("query"))
    findTerms().then(([first]) => first && pick(first.name), showProblem);
  else return;
  event.preventDefault();
  event.stopPropagation();
});

const counted = (sense, n) =>
  h("div.title", h("span.name", senseLabel(sense)), h("span", count(n, "answer")));

function drawTerm(term) {
  const rows = term.senses.map(({ name, n_answers }) => {
    const cues = term.cues
      .filter((cue) => cue.sense === name)
      .map((cue) => cue.text)
      .reverse();
    return h("li", counted(name, n_answers), cues.length > 0 && h("p.cues", cues.join(" · ")));
  });
  fill(
    $("term"),
    h("div.title", h("h2", "Senses and cues of ", h("span.name", term.name))),
    h("ul", rows, term.n_skipped > 0 && h("li", counted(null, term.n_skipped))),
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
    h("div.row", button(n_drawn ? "Audit" : "Measure it", openAudit, { key: "M" })),
  );
}
