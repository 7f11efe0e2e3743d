// The rating page: one item at a time, answered by a key or a click. Only the item in view is in the document.
const { questions } = page;
const items = page.items.map((item) => ({ ...item, name: item.key, key: JSON.parse(item.key) }));
const MAY_QUOTE = JSON.stringify(["you", "may_quote"]);
let current = 0; // The place of the item in view.
let active = 0; // The question that the keys answer.
let listing = false; // Whether the keys are naming further reasonable answers to it.

const keyOf = (place, ...rest) => JSON.stringify([...items[place].key, ...rest]);
const read = (...rest) => mine.get(keyOf(current, ...rest));
const write = (answer, ...rest) => mine.set(keyOf(current, ...rest), answer);
const isSkipped = (place = current) => mine.get(keyOf(place, "skip")) === "yes";
const answerTo = (question, place = current) => (isSkipped(place) ? "" : mine.get(keyOf(place, question.name, "answer")));
const othersFor = (question) => question.options.filter(({ value }) => `|${read(question.name, "also")}|`.includes(`|${value}|`));
const figure = (number) => number.toLocaleString("en");

function stateOf(place) {
  if (isSkipped(place)) return "skipped";
  return questions.every((question) => answerTo(question, place)) ? "answered" : "open";
}

function summaryOf(place) {
  const label = (question, answer) => question.options.find(({ value }) => value === answer)?.label ?? answer;
  if (isSkipped(place)) return "skipped";
  return questions.map((question) => label(question, answerTo(question, place))).filter(Boolean).join(", ");
}

// Returns the next item still to do, going round to the start, or the place after the last item if there is none.
function nextOpen(after) {
  const open = (from) => items.findIndex((_, place) => place > from && stateOf(place) === "open");
  return [open(after), open(-1), items.length].find((place) => place >= 0);
}

// Drawing

function show(screen) {
  for (const id of ["start", "work", "finish"]) byId(id).hidden = id !== screen;
  byId("bar").hidden = screen === "start";
  say("");
  scrollTo(0, 0);
}

function go(place) {
  current = place;
  mine.at = items[place]?.name ?? null;
  mine.keep();
  if (place === items.length) return finish();
  show("work");
  const keyed = items[place].key[0] === "keyed";
  byId("place").textContent = `${keyed ? "Qualifying text" : "Text"} ${figure(place + 1)} of ${figure(items.length)}`;
  byId("keyed").hidden = !keyed;
  byId("passages").replaceChildren(...items[place].passages.map(drawPassage));
  byId("item").scrollTop = 0;
  byId("note").value = read("note");
  byId("noting").hidden = !read("note");
  ask(Math.max(questions.findIndex((question) => !answerTo(question)), 0));
}

function drawPassage({ caption, style, lines, image }) {
  const paragraphs = lines.map(([text, dir]) => element("p", { className: "words", dir }, text));
  const heading = caption ? [element("p", { className: "caption" }, caption)] : [];
  const picture = image ? [element("img", { src: page.images[image.digest], alt: image.alt })] : [];
  return element("div", { className: `passage ${style}` }, ...heading, ...picture, ...paragraphs);
}

function ask(position) {
  active = position;
  listing = !isSkipped() && othersFor(questions[active]).length > 0;
  drawAnswers();
  const question = byId("questions").children[active];
  // On a narrow screen the questions lie below the text, which is read first.
  if (active > 0) question.scrollIntoView({ block: "nearest" });
  else byId("answering").scrollTop = 0;
}

function drawAnswers() {
  byId("questions").replaceChildren(...questions.map(drawQuestion));
  const { options, hint } = questions[active];
  byId("how").textContent = listing ? "Choose the best answer first, then each other that you could accept, then Next." : hint;
  byId("move-on").hidden = !listing && options.length > 0 && stateOf(current) === "open";
  byId("back").disabled = current === 0 && active === 0;
  byId("skip").ariaPressed = isSkipped();
  drawProgress();
  const field = byId("questions").children[active].querySelector("[type=number]");
  (field ?? byId("place")).focus({ preventScroll: true });
  field?.select();
}

