// Starting the page, and its keys.

import { openAudit } from "./audit.js";
import { answerKey, drawAroundCard, drawCard, openCardsNote, undoLatest } from "./card.js";
import { connect, deliverLeftovers, session } from "./connection.js";
import { openCues } from "./cues.js";
import { openDialog } from "./dialog.js";
import { $, button, fill, h } from "./dom.js";
import { drawAroundGrid, drawGrid, gridKey, LINE_KEYS, renameInGrid } from "./grid.js";
import { openDisputes, openHistory, openSearch } from "./lists.js";
import { highlightKey } from "./note.js";
import { drawPanel, focusTerms } from "./panel.js";
import { openSave } from "./save.js";
import { openSenses } from "./senses.js";
import { begin, changes, leave, showProblem, state, turnTo } from "./state.js";

const ANSWERING = [
  ["1 to 9", "Pick a sense. With more than nine, type both digits beside it."],
  ["C", "Cannot tell. The mention is not asked again."],
  ["N", "Not this term, as with OR in “ALLERGIC OR SENSITIVE”."],
  ["O", "In an audit: a sense that is not listed."],
];
const HIGHLIGHTING = [
  ["← →", "Move over the note’s words. With Shift, take in several."],
  ["Enter", "Highlight those words, or take their highlight off."],
  ["Backspace", "Remove a highlight."],
];
const REVIEWING = [
  ["A, B, D…", "Give that line the next likeliest sense."],
  ["↑ ↓", "Choose a line. A digit, N or C then gives it that answer."],
  ["=", "Give its answer to the rest of its group."],
  ["Space", "Open its whole note."],
  ["+", "Add a sense."],
  ["Enter", "Confirm the lines that were on screen."],
];
const TOOLS = [
  {
    key: "R",
    help: "Switch between cards and the review grid.",
    run: () => turnTo({ term: state.view.term, review: !state.view.review }),
    get label() {
      return state.view.review ? "Cards" : "Review grid";
    },
    teaches: true,
  },
  { key: "W", help: "Open the whole note.", run: openCardsNote },
  { key: "D", help: "Settle disagreements between experts.", run: openDisputes, teaches: true },
  { key: "U", help: "Undo.", run: undoLatest },
  { key: "S", help: "Search the notes.", run: () => openSearch(), label: "Search", teaches: true },
  { key: "E", help: "See and change earlier answers.", run: openHistory, label: "Earlier answers" },
  { key: "T", help: "Find a term to stay on.", run: focusTerms, teaches: true },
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

const canTeach = () => !(state.overview.audits_only || state.overview.is_blind);
const tools = () => TOOLS.filter(({ teaches }) => !teaches || canTeach());

const worksInGrid = ({ key }) => !LINE_KEYS.includes(key);

function drawTools() {
  const labelled = tools().filter(({ label }) => label);
  const buttons = labelled.map(({ key, label, run }) =>
    button(label, run, { key, kind: key === "P" ? null : "plain" }),
  );
  buttons.forEach((each, i) => each.classList.toggle("also-in-grid", worksInGrid(labelled[i])));
  fill($("tools"), buttons);
}

function openHelp() {
  const keys = [
    ...(state.screen ? REVIEWING : ANSWERING),
    ...(canTeach() && !state.screen ? HIGHLIGHTING : []),
    ...tools()
      .filter((tool) => !state.screen || worksInGrid(tool))
      .map(({ key, help }) => [key, help]),
  ];
  openDialog(
    "Help",
    h(
      "p",
      "Say what the marked term means in each note. Every answer is saved as you give it, so you can stop at any time.",
    ),
    state.screen &&
      h("p", "A question mark before a sense means that the line is unlike the others."),
    canTeach() &&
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
  if ($("dialog").open || !state.overview || event.altKey || event.target === $("query")) return;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && (key !== "Z" || event.shiftKey)) return;
  if ((!isCommand && gridKey(key, event)) || highlightKey(event)) return event.preventDefault();
  if (event.repeat || key === "Shift") return;
  const tool = tools().find((each) => each.key === (isCommand ? "U" : key));
  if (answerKey(key) || tool) event.preventDefault();
  if (key === "Escape" && state.isChosen) leave();
  tool?.run();
}

changes.addEventListener("card", drawCard);
changes.addEventListener("overview", drawAroundCard);
changes.addEventListener("card", drawGrid);
changes.addEventListener("renamed", ({ detail }) => renameInGrid(detail));
changes.addEventListener("overview", drawAroundGrid);
changes.addEventListener("overview", drawPanel);
changes.addEventListener("overview", drawTools);
document.addEventListener("keydown", onKey);
// However slow a double click is, its second half would land on what the first one brought.
document.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);

await connect();
document.title = `${session.workspace} · spacy-wsd`;
$("session").textContent = `${session.workspace} · ${session.who}`;
let leftoverError = null;
await deliverLeftovers().catch((error) => (leftoverError = error));
await begin();
if (leftoverError) showProblem(new Error(`An unsent answer was refused. ${leftoverError.message}`));
