// Filters and searches the table of items. Without it the whole table still reads.
(() => {
  const fold = document.currentScript.previousElementSibling;
  const filters = fold.querySelector(".filters");
  const selects = [...filters.querySelectorAll("select")];
  const search = filters.querySelector("[type=search]");
  const unfold = filters.querySelector("[type=checkbox]");
  const items = [...fold.querySelectorAll("tbody")].map((body) => ({ body, keys: body.dataset.in.split(" ") }));

  const wordsOf = (item) =>
    (item.words ??= [...item.body.querySelectorAll("tr:first-child > *, blockquote")]
      .map((part) => part.textContent.toLowerCase())
      .join("\n"));

  function narrow() {
    const keys = selects.map((select) => select.value).filter(Boolean);
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const item of items) {
      const kept = keys.every((key) => item.keys.includes(key)) && words.every((word) => wordsOf(item).includes(word));
      item.body.hidden = !kept;
    }
    const shown = items.filter((item) => !item.body.hidden).length;
    filters.querySelector("[role=status]").textContent = `Showing ${shown} of the ${items.length} on this page.`;
  }

  // A link to a finding's rows names its choice in the first filter.
  function follow(hash) {
    const key = hash.slice(1);
    if (!key || ![...(selects[0]?.options ?? [])].some((option) => option.value === key)) return;
    for (const field of [...selects, search]) field.value = "";
    selects[0].value = key;
    fold.open = true;
    narrow();
  }

  filters.addEventListener("input", narrow);
  unfold?.addEventListener("change", () => {
    for (const texts of fold.querySelectorAll("details")) texts.open = unfold.checked;
  });
  document.addEventListener("click", (event) => follow(event.target.closest("a")?.hash ?? ""));
  addEventListener("hashchange", () => follow(location.hash));
  filters.hidden = false;
  narrow();
  follow(location.hash);
})();
