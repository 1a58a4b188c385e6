// The review grid: many mentions of a term, each with its predicted sense, to correct and confirm.

import { Choices, digitsOf } from "./digits.js";
import { $, button, fill, h } from "./dom.js";
import { openSenses } from "./senses.js";
import { confirm, currentTerm, isReady, state, turnTo } from "./state.js";
import { openWholeNote } from "./whole.js";
import { NONE, count, listedSenses, senseLabel } from "./wording.js";

/** The key of each line: the alphabet, less the letters that keep their meaning in the grid. */
export const LINE_KEYS = [..."ABDEFGHIJKLMOPQVWXYZ"];

const choices = new Choices();
let rows = []; // each has a line of the screen, its element, its present sense, and `wasSeen`
let current = 0;
let watcher;

export function drawGrid() {
  const { screen } = state;
  $("grid").hidden = !screen;
  document.body.classList.toggle("reviewing", !!screen);
  watcher?.disconnect();
  if (!screen) return;
  rows = screen.lines.map((line, i) => ({
    line,
    sense: line.senses[0],
    element: element(line, i),
  }));
  current = 0;
  fill($("grid-title"), "Is each ", h("b", screen.term), " read rightly?");
  fill(
    $("lines"),
    rows.map((row) => row.element),
  );
  $("grid").dataset.key = screen.lines[0].key;
  $("stage").scrollTop = 0;
  $("lines").animate({ opacity: [0.4, 1] }, 160);
  watcher = new IntersectionObserver(noteSeen, { threshold: 0.9 });
  for (const row of rows) watcher.observe(row.element);
  if (!$("dialog").open) $("lines").focus({ preventScroll: true });
}

function noteSeen(entries) {
  for (const row of rows)
    row.wasSeen ||= entries.some((e) => e.target === row.element && e.intersectionRatio >= 0.9);
  drawConfirm();
}

function element(line, i) {
  const isFirst = line.senses[0] !== state.screen.lines[i - 1]?.senses[0];
  const properties = { id: `line-${i}`, role: "option", onclick: () => moveTo(i) };
  const row = h(
    isFirst ? "li.first" : "li",
    properties,
    h("kbd", LINE_KEYS[i]),
    h("span.before", h("span", line.before)),
    h("b.mention", line.mention),
    h("span.after", line.after),
    h("span.verdict", { onclick: () => next(i), title: "Click for the next likeliest sense" }),
  );
  row.classList.toggle("odd", line.is_unfamiliar);
  if (line.is_unfamiliar) row.title = "Unlike the others: a sense may be missing";
  row.dataset.key = line.key;
  return row;
}

/** Draw all that depends on the overview, and keep the corrections. */
export function drawAroundGrid() {
  choices.clear();
  if (!state.screen) return;
  const senses = listedSenses(currentTerm());
  function choice(label, sense, key) {
    choices.set(
      key,
      button(label, () => give([rows[current]], sense), { key, kind: "plain" }),
    );
    return choices.get(key);
  }
  const tool = (label, run, key) => button(label, run, { key, kind: "plain" });
  fill(
    $("legend"),
    senses.map(({ name }, i) => choice(name, name, digitsOf(i, senses.length))),
    choice("Not this term", NONE, "N"),
    choice("Cannot tell", null, "C"),
    tool("Add a sense", openSenses, "+"),
    tool("Same for the rest", sameForRest, "="),
    tool("Whole note", openNote, "Space"),
  );
  drawRows();
}

/** Follow a sense that was renamed or merged. */
export function renameInGrid([sense, name]) {
  const renamed = (each) => (each === sense ? name : each);
  for (const row of rows) {
    row.sense = renamed(row.sense);
    row.line.senses = [...new Set(row.line.senses.map(renamed))];
  }
}

function drawRows() {
  rows.forEach(({ line, sense, element }, i) => {
    element.ariaSelected = String(i === current);
    element.classList.toggle("corrected", sense !== line.senses[0]);
    element.lastChild.textContent = senseLabel(sense);
  });
  $("lines").setAttribute("aria-activedescendant", `line-${current}`);
  drawConfirm();
}

function drawConfirm() {
  const seen = rows.filter((row) => row.wasSeen).length;
  const corrected = rows.filter((row) => row.sense !== row.line.senses[0]).length;
  const lines = seen < rows.length ? `${seen} of ${rows.length} lines` : count(seen, "line");
  fill(
    $("confirm"),
    h("span.quiet", corrected ? `${corrected} corrected` : "Press a wrong line’s letter"),
    button(`Confirm ${lines}`, confirmScreen, { key: "Enter", kind: "primary" }),
  );
}

function moveTo(index) {
  current = Math.min(Math.max(index, 0), rows.length - 1);
  rows[current].element.scrollIntoView({ block: "nearest" });
  $("lines").focus({ preventScroll: true });
  drawRows();
}

function give(some, sense) {
  if (!isReady()) return;
  for (const row of some) Object.assign(row, { sense, wasSeen: true });
  $("spoken").textContent = senseLabel(sense);
  moveTo(current);
}

/** Go to a line, and give it the next likeliest sense. */
function next(index) {
  const { line, sense } = rows[index];
  const names = listedSenses(currentTerm()).map(({ name }) => name);
  const senses = [...new Set([...line.senses, ...names, NONE])];
  moveTo(index);
  give([rows[index]], senses[(senses.indexOf(sense) + 1) % senses.length]);
}

/** Give this line's sense to the lines below it that have the same prediction. */
function sameForRest() {
  const { line, sense } = rows[current];
  const isAlike = (row) => row.wasSeen && row.line.senses[0] === line.senses[0];
  give(rows.slice(current).filter(isAlike), sense);
}

const openNote = () => openWholeNote({ term: state.screen.term, key: rows[current].line.key });

function confirmScreen() {
  const seen = rows.filter((row) => row.wasSeen);
  if (isReady() && seen.length)
    confirm(seen.map(({ line, sense }) => [line.key, line.senses[0], sense]));
}

/** Handle a key of the grid, and tell whether it was one. */
export function gridKey(key, { repeat, target }) {
  if (!state.screen) return false;
  const step = { ArrowUp: -1, ArrowDown: 1 }[key];
  const isOnControl = !!target.closest?.("button, aside");
  if (step && !target.closest?.("aside")) return (moveTo(current + step), true);
  if (repeat) return false;
  const index = LINE_KEYS.indexOf(key);
  const run = {
    "+": openSenses,
    "=": sameForRest,
    Escape: () => turnTo({ term: state.view.term, review: false }),
    ...(!isOnControl && { Enter: confirmScreen, " ": openNote }),
  }[key];
  if (choices.press(key, isReady())) return true;
  if (rows[index]) next(index);
  run?.();
  return index >= 0 || !!run;
}
