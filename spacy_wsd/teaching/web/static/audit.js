// The audit: starting and stopping one, and its result, which is the only accuracy on the page.

import { call, session } from "./connection.js";
import { closeDialog, holdingOpen, openDialog, work } from "./dialog.js";
import { button, field, fill, form, h, table } from "./dom.js";
import { change, showProblem, state, turnTo } from "./state.js";
import { count, interval, number, percent, senseLabel, snippet, when } from "./wording.js";

const STALE = {
  teaching: "Out of date: it was measured before the latest teaching.",
  notes: "Out of date: notes have been added since.",
};
const FIGURES = ["Answered", "Right when answered", "Top sense right"];

function figure(estimate, label) {
  if (!estimate) return null;
  const details = h("small", `95% interval ${interval(estimate)}`);
  return h("p.figure", h("b", percent(estimate.value)), h("span", ` ${label} `, details));
}

export function auditSummary() {
  const { audit, is_blind } = state.overview;
  const { answered, answered_accuracy, accuracy, stale, n_open, n_drawn } = audit;
  if (audit.is_under_way) {
    return [
      h("progress", { max: n_drawn, value: n_drawn - n_open, ariaLabel: "Audit" }),
      is_blind
        ? h("p", "Hidden until the audit ends.")
        : h("p.warning", "An audit is under way. Teaching now puts it out of date."),
    ];
  }
  if (!accuracy) return h("p.unknown", "Not measured");
  return [
    figure(answered, "answered"),
    figure(answered_accuracy, "of those right") ?? figure(accuracy, "top sense right"),
    h("p", `From ${count(accuracy.n, "mention")} drawn at random.`),
    audit.is_stopped && h("p", `It was stopped with ${count(n_open, "mention")} to go.`),
    stale && h("p.warning", STALE[stale]),
  ];
}

const cell = (estimate) =>
  estimate
    ? [percent(estimate.value), h("small", `${interval(estimate)}, n = ${estimate.n}`)]
    : "–";
const cells = (each) => [each.answered, each.answered_accuracy, each.accuracy].map(cell);

function mistake(each) {
  const said = `${each.is_answered ? "Said" : "Abstained, guessing"} ${senseLabel(each.predicted)}`;
  return h("li", snippet(each), h("span", senseLabel(each.sense), h("small", said)));
}

function details({ audits, mistakes }) {
  const { terms, accuracy, n_skipped } = audits.at(-1);
  if (!accuracy) return null;
  const all = audits.map((each) => [
    [when(each.at), h("small", each.experts.join(", "))],
    each.model,
    ...cells(each),
  ]);
  return [
    h(
      "p",
      "The pipeline answers only where it is sure. Counting its best guess elsewhere too, ",
      `${percent(accuracy.value)} are right (${interval(accuracy)}).`,
      n_skipped > 0 && ` Left out, since nobody could tell: ${number(n_skipped)}.`,
    ),
    mistakes.length > 0 && [h("h3", "Wrong mentions"), h("ul.examples", mistakes.map(mistake))],
    h("h3", "By term"),
    table(
      ["Term", ...FIGURES],
      Object.entries(terms).map(([term, each]) => [term, ...cells(each)]),
    ),
    audits.length > 1 && [h("h3", "Every audit"), table(["Drawn", "Model", ...FIGURES], all)],
  ];
}

export function auditResult() {
  const rest = h("div.result");
  if (!state.overview.audit.is_under_way)
    call("audit_result").then((result) => fill(rest, details(result)), showProblem);
  return h("div.result", auditSummary(), rest);
}

async function download() {
  const { html } = await call("report");
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  h("a", { href, download: `${session.workspace.replace(/\.\w+$/, "")}-report.html` }).click();
}

export const reportButton = () =>
  button("Report for a reviewer", () => download().catch(showProblem));

function openUnderWay() {
  const resume = () => turnTo({ audit: true }).then(closeDialog);
  const stop = () => work(() => change("stop_audit").then(closeDialog));
  openDialog(
    "Audit",
    h("p", `The audit has ${count(state.overview.audit.n_open, "mention")} to go.`),
    h(
      "p.quiet",
      "Until it ends, those who take part see nothing of the model. If you stop it, its result comes from the answers so far, and it cannot go on.",
    ),
    h(
      "div.row",
      button(state.overview.is_blind ? "Continue the audit" : "Join the audit", resume, {
        kind: "primary",
      }),
      button("Stop it for good", stop),
    ),
  );
}

export function openAudit() {
  const { n_drawn, is_under_way } = state.overview.audit;
  if (is_under_way) return openUnderWay();
  const size = h("input", { type: "number", min: 1, max: 100000, placeholder: "Automatic" });
  const progress = () => `Drawing the mentions: ${percent(session.drawn ?? 0)}.`;
  const request = () => change("start_audit", { size: size.valueAsNumber || null });
  const start = () => work(() => holdingOpen(request()).then(closeDialog), progress);
  const offer = [
    h(
      "p",
      "An audit is the only fair measure of accuracy. You answer mentions drawn at random, with no hint from the model, and it never learns from them.",
    ),
    h(
      "p.quiet",
      "It takes 100 to 200 answers.",
      !state.overview.audits_only && " Do it last: more teaching puts the result out of date.",
    ),
    form(start, field("How many mentions", size), h("button.primary", "Start the audit")),
  ];
  if (!n_drawn) return openDialog("Audit", offer);
  openDialog(
    "Audit",
    h("details.offer", h("summary", "Start a new audit"), offer),
    h("div.row", reportButton()),
    auditResult(),
  );
}

export function openTeaching() {
  const slow = () => "Learning the words of the notes…";
  const start = () => work(() => holdingOpen(change("start_teaching")).then(closeDialog), slow);
  openDialog(
    "Teach it on these notes",
    h(
      "p",
      "The model starts from the audited pipeline, and adapts to these notes and your answers. The pipeline’s own folder stays as it is, and so do its audits. Later audits measure the new model.",
    ),
    h("div.row", button("Start teaching", start, { kind: "primary" })),
  );
}
