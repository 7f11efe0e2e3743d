"use strict";
const form = document.querySelector("form");
const header = JSON.parse(form.dataset.header);
const fields = [...form.querySelectorAll("[name]")];
const tasks = [...form.querySelectorAll(".task")];
const byId = (id) => document.getElementById(id);
const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
const today = new Date(Date.now() - new Date().getTimezoneOffset() * 60000).toISOString().slice(0, 10);
let token;

// Every question in the page's order, the blank ones too: a gap among ratings is a skip, and the blank end is not.
function answers() {
  const given = new Map(fields.map((field) => [field.name, []]));
  for (const field of fields) {
    if (!isChoice(field) || field.checked) given.get(field.name).push(field.value);
  }
  return Object.fromEntries([...given].map(([name, values]) => [name, values.join("|")]));
}

function restore() {
  let saved = null;
  try {
    saved = JSON.parse(localStorage.getItem(form.dataset.name));
  } catch {
    cannotKeep();
  }
  token = saved?.token ?? [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");
  for (const field of fields) {
    const answer = saved?.answers[field.name] ?? "";
    if (field.type === "checkbox") field.checked = `|${answer}|`.includes(`|${field.value}|`);
    else if (field.type === "radio") field.checked = answer === field.value;
    else field.value = "today" in field.dataset ? today : answer;
    if (answer) field.closest("details")?.setAttribute("open", "");
  }
  refresh();
}

function keep() {
  try {
    localStorage.setItem(form.dataset.name, JSON.stringify({ token, answers: answers() }));
  } catch {
    cannotKeep();
  }
  byId("status").hidden = true;
  refresh();
}

function cannotKeep() {
  byId("kept").textContent = "This browser will not keep your answers, so download them before you close the page.";
  byId("kept").parentNode.classList.add("caution");
}

function refresh() {
  for (const card of form.querySelectorAll(".card")) {
    const skipped = Boolean(card.querySelector("[data-skip]:checked"));
    const choice = card.querySelector("[type=radio]:checked");
    const answered =
      [...card.querySelectorAll(".one")].every((question) => question.querySelector(":checked")) &&
      [...card.querySelectorAll("[type=number]")].every((field) => field.value);
    card.classList.toggle("skipped", skipped);
    card.classList.toggle("done", card.matches(".task") && (skipped || answered));
    card.querySelector(".clear")?.toggleAttribute("hidden", skipped || !choice);
    for (const field of card.querySelectorAll("[type=number]")) field.disabled = skipped;
    for (const field of card.querySelectorAll("[data-required-if]")) {
      field.required = field.dataset.requiredIf.split(" ").includes(choice?.value);
    }
  }
  const done = tasks.filter((card) => card.matches(".done")).length;
  byId("progress").textContent = `${done} of ${tasks.length} done`;
  byId("next").hidden = done === tasks.length;
}

function say(text) {
  byId("status").textContent = text;
  byId("status").hidden = false;
}

function download() {
  if (!form.reportValidity()) return;
  const given = answers();
  if (!Object.entries(given).some(([key, answer]) => answer.trim() && JSON.parse(key)[0] !== "you")) {
    say("There is nothing to download yet. Answer at least one question first.");
    return;
  }
  const text = JSON.stringify({ header, token, made: new Date().toISOString(), answers: given }, null, 1);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `${header.form}-answers-${token.slice(0, 6)}.json`;
  document.body.append(link);
  link.click();
  link.remove();
  say(`Nothing was sent. Your answers are in ${link.download}, among your downloads. Send that file to the person who asked you.`);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  // An objection is of more use with its reason, so the place for one opens.
  const objects = target.type === "radio" && header.form === "concept" && !["agree", "yes"].includes(target.value);
  if (objects) target.closest(".card").querySelector("details")?.setAttribute("open", "");
  keep();
});
form.addEventListener("click", ({ target }) => {
  if (!target.matches(".clear")) return;
  const choices = [...target.closest(".card").querySelectorAll("input")].filter(isChoice);
  for (const field of choices) field.checked = false;
  choices[0].focus();
  keep();
});
byId("next").addEventListener("click", () => {
  const card = tasks.find((task) => !task.matches(".done"));
  card.querySelector("input").focus({ preventScroll: true });
  card.scrollIntoView();
});
byId("download").addEventListener("click", download);
byId("erase").addEventListener("click", () => {
  try {
    localStorage.removeItem(form.dataset.name);
  } catch {
    cannotKeep();
  }
  restore();
  say("Your answers were erased from this browser. A file that you downloaded is still among the downloads.");
});
// Without this, a second tab would overwrite the first one's answers with its own older ones.
addEventListener("storage", ({ key }) => key === form.dataset.name && restore());

for (const field of form.querySelectorAll("[data-future]")) field.min = today;
byId("no-script").remove();
document.querySelector("nav").hidden = !tasks.length;
restore();
