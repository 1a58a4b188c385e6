// The note on the card, and highlighting words in it with the mouse or the keyboard.
// Offsets here count UTF-16 units, as the browser does. The server's count code points.

import { $, button, fill, h } from "./dom.js";

const WORD = /\p{N}+(?:[.,]\p{N}+)+\p{L}*|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}+)*|[%°+]/gu;
const BREAK = /[.!?]\s+|\.,(?=\p{Lu})|\n\s*/gu;
const NEAR = { least: 25, most: 160, cut: 100 }; // characters on each side
const LONGEST_HIGHLIGHT = 300;

let text, mention, near, words, highlights, isMarkable, isCut;
let cursor = null; // the keyboard's place: indices into `words`
let isLocked = true;

const toUnits = (offset) => [...text].slice(0, offset).join("").length;
const toCodePoints = (offset) => [...text.slice(0, offset)].length;
const overlap = (a, b) => a[0] < b[1] && b[0] < a[1];

export function showNote(card) {
  text = card.text;
  mention = [card.start, card.end].map(toUnits);
  words = [...text.matchAll(WORD)].map((word) => [word.index, word.index + word[0].length]);
  near = nearContext();
  highlights = (card.earlier?.highlights ?? []).map((span) => span.map(toUnits));
  isMarkable = !card.is_audit;
  isCut = { before: card.is_cut_before, after: card.is_cut_after };
  cursor = null;
  draw();
  centre();
}

/** While an answer is on its way, its highlights stay as they were sent. */
export function lockNote(locked) {
  isLocked = locked;
}

export const nearText = () => text.slice(...near);

/** The highlights. Words that were selected with Shift count, with no need of Enter. */
export function markedSpans() {
  if (cursor?.isSelecting) mark(cursorSpan());
  return highlights.map((span) => span.map(toCodePoints));
}

/** The mention's sentence, or a few short ones, or as much of a long one as is read at a glance. */
function nearContext() {
  const [start, end] = mention;
  const breaks = [...text.matchAll(BREAK)].map((found) => found.index + found[0].length);
  const spaces = [...text.matchAll(/\s+|(?<=[,;])(?=\p{L})/gu)].map((s) => s.index + s[0].length);
  // The distances of the places at which it could stop, on one side, the nearest first.
  function reach(sentences, words) {
    const inReach = sentences.filter((distance) => distance >= 0 && distance <= NEAR.most);
    const sentence = inReach.find((distance) => distance >= NEAR.least) ?? inReach.at(-1);
    return sentence ?? words.find((distance) => distance >= NEAR.cut) ?? sentences.at(-1);
  }
  const before = (places) => places.map((at) => start - at).reverse();
  const after = (places) => places.map((at) => at - end);
  return [
    start - reach(before([0, ...breaks]), before(spaces)),
    end + reach(after([...breaks, text.length]), after(spaces)),
  ];
}

function cursorSpan() {
  const [first, last] = [cursor.anchor, cursor.head].sort((a, b) => a - b);
  return [words[first][0], words[last][1]];
}

function stretch(selector, from, to) {
  const pointed = cursor ? [cursorSpan()] : [];
  const edges = [mention, ...highlights, ...pointed].flat().filter((at) => from < at && at < to);
  const cuts = [...new Set([from, ...edges, to])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, i) => {
    const span = [cuts[i], end];
    let piece = text.slice(...span);
    if (overlap(span, mention)) piece = h("b.mention", piece);
    if (highlights.some((each) => overlap(each, span))) piece = h("mark", piece);
    if (pointed.some((each) => overlap(each, span))) piece = h("span.cursor", piece);
    return piece;
  });
  return from < to && h(selector, { dir: "auto" }, pieces);
}

function draw(warning) {
  const [left, right] = near;
  $("note").classList.toggle("cut-before", isCut.before);
  $("note").classList.toggle("cut-after", isCut.after);
  fill(
    $("note"),
    stretch("p.far", 0, left),
    stretch("p.near", left, right),
    stretch("p.far", right, text.length),
  );
  const chips = highlights.map((span) => {
    const marked = text.slice(...span);
    const ariaLabel = `Remove the highlight ${marked}`;
    return button(marked, () => unmark(span), { kind: "chip", ariaLabel, title: "Remove" });
  });
  fill($("marks"), chips, warning ? h("span.warning", warning) : h("span", hint()));
}

