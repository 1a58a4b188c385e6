// Starting the page, and its keys.

import { openAudit } from "./audit.js";
import { answerKey, drawAroundCard, drawCard, undoLatest } from "./card.js";
import { connect, deliverLeftovers, insist, session } from "./connection.js";
import { openCues } from "./cues.js";
import { openDialog } from "./dialog.js";
import { $, button, fill, h } from "./dom.js";
import { openHistory, openSearch } from "./lists.js";
import { highlightKey } from "./note.js";
import { drawPanel, focusTerms } from "./panel.js";
import { openSave } from "./save.js";
import { openSenses } from "./senses.js";
import { begin, changes, showProblem, state, turnTo } from "./state.js";

const ANSWERING = [
  ["1 to 9", "Pick a sense. From the tenth on, type the digits beside it."],
  ["C", "Cannot tell. The mention is not asked again."],
  ["N", "Not this term, as with OR in “ALLERGIC OR SENSITIVE”."],
  ["O", "In an audit: a sense that is not listed."],
];
const HIGHLIGHTING = [
  ["← →", "Move over the note’s words. With Shift, take in several."],
  ["Enter", "Highlight those words, or take their highlight off."],
  ["Backspace", "Remove a highlight."],
];
const TOOLS = [
  { key: "U", help: "Undo.", run: undoLatest },
  { key: "S", help: "Search the notes.", run: () => openSearch(), label: "Search", teaches: true },
  { key: "E", help: "See and change earlier answers.", run: openHistory, label: "Earlier answers" },
  { key: "T", help: "Choose a term to stay on.", run: focusTerms, teaches: true },
  { key: "A", help: "Add, rename or merge senses.", run: openSenses, teaches: true },
  {
    key: "K",
    help: "Add or remove cues: key words that point to a sense.",
    run: openCues,
    teaches: true,
  },
  { key: "M", help: "Measure accuracy with an audit.", run: openAudit },
  { key: "?", help: "Show this help.", run: openHelp, label: "Help" },
  { key: "P", help: "Save the pipeline.", run: openSave, label: "Save pipeline", teaches: true },
];

const tools = () => TOOLS.filter(({ teaches }) => !(teaches && session.audits_only));

function openHelp() {
  const keys = [
    ...ANSWERING,
    ...(session.audits_only ? [] : HIGHLIGHTING),
    ...tools().map(({ key, help }) => [key, help]),
  ];
  openDialog(
    "Help",
    h(
      "p",
      "Say what the marked term means in each note. Every answer is saved as you give it, so you can stop at any time.",
    ),
    !session.audits_only &&
      h(
        "p",
        "The model asks about the mentions that teach it most, so expect hard ones. A term is ",
        h("b", "settled"),
        " once more answers have stopped changing the model’s mind. Only an audit tells how often it is right.",
      ),
    h(
      "dl.keys",
      keys.map(([key, help]) => [h("dt", h("kbd", key)), h("dd", help)]),
    ),
  );
}

function onKey(event) {
  // A held Enter would press a button again and again.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if ($("dialog").open || !state.overview || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && (key !== "Z" || event.shiftKey)) return;
  if (highlightKey(event)) return event.preventDefault();
  if (event.repeat || key === "Shift") return;
  const tool = tools().find((each) => each.key === (isCommand ? "U" : key));
  if (answerKey(key) || tool) event.preventDefault();
  if (key === "Escape" && state.isChosen) turnTo(state.view);
  tool?.run();
}

changes.addEventListener("card", drawCard);
changes.addEventListener("overview", drawAroundCard);
changes.addEventListener("overview", drawPanel);
document.addEventListener("keydown", onKey);
// However slow a double click is, its second half would land on what the first one brought.
document.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);

await connect();
document.title = `${session.workspace} · spacy-wsd`;
$("session").textContent = `${session.workspace} · ${session.who}`;
let leftoverError = null;
await deliverLeftovers().catch((error) => (leftoverError = error));
await insist("first_view").then(begin, showProblem);
if (leftoverError) showProblem(new Error(`An unsent answer was refused. ${leftoverError.message}`));
const labelled = state.overview ? tools().filter(({ label }) => label) : [];
fill(
  $("tools"),
  labelled.map(({ key, label, run }) =>
    button(label, run, { key, kind: key === "P" ? null : "plain" }),
  ),
);
