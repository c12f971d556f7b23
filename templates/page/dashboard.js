// The dashboard's table: each metric's level at the two chosen baselines, and what lay between.

const SPARK = { width: 140, height: 24, margin: 3, leastSpan: 0.06 };
const LABEL_LETTER = 6.5; // Pixels.
const threeDigits = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const choices = new Map(data.choices.map((choice) => [choice.value, choice]));

/** The two choices with the earlier first; or, as `unmeasured`, those of which the history knows nothing. */
function chosenSpan(settings) {
  const both = [settings.from, settings.to].map((value) => choices.get(value) ?? { name: value, place: null });
  const [earlier, later] = both.toSorted((a, b) => a.place - b.place || a.distance - b.distance);
  // One baseline may stand for two releases, and cannot tell them apart.
  const isHidden = earlier.place === later.place && earlier.distance !== later.distance;
  const missing = both.filter(({ place }) => place === null);
  const unmeasured = missing.length ? missing : isHidden ? [later] : [];
  return { earlier, later, first: earlier.place, last: later.place, unmeasured };
}

/** The last point at or before `place`, as a push may measure only some cases. */
function pointAt(row, place) {
  for (let at = place; at >= 0; at--) {
    const line = row.lines.findLast(({ levels }) => levels[at] != null);
    if (line) return { line, place: at, level: line.levels[at], isStale: at < place };
  }
  return null;
}

function comparison(row, settings) {
  const { first, last, unmeasured } = chosenSpan(settings);
  if (unmeasured.length) return { rise: null, worsening: null, regressed: [], suspected: [] };
  const [from, to] = [pointAt(row, first), pointAt(row, last)];
  const within = (place) => (from?.place ?? first) < place && place <= last;
  const isComparable = from && to && (from.place !== to.place || first === last);
  const rise = !isComparable ? null : to.level === from.level ? 0 : (to.level - from.level) / Math.abs(from.level);
  return {
    first,
    last,
    from,
    to,
    rise,
    worsening: rise && (row.better === "higher" ? -rise : rise),
    regressed: row.lines.flatMap((line) => line.regressed).filter(within),
    suspected: row.lines.flatMap((line) => line.suspected).filter(within),
    novelty: isComparable && from.line !== to.line ? row.lines.findLast((line) => line === from.line || line === to.line).novelty : "",
  };
}

function written(level, { suffix }) {
  return (level ? threeDigits.format(level).replace("-", "−") : "0") + suffix;
}

function changeText({ rise, worsening, novelty, from, to }, row) {
  if (rise === null) return "not measured";
  const percent = `${Math.abs(100 * rise).toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 })}%`;
  if (percent === "0.0%") return percent;
  const size = Number.isFinite(rise) ? percent : written(Math.abs(to.level - from.level), row);
  // Across a new OS or definition, the code need not be what changed.
  if (!row.better || novelty) return `${rise < 0 ? "−" : "+"}${size}`;
  return `${size} ${worsening > 0 ? "worse" : "better"}`;
}

/** Only pairs give a verdict, so only they give a colour. */
function toneOf({ regressed, suspected, worsening }, row) {
  const isWorse = row.gates && (worsening === null || worsening > 0 || (!row.better && worsening !== 0));
  return isWorse && regressed.length ? "worse" : isWorse && suspected.length ? "doubt" : "";
}

/** Each is some words, and the commits that follow them. */
function remarks({ regressed, suspected, novelty, from, to }) {
  const spans = (places) => places.map((place) => data.entries[place].span);
  const stale = new Set([from, to].filter((point) => point?.isStale).map(({ place }) => data.entries[place]));
  const about = [["regressed at", spans(regressed)], ["may have regressed at", spans(suspected)], ["last measured at", [...stale]]];
  return [...(novelty ? [[novelty, []]] : []), ...about.filter(([, commits]) => commits.length)];
}

function betweenThem(found) {
  const link = ({ name, url }) => (url ? html("a", { href: url }, html("code", {}, name)) : html("code", {}, name));
  return remarks(found).flatMap(([words, commits], i) => [i ? `; ${words}` : words, ...commits.flatMap((it) => [" ", link(it)])]);
}