function drawQuestion(question, position) {
  const className = position === active ? "question active" : "question";
  const legend = element("legend", { dir: "auto" }, question.label);
  const controls = question.options.length ? drawOptions(question, position) : [drawNumber(question, position)];
  return element("fieldset", { className }, legend, ...controls);
}

function drawOptions(question, position) {
  const shortcut = (key) => element("kbd", { ariaHidden: "true" }, key);
  const [best, others] = [answerTo(question), isSkipped() ? [] : othersFor(question)];
  const turnTo = () => position === active || ask(position);
  const buttons = question.options.map((option) => {
    const button = element("button", { type: "button", className: "option plain" }, element("b", { dir: "auto" }, option.label));
    if (option.anchor) button.append(element("small", { dir: "auto" }, option.anchor));
    if (option.key && option.key !== option.label) button.append(shortcut(option.key));
    button.ariaKeyShortcuts = option.key;
    button.ariaPressed = others.includes(option) ? "mixed" : option.value === best;
    button.onclick = ({ detail }) => {
      if (detail > 1) return; // The second half of a double click would answer an item that nobody has read.
      turnTo();
      choose(option);
    };
    return button;
  });
  const checked = read(question.name, "both") === "yes" || others.length > 0 || (listing && position === active);
  const tick = element("input", { type: "checkbox", checked });
  tick.onchange = () => {
    turnTo();
    doubt();
  };
  return [
    element("div", { className: `options ${question.layout}` }, ...buttons),
    element("label", { className: "doubt" }, tick, "More than one answer is reasonable", shortcut("M")),
  ];
}

function drawNumber(question, position) {
  const [min, max] = question.limits.map((limit) => limit ?? "");
  const field = element("input", { type: "number", step: "any", min, max, required: true, value: answerTo(question) });
  field.ariaLabel = question.label;
  field.oninput = () => record(question, field.checkValidity() ? field.value : "");
  field.onfocus = () => position === active || ask(position);
  return field;
}

function drawProgress() {
  const done = items.filter((_, place) => stateOf(place) !== "open").length;
  Object.assign(byId("meter"), { max: items.length, value: done });
  byId("progress").textContent = `${figure(done)} of ${figure(items.length)} done`;
  byId("rater").textContent = mine.name;
}

function finish() {
  show("finish");
  drawProgress();
  const count = (state) => items.filter((_, place) => stateOf(place) === state).length;
  byId("finish-title").textContent = count("open") ? "Save your work" : "That was the last one. Thank you.";
  byId("tally").textContent = `${figure(count("answered"))} answered, ${figure(count("skipped"))} skipped, ${figure(count("open"))} to do.`;
  byId("new-name").value = mine.name;
  byId("may-quote").checked = mine.get(MAY_QUOTE) === "yes";
  byId("finish-title").focus();
}

function drawList() {
  const filter = byId("filter").value;
  const cells = items.flatMap((_, place) => {
    const [state, noted] = [stateOf(place), Boolean(mine.get(keyOf(place, "note")))];
    if (!(filter === "all" || filter === state || (filter === "noted" && noted))) return [];
    const label = `Text ${place + 1}${noted ? " ✎" : ""}\n${summaryOf(place) || "to do"}`;
    const cell = element("button", { type: "button", className: `plain ${state}`, onclick: () => jump(place) }, label);
    if (place === current) cell.ariaCurrent = "true";
    return [cell];
  });
  byId("cells").replaceChildren(...(cells.length ? cells : ["None."]));
}

// Answering

function record(question, answer) {
  if (isSkipped()) {
    write("no", "skip");
    for (const each of questions) write("", each.name, "answer");
  }
  write(answer, question.name, "answer");
  mine.keep();
}