function hint() {
  const key = (name) => h("kbd", name);
  if (!isMarkable) return "Drawn at random. Your answer measures the model, and does not teach it.";
  if (cursor)
    return [
      key("Enter"),
      " highlights, ",
      key("Shift"),
      " + arrow takes in more words, ",
      key("Esc"),
      " leaves",
    ];
  if (highlights.length) return "Now pick the sense. Each highlight becomes a cue for it.";
  return [
    "If certain words tell you, drag over them first, or reach them with ",
    key("←"),
    " ",
    key("→"),
  ];
}

function centre() {
  const box = $("note").getBoundingClientRect();
  const place = $("note").querySelector(".mention").getBoundingClientRect();
  $("note").scrollTop += place.top + place.height / 2 - (box.top + box.height / 2);
}

function mark(span) {
  if (mention[0] <= span[0] && span[1] <= mention[1])
    return draw("The term itself tells nothing. Highlight the words around it that do.");
  const joined = [span, ...highlights.filter((each) => overlap(each, span))].flat();
  const whole = [Math.min(...joined), Math.max(...joined)];
  if (whole[1] - whole[0] > LONGEST_HIGHLIGHT) {
    return draw("That is too long for a cue. Highlight only the few words that tell the sense.");
  }
  highlights = [...highlights.filter((each) => !overlap(each, span)), whole].sort(
    (a, b) => a[0] - b[0],
  );
  draw();
}

function unmark(span) {
  if (isLocked) return;
  highlights = highlights.filter((each) => !overlap(each, span));
  draw();
}

/** Handle a key that highlights, and tell whether it was one. */
export function highlightKey({ key, shiftKey, repeat }) {
  if (isLocked || !isMarkable || !words.length) return false;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step) {
    const beside =
      step < 0
        ? words.findLastIndex((w) => w[0] < mention[0])
        : words.findIndex((w) => w[1] > mention[1]);
    const atEdge = step < 0 ? 0 : words.length - 1;
    const head = cursor ? cursor.head + step : beside;
    const kept = words[head] ? head : atEdge;
    cursor = {
      head: kept,
      anchor: cursor && shiftKey ? cursor.anchor : kept,
      isSelecting: shiftKey,
    };
    draw();
    $("note").focus({ preventScroll: true });
    $("note").querySelector(".cursor").scrollIntoView({ block: "nearest" });
    $("spoken").textContent = text.slice(...cursorSpan());
  } else if (cursor && (key === "Enter" || key === " ") && document.activeElement === $("note")) {
    const span = cursorSpan();
    const isMarked = highlights.some(([start, end]) => start <= span[0] && span[1] <= end);
    cursor.isSelecting = false;
    if (!repeat) (isMarked ? unmark : mark)(span);
  } else if (key === "Escape" && cursor) {
    cursor = null;
    draw();
  } else if (key === "Backspace" && highlights.length) {
    if (cursor) cursor.isSelecting = false;
    unmark(highlights.at(-1));
  } else {
    return false;
  }
  return true;
}

/** How much of the note lies before a point of the document, which may be outside the note. */
function offsetOf(node, offset) {
  const range = new Range();
  range.selectNodeContents($("note"));
  const side = range.comparePoint(node, offset);
  if (side) return side < 0 ? 0 : text.length;
  range.setEnd(node, offset);
  return range.toString().length;
}

function markSelection() {
  const selection = getSelection();
  if (isLocked || !isMarkable || selection.isCollapsed) return;
  if (!$("note").contains(selection.anchorNode)) return;
  const range = selection.getRangeAt(0);
  const span = [
    offsetOf(range.startContainer, range.startOffset),
    offsetOf(range.endContainer, range.endOffset),
  ];
  const touched = words.filter((word) => overlap(word, span));
  selection.removeAllRanges();
  cursor = null;
  if (touched.length) mark([touched[0][0], touched.at(-1)[1]]);
}

document.addEventListener("mouseup", markSelection);
document.addEventListener("touchend", markSelection);
