// Lists of mentions: the hits of a search, and earlier answers. Any row opens on the card.

import { call } from "./connection.js";
import { closeDialog, focusFirst, openDialog, work } from "./dialog.js";
import { button, field, fill, form, h, input, select } from "./dom.js";
import { choose, currentTerm, state, undo } from "./state.js";
import { describe, senseLabel, snippet, when } from "./wording.js";

const PAGE = 30;

/** The terms that this tab has shown, and those of the panel. */
function termOptions() {
  const names = [...state.terms.keys(), ...state.overview.terms.map(({ name }) => name)];
  return [...new Set(names)].sort().map((name) => [name, name]);
}

function line(mention, label, goBack) {
  const onclick = () => work(() => choose(mention, goBack).then(closeDialog));
  return h("button.line", { type: "button", onclick }, snippet(mention), label);
}

/** Search a term's mentions. Once a hit is answered or left, the list returns at that hit. */
export function openSearch({
  term = currentTerm()?.name,
  keyword = "",
  limit = PAGE,
  at = -1,
} = {}) {
  const terms = select(termOptions(), { value: term });
  const words = input({
    enterKeyHint: "search",
    value: keyword,
    required: true,
    autofocus: !keyword,
  });
  const results = h(
    "div",
    h("p.quiet", "Look for a word that goes with a rare sense, then pick a hit to answer it."),
  );

  async function search(limit, at = -1) {
    const query = { term: terms.value, keyword: words.value, limit };
    const { hits, has_more } = await call("search", query);
    const rows = hits.map((hit, i) => {
      const label =
        hit.sense || hit.is_skipped
          ? h("span.tick", senseLabel(hit.sense))
          : h("span.quiet", "Not answered");
      return line(hit, label, () => openSearch({ ...query, at: i }));
    });
    fill(
      results,
      rows.length
        ? h(
            "ul.lines",
            rows.map((row) => h("li", row)),
          )
        : h("p.quiet", `No mention of ${query.term} has “${query.keyword}” near it.`),
      has_more && button("Show more", () => work(() => search(limit + PAGE, limit))),
    );
    rows[at]?.focus();
  }

  const fields = [
    field("Mentions of", terms),
    field("near the words", words),
    h("button.primary", "Search"),
  ];
  openDialog(
    "Search the notes",
    form(() => work(() => search(PAGE)), fields),
    results,
  );
  if (keyword) work(() => search(limit, at));
}

export function openHistory() {
  const terms = select([["", "All terms"], ...(state.overview.terms ? termOptions() : [])], {
    onchange: () => work(() => list(PAGE)),
  });
  const results = h("div");

  function row(action, limit) {
    const isFinal = action.kind === "audit" && !state.overview.audit.is_under_way;
    const label = h(
      "span.what",
      describe(action),
      h("small", action.can_undo ? `${action.who}, ${when(action.at)}` : "From a file"),
    );
    async function takeBack() {
      await undo(action.number);
      await list(limit, 0);
    }
    return h(
      "li",
      action.mention && !isFinal
        ? line(action.mention, label)
        : h("div.line", action.mention && snippet(action.mention), label),
      action.can_undo &&
        !isFinal &&
        button("Undo", () => work(takeBack), {
          kind: "link",
          ariaLabel: `Undo ${describe(action)}`,
        }),
    );
  }

  async function list(limit, at) {
    const { actions, has_more } = await call("history", { term: terms.value || null, limit });
    const rows = actions.map((action) => row(action, limit));
    fill(
      results,
      rows.length ? h("ul.lines", rows) : h("p.quiet", "No answers yet."),
      has_more && button("Show more", () => work(() => list(limit + PAGE, limit))),
    );
    if (rows[at]) focusFirst(rows[at]);
  }

  openDialog(
    "Earlier answers",
    h("div.row.ends", field("Show", terms), h("p.quiet", "Pick an answer to change it.")),
    results,
  );
  work(() => list(PAGE, 0));
}

/** The mentions on which experts disagree. Once one is settled, the list returns. */
export function openDisputes() {
  const results = h("div");
  function row(answers) {
    const said = answers.map(({ who, sense }) => h("div", h("b", who), `: ${senseLabel(sense)}`));
    return h("li", line(answers[0].mention, h("span.what", said), openDisputes));
  }
  openDialog(
    "Disagreements",
    h("p.quiet", "The model learns nothing from these. Pick one and answer it, to settle it."),
    results,
  );
  work(async () => {
    const { disputes } = await call("disputes");
    fill(results, disputes.length ? h("ul.lines", disputes.map(row)) : h("p", "None is left."));
    focusFirst(results);
  });
}
