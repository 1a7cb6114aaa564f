// Keys, saving and moving on. A typed mark leaves the page only once the server has said that it is stored.
// Pages are fetched and swapped in, so that keys typed meanwhile can be kept for the page that comes.
"use strict";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
let decision, points, comment, reused;
let busy = false;
let typedAhead = [];

// Moving between pages

async function ask(address, options) {
  return fetch(address, options).catch(() => {
    throw new Error("The review command is not answering. Is it still running?");
  });
}

async function show(address, { remember = true } = {}) {
  const page = new DOMParser().parseFromString(await (await ask(address)).text(), "text/html");
  document.title = page.title;
  document.body.replaceWith(page.body);
  const here = one("#decision")?.dataset.address ?? address;
  if (remember) history.pushState(null, "", here);
  scrollTo(0, 0);
  start();
}

// Does one thing at a time. If it fails, the keys that were meant for the next page are dropped.
async function working(task, onFailure) {
  if (busy) return;
  busy = true;
  document.documentElement.setAttribute("aria-busy", "true");
  try {
    await task();
  } catch (error) {
    typedAhead = [];
    onFailure(error);
  }
  busy = false;
  document.documentElement.removeAttribute("aria-busy");
  typeAhead();
}

const go = (address, options) => working(() => show(address, options), (error) => announce(error.message));

function announce(message, back) {
  one("#saved span").textContent = message;
  one("#saved a").hidden = !back;
  if (back) one("#saved a").href = back;
  one("#saved").hidden = false;
}

// Saving

function send(form, extra) {
  const body = JSON.stringify({ ...Object.fromEntries(new FormData(form)), ...extra });
  const save = async () => {
    const response = await ask(form.dataset.post, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (!response.ok) throw new Error(response.status < 404 ? await response.text() : response.statusText);
    const outcome = await response.json();
    // A draft that was set aside is kept while the mark that it would replace is only passed over.
    if (form === decision && unsaved()) sessionStorage.removeItem(form.dataset.draft);
    await show(outcome.onward).catch(() => (typedAhead = []));
    announce(outcome.message, outcome.back);
  };
  working(save, (error) => {
    const line = form.querySelector(".error");
    line.textContent = `Not saved. ${error.message}`;
    line.scrollIntoView({ block: "nearest" });
  });
}

// Drafts. What is typed outlives a reload or a visit to another page. It goes back into the boxes only if the
// answer and its mark are as they were; otherwise it is shown beside them.

const unsaved = () => Boolean(points) && [points, comment].some((field) => field.value !== field.defaultValue);

function keepDraft() {
  const draft = { typed: [points.value, comment.value], version: decision.elements.version.value };
  one("#discard").hidden = !unsaved();
  for (const label of all("[data-if-edited]")) label.hidden = String(unsaved()) !== label.dataset.ifEdited;
  if (unsaved()) sessionStorage.setItem(decision.dataset.draft, JSON.stringify(draft));
  else if (one("#draft").hidden) sessionStorage.removeItem(decision.dataset.draft);
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(decision.dataset.draft));
  if (draft?.version === decision.elements.version.value) {
    [points.value, comment.value] = draft.typed;
    one("#decision .error").textContent = "You typed this earlier. It is not saved yet.";
  } else if (draft) {
    [one("#draft b").textContent, one("#draft q").textContent] = draft.typed;
    one("#draft [data-fill]").dataset.fill = JSON.stringify(draft.typed);
    one("#draft").hidden = false;
  }
  keepDraft();
}

function fill(typed) {
  [points.value, comment.value] = typed;
  keepDraft();
  points.focus();
  points.select();
}

// Marks given before. Reusing one replaces the comment last reused, and never the marker's own words.

function reuse(button) {
  let text = comment.value;
  if ("comment" in button.dataset) {
    const own = text.replace(reused?.dataset.comment ?? "", "").trim();
    text = own.includes(button.dataset.comment) ? own : `${own}\n${button.dataset.comment}`.trim();
    reused = button;
  }
  fill([button.dataset.points, text]);
}

function reuseNext() {
  const earlier = all("[data-comment]");
  if (earlier.length) reuse(earlier[(earlier.indexOf(reused) + 1) % earlier.length]);
}

// The whole notebook. Its text comes at once, and its outputs when it has run.

async function loadNotebook(holder, address) {
  try {
    holder.innerHTML = await (await ask(address)).text();
  } catch (error) {
    holder.textContent = error.message;
  }
  const here = holder.querySelector(".here");
  if (here) holder.scrollTop = here.offsetTop;
  const more = holder.querySelector("[data-more]");
  // Leafing quickly past a notebook does not run it.
  if (more) setTimeout(() => more.isConnected && loadNotebook(holder, more.dataset.more), 300);
}

