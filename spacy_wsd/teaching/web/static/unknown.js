// The notes' short forms that are no term yet, for the expert to name.

import { call } from "./connection.js";
import { closeDialog, holdingOpen, openDialog, work } from "./dialog.js";
import { field, fill, form, h, input } from "./dom.js";
import { change } from "./state.js";
import { count, snippet } from "./wording.js";

function row({ name, n_mentions, examples }) {
  return h(
    "li.unnamed",
    field([h("b", name), `, with ${count(n_mentions, "mention")}, means`], input({ name })),
    h(
      "ul.examples",
      examples.map((each) => h("li", snippet(each))),
    ),
  );
}

export function openUnknown() {
  const results = h("div", h("p.working", "Looking…"));
  // All are added at once, since that reads the notes again.
  async function add() {
    const named = [...results.querySelectorAll("input")].filter(({ value }) => value.trim());
    if (!named.length) throw new Error("Type what a short form means first.");
    await holdingOpen(
      change("add_terms", { senses: named.map(({ name, value }) => [name, value]) }),
    );
    closeDialog();
  }
  const introduction = h(
    "p.quiet",
    "These are no term yet. Name those that you know, moving on with Tab.",
  );
  const slow = () => "Looking for them in the notes…";
  const top = h("div.row.ends", introduction, h("button.primary", "Add those named"));
  const all = form(() => work(add, slow), top, results);
  all.className = "naming";
  openDialog("Unknown short forms", all);
  work(async () => {
    const { forms } = await call("unknown_forms");
    fill(results, forms.length ? h("ul.lines", forms.map(row)) : h("p", "None was found."));
    results.querySelector("input")?.focus({ preventScroll: true });
  });
}
