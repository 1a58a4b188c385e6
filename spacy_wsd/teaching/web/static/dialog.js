// The one dialog, in which every tool opens.

import { $, button, fill, h } from "./dom.js";

const PATIENCE = 200;

export function openDialog(title, ...content) {
  fill(
    $("dialog"),
    h(
      "div.top",
      h("h2", { id: "dialog-title" }, title),
      button("Close", closeDialog, { key: "Esc", kind: "plain" }),
    ),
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
  const first =
    part.querySelector("[autofocus]") ?? part.querySelector("summary, input, select, button");
  (first ?? $("dialog").querySelector("button")).focus();
}

/** Do one of the dialog's jobs at a time, saying if it is slow and why it failed. */
export async function work(job, message = () => "Working…") {
  const status = $("dialog-status");
  if (status.dataset.working) return;
  status.dataset.working = "true";
  fill(status);
  const timer = setInterval(() => {
    if (status.textContent !== message()) fill(status, h("span.working", message()));
  }, PATIENCE);
  try {
    await job();
    fill(status);
  } catch (error) {
    fill(status, h("span.warning", error.message));
    if (!(status.isConnected && $("dialog").open)) $("problem").textContent = error.message;
  } finally {
    clearInterval(timer);
    delete status.dataset.working;
  }
}

/** Keep the dialog open until a long job ends, since the card can take no answer meanwhile. */
export async function holdingOpen(job) {
  const hold = (event) => event.key === "Escape" && event.preventDefault();
  const close = $("dialog").querySelector("button");
  close.disabled = true;
  document.addEventListener("keydown", hold);
  try {
    await job;
  } finally {
    close.disabled = false;
    document.removeEventListener("keydown", hold);
  }
}

// Up and down move through a list's rows.
$("dialog").addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || event.target.matches("select, [type=number]")) return;
  const stops = [...$("dialog").querySelectorAll("[enterkeyhint=search], button.line")];
  const next = stops[stops.indexOf(event.target) + step];
  if (next) event.preventDefault();
  next?.focus();
});
