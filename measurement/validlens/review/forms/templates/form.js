// A form that is read from top to bottom: the concept review, the spot check and the sign-off.
const form = document.querySelector("form");
const fields = [...form.querySelectorAll("[name]")];
const tasks = [...form.querySelectorAll(".task")];
const today = new Date(Date.now() - new Date().getTimezoneOffset() * 60000).toISOString().slice(0, 10);
const keyOf = (text) => JSON.stringify(JSON.parse(text));

// A tab remembers whose it is, so that reloading it asks nothing. A new tab asks.
function answerAs(answers) {
  mine = answers;
  stored(() => sessionStorage.setItem(page.name, mine.token));
  draw();
}

function askWho() {
  const everyone = Answers.everyones().filter((each) => Object.keys(each.given).length);
  const last = everyone.find((each) => each.token === stored(() => sessionStorage.getItem(page.name)));
  if (last || !everyone.length) return answerAs(last ?? new Answers());
  const buttons = everyone.map((each) => {
    const textContent = each.name ? `I am ${each.name}` : "Go on with the answers that have no name";
    return element("button", { type: "button", textContent, onclick: () => answerAs(each) });
  });
  byId("people").replaceChildren(...buttons);
  byId("who").hidden = false;
  form.hidden = true;
}

function draw() {
  byId("who").hidden = true;
  form.hidden = false;
  document.querySelector("nav").hidden = !tasks.length;
  for (const field of fields) {
    const answer = mine.get(keyOf(field.name));
    if (field.type === "radio" || field.type === "checkbox") field.checked = answer === field.value;
    else field.value = "today" in field.dataset ? today : answer;
    if (answer) field.closest("details")?.setAttribute("open", "");
  }
  refresh();
}

// Records what the fields hold. A tick that is taken off is a "no", since a blank takes nothing back.
function keep() {
  const given = new FormData(form);
  for (const field of fields) {
    const key = keyOf(field.name);
    const unticked = field.type === "checkbox" && mine.get(key) ? "no" : "";
    mine.set(key, given.get(field.name) ?? unticked);
  }
  mine.keep();
  say("");
  refresh();
}

function refresh() {
  for (const card of form.querySelectorAll(".card")) {
    const choice = card.querySelector("[type=radio]:checked");
    const answered = [...card.querySelectorAll(".one")].every((question) => question.querySelector(":checked"));
    card.classList.toggle("done", card.matches(".task") && answered);
    card.querySelector(".clear")?.toggleAttribute("hidden", !choice);
    for (const field of card.querySelectorAll("[data-required-if]")) {
      field.required = field.dataset.requiredIf.split(" ").includes(choice?.value);
    }
  }
  for (const reminder of form.querySelectorAll("[data-unless]")) {
    reminder.hidden = Boolean(mine.get(keyOf(reminder.dataset.unless)).trim());
  }
  const done = tasks.filter((card) => card.matches(".done")).length;
  byId("progress").textContent = `${done} of ${tasks.length} done`;
  byId("next").hidden = done === tasks.length;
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
  const choices = [...target.closest(".card").querySelectorAll("[type=radio]")];
  for (const field of choices) field.checked = false;
  choices[0].focus();
  keep();
});
byId("next").addEventListener("click", () => {
  const card = tasks.find((task) => !task.matches(".done"));
  card.querySelector("input").focus({ preventScroll: true });
  card.scrollIntoView();
});
byId("download").addEventListener("click", () => {
  keep();
  if (form.reportValidity()) download();
});
byId("afresh").addEventListener("click", () => answerAs(new Answers()));

for (const field of form.querySelectorAll("[data-future]")) field.min = today;
for (const field of form.querySelectorAll("[data-today]")) field.max = today;
begin(() => answerAs(mine ?? new Answers()));
askWho();