function watchNotebook(details) {
  const holder = details.lastElementChild;
  const load = () => {
    if (!details.open || holder.hasChildNodes()) return;
    holder.textContent = "Loading…";
    loadNotebook(holder, details.dataset.load);
  };
  details.open ||= sessionStorage.getItem("notebook") === "true";
  details.addEventListener("toggle", load);
  details.firstElementChild.addEventListener("click", () => sessionStorage.setItem("notebook", !details.open));
  load();
}

// Keys

function moveFocus(step) {
  const items = all("[data-item]:not([hidden])");
  items[items.indexOf(document.activeElement) + step]?.focus();
}

// A bare Enter does not settle a submission, which takes its own key or a typed total.
const submit = () => (unsaved() || !one("[data-key=d]")) && decision.requestSubmit();

// Letters mean nothing in the points box, so there too they are commands.
function commandFor({ key, shiftKey }, target) {
  if (target === comment) {
    if (key === "Enter" && !shiftKey) return submit;
    return key === "Escape" ? () => points.focus() : null;
  }
  if (target === points && key === "Enter") return submit;
  if (target.id === "marker") return key === "Enter" ? () => (points ?? one("nav a")).focus() : null;
  if (target.id === "find") {
    if (key === "Enter") return () => all("[data-item]:not([hidden])")[0]?.click();
    return key === "ArrowDown" ? () => moveFocus(1) : null;
  }
  const control = all("[data-key]").find((element) => element.dataset.key === key && element.checkVisibility());
  if (control) return () => control.click();
  if (key === "j" || key === "k") return () => moveFocus(key === "j" ? 1 : -1);
  return key === "r" ? reuseNext : null;
}

// Keys typed while a page was loading. They never save over a mark or settle a submission unseen.
function typeAhead() {
  while (typedAhead.length && !busy) {
    const event = typedAhead.shift();
    const field = document.activeElement;
    const decides = field !== comment ? ["Enter", "d", "y"].includes(event.key) : event.key === "Enter" && !event.shiftKey;
    if (decides && !(event.key === "Enter" && decision && "unmarked" in decision.dataset)) typedAhead = [];
    else (commandFor(event, field) ?? (() => type(event.key, field)))();
  }
}

function type(key, field) {
  if (!field.setRangeText || key === "Escape") return;
  const { selectionStart: from, selectionEnd: to } = field;
  if (key === "Backspace") field.setRangeText("", Math.max(0, from - (from === to)), to, "end");
  else field.setRangeText(key === "Enter" ? "\n" : key, from, to, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("keydown", (event) => {
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.isComposing || (modified && event.key !== "Enter")) return;
  // A key that is held down must not mark the next answer unseen.
  const held = event.repeat && event.key === "Enter";
  const kept = busy && (event.key.length === 1 || ["Enter", "Escape", "Backspace"].includes(event.key));
  const command = busy ? null : commandFor(event, event.target);
  if (command || held || kept) event.preventDefault();
  if (kept && !event.repeat) typedAhead.push(event);
  if (!held) command?.();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.target, JSON.parse(event.submitter?.dataset.send ?? "{}"));
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("a[href], [data-points], [data-fill]");
  if (control?.dataset.points) reuse(control);
  else if (control?.dataset.fill) {
    one("#draft").hidden = true;
    fill(JSON.parse(control.dataset.fill));
  } else if (control?.origin === location.origin && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    const left = unsaved() && location.href;
    if (control.dataset.wait) announce(control.dataset.wait);
    go(control.href).then(() => left && announce("What you typed is kept, but not saved.", left));
  }
});

document.addEventListener("input", ({ target }) => {
  if (target === points || target === comment) keepDraft();
  if (target.id === "marker") document.cookie = `marker=${encodeURIComponent(target.value)}; path=/; max-age=31536000; samesite=strict`;
  if (target.id !== "find") return;
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain(target.value).split(/\s+/);
  for (const item of all("[data-item]")) item.hidden = !words.every((word) => plain(item.dataset.name).includes(word));
});

document.addEventListener("reset", (event) => {
  event.preventDefault();
  one("#decision .error").textContent = "";
  one("#draft").hidden = true;
  fill([points.defaultValue, comment.defaultValue]);
});

window.addEventListener("popstate", () => go(location.href, { remember: false }));
window.addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
// A page brought back from another site would show marks as they were.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());

function start() {
  decision = one("#decision");
  ({ points, comment } = decision?.elements ?? {});
  reused = null;
  all("[data-load]").forEach(watchNotebook);
  if (decision) {
    // A reload must show the same answer, whichever is the next to wait by then.
    history.replaceState(null, "", decision.dataset.address);
    restoreDraft();
    points.focus({ preventScroll: true });
    points.select();
  } else {
    (one("#find") ?? document.getElementById(decodeURIComponent(location.hash.slice(1))) ?? all("[data-item]")[0])?.focus();
  }
}

start();
