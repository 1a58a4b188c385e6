// A mention in its whole note.

import { call } from "./connection.js";
import { openDialog, work } from "./dialog.js";
import { fill, h } from "./dom.js";

export function openWholeNote({ term, key }) {
  const place = h("div.whole", { tabIndex: 0 });
  openDialog("The whole note", place);
  work(async () => {
    const note = await call("whole_note", { term, key });
    const letters = [...note.text];
    const part = (from, to) => letters.slice(from, to).join("");
    const cut = () => h("p.cut", "The note goes on, but the workspace keeps no more of it.");
    const mention = h("b.mention", part(note.start, note.end));
    fill(
      place,
      note.is_cut_before && cut(),
      h("p", { dir: "auto" }, part(0, note.start), mention, part(note.end)),
      note.is_cut_after && cut(),
    );
    place.focus({ preventScroll: true }); // so that the arrow keys scroll it
    mention.scrollIntoView({ block: "center" });
  });
}
