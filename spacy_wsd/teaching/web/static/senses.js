// Adding, renaming, coding and merging a term's senses.

import { closeDialog, focusFirst, openDialog, work } from "./dialog.js";
import { button, field, fill, form, h, input, select } from "./dom.js";
import { change, currentTerm } from "./state.js";
import { NONE, count, listedSenses, senseLabel } from "./wording.js";

export function openSenses() {
  const term = currentTerm();
  if (!term) return;
  const name = input({ required: true, autofocus: true });
  const code = input({ size: 12 });
  async function add() {
    await change("add_sense", { term: term.name, sense: name.value, kb_id: code.value.trim() });
    closeDialog();
  }
  openDialog(
    `Senses of ${term.name}`,
    form(
      () => work(add),
      field("New sense", name),
      field("Code (optional)", code),
      h("button.primary", "Add"),
    ),
    h(
      "ul.lines",
      term.senses.map((sense) => row(term, sense)),
    ),
  );
}

function row(term, sense) {
  const item = h("li");
  const shown = senseLabel(sense.name);

  function edit(request, values, ...fields) {
    const submit = () =>
      change(request, { term: term.name, sense: sense.name, ...values() }).then(openSenses);
    fill(
      item,
      form(() => work(submit), fields, button("Cancel", openSenses)),
    );
    focusFirst(item);
  }

  function rename() {
    const name = input({ required: true, value: sense.name });
    edit(
      "rename_sense",
      () => ({ name: name.value }),
      field(`Rename “${sense.name}” to`, name),
      h("button.primary", "Rename"),
    );
    name.select();
  }

  function recode() {
    const code = input({ value: sense.kb_id });
    const values = () => ({ kb_id: code.value.trim() });
    edit(
      "set_kb_id",
      values,
      field(`The code of “${sense.name}”`, code),
      h("button.primary", "Set"),
    );
    code.select();
  }

  function merge() {
    const others = [...listedSenses(term).map(({ name }) => name), NONE].filter(
      (name) => name !== sense.name,
    );
    const into = select(others.map((name) => [name, senseLabel(name)]));
    const label = `Give the answers and cues of “${shown}” to`;
    edit(
      "merge_senses",
      () => ({ into: into.value }),
      field(label, into),
      h("button.primary", "Merge"),
    );
  }

  const details = [count(sense.n_answers, "answer"), sense.kb_id].filter(Boolean).join(" · ");
  fill(
    item,
    h("div.line", h("span.what", shown, h("small", details))),
    sense.name !== NONE && button("Rename", rename, { kind: "link", ariaLabel: `Rename ${shown}` }),
    sense.name !== NONE && button("Code", recode, { kind: "link", ariaLabel: `Code of ${shown}` }),
    button("Merge", merge, { kind: "link", ariaLabel: `Merge ${shown}` }),
  );
  return item;
}
