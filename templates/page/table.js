// The table: filtered, sorted, and built a page at a time. A row's charts are drawn when it opens.

const PAGE = 100;
const MARKS = { regressed: "✕", suspect: "!", inconclusive: "?", improved: "★", unchanged: "✓" };
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const body = document.getElementById("rows");
const state = { words: [], sections: new Set(), sort: "verdict", reversed: false, shown: PAGE };
const opened = new Set(data.rows.slice(0, 1));

const ORDERS = {
  verdict: () => 0,
  base: (a, b) => (a.sizes?.base ?? 0) - (b.sizes?.base ?? 0),
  head: (a, b) => (a.sizes?.head ?? 0) - (b.sizes?.head ?? 0),
  change: (a, b) => (b.worsening ?? 0) - (a.worsening ?? 0),
};

function matches(row) {
  const text = `${row.benchmark} ${row.device} ${row.metric} ${row.verdict}`.toLowerCase();
  const wanted = state.sections.size === 0 || state.sections.has(row.section);
  return wanted && state.words.every((word) => text.includes(word));
}

/** The interval in miniature. The band is the threshold, and the ends are four times as far. */
function gauge(row) {
  const [low, change, high] = row.estimate ?? [];
  if (change == null) return "";
  const x = (value) => Math.min(69, Math.max(3, 36 + (9 * value) / row.threshold));
  return svg(
    "svg",
    { class: "gauge", viewBox: "0 0 72 14", "aria-hidden": true },
    svg("rect", { x: 27, width: 18, height: 14, rx: 2 }),
    svg("line", { x1: x(low ?? change), x2: x(high ?? change), y1: 7, y2: 7 }),
    svg("circle", { cx: x(change), cy: 7, r: 3 }),
  );
}

function detail(row) {
  const charts = html("div", { class: "charts" });
  drawCharts(charts, row);
  const cell = html("td", { colspan: 8 }, ...row.notes.map(prose), charts);
  return html("tr", { class: "detail" }, cell);
}

function tableRow(row) {
  const cell = (key, ...content) => html("td", { class: key }, ...content);
  const button = html("button", {}, `${MARKS[row.verdict] ?? "–"} ${row.verdict}`);
  const change = [
    gauge(row),
    html("span", { class: "amount" }, row.change),
    html("span", { class: "interval" }, ` ${row.interval}`),
  ];
  const line = html(
    "tr",
    { class: `row ${row.gates ? row.verdict : ""}` },
    cell("verdict", button, row.gates ? "" : html("small", {}, ` ${row.section}`)),
    ...["benchmark", "device", "metric", "base", "head"].map((key) => cell(key, row[key])),
    cell("change", ...(row.change ? change : [])),
    cell("evidence", row.evidence),
  );
  const mark = () => {
    line.classList.toggle("open", opened.has(row));
    button.setAttribute("aria-expanded", opened.has(row));
  };
  line.addEventListener("click", () => {
    if (opened.delete(row)) {
      eraseCharts(line.nextSibling);
      line.nextSibling.remove();
    } else {
      opened.add(row);
      line.after(detail(row));
    }
    mark();
  });
  mark();
  return opened.has(row) ? [line, detail(row)] : [line];
}

function draw() {
  const { sort, reversed, shown } = state;
  const rows = data.rows.filter(matches).sort(ORDERS[sort] ?? ((a, b) => byName(a[sort], b[sort])));
  if (reversed) rows.reverse();
  eraseCharts(body);
  body.append(...rows.slice(0, shown).flatMap(tableRow));
  const count = `${Math.min(shown, rows.length).toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  document.getElementById("count").textContent = rows.length ? `Showing ${count}.` : "Nothing matches.";
  document.getElementById("more").hidden = rows.length <= shown;
  for (const button of document.querySelectorAll("[data-sort]")) {
    const direction = reversed ? "descending" : "ascending";
    button.parentElement.ariaSort = button.dataset.sort === sort ? direction : null;
  }
}

function update(changes) {
  Object.assign(state, { shown: PAGE }, changes);
  draw();
}

function sectionButton(section) {
  const count = data.rows.filter((row) => row.section === section).length;
  const button = html("button", { "aria-pressed": false }, `${section} ${count.toLocaleString("en")}`);
  button.addEventListener("click", () => {
    if (!state.sections.delete(section)) state.sections.add(section);
    button.setAttribute("aria-pressed", state.sections.has(section));
    update({});
  });
  return button;
}

document.getElementById("sections").append(...[...new Set(data.rows.map((row) => row.section))].map(sectionButton));
document.getElementById("search").addEventListener("input", ({ target }) => {
  update({ words: target.value.toLowerCase().split(/\s+/) });
});
document.getElementById("more").addEventListener("click", () => update({ shown: state.shown * 3 }));
for (const button of document.querySelectorAll("[data-sort]")) {
  const { sort } = button.dataset;
  button.addEventListener("click", () => update({ sort, reversed: sort === state.sort && !state.reversed }));
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
document.getElementById("metrics").hidden = data.rows.length === 0;
draw();
