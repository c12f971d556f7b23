// The dashboard's table: each metric's level at the two chosen baselines, and what lay between.

const SPARK = { width: 140, height: 24, margin: 3, leastSpan: 0.06 };
const threeDigits = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

/** The last point at or before `place`, as a push may measure only some cases. */
function pointAt(row, place) {
  for (let at = place; at >= 0; at--) {
    const line = row.lines.findLast(({ levels }) => levels[at] != null);
    if (line) return { line, place: at, level: line.levels[at], isStale: at < place };
  }
  return null;
}

function comparison(row, settings) {
  const places = [settings.from, settings.to].map((choice) => data.places[choice]);
  const [first, last] = [Math.min(...places), Math.max(...places)];
  const [from, to] = places.map((place) => pointAt(row, place));
  const within = (place) => first < place && place <= last;
  const comparable = from && to && (from.place !== to.place || first === last);
  const rise = comparable && from.level > 0 ? to.level / from.level - 1 : null;
  return {
    first,
    last,
    from,
    to,
    rise,
    worsening: rise && (row.better === "higher" ? -rise : rise),
    regressed: row.lines.flatMap((line) => line.regressed).filter(within),
    novelties: row.lines.filter((line) => line.novelty && within(measuredPlaces(line)[0])).map((line) => line.novelty),
  };
}

function changeText({ rise, worsening, novelties }, row) {
  if (rise === null) return "";
  const size = Math.abs(100 * rise).toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
  if (size === "0.0") return "0.0%";
  // Across a new device, OS or definition, the code need not be what changed.
  if (!row.better || novelties.length) return `${rise < 0 ? "−" : "+"}${size}%`;
  return `${size}% ${worsening > 0 ? "worse" : "better"}`;
}

function commitLink(place) {
  const { name, url } = data.entries[place];
  return url ? html("a", { href: url }, html("code", {}, name)) : html("code", {}, name);
}

function betweenThem({ regressed, novelties, from, to }) {
  const stale = new Set([from, to].filter((point) => point?.isStale).map(({ place }) => place));
  const remarks = [
    ...(regressed.length ? [["regressed at", ...regressed.flatMap((place) => [" ", commitLink(place)])]] : []),
    ...[...new Set(novelties)].map((novelty) => [novelty]),
    ...[...stale].map((place) => ["last measured at ", commitLink(place)]),
  ];
  return remarks.flatMap((remark, i) => (i ? ["; ", ...remark] : remark));
}

/** The whole history in miniature, with the compared span shaded. Noise looks flat in it. */
function sparkline(row, { first, last }) {
  const { width, height, margin, leastSpan } = SPARK;
  const levels = row.lines.flatMap((line) => line.levels).filter((level) => level !== null);
  const [low, high] = [Math.min(...levels), Math.max(...levels)];
  const span = Math.max(high - low, Math.abs(low) * leastSpan) || 1;
  const x = (place) => margin + ((width - 2 * margin) * place) / Math.max(data.entries.length - 1, 1);
  const y = (level) => height / 2 - ((height - 2 * margin) * (level - (low + high) / 2)) / span;
  const drawn = (line) => [
    svg("polyline", { points: measuredPlaces(line).map((place) => `${x(place)},${y(line.levels[place])}`).join(" ") }),
    ...line.regressed.map((place) => svg("circle", { cx: x(place), cy: y(line.levels[place]), r: 2.5 })),
  ];
  const shade = svg("rect", { x: x(first), width: x(last) - x(first), height });
  return svg("svg", { class: "spark", width, height, "aria-hidden": true }, shade, ...row.lines.flatMap(drawn));
}

function paintTrend(element, row, settings) {
  const choice = `${settings.from} ${settings.to}`;
  if (element.dataset.choice === choice) return;
  element.dataset.choice = choice;
  const found = comparison(row, settings);
  const written = (point) => (point ? threeDigits.format(point.level).replace("-", "−") + row.suffix : "");
  const cells = {
    trend: [sparkline(row, found)],
    base: [written(found.from)],
    head: [written(found.to)],
    change: [html("span", { class: "amount" }, changeText(found, row))],
    evidence: betweenThem(found),
  };
  for (const [key, content] of Object.entries(cells)) element.querySelector(`td.${key}`).replaceChildren(...content);
  element.classList.toggle("worse", row.gates && found.regressed.length > 0 && found.worsening > 0);
  for (const figure of element.querySelectorAll("figure")) figure.redraw();
}

function trendFigures(row, settings) {
  const chart = () => {
    const { from, to } = comparison(row, settings());
    const marks = [
      from && { ...from, name: "from", symbol: "circle-open" },
      to && { ...to, name: "to", symbol: "diamond" },
    ];
    const drawn = trendChart(row, data.entries, marks.filter(Boolean));
    for (const tag of data.releases) {
      const shape = upright(data.places[tag], "solid", literal(tag), { layer: "below" });
      drawn.layout.shapes.push({ ...shape, line: { color: colour("rule"), width: 1 } });
    }
    drawn.layout.showlegend = false;
    return drawn;
  };
  return [plot("History", chart)];
}

function sortedBy(row, settings) {
  const { from, to, worsening } = comparison(row, settings);
  return { base: from && from.level * row.scale, head: to && to.level * row.scale, change: worsening };
}

liveTable({ charts: trendFigures, numbers: sortedBy, paint: paintTrend, usualSort: "-change" });
