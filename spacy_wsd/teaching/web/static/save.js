// Saving the pipeline, and showing the only words of the notes that go with it.

import { call, session } from "./connection.js";
import { removable } from "./cues.js";
import { closeDialog, holdingOpen, openDialog, work } from "./dialog.js";
import { button, fill, h } from "./dom.js";
import { change } from "./state.js";

/** The list is fetched each time, since any answer or other expert may have changed it. */
function highlightedCues(draw, introduction) {
  const place = h("div.result");
  function show({ cues }) {
    const rows = cues.map(([term, own]) => [
      h("dt", term),
      h(
        "dd",
        own.map((cue) => draw(term, cue)),
      ),
    ]);
    if (rows.length) fill(place, h("p", introduction), h("dl", rows));
    else fill(place, h("p", "It holds the terms, senses and cues, and no words of the notes."));
  }
  call("highlighted").then(show, (error) => fill(place, h("p.warning", error.message)));
  return place;
}

export function openSave() {
  const save = () => holdingOpen(change("save")).then(showSaved);
  const slow = () => "Saving. With many notes, this takes a few minutes.";
  openDialog(
    "Save the pipeline",
    h(
      "p",
      "Your answers are saved already. This writes what has been learnt from them to ",
      h("code", session.output),
      ", in place of any pipeline that is there.",
    ),
    highlightedCues(
      (term, cue) => removable(term, cue, openSave),
      "These cues came from highlights, so they are words of a note and will be in the pipeline. Remove any that could identify a patient.",
    ),
    h(
      "div.row",
      button("Save", () => work(save, slow), { kind: "primary", autofocus: true }),
    ),
  );
}

function showSaved() {
  openDialog(
    "The pipeline is saved",
    h("p", "It is in ", h("code", session.output), "."),
    highlightedCues(
      (_, cue) => h("mark", cue.text),
      "It holds these words of the notes, which came from highlights:",
    ),
    h("div.row", button("Done", closeDialog, { kind: "primary" })),
  );
}
