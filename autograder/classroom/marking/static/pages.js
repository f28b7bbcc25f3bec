// The forms and the search box of every page but the marking page.

import { send, showProblem } from "./requests.js";

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const button = form.querySelector("button");
  button.disabled = true;
  showProblem("");
  try {
    const reply = await send(form.getAttribute("action"), new FormData(form));
    if (form.id === "invite") showInvitation(reply);
    else reloadAt(form.closest("details")?.querySelector("summary") ?? button);
  } catch (error) {
    showProblem(error.message);
  }
  button.disabled = false;
});

function showInvitation(secret) {
  const invitation = document.getElementById("invitation");
  const box = invitation.querySelector("input");
  invitation.hidden = false;
  box.value = `${location.origin}/${secret}/`;
  box.focus();
  box.select();
}

// Someone who works by keyboard carries on from where they were.
function reloadAt(element) {
  sessionStorage.setItem("focus", element.id);
  location.reload();
}
document.getElementById(sessionStorage.getItem("focus") ?? "")?.focus();
sessionStorage.removeItem("focus");

const filter = document.getElementById("filter");
filter?.addEventListener("input", () => {
  const wanted = filter.value.trim().toLowerCase();
  for (const row of document.querySelectorAll("tbody tr")) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
});
filter?.addEventListener("keydown", (event) => {
  if (event.key === "Enter") document.querySelector("tbody tr:not([hidden]) a")?.click();
});
