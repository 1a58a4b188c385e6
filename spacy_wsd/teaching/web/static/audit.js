// The audit: starting one, and its result, which is the only accuracy on the page.

import { session } from "./connection.js";
import { closeDialog, holdingOpen, openDialog, work } from "./dialog.js";
import { button, field, form, h } from "./dom.js";
import { startAudit, state, turnTo } from "./state.js";
import { count, interval, number, percent, senseLabel } from "./wording.js";

const STALE = {
  teaching: "Out of date: it was measured before the latest teaching.",
  notes: "Out of date: notes have been added since.",
};

/** While it is, a running figure would tell whether the model agreed with the last answer. */
export const isUnderWay = () => state.view.audit && state.overview.audit.n_open > 0;

export function auditSummary() {
  const { accuracy, stale, n_open, n_drawn } = state.overview.audit;
  if (isUnderWay()) {
    return [
      h("progress", { max: n_drawn, value: n_drawn - n_open, ariaLabel: "Audit" }),
      h("p", "Hidden while you audit."),
    ];
  }
  const waiting = n_open > 0 && h("p", `The audit has ${count(n_open, "mention")} to go.`);
  if (!accuracy) return [h("p.figure.unknown", "Not measured"), waiting];
  return [
    h("p.figure", percent(accuracy.value), h("small", ` 95% interval ${interval(accuracy)}`)),
    h("p", `From ${count(accuracy.n, "mention")} drawn at random.`),
    waiting,
    stale && h("p.warning", STALE[stale]),
  ];
}

export function auditResult() {
  if (isUnderWay()) return h("div.result", auditSummary());
  const { precision, n_skipped, covered } = state.overview.audit;
  const cells = (tag, texts) =>
    h(
      "tr",
      texts.map((text) => h(tag, text)),
    );
  const rows = precision.map((each) =>
    cells("td", [
      each.term,
      senseLabel(each.sense),
      percent(each.value),
      interval(each),
      number(each.n),
    ]),
  );
  const header = cells("th", [
    "Term",
    "When the model says",
    "It is right",
    "95% interval",
    "Audited",
  ]);
  return h(
    "div.result",
    auditSummary(),
    n_skipped > 0 && h("p", `Left out, since you could not tell: ${number(n_skipped)}.`),
    covered > 0 &&
      covered < 0.995 &&
      h(
        "p",
        `The audit has not reached the senses of ${percent(1 - covered)} of the mentions. The interval allows for that.`,
      ),
    rows.length > 0 && h("table", h("thead", header), h("tbody", rows)),
  );
}

export function openAudit() {
  const { n_drawn, n_open } = state.overview.audit;
  const size = h("input", { type: "number", min: 1, max: 100000, placeholder: "Automatic" });
  const progress = () =>
    `Drawing the mentions: ${percent(session.drawn ?? 0)}. With many notes, this takes a few minutes.`;
  const start = () =>
    work(() => holdingOpen(startAudit(size.valueAsNumber || null)).then(closeDialog), progress);
  const resume = () => turnTo({ audit: true }).then(closeDialog);
  const offer = [
    h(
      "p",
      "An audit is the only fair measure of accuracy. You answer mentions drawn at random, with no hint from the model, and it never learns from them.",
    ),
    !session.audits_only &&
      h(
        "p.quiet",
        "It takes 100 answers or so, and more with many senses. Do it last: more teaching puts the result out of date.",
      ),
    form(start, field("How many mentions", size), h("button.primary", "Start the audit")),
  ];
  if (!n_drawn) return openDialog("Audit", offer);
  openDialog(
    "Audit",
    n_open > 0 && h("div.row", button("Continue the audit", resume, { kind: "primary" })),
    h("details.offer", h("summary", "Replace it with a new audit"), offer),
    auditResult(),
  );
}