function paintedWords(row, settings) {
  const found = comparison(row, settings);
  return [changeText(found, row), ...remarks(found).flatMap(([words, commits]) => [words, ...commits.map(({ name }) => name)])].join(" ");
}

/** The whole history in miniature, with the compared span shaded. Noise looks flat in it. */
function sparkline(row, { first = 0, last = 0 }) {
  const { width, height, margin, leastSpan } = SPARK;
  const levels = row.lines.flatMap((line) => line.levels).filter((level) => level !== null);
  const [low, high] = [Math.min(...levels), Math.max(...levels)];
  const span = Math.max(high - low, Math.abs(low) * leastSpan) || 1;
  const x = (place) => margin + ((width - 2 * margin) * place) / Math.max(data.entries.length - 1, 1);
  const y = (level) => height / 2 - ((height - 2 * margin) * (level - (low + high) / 2)) / span;
  const drawn = (line) => [
    svg("polyline", { points: measuredPlaces(line).map((place) => `${x(place)},${y(line.levels[place])}`).join(" ") }),
    ...["suspected", "regressed"].flatMap((kind) =>
      line[kind].map((place) => svg("circle", { class: kind, cx: x(place), cy: y(line.levels[place]), r: 2.5 })),
    ),
  ];
  const shade = svg("rect", { x: x(first), width: x(last) - x(first), height });
  return svg("svg", { class: "spark", width, height, viewBox: `0 0 ${width} ${height}`, "aria-hidden": true }, shade, ...row.lines.flatMap(drawn));
}

function paintTrend(element, row, settings) {
  const choice = `${settings.from} ${settings.to}`;
  if (element.dataset.choice === choice) return;
  element.dataset.choice = choice;
  const found = comparison(row, settings);
  const cells = {
    trend: [sparkline(row, found)],
    base: [found.from ? written(found.from.level, row) : ""],
    head: [found.to ? written(found.to.level, row) : ""],
    change: [html("span", { class: "amount" }, changeText(found, row))],
    evidence: betweenThem(found),
  };
  for (const [key, content] of Object.entries(cells)) element.querySelector(`td.${key}`).replaceChildren(...content);
  for (const tone of ["worse", "doubt"]) element.classList.toggle(tone, toneOf(found, row) === tone);
  for (const figure of element.querySelectorAll("figure")) figure.redraw();
}

/** As many as have room for their names: the two that were chosen, then versions, then the newest. */
function releaseShapes(settings, width) {
  const rank = ({ value, isVersion }) => 2 * [settings.from, settings.to].includes(value) + isVersion;
  const pixels = (0.8 * width) / data.entries.length;
  const clash = (a, b) => Math.abs(a.place - b.place) * pixels < ((a.name.length + b.name.length) / 2 + 1) * LABEL_LETTER;
  const named = [];
  for (const release of data.choices.filter((it) => it.isRelease && it.place !== null).sort((a, b) => rank(b) - rank(a))) {
    if (!named.some((other) => clash(other, release))) named.push(release);
  }
  const line = { color: colour("rule"), width: 1 };
  return named.map(({ place, name }) => upright(place, "solid", literal(name), { layer: "below", line }));
}

function trendFigures(row, settings) {
  const chart = (width) => {
    const { from, to } = comparison(row, settings());
    const marks = [
      from && { ...from, name: "from", symbol: "circle-open" },
      to && { ...to, name: "to", symbol: "diamond" },
    ];
    const drawn = trendChart(row, data.entries, marks.filter(Boolean));
    drawn.layout.shapes.push(...releaseShapes(settings(), width));
    drawn.layout.showlegend = false;
    return drawn;
  };
  return [plot("History", chart)];
}

function sortedBy(row, settings) {
  const { from, to, worsening } = comparison(row, settings);
  return { base: from && from.level * row.scale, head: to && to.level * row.scale, change: worsening };
}

liveTable({ charts: trendFigures, numbers: sortedBy, paint: paintTrend, painted: paintedWords, onDraw: drawOverview, usualSort: "-change" });
