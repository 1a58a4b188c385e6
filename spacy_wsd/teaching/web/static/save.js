// Saving the pipeline, and showing the only words of the notes that go with it.

import { call, session } from "./connection.js";
import { removable } from "./cues.js";
import { closeDialog, holdingOpen, openDialog, work } from "./dialog.js";
import { button, fill, h } from "./dom.js";
import { change } from "./state.js";

const NO_WORDS = "It holds the terms, senses and cues, and no words of the notes.";

function byTerm(introduction, cues, draw) {
  const terms = [...new Set(cues.map(({ term }) => term))];
  const own = (term) => cues.filter((cue) => cue.term === term).map(draw);
  const rows = terms.map((term) => [h("dt", term), h("dd", own(term))]);
  return cues.length > 0 && [h("p", introduction), h("dl", rows)];
}

/** The cues are fetched each time, since any answer or other expert may have changed them. */
function highlighted(draw) {
  const place = h("div.result");
  const fail = (error) => fill(place, h("p.warning", error.message));
  call("highlighted").then(({ cues }) => fill(place, draw(cues)), fail);
  return place;
}

export function openSave() {
  const kept = new Set();
  const save = () => holdingOpen(change("save", { keep: [...kept] })).then(() => showSaved(kept));
  const slow = () => "Saving. With many notes, this takes a few minutes.";
  function keepable({ name, text }) {
    const onchange = ({ target }) => (target.checked ? kept.add(name) : kept.delete(name));
    return h("label.check", h("input", { type: "checkbox", onchange }), text);
  }
  const lists = highlighted((cues) => [
    byTerm(
      "These cues came from highlights, so they are words of a note and will be in the pipeline. Remove any that could identify a patient.",
      cues.filter(({ name }) => !name),
      (cue) => removable(cue.term, cue, openSave),
    ) || h("p", NO_WORDS),
    byTerm(
      "These highlights could name a patient, so they are left out. Tick any that is safe to save.",
      cues.filter(({ name }) => name),
      keepable,
    ),
  ]);
  openDialog(
    "Save the pipeline",
    h(
      "p",
      "Your answers are saved already. This writes what has been learnt from them to ",
      h("code", session.output),
      ", in place of any pipeline that is there.",
    ),
    lists,
    h(
      "div.row",
      button("Save", () => work(save, slow), { kind: "primary", autofocus: true }),
    ),
  );
}

function showSaved(kept) {
  openDialog(
    "The pipeline is saved",
    h("p", "It is in ", h("code", session.output), "."),
    highlighted(
      (cues) =>
        byTerm(
          "It holds these words of the notes, which came from highlights:",
          cues.filter(({ name }) => !name || kept.has(name)),
          (cue) => h("mark", cue.text),
        ) || h("p", NO_WORDS),
    ),
    h("div.row", button("Done", closeDialog, { kind: "primary" })),
  );
}
