// The marking page. The server draws each part; this sends the marker's keys and swaps the parts in.

import { send, showProblem } from "./requests.js";

const byId = (id) => document.getElementById(id);

// What the server last said about the answer on screen.
let state;
// The answers that were on screen together when it opened. A mark never reaches any other.
let group;
// The comment and the score as they were last saved.
let saved;
let showsNames = false;
const trail = [];
// The addresses of the PDFs on screen, which hold memory until they are revoked.
const pdfCopies = [];

// Actions run one after another, so that keys which are typed ahead reach the right answer.
let waiting = [];
// While a box is waiting its turn to open, the letters that were typed for it.
let typedAhead = null;

async function enqueue(action) {
  waiting.push(action);
  if (waiting.length > 1) return;
  document.body.ariaBusy = "true";
  while (waiting.length) {
    try {
      await waiting[0]();
      waiting.shift();
    } catch (error) {
      await report(error);
      // They were meant to follow a success.
      waiting = [];
      typedAhead = null;
    }
  }
  document.body.ariaBusy = "false";
}

async function report(error) {
  let message = error.message;
  if (error.isConflict) {
    const comment = typed().comment;
    if (comment && comment !== saved.comment) message += `\nYour comment was: ${comment}`;
    await open({ at: state.at }).catch(() => {});
  }
  showProblem(message);
}

function address(path, query = { at: state.at }) {
  const names = showsNames ? { names: "" } : {};
  return `${path}?${new URLSearchParams({ task: state.task, tab: state.tab, ...names, ...query })}`;
}

function swapIn(html) {
  const parts = document.createElement("template");
  parts.innerHTML = html;
  const focused = document.activeElement.dataset.item;
  for (const part of [...parts.content.children]) byId(part.id).replaceWith(part);
  if (focused) document.querySelector(`[data-item="${focused}"]`)?.focus();
  state = JSON.parse(byId("progress").dataset.state);
}

function typed() {
  return { comment: byId("comment")?.value ?? "", score: byId("score")?.value ?? "" };
}

function hasUnsavedText() {
  const now = typed();
  return now.comment !== saved.comment || now.score !== saved.score;
}

function noteOpened() {
  group = new Set(state.seen?.map(([handle]) => handle));
  saved = typed();
  history.replaceState(null, "", `task?${new URLSearchParams({ task: state.task, at: state.at })}`);
  (byId("onward") ?? byId("answer")).focus({ preventScroll: true });
  pdfCopies.splice(0).forEach(URL.revokeObjectURL);
  for (const frame of document.querySelectorAll("iframe.pdf")) showPdf(frame).catch(report);
}

// A PDF can read its own address, so it is shown from a copy whose address holds no secret.
async function showPdf(frame) {
  const reply = await fetch(address("pdf", { at: state.at, number: frame.dataset.number }));
  if (!reply.ok) throw new Error(await reply.text());
  const copy = URL.createObjectURL(new Blob([await reply.blob()], { type: "application/pdf" }));
  pdfCopies.push(copy);
  // The viewer's toolbar would show the title, which often names the student.
  frame.src = `${copy}#toolbar=0&navpanes=0&view=FitH`;
}

async function open(query) {
  const itemsBefore = byId("rubric").dataset.version;
  swapIn(await send(address("answer", query)));
  noteOpened();
  window.scrollTo(0, 0);
  const itemsNow = byId("rubric").dataset.version;
  if (itemsBefore && itemsNow && itemsBefore !== itemsNow) byId("saved").textContent = "The items changed";
}

async function save(items, more = {}) {
  const text = typed();
  const isTogether = byId("together")?.control.checked;
  const seen = state.seen.filter(([handle]) => (isTogether ? group.has(handle) : handle === state.at));
  const fields = [...Object.entries({ ...text, ...more }), ["seen", JSON.stringify(seen)]];
  byId("saved").textContent = "";
  swapIn(await send(address("mark"), [...fields, ...items.map((id) => ["item", id])]));
  saved = text;
  if (!isTogether) byId("together")?.remove();
  byId("saved").textContent = seen.length > 1 ? `✓ Saved for ${seen.length}` : "✓ Saved";
  showProblem("");
}

async function saveText() {
  if (hasUnsavedText()) await save(state.items);
}

async function move(query, isBack = false) {
  await saveText();
  const from = state.at;
  await open(query);
  if (from && from !== state.at && !isBack) trail.push(from);
  showProblem("");
}

