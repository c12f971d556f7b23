// What the dashboard opens on: a grid of the gating metrics by models, under a line for the whole suite.

const FEW_METRICS = 10;
const suiteLines = new Map();

/** Which way a row's level counts in a mean of costs: a rate goes in upside down. */
function costSign({ better }) {
  return { lower: 1, higher: -1 }[better] ?? 0;
}

/**
 * The geometric mean of a model's levels through time, from 1. It moves by the mean of its lines'
 * own steps, so a metric that comes or goes, or a new OS, makes no step in it.
 */
function suiteLine(model) {
  const [steps, lines, isMeasured] = [0, 0, false].map((blank) => data.entries.map(() => blank));
  for (const row of data.rows.filter((it) => it.model === model && it.gates && costSign(it))) {
    for (const { levels } of row.lines) {
      let before;
      levels.forEach((level, place) => {
        if (!(level > 0)) return;
        for (let at = (before ?? place) + 1; at <= place; at++) lines[at]++;
        steps[place] += costSign(row) * Math.log(level / levels[before ?? place]);
        [before, isMeasured[place]] = [place, true];
      });
    }
  }
  let sum = 0;
  const levels = steps.map((step, place) => (isMeasured[place] ? Math.exp((sum += step / (lines[place] || 1))) : null));
  return { lines: [{ levels, regressed: [], suspected: [] }] };
}

/** Over the metrics that have a level at both ends, on one OS and definition. */
function suiteCell(model, settings) {
  const logs = data.rows.flatMap((row) => {
    if (row.model !== model || !row.gates || !costSign(row)) return [];
    const { from, to, rise, novelty } = comparison(row, settings);
    return rise !== null && !novelty && from.level > 0 && to.level > 0 ? [costSign(row) * Math.log1p(rise)] : [];
  });
  const rise = logs.length ? Math.expm1(logs.reduce((a, b) => a + b) / logs.length) : null;
  if (!suiteLines.has(model)) suiteLines.set(model, suiteLine(model));
  const { unmeasured, ...span } = chosenSpan(settings);
  const change = html("b", {}, changeText({ rise, worsening: rise }, { better: "lower" }));
  const count = logs.length ? html("small", {}, `${logs.length.toLocaleString("en")} metric${logs.length > 1 ? "s" : ""}`) : "";
  return html("td", {}, change, " ", count, sparkline(suiteLines.get(model), unmeasured.length ? {} : span));
}

function overviewCell({ id, row, found, isPast }) {
  const level = html("a", { href: `#${id}`, "data-row": id }, found.to ? written(found.to.level, row) : "–");
  const mark = { worse: "✕ ", doubt: "? " }[toneOf(found, row)] ?? "";
  const change = html("span", { class: "amount" }, mark + changeText(found, row));
  const notes = [found.novelty, found.to?.isStale && `as of ${data.entries[found.to.place].name}`].filter(Boolean);
  const limit = row.limit == null ? "" : html("small", { class: isPast ? "past" : "" }, `${isPast ? "past its limit of" : "limit"} ${written(row.limit, row)}`);
  return html("td", { class: toneOf(found, row) }, level, " ", change, limit, ...notes.map((note) => html("small", {}, note)));
}

/** The gravest few metrics. The table below has them all. */
function drawOverview(entries, settings) {
  const overview = document.getElementById("overview");
  const choice = `${settings.from} ${settings.to}`;
  if (overview.dataset.choice === choice) return;
  overview.dataset.choice = choice;
  const { earlier, later, unmeasured } = chosenSpan(settings);
  const subjects = new Map();
  for (const { id, row, text } of entries.filter(({ section }) => section === "gating")) {
    const found = comparison(row, settings);
    const isPast = row.limit != null && Boolean(found.to) && costSign(row) * (found.to.level - row.limit) > 0;
    const gravity = 4 * isPast + ({ worse: 2, doubt: 1 }[toneOf(found, row)] ?? 0);
    if (!subjects.has(row.subject)) subjects.set(row.subject, { metric: text("metric"), benchmark: text("benchmark"), cells: [], gravity });
    const subject = subjects.get(row.subject);
    subject.cells[row.model] = { id, row, found, isPast };
    subject.gravity = Math.max(subject.gravity, gravity);
  }
  const shown = [...subjects.values()].sort((a, b) => b.gravity - a.gravity).slice(0, FEW_METRICS);
  const models = [...data.models.keys()].filter((model) => [...subjects.values()].some(({ cells }) => cells[model]));
  const line = (name, detail, cell) => html("tr", {}, html("th", { scope: "row" }, name, html("small", {}, detail)), ...models.map(cell));
  overview.querySelector("h2").textContent = unmeasured.length
    ? `${[...new Set(unmeasured.map(({ name }) => name))].join(" and ")}: not measured`
    : `At ${later.name}, and the change since ${earlier.name}`;
  overview.querySelector("table").hidden = shown.length === 0 || unmeasured.length > 0;
  overview.querySelector("table").replaceChildren(
    html("thead", {}, html("tr", {}, html("td"), ...models.map((model) => html("th", { scope: "col" }, data.models[model])))),
    html("tbody", { class: "suite" }, line("Whole suite", "geometric mean", (model) => suiteCell(model, settings))),
    html("tbody", {}, ...shown.map(({ metric, benchmark, cells }) => line(metric, benchmark, (model) => (cells[model] ? overviewCell(cells[model]) : html("td"))))),
  );
  overview.querySelector("p").textContent = unmeasured.length
    ? "No baseline in this history stands for that alone. Choose another."
    : subjects.size > shown.length
      ? `These are ${shown.length} of ${subjects.size.toLocaleString("en")} metrics, the gravest first. The table below has them all.`
      : "";
  document.getElementById("latest").hidden = [...document.querySelectorAll("main select")].every((menu) => menu.selectedOptions[0].defaultSelected);
}
