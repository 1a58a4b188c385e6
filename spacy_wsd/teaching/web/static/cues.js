// A term's cues: trying one before it is added, removing one, and those that are proposed.

import { call } from "./connection.js";
import { openDialog, work } from "./dialog.js";
import { button, field, fill, form, h, input, select } from "./dom.js";
import { change, currentTerm, termNamed } from "./state.js";
import { NONE, count, listedSenses, number, senseLabel, snippet } from "./wording.js";

/** A cue, as a button that removes it. */
export function removable(term, { sense, pattern, text, from_highlight }, then) {
  const remove = () => change("remove_cue", { term, sense, pattern }).then(then);
  const title = from_highlight ? "From a highlight. Click to remove it." : "Click to remove it.";
  const chip = button(text, () => work(remove), {
    kind: "chip",
    title,
    ariaLabel: `Remove the cue ${text}`,
  });
  chip.classList.toggle("entered", !from_highlight);
  return chip;
}

function examples(hits) {
  const label = ({ sense }) => sense && h("span.quiet", `You said ${senseLabel(sense)}`);
  return h(
    "ul.examples",
    hits.map((hit) => h("li", snippet(hit), label(hit))),
  );
}

function reach({ n_fires, n_pool, n_agreeing }) {
  if (!n_fires) return `It is near none of the ${count(n_pool, "mention")}. Check its spelling.`;
  const agreeing = n_agreeing ? ` Agrees with ${count(n_agreeing, "answer")}.` : "";
  return `Found near ${number(n_fires)} of ${count(n_pool, "mention")}.${agreeing}`;
}

const named = (cue) => [h("b", cue.text), ` points to ${senseLabel(cue.sense)}`];

export function openCues() {
  const term = currentTerm()?.name;
  if (!term) return;
  const names = [...listedSenses(termNamed(term)).map(({ name }) => name), NONE];
  const [tried, proposed, listed] = [
    h("div"),
    h("div", { tabIndex: -1 }),
    h("div", { tabIndex: -1 }),
  ];
  const forget = () => fill(tried);
  const words = input({ required: true, oninput: forget });
  const senses = select(
    names.map((name) => [name, senseLabel(name)]),
    { onchange: forget },
  );
  const decide = (request, { sense, pattern }) => change(request, { term, sense, pattern });

  async function preview() {
    const cue = await call("preview_cue", { term, sense: senses.value, pattern: words.value });
    async function add() {
      await decide("add_cue", cue);
      words.value = "";
      forget();
      words.focus();
      refresh();
    }
    const conflict = h("p.warning", `It goes against ${count(cue.n_conflicts, "answer")}:`);
    const buttons = [
      button("Add this cue", () => work(add), { kind: "primary" }),
      button("Cancel", () => (forget(), words.focus())),
    ];
    const conflicting = new Set(cue.conflicts.map(({ key }) => key));
    const hits = cue.hits.filter(({ key }) => !conflicting.has(key));
    fill(
      tried,
      h(
        "div.trial",
        { tabIndex: -1 },
        h("p", named(cue), ". ", reach(cue)),
        examples(hits),
        cue.n_conflicts > 0 && [conflict, examples(cue.conflicts)],
        h("div.row", buttons),
      ),
    );
    tried.firstChild.focus();
  }

  function proposal(cue) {
    const verdict = (label, request) =>
      button(label, () => work(() => decide(request, cue).then(() => refresh(proposed))), {
        ariaLabel: `${label} ${cue.text}`,
      });
    const details = h(
      "details",
      h("summary", named(cue), h("small", reach(cue))),
      examples(cue.hits),
    );
    return h("li", details, verdict("Accept", "add_cue"), verdict("Reject", "remove_cue"));
  }

  /** Draw the cues again. `focused` is the part whose button was just used, and so is gone. */
  function refresh(focused) {
    const { senses, cues } = termNamed(term);
    const rows = senses.map(({ name }) => {
      const chips = cues
        .filter((cue) => cue.sense === name)
        .map((cue) => removable(term, cue, () => refresh(listed)));
      return [
        h("dt", senseLabel(name)),
        h("dd", chips.length ? chips : h("span.quiet", "None yet")),
      ];
    });
    fill(listed, h("dl", rows));
    fill(proposed, h("p.working", "Looking…"));
    focused?.focus();
    propose().catch((error) => fill(proposed, h("p.warning", error.message)));
  }

  async function propose() {
    const { proposals } = await call("propose_cues", { term });
    fill(
      proposed,
      proposals.length
        ? h("ul.lines", proposals.map(proposal))
        : h("p.quiet", "None for now. More answers may bring some."),
    );
  }

  openDialog(
    `Cues of ${term}`,
    form(
      () => work(preview),
      field("A word or phrase", words),
      field("that points to", senses),
      h("button.primary", "Try it"),
    ),
    tried,
    h("h3", "In use"),
    listed,
    h("h3", "Proposed"),
    proposed,
  );
  refresh();
}
