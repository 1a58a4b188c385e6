// The notes' short forms that are no term yet, for the expert to name.

import { call } from "./connection.js";
import { holdingOpen, openDialog, work } from "./dialog.js";
import { field, fill, form, h, input } from "./dom.js";
import { change } from "./state.js";
import { count, snippet } from "./wording.js";

function row({ name, n_mentions, examples }) {
  const sense = input({ required: true });
  async function add() {
    await holdingOpen(change("add_term", { term: name, sense: sense.value }));
    const following = item.nextElementSibling?.querySelector("input");
    fill(item, h("p.tick", `${name} is now a term: ${sense.value}`));
    following?.focus();
  }
  const slow = () => `Looking for ${name} in the notes…`;
  const item = h(
    "li.unnamed",
    h(
      "ul.examples",
      examples.map((each) => h("li", snippet(each))),
    ),
    form(
      () => work(add, slow),
      field([h("b", name), `, with ${count(n_mentions, "mention")}, means`], sense),
      h("button", { ariaLabel: `Add ${name}` }, "Add"),
    ),
  );
  return item;
}

export function openUnknown() {
  const results = h("div");
  openDialog(
    "Unknown short forms",
    h("p.quiet", "These are in the notes, and are no term yet. Name those that you know."),
    results,
  );
  work(async () => {
    const { forms } = await call("unknown_forms");
    fill(results, forms.length ? h("ul.lines", forms.map(row)) : h("p", "None was found."));
    results.querySelector("input")?.focus({ preventScroll: true });
  });
}
