// Lists of mentions: the hits of a search, and earlier answers. Any row opens on the card.

import { call } from "./connection.js";
import { closeDialog, focusFirst, openDialog, work } from "./dialog.js";
import { button, field, fill, form, h, input, select } from "./dom.js";
import { choose, currentTerm, state, undo } from "./state.js";
import { describe, senseLabel, snippet } from "./wording.js";

const PAGE = 30;

const termOptions = () => state.overview.terms.map(({ name }) => [name, name]);

function line(mention, label, onAnswered) {
  const onclick = () => work(() => choose(mention, onAnswered).then(closeDialog));
  return h("button.line", { type: "button", onclick }, snippet(mention), label);
}

/** Search a term's mentions. Once a hit is answered, the list returns at that hit. */
export function openSearch({
  term = currentTerm().name,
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
      const label = hit.sense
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
  const terms = select([["", "All terms"], ...termOptions()], {
    onchange: () => work(() => list(PAGE)),
  });
  const results = h("div");

  function row(action, limit) {
    const when = new Date(action.at).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const label = h(
      "span.what",
      describe(action),
      h("small", action.can_undo ? `${action.who}, ${when}` : "From a file"),
    );
    async function takeBack() {
      await undo(action.number);
      await list(limit, 0);
    }
    return h(
      "li",
      action.mention ? line(action.mention, label) : h("div.line", label),
      action.can_undo &&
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