async function toggle(button) {
  if (!button) return;
  const id = Number(button.dataset.item);
  // An item would do nothing beside a typed score.
  if (!button.querySelector(".worth.soft")) byId("score").value = "";
  await save(state.items.includes(id) ? state.items.filter((other) => other !== id) : [...state.items, id]);
}

const actions = {
  toggle,
  next: () => move({ at: state.at, next: "" }),
  previous: () => move({ at: state.previous }),
  following: () => move({ at: state.following ?? "" }),
  back: () => move({ at: trail.pop() ?? state.previous }, true),
  together: () => byId("together")?.control.click(),
  close: (button) => button.closest("dialog").close(),
  async names() {
    showsNames = !showsNames;
    await move({ at: state.at });
  },
  add() {
    if (!state.at) return;
    byId("adding").querySelector("form").reset();
    byId("adding").querySelector(".problem").textContent = "";
    byId("adding").showModal();
  },
  async edit() {
    if (!state.at) return;
    byId("editing").innerHTML = await send(address("items"));
    byId("editing").showModal();
  },
};

const KEYS = {
  enter: "next",
  n: "next",
  arrowleft: "previous",
  arrowright: "following",
  b: "back",
  c: "comment",
  s: "score",
  g: "together",
  w: "names",
  a: "add",
  e: "edit",
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") showProblem("");
  if (event.target.matches("#comment, #score")) {
    if (endsTyping(event)) {
      event.preventDefault();
      byId("answer").focus({ preventScroll: true });
    }
    return;
  }
  if (typedAhead) return keepTypedAhead(event);
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return;
  // By its place too, since some layouts need Shift for a digit.
  const digit = /^[0-9]$/.test(event.key) ? event.key : event.code.match(/^Digit([0-9])$/)?.[1];
  const name = KEYS[event.key.toLowerCase()];
  if (!digit && !name) return;
  event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  if (digit) enqueue(() => toggle(document.querySelectorAll(".item")[(Number(digit) + 9) % 10]));
  // What follows these is text, which must never be taken for more keys.
  else if (name === "add") actions.add();
  else if (name === "comment" || name === "score") enqueueTyping(name);
  else enqueue(actions[name]);
});

function enqueueTyping(id) {
  const ahead = { text: "", isDone: false };
  typedAhead = ahead;
  enqueue(async () => {
    if (typedAhead === ahead) typedAhead = null;
    const box = byId(id);
    if (!box) return;
    // A score is replaced, and a comment is added to.
    box.setSelectionRange(id === "score" ? 0 : box.value.length, box.value.length);
    if (ahead.text) box.setRangeText(ahead.text, box.selectionStart, box.selectionEnd, "end");
    if (ahead.isDone) await saveText();
    else box.focus();
  });
}

function keepTypedAhead(event) {
  event.preventDefault();
  if (event.key.length === 1) typedAhead.text += event.key;
  if (event.key === "Backspace") typedAhead.text = typedAhead.text.slice(0, -1);
  if (endsTyping(event)) {
    typedAhead.isDone = true;
    typedAhead = null;
  }
}

function endsTyping(event) {
  return event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-action]");
  if (!button) return;
  enqueue(() => actions[button.dataset.action](button));
  // After a click with the mouse, Enter still means "next".
  if (event.detail) byId("answer").focus({ preventScroll: true });
});

document.addEventListener("focusout", (event) => {
  if (event.target.matches("#comment, #score")) enqueue(saveText);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const dialog = form.closest("dialog");
  const fields = new FormData(form);
  if (dialog.ariaBusy === "true") return;
  dialog.ariaBusy = "true";
  enqueue(async () => {
    try {
      if (dialog.id === "adding") await addItem(fields);
      else swapIn(await send(address("items"), fields));
      dialog.close();
      byId("answer").focus({ preventScroll: true });
    } catch (error) {
      form.querySelector(".problem").textContent = error.message;
    }
    dialog.ariaBusy = "false";
  });
});

async function addItem(fields) {
  if (!state.at) throw new Error("No answer is open.");
  if (fields.get("points").trim()) byId("score").value = "";
  await save(state.items, Object.fromEntries(fields));
}

window.addEventListener("beforeunload", (event) => {
  if (waiting.length || hasUnsavedText()) event.preventDefault();
});

state = JSON.parse(byId("progress").dataset.state);
noteOpened();
