// Filters, sorts and opens what the document already holds. The address holds the whole view, as in
// `#q=llama&only=regression&sort=-change&tg32-5f0c19ab`, where a bare word is an open row. With no
// address, the first row is open.

const PAGE = 100;
const NOTHING_OPEN = "metrics";
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/**
 * `charts(row)` gives an opened row's figures. `numbers(row, settings)` gives what its numeric
 * columns are sorted by, and `paint(element, row, settings)` may fill its cells when it is shown.
 * `settings` has the value of each named control.
 */
function liveTable({ charts, numbers, paint, usualSort }) {
  const table = document.querySelector("table");
  const controls = [...document.querySelectorAll("main [name]")];
  const usual = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
  const headers = [...document.querySelectorAll("[data-sort]")];
  const headings = new Map([...document.querySelectorAll(".heading")].map((it) => [it.dataset.section, it]));
  const entries = [...document.querySelectorAll(".entry")].map(entryOf);
  const lists = [...document.querySelectorAll(".said")].map(listOf);
  const chips = chipsOf([...document.querySelectorAll("main [data-section]:not(.heading)")]);
  let view, shown;

  function entryOf(element, place) {
    const text = (key) => element.querySelector(`td.${key}`)?.textContent ?? "";
    const { section } = element.dataset;
    const words = [section, ...["verdict", "benchmark", "device", "metric"].map(text)].join(" ");
    return { element, id: element.id, row: data.rows[place], place, section, text, words: words.toLowerCase() };
  }

  function listOf(element) {
    const { section } = element.dataset;
    const items = [...element.querySelectorAll(":scope > ul > li, :scope > .rest > ul > li")].map((item) => {
      const words = `${section} ${item.dataset.words ?? ""} ${item.textContent}`.toLowerCase();
      return { element: item, section, words };
    });
    return { element, items, usuallyOpen: element.open };
  }

  function chipsOf(elements) {
    const counts = new Map();
    for (const element of elements) {
      const size = lists.find((list) => list.element === element)?.items.length ?? 1;
      counts.set(element.dataset.section, (counts.get(element.dataset.section) ?? 0) + size);
    }
    return [...counts].map(([section, count]) => {
      const chip = html("button", { value: section }, `${section} ${count.toLocaleString("en")}`);
      chip.addEventListener("click", () => {
        if (!view.only.delete(section)) view.only.add(section);
        navigate();
      });
      return chip;
    });
  }

  function readAddress() {
    const words = new URLSearchParams(location.hash.slice(1));
    const sort = words.get("sort") ?? "";
    const bare = [...words].flatMap(([word, value]) => (value || word in usual ? [] : [word]));
    for (const control of controls) {
      control.value = words.get(control.name) ?? usual[control.name];
      if (control.selectedIndex < 0) control.value = usual[control.name];
    }
    view = {
      only: new Set(words.getAll("only").filter((section) => chips.some((chip) => chip.value === section))),
      sort: headers.some((header) => header.dataset.sort === sort.replace(/^-/, "")) ? sort : usualSort,
      open: new Set(bare.filter((word) => word !== NOTHING_OPEN)),
    };
    const named = entries.filter(({ id }) => view.open.has(id));
    document.getElementById("stray").hidden = named.length === view.open.size;
    const found = table ? matching() : [];
    view.open = new Set((location.hash ? named : found.slice(0, 1)).map(({ id }) => id));
    shown = Math.max(PAGE, found.findLastIndex(({ id }) => view.open.has(id)) + 1);
    draw();
    named[0]?.element.scrollIntoView({ block: "nearest" });
  }

  function writeAddress(how) {
    const words = new URLSearchParams([
      ...controls.filter(({ name, value }) => value !== usual[name]).map(({ name, value }) => [name, value]),
      ...[...view.only].map((section) => ["only", section]),
      ...(view.sort === usualSort ? [] : [["sort", view.sort]]),
    ]);
    const hash = [`${words}`, ...view.open].filter(Boolean).join("&") || NOTHING_OPEN;
    history[how](null, "", `#${hash}`);
  }

  /** Shows another choice of rows, as a step that Back undoes. */
  function navigate(how = "pushState") {
    shown = PAGE;
    draw();
    writeAddress(how);
  }

  function settings() {
    return Object.fromEntries(controls.map(({ name, value }) => [name, value]));
  }

  function filter() {
    const wanted = settings().q.toLowerCase().split(/\s+/);
    return ({ section, words }) =>
      (view.only.size === 0 || view.only.has(section)) && wanted.every((word) => words.includes(word));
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
    for (const chip of chips) chip.ariaPressed = view.only.has(chip.value);
    lists.forEach(drawList);
    if (table) drawTable();
  }

  function drawList({ element, items, usuallyOpen }) {
    const found = items.filter(filter()).map((item) => item.element);
    const [first, rest] = element.querySelectorAll(":scope > ul, :scope > .rest > ul");
    arrange(first, found.slice(0, first.dataset.few));
    arrange(rest, found.slice(first.dataset.few));
    rest.parentElement.hidden = rest.children.length === 0;
    rest.previousElementSibling.textContent = `${rest.children.length.toLocaleString("en")} more`;
    element.hidden = found.length === 0;
    element.open = usuallyOpen || view.only.size > 0 || settings().q.trim() !== "";
  }

  function drawTable() {
    const found = matching();
    const visible = found.slice(0, shown);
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
    document.getElementById("more").hidden = found.length <= shown;
    return visible;
  }

  function drawEntry(entry) {
    const { element, row, id } = entry;
    const open = view.open.has(id);
    entry.button ??= makeOpenable(entry);
    entry.button.ariaExpanded = open;
    element.classList.toggle("open", open);
    paint?.(element, row, settings());
    if (open && !entry.charts) {
      entry.charts = html("div", { class: "charts" }, ...charts(row, settings));
      if (!element.rows[1]) element.append(html("tr", { class: "detail" }, html("td", { colspan: element.rows[0].cells.length })));
      const link = html("p", { class: "permalink" }, html("a", { href: `#${id}` }, "Link to this metric"));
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
    const isTyping = () => control.type === "search" && new URLSearchParams(location.hash.slice(1)).has(control.name);
    control.addEventListener("input", () => navigate(isTyping() && control.value ? "replaceState" : "pushState"));
  }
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
    const next = shown;
    shown *= 3;
    drawTable()[next].button.focus();
  });
  document.getElementById("sections").append(...chips);
  addEventListener("hashchange", readAddress);
  readAddress();
}
