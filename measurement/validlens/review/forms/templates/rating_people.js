// Who is rating: the first screen, a file from another browser, and a corrected name.
function askWho() {
  mine = null;
  const everyone = raters();
  const names = everyone.map((each) => each.name);
  if (header.rater && !names.some((name) => sameName(name, header.rater))) names.unshift(header.rater);
  const buttons = names.map((name) =>
    element("button", { type: "button", onclick: () => rateAs(named(name)) }, "I am ", element("bdi", {}, name)),
  );
  byId("people").replaceChildren(...buttons);
  byId("newcomer").querySelector("label").textContent = `${names.length ? "Someone else? " : ""}Your name, or a pseudonym`;
  byId("newcomer").querySelector("button").className = names.length ? "plain" : "";
  byId("name").value = "";
  for (const id of ["passages", "questions", "cells", "last"]) byId(id).replaceChildren();
  byId("who").hidden = false;
  show("start");
  // With several names, none is one key press away.
  if (names.length < 2) (buttons[0] ?? byId("name")).focus({ preventScroll: true });
}

// Those who have rated since the page was opened. Without storage, their answers are nowhere else.
const present = new Map();

function raters() {
  for (const each of Answers.everyones()) {
    if (present.has(each.token)) present.get(each.token).merge(each.given);
    else present.set(each.token, each);
  }
  return [...present.values()].filter((each) => !each.erased);
}

function named(name) {
  const answers = raters().find((each) => sameName(each.name, name)) ?? new Answers();
  if (!answers.name) answers.set(NAME, name.trim());
  return answers;
}

function rateAs(answers) {
  mine = answers;
  present.set(mine.token, mine);
  const place = items.findIndex((item) => item.name === mine.at);
  go(place < 0 ? nextOpen(-1) : place);
}

// Returns a download's answers with their times, or throws the reason why it does not belong here.
function answersIn(file) {
  if (file?.header?.form !== "rate" || !file.answers) throw new Error("It was not saved by a rating page.");
  if (["audit", "round", "wording"].some((field) => file.header[field] !== header[field])) {
    throw new Error("It belongs to another audit, another round or an earlier wording of the guidelines.");
  }
  if (file.header.rater !== header.rater) throw new Error("It belongs to another rater's share. Open it on that page.");
  const given = Object.entries(file.answers).map(([key, answer]) => [
    JSON.stringify(JSON.parse(key)),
    [String(answer), Date.parse(file.times?.[key]) || 0],
  ]);
  return Object.fromEntries(given);
}

function load(text) {
  const file = JSON.parse(text);
  const theirs = new Answers({ token: file?.token, given: answersIn(file) });
  if (!theirs.name) throw new Error("It has no name in it.");
  const isTheirs = (each) => each.token === theirs.token || sameName(each.name, theirs.name);
  if (mine && !isTheirs(mine)) throw new Error(`It holds the answers of ${theirs.name}, and you are rating as ${mine.name}.`);
  const owner = mine ?? raters().find(isTheirs) ?? theirs;
  owner.merge(theirs.given);
  owner.at = null;
  rateAs(owner);
}

for (const field of document.querySelectorAll(".load")) {
  field.addEventListener("change", async () => {
    const [file] = field.files;
    if (!file) return;
    try {
      load(await file.text());
      say(`${file.name} was loaded. Where it and this browser differ, the later answer stands.`);
    } catch (error) {
      say(`${file.name} was not loaded. ${error instanceof SyntaxError ? "It is damaged, or of another kind." : error.message}`);
      scrollTo(0, 0);
    }
    field.value = "";
  });
}
byId("newcomer").addEventListener("submit", (event) => {
  event.preventDefault();
  rateAs(named(byId("name").value));
});
byId("renaming").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = byId("new-name").value.trim();
  if (raters().some((each) => each !== mine && sameName(each.name, name))) {
    return say(`${name} is the name of another rater in this browser.`);
  }
  mine.set(NAME, name);
  mine.keep();
  drawProgress();
  say("Your name is corrected. Download your answers again, and send the new file.");
});
byId("may-quote").addEventListener("change", ({ target }) => {
  mine.set(MAY_QUOTE, target.checked ? "yes" : "no");
  mine.keep();
});
byId("leave").addEventListener("click", askWho);
addEventListener("storage", ({ key, newValue }) => newValue === null && present.delete(key?.split("/")[1]));
addEventListener("beforeunload", (event) => raters().some((each) => each.atRisk) && event.preventDefault());