function choose(option) {
  const question = questions[active];
  if (!listing) {
    record(question, option.value);
    return moveOn();
  }
  if (!answerTo(question)) {
    record(question, option.value);
  } else if (option.value !== answerTo(question)) {
    const others = othersFor(question);
    const toggled = question.options.filter((each) => others.includes(each) !== (each === option));
    write(toggled.map(({ value }) => value).join("|"), question.name, "also");
    mine.keep();
  }
  drawAnswers();
}

// Switches "more than one answer is reasonable". Of two options, that says all; of more, the rater lists them.
function doubt() {
  const { name, options } = questions[active];
  if (options.length === 2) {
    write(read(name, "both") === "yes" ? "no" : "yes", name, "both");
  } else if (options.length) {
    listing = !listing;
    write("", name, "also");
  }
  mine.keep();
  drawAnswers();
}

function moveOn() {
  const field = byId("questions").children[active].querySelector("[type=number]");
  if (field && !(isSkipped() && !field.value)) {
    if (!field.reportValidity()) return;
    record(questions[active], field.value);
  }
  if (isSkipped()) return leave();
  if (!answerTo(questions[active])) {
    byId("how").textContent = "Choose an answer, or skip this text.";
    return;
  }
  if (active + 1 < questions.length) return ask(active + 1);
  const missed = questions.findIndex((question) => !answerTo(question));
  return missed < 0 ? leave() : ask(missed);
}

function leave() {
  byId("last").textContent = `Text ${figure(current + 1)}: ${summaryOf(current)}`;
  go(nextOpen(current));
}

function skip() {
  write("yes", "skip");
  leave();
}

function back() {
  if (active > 0) ask(active - 1);
  else if (current > 0) go(current - 1);
}

// An item that is passed over must be skipped, so that it is counted as missing.
function forward() {
  if (stateOf(current) === "open") moveOn();
  else go(current + 1);
}

function addNote() {
  byId("noting").hidden = false;
  byId("note").focus();
}

function openList() {
  drawList();
  byId("number").value = "";
  byId("list").showModal();
  byId("cells").querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
}

function jump(place) {
  byId("list").close();
  go(place);
}

function resume() {
  go(Math.min(current, items.length - 1));
}

// The letter or digit pressed. On a keyboard that types something else there, such as an Arabic one, it is the key's place.
function pressed({ key, code }) {
  if (key.length > 1) return key;
  if (/[a-z0-9]/i.test(key)) return key.toUpperCase();
  return code.match(/^(?:Key|Digit|Numpad)(.)$/)?.[1] ?? key;
}

const commands = { B: back, ArrowLeft: back, ArrowRight: forward, Enter: moveOn, S: skip, C: addNote, M: doubt, L: openList };

function commandFor(key, target) {
  if (!byId("finish").hidden) {
    return target.matches("input") ? null : { B: resume, ArrowLeft: resume, L: openList }[key];
  }
  if (target === byId("note")) return ["Enter", "Escape"].includes(key) ? drawAnswers : null;
  if (key === "Enter" && target.matches("button")) return null;
  if (key.startsWith("Arrow") && target.matches("[type=number]")) return null;
  const option = questions[active].options.find((each) => each.key === key);
  return option ? () => choose(option) : commands[key];
}

addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter");
  if (!mine || !event.key || modified || event.isComposing || document.querySelector("dialog[open]")) return;
  const command = commandFor(pressed(event), event.target);
  if (!command) return;
  event.preventDefault();
  // A key that is held down answers once.
  if (!event.repeat) command();
});
const clicks = { back, skip, resume, download, "move-on": moveOn, "add-note": addNote, "open-list": openList, pause: finish };
for (const [id, command] of Object.entries(clicks)) byId(id).addEventListener("click", command);
byId("note").addEventListener("input", () => {
  write(byId("note").value, "note");
  mine.keep();
});
byId("filter").addEventListener("change", drawList);
byId("jumping").addEventListener("submit", (event) => {
  event.preventDefault();
  jump(byId("number").valueAsNumber - 1);
});

{% include "rating_people.js" %}

begin(() => {
  if (!mine) askWho();
  else if (byId("finish").hidden) drawAnswers();
  else finish();
});
askWho();
