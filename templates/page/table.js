// Filters, sorts and opens what the document already holds. The address holds the whole view, as in
// `#q=llama&only=regression&sort=-change&unfold=2&tg32-5f0c19ab&tg32-5f0c19ab.zoom=7`. A bare word
// is an open row, and a name with a dot is something that its charts remember.

const PAGE = 100;
const NOTHING_OPEN = "metrics";
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/**
 * `charts(row, settings, memory)` gives an opened row's figures. `numbers(row, settings)` gives what
 * its numeric columns are sorted by. `paint(element, row, settings)` may fill its cells when it is
 * shown, and `painted(row, settings)` then gives their words. `onDraw(entries, settings)` may draw
 * something else of all rows. `settings` has the value of each named control. With
 * `opensFirst`, the first row is open while there is no address.
 */
function liveTable({ charts, numbers, paint, painted, onDraw, usualSort, opensFirst }) {
  const table = document.querySelector("#metrics table");
  const controls = [...document.querySelectorAll("main [name]")];
  const usual = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
  const headers = [...document.querySelectorAll("[data-sort]")];
  const headings = new Map([...document.querySelectorAll(".heading")].map((it) => [it.dataset.section, it]));
  const entries = [...document.querySelectorAll(".entry")].map(entryOf);
  const lists = [...document.querySelectorAll(".said")].map(listOf);
  const folds = [...document.querySelectorAll("main details")].map((element) => ({ element, usuallyOpen: element.open }));
  const sections = [...document.querySelectorAll("main [data-section]:not(.heading)")].map((it) => it.dataset.section);
  const chips = [...new Set(sections)].map(chipOf);
  let view;

  function entryOf(element, place) {
    const text = (key) => element.querySelector(`td.${key}`)?.textContent ?? "";
    const { section, words: unwritten = "" } = element.dataset;
    const words = [section, unwritten, ...[...element.querySelectorAll("td")].map((cell) => cell.textContent)].join(" ");
    return { element, id: element.id, row: data.rows[place], place, section, text, words: words.toLowerCase() };
  }

  function listOf(element) {
    const { section } = element.dataset;
    const summary = element.querySelector("summary");
    const items = [...element.querySelectorAll(":scope > ul > li, :scope > .rest > ul > li")].map((item) => {
      const words = [section, summary.textContent, item.dataset.words, item.textContent].join(" ").toLowerCase();
      return { element: item, section, words };
    });
    return { element, items, count: summary.appendChild(html("span", { class: "quiet" })) };
  }

  function chipOf(section) {
    const chip = html("button", { value: section });
    chip.addEventListener("click", () => {
      if (!view.only.delete(section)) view.only.add(section);
      refilter();
    });
    return chip;
  }

  function readAddress() {
    const words = new URLSearchParams(location.hash.slice(1));
    const sort = words.get("sort") ?? "";
    const bare = [...words].flatMap(([word, value]) => (value || word in usual || word === NOTHING_OPEN ? [] : [word]));
    for (const control of controls) {
      const value = words.get(control.name) ?? usual[control.name];
      control.value = value;
      if (control.selectedIndex < 0) control.add(new Option(`${value} (not on this page)`, value, false, true), 0);
    }
    const named = [...new Set(bare)].flatMap((id) => entries.find((entry) => entry.id === id) ?? []);
    document.getElementById("stray").hidden = named.length === new Set(bare).size;
    view = {
      only: new Set(words.getAll("only").filter((section) => sections.includes(section))),
      sort: headers.some((header) => header.dataset.sort === sort.replace(/^-/, "")) ? sort : usualSort,
      folds: new Map(["fold", "unfold"].flatMap((how) => words.getAll(how).map((place) => [Number(place), how]))),
      remembered: new Map([...words].filter(([word, value]) => value && word.includes("."))),
    };
    const found = table ? matching() : [];
    view.open = new Set((opensFirst && !location.hash ? found.slice(0, 1) : named).map(({ id }) => id));
    view.shown = Math.max(PAGE, Number(words.get("show")) || 0, found.findLastIndex(({ id }) => view.open.has(id)) + 1);
    draw();
    for (const figure of table?.querySelectorAll("figure") ?? []) figure.recall?.();
    if (pinned().length) writeAddress("replaceState");
    named.at(-1)?.element.scrollIntoView({ block: "nearest" });
  }

  /** Every address has each menu's choice, as its default changes when the page is made again. */
  function pinned() {
    return controls.filter((control) => control.options).map(({ name, value }) => [name, value]);
  }

  function addressOf(words, rows) {
    return `#${[`${new URLSearchParams([...pinned(), ...words])}`, ...rows].filter(Boolean).join("&") || NOTHING_OPEN}`;
  }

  function writeAddress(how) {
    const words = [
      ...controls.filter(({ options, value }) => !options && value).map(({ name, value }) => [name, value]),
      ...[...view.only].map((section) => ["only", section]),
      ...(view.sort === usualSort ? [] : [["sort", view.sort]]),
      ...(view.shown === PAGE ? [] : [["show", view.shown]]),
      ...[...view.folds].map(([place, how]) => [how, place]),
      ...[...view.remembered].filter(([word, value]) => value && view.open.has(word.split(".")[0])),
    ];
    history[how](null, "", addressOf(words, view.open));
  }

  /** What a row's charts keep in the address. */
  function memoryOf({ id }) {
    return {
      get: (name) => view.remembered.get(`${id}.${name}`) ?? "",
      set(values, how) {
        for (const [name, value] of Object.entries(values)) view.remembered.set(`${id}.${name}`, value);
        writeAddress(how);
      },
    };
  }

  /** Shows another view, as a step that Back undoes. */
  function navigate(how = "pushState") {
    draw();
    writeAddress(how);
  }

  function refilter(how) {
    view.shown = PAGE;
    for (const [place, fold] of view.folds) if (fold === "fold") view.folds.delete(place);
    navigate(how);
  }

  function settings() {
    return Object.fromEntries(controls.map(({ name, value }) => [name, value]));
  }

  /** Whether a row, or an item of a list, has all the words that were typed. */
  function search() {
    const now = settings();
    const wanted = now.q.toLowerCase().split(/[\s`]+/).filter(Boolean);
    return ({ words, row }) =>
      wanted.every((word) => words.includes(word) || (row && painted?.(row, now).toLowerCase().includes(word)));
  }

  function filter() {
    const hasWords = search();
    return (one) => (view.only.size === 0 || view.only.has(one.section)) && hasWords(one);
  }

  /** The rows that the filter lets through, in order. Those with nothing to sort by come last. */
  function matching() {
    const [, minus, key] = view.sort.match(/^(-?)(.*)/);
    const numeric = headers.find((header) => header.dataset.sort === key).dataset.order === "number";
    const now = settings();
    const keyed = entries.filter(filter()).map((entry) => {
      const value = numeric ? { verdict: -entry.place, ...numbers(entry.row, now) }[key] : entry.text(key);
      return { entry, value, blank: (value ?? "") === "" };
    });
    const compare = numeric ? (a, b) => a - b : byName;
    keyed.sort((a, b) => a.blank - b.blank || (!a.blank && (minus ? -1 : 1) * compare(a.value, b.value)) || 0);
    return keyed.map(({ entry }) => entry);
  }

  function draw() {
    const found = [...entries, ...lists.flatMap(({ items }) => items)].filter(search());
    for (const chip of chips) {
      chip.textContent = `${chip.value} ${found.filter(({ section }) => section === chip.value).length.toLocaleString("en")}`;
      chip.ariaPressed = view.only.has(chip.value);
    }
    lists.forEach(drawList);
    const isFiltered = view.only.size > 0 || settings().q.trim() !== "";
    folds.forEach(({ element, usuallyOpen }, place) => {
      const fold = view.folds.get(place);
      element.open = fold ? fold === "unfold" : usuallyOpen || (isFiltered && element.matches(".said"));
    });
    if (table) drawTable();
    for (const link of document.querySelectorAll("a[data-row]")) link.href = addressOf([], [link.dataset.row]);
  }

  function drawList({ element, items, count }) {
    const found = items.filter(filter()).map((item) => item.element);
    const [first, rest] = element.querySelectorAll(":scope > ul, :scope > .rest > ul");
    arrange(first, found.slice(0, first.dataset.few));
    arrange(rest, found.slice(first.dataset.few));
    rest.parentElement.hidden = rest.children.length === 0;
    rest.previousElementSibling.textContent = `${rest.children.length.toLocaleString("en")} more`;
    count.textContent = found.length < items.length ? ` (the filter leaves ${found.length} of ${items.length})` : "";
    element.hidden = found.length === 0;
  }

  function drawTable() {
    const found = matching();
    const visible = found.slice(0, view.shown);
    const bodies = visible.flatMap((entry, i) => {
      drawEntry(entry);
      const leads = view.sort === usualSort && entry.section !== visible[i - 1]?.section;
      return [leads && headings.get(entry.section), entry.element].filter(Boolean);
    });
    arrange(table, [table.tHead, ...bodies]);
    table.classList.add("arranged");
    for (const header of headers) {
      const { sort } = header.dataset;
      header.ariaSort = { [sort]: "ascending", [`-${sort}`]: "descending" }[view.sort] ?? null;
    }
    const [some, all] = [visible, found].map(({ length }) => length.toLocaleString("en"));
    document.getElementById("count").textContent = found.length ? `Showing ${some} of ${all}.` : "No metric matches.";
    document.getElementById("more").hidden = found.length <= view.shown;
    onDraw?.(entries, settings());
  }

  function drawEntry(entry) {
    const { element, row, id } = entry;
    const open = view.open.has(id);
    entry.button ??= makeOpenable(entry);
    entry.button.ariaExpanded = open;
    element.classList.toggle("open", open);
    paint?.(element, row, settings());
    if (open && !entry.charts) {
      entry.charts = html("div", { class: "charts" }, ...charts(row, settings, memoryOf(entry)));
      if (!element.rows[1]) element.append(html("tr", { class: "detail" }, html("td", { colspan: element.rows[0].cells.length })));
      const link = html("p", { class: "permalink" }, html("a", { href: addressOf([], [id]), "data-row": id }, "Link to this metric"));
      element.rows[1].cells[0].append(entry.charts, link);
    }
  }

  function makeOpenable(entry) {
    const [line] = entry.element.rows;
    const label = line.querySelector("span");
    const button = html("button", {}, label.textContent);
    label.replaceWith(button);
    line.addEventListener("click", ({ target, detail: clicks }) => {
      // A drag selects text. So does a double click, whose second click undoes the first.
      const selects = clicks > 2 || (clicks === 1 && !getSelection().isCollapsed);
      if (target.closest("a") || (selects && target !== button)) return;
      if (!view.open.delete(entry.id)) view.open.add(entry.id);
      drawEntry(entry);
      writeAddress("replaceState");
    });
    return button;
  }

  for (const control of controls) {
    // A word is one step back, not one for each letter.
    const isTyping = () => new URLSearchParams(location.hash.slice(1)).has(control.name);
    control.addEventListener("input", () => (control.options ? navigate() : refilter(isTyping() && control.value ? "replaceState" : "pushState")));
  }
  folds.forEach(({ element }, place) => {
    element.querySelector("summary").addEventListener("click", () => {
      view.folds.set(place, element.open ? "fold" : "unfold");
      writeAddress("replaceState");
    });
  });
  // A link to where the address points already makes no event, and is still to lead there.
  addEventListener("click", ({ target }) => target.closest?.("a[data-row]")?.hash === location.hash && readAddress());
  for (const header of headers) {
    const { sort, order } = header.dataset;
    const [first, second] = order === "name" ? [sort, `-${sort}`] : [`-${sort}`, sort];
    const button = html("button", {}, ...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      view.sort = view.sort === first ? second : first;
      navigate();
    });
  }
  document.getElementById("more")?.addEventListener("click", () => {
    const next = view.shown;
    view.shown *= 3;
    navigate("replaceState");
    matching()[next].button.focus();
  });
  document.getElementById("sections").append(...chips);
  addEventListener("hashchange", readAddress);
  readAddress();
}
