// How answers, actions and figures read on the page.

import { h } from "./dom.js";

export const NONE = "NONE";
export const OTHER = "OTHER";

const SPECIAL = new Map([
  [null, "cannot tell"],
  [NONE, "not this term"],
  [OTHER, "a sense not listed"],
]);

export const senseLabel = (sense) => SPECIAL.get(sense) ?? sense;
export const number = (n) => n.toLocaleString("en");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const interval = ({ low, high }) => `${percent(low)} to ${percent(high)}`;
export const when = (at) =>
  new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** A term's senses, less the reserved one for "not this term". */
export const listedSenses = (term) => term.senses.filter(({ name }) => name !== NONE);

export function describe({ kind, term, sense, new_name, cue, highlights, n_lines, n_corrected }) {
  const label = senseLabel(sense);
  switch (kind) {
    case "add_sense":
      return `${term}: added the sense “${label}”`;
    case "rename":
      return `${term}: renamed “${label}” to “${new_name}”`;
    case "set_kb_id":
      return `${term}: ${new_name ? `gave “${label}” the code ${new_name}` : `took the code off “${label}”`}`;
    case "review":
      return `${term}: reviewed ${count(n_lines, "line")}, and corrected ${n_corrected || "none"}`;
    case "merge":
      return `${term}: merged “${label}” into “${senseLabel(new_name)}”`;
    case "add_cue":
      return `${term}: added the cue “${cue}” for ${label}`;
    case "remove_cue":
      return `${term}: ruled out the cue “${cue}” for ${label}`;
    case "audit":
      return `${term}: ${label} (audit)`;
    default:
      return `${term}: ${label}${highlights.length ? `, with ${count(highlights.length, "highlight")}` : ""}`;
  }
}

/** A line of a note around a mention. */
export function snippet({ parts }) {
  const tags = { mention: "b.mention", match: "mark" };
  return h(
    "span.snippet",
    parts.map(([text, role]) => (role ? h(tags[role], text) : text)),
  );
}
