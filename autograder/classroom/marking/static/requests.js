// Talking to the server, for every page.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.isConflict = status === 409;
  }
}

// Return the text of the reply. With `fields`, the request is a POST.
export async function send(address, fields) {
  let response, text;
  try {
    response = await fetch(address, fields && { method: "POST", body: new URLSearchParams(fields) });
    text = await response.text();
  } catch {
    throw new Refusal("The server cannot be reached, so this was not saved. Is `autograder mark` running?");
  }
  if (!response.ok) throw new Refusal(text, response.status);
  return text;
}

export function showProblem(message) {
  const problem = document.getElementById("problem");
  problem.textContent = message;
  problem.hidden = !message;
}
