// What every page shares: one person's answers, kept in this browser and downloaded as a file.
"use strict";
const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId("page").textContent);
const header = JSON.parse(page.header);
const NAME = JSON.stringify(["you", "by"]);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function sameName(one, other) {
  const plain = (name) => name.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();
  return plain(one) === plain(other);
}

// Runs something on the browser's storage, which may be switched off or full, and says so if it is.
function stored(action) {
  try {
    return action(localStorage);
  } catch (error) {
    const cause = error.name === "QuotaExceededError" ? "This browser's storage is full" : "This browser keeps nothing";
    byId("not-kept").textContent = `${cause}, so download your answers before you close the page.`;
    byId("not-kept").hidden = false;
    return null;
  }
}

class Answers {
  // `given` holds [answer, time] under each key. The token is one person's, and follows them to another browser.
  // `at` names the item at which they stopped.
  constructor({ token, given = {}, at = null } = {}) {
    this.token = token ?? [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");
    this.given = given;
    this.at = at;
    this.atRisk = false;
    this.erased = false;
  }

  static everyones() {
    const texts = stored((storage) => {
      const names = Object.keys(storage).filter((name) => name.startsWith(`${page.name}/`));
      return names.sort().map((name) => storage.getItem(name));
    });
    return (texts ?? []).map((text) => new Answers(JSON.parse(text)));
  }

  get name() {
    return this.get(NAME).trim();
  }

  get storedAs() {
    return `${page.name}/${this.token}`;
  }

  get(key) {
    return this.given[key]?.[0] ?? "";
  }

  // A change is dated after the answer that it replaces, even where this computer's clock is behind.
  set(key, answer) {
    if (answer !== this.get(key)) this.given[key] = [answer, Math.max(Date.now(), (this.given[key]?.[1] ?? 0) + 1)];
  }

  // Takes each answer that is new or later. Nothing is removed.
  merge(given) {
    for (const [key, [answer, time]] of Object.entries(given)) {
      if (!this.given[key] || time > this.given[key][1]) this.given[key] = [answer, time];
    }
  }

  keep() {
    const { token, given, at } = this;
    const kept = stored((storage) => {
      storage.setItem(this.storedAs, JSON.stringify({ token, given, at }));
      return true;
    });
    this.atRisk = !kept;
    if (kept) byId("not-kept").hidden = true;
  }

  erase() {
    stored((storage) => storage.removeItem(this.storedAs));
  }

  // Returns the file's name, or null if nothing has been answered.
  download() {
    const entries = Object.entries(this.given);
    if (!entries.some(([key]) => JSON.parse(key)[0] !== "you")) return null;
    const made = entries.reduce((latest, [, [, time]]) => Math.max(latest, time), Date.now());
    const file = {
      header,
      token: this.token,
      made: new Date(made).toISOString(),
      answers: Object.fromEntries(entries.map(([key, [answer]]) => [key, answer])),
      times: Object.fromEntries(entries.map(([key, [, time]]) => [key, new Date(time).toISOString()])),
    };
    const link = element("a", {
      href: URL.createObjectURL(new Blob([JSON.stringify(file, null, 1)], { type: "application/json" })),
      download: `${header.form}-answers-${this.token.slice(0, 6)}.json`,
    });
    document.body.append(link);
    link.click();
    link.remove();
    this.atRisk = false;
    return link.download;
  }
}

let mine = null;

function say(text) {
  byId("status").textContent = text;
  byId("status").hidden = !text;
}

function download() {
  const file = mine.download();
  say(
    file
      ? `Nothing was sent. Your answers are in ${file}, among your downloads. Send that file to the person who asked you.`
      : "There is nothing to download yet. Answer at least one question first.",
  );
}

// `redraw` is called when the answers change from outside: in another tab, or by being erased.
function begin(redraw) {
  const erased = () => {
    mine.erased = true;
    mine = null;
    redraw();
    say("Your answers were erased from this browser. A file that you downloaded is still among the downloads.");
  };
  byId("erase").addEventListener("click", () => byId("erasing").showModal());
  byId("erase-them").addEventListener("click", () => {
    byId("erasing").close();
    mine.erase();
    erased();
  });
  for (const button of document.querySelectorAll("[data-close]")) {
    button.addEventListener("click", () => button.closest("dialog").close());
  }
  addEventListener("storage", ({ key, newValue }) => {
    if (key !== mine?.storedAs) return;
    if (newValue === null) return erased();
    mine.merge(JSON.parse(newValue).given);
    redraw();
  });
  addEventListener("beforeunload", (event) => mine?.atRisk && event.preventDefault());
  stored((storage) => {
    storage.setItem(page.name + "?", "");
    storage.removeItem(page.name + "?");
  });
  byId("no-script").remove();
}
