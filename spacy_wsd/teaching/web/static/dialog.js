// The one dialog, in which every tool opens.

import { $, button, fill, h } from "./dom.js";

const PATIENCE = 200;

let isWorking = false;

export function openDialog(title, ...content) {
  fill(
    $("dialog"),
    h("div.top", h("h2", { id: "dialog-title" }, title), button("Close", closeDialog, { key: "Esc", kind: "plain" })),
    h("div.content", { id: "dialog-content" }, content),
    h("p", { id: "dialog-status", role: "status" }),
  );
  if (!$("dialog").open) $("dialog").showModal();
  focusFirst($("dialog-content"));
}

export function closeDialog() {
  $("dialog").close();
  $("main").focus({ preventScroll: true });
}

export function focusFirst(part) {
  const first = part.querySelector("[autofocus]") ?? part.querySelector("input, select, button");
  (first ?? $("dialog").querySelector("button")).focus();
}

/** Do one of the dialog's jobs at a time, saying if it is slow and why it failed. */
export async function work(job, message = () => "Working…") {
  if (isWorking) return;
  isWorking = true;
  const say = (content) => fill($("dialog-status"), content);
  const timer = setInterval(() => {
    if ($("dialog-status").textContent !== message()) say(h("span.working", message()));
  }, PATIENCE);
  $("dialog").ariaBusy = "true";
  say();
  try {
    await job();
    say();
  } catch (error) {
    say(h("span.warning", error.message));
    if (!$("dialog").open) $("problem").textContent = error.message;
  } finally {
    clearInterval(timer);
    isWorking = false;
    $("dialog").ariaBusy = "false";
  }
}

// Up and down move through a list's rows.
$("dialog").addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || event.target.matches("select, [type=number]")) return;
  const stops = [...$("dialog").querySelectorAll("input[type=search], button.line")];
  const next = stops[stops.indexOf(event.target) + step];
  if (next) event.preventDefault();
  next?.focus();
});
