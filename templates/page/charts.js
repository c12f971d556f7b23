// The charts of a row of the report.

const SIDES = {
  base: { symbol: "circle-open", dash: "dot", tone: "quiet" },
  head: { symbol: "diamond", dash: "solid", tone: "accent" },
};
const DASHES = ["solid", "dash", "dot", "dashdot"];

/** Each side's launches, above strips of the device's temperature and clocks at the same `x`. */
function launchChart(row, launches, xaxis, bySide = false) {
  const traces = Object.entries(SIDES).flatMap(([side, { symbol, dash, tone }]) => {
    const own = launches.filter((launch) => launch.side === side && launch.value !== null);
    const color = colour(tone);
    const trace = {
      name: side,
      x: own.map(({ x }) => x),
      y: own.map(({ value }) => value),
      mode: "lines+markers",
      marker: { symbol, color, size: 6 },
      line: { dash, color, width: 1 },
      hovertemplate: `${side} %{y}<extra></extra>`,
    };
    return own.length ? [trace] : [];
  });
  const strips = [["°C", heatTraces(launches, bySide)], ["GHz", clockTraces(launches, bySide)]].filter(([, it]) => it.length);
  const height = strips.length > 1 ? 0.24 : 0.28;
  const layout = { showlegend: true, xaxis, yaxis: valueAxis(row, { domain: [strips.length * height, 1] }), shapes: limitShapes(row) };
  strips.forEach(([unit, strip], i) => {
    const floor = (strips.length - 1 - i) * height;
    layout[`yaxis${i + 2}`] = axis(unit, { domain: [floor, floor + height - 0.06], nticks: 3 });
    xaxis.anchor = `y${i + 2}`;
    traces.push(...strip.map((trace) => ({ ...trace, yaxis: xaxis.anchor })));
  });
  return { traces, layout };
}

/** Over a run it is one line. Soaks begin anew for each side, so each has its own. */
function heatTraces(launches, bySide) {
  const known = launches.filter(({ temperature }) => temperature != null);
  const color = colour("heat");
  const lines = bySide ? Object.keys(SIDES).map((side) => known.filter((one) => one.side === side)) : [known];
  return lines.filter((line) => line.length).map((line) => ({
    name: "× throttled",
    showlegend: line.some(({ throttled }) => throttled),
    x: line.map(({ x }) => x),
    y: line.map(({ temperature }) => temperature),
    mode: "lines+markers",
    marker: { color, symbol: line.map(({ throttled }) => (throttled ? "x" : "line-ew")), size: 8 },
    line: { color, width: 1.5, dash: bySide ? SIDES[line[0].side].dash : "solid" },
    hovertemplate: "%{y} °C<extra></extra>",
  }));
}

/** A dash stands for a cluster. With `bySide`, each side has its own lines, in its colour. */
function clockTraces(launches, bySide) {
  const clusters = [...new Set(launches.flatMap(({ clocks }) => Object.keys(clocks ?? {})))];
  return (bySide ? Object.keys(SIDES) : [null]).flatMap((own) => clusters.map((cluster, i) => {
    const known = launches.filter(({ side, clocks }) => (!own || side === own) && clocks && Object.hasOwn(clocks, cluster));
    return {
      name: literal(cluster),
      showlegend: own !== "base",
      x: known.map(({ x }) => x),
      y: known.map(({ clocks }) => clocks[cluster]),
      text: known.map(({ side }) => `${side}, ${literal(cluster)}`),
      mode: known.length > 1 ? "lines" : "markers",
      line: { color: colour(own ? SIDES[own].tone : "clock"), width: 1.5, dash: DASHES[i % DASHES.length] },
      hovertemplate: "%{text}: %{y} GHz<extra></extra>",
    };
  }));
}

function runOrderFigure(row) {
  const states = data.cases[row.case].launches;
  const launches = row.launches.map(([side, x, value, place]) => ({ ...states[place], side, x, value }));
  if (!launches.length) return null;
  const few = launches.at(-1).x < 6;
  const chart = () => launchChart(row, launches, axis(row.steps, few ? { dtick: 1 } : {}));
  const figure = plot(`${row.launched} in run order`, chart);
  figure.classList.toggle("tall", launches.some(({ clocks }) => clocks));
  return figure;
}

/** It has the sign in which the row is written: "5% worse" lies at +5, whichever way is better. */
function changeChart(row) {
  const [low, change, high] = row.estimate;
  const { pairs } = row;
  const interval = low !== null && high !== null;
  const traces = [
    {
      x: [change],
      y: [1],
      mode: "markers",
      marker: { symbol: "diamond", size: 12, color: colour("accent") },
      error_x: { visible: interval, array: [high - change], arrayminus: [change - low], width: 6 },
      hovertemplate: "%{x:.2f}%<extra></extra>",
    },
    {
      x: pairs,
      y: pairs.map((_, i) => (0.5 * (i + 0.5)) / pairs.length - 0.25),
      mode: "markers",
      marker: { symbol: "circle-open", size: 6, color: colour("quiet") },
      hovertemplate: "%{x:.2f}%<extra></extra>",
    },
  ];
  const values = [...row.band, low ?? change, high ?? change, ...pairs];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least) / 8;
  const band = { type: "rect", x0: row.band[0], x1: row.band[1], fillcolor: colour("panel"), layer: "below" };
  const line = upright(0, "solid", `threshold ${row.threshold}`);
  const across = -least / (most - least);
  line.label.xanchor = across < 0.2 ? "left" : across > 0.8 ? "right" : "center";
  const layout = {
    xaxis: axis(row.ends ? `← ${row.ends[0]}    head against base    ${row.ends[1]} →` : "head against base", {
      range: [least - margin, most + margin],
      ticksuffix: "%",
      showgrid: false,
    }),
    yaxis: axis("", {
      range: pairs.length ? [-0.6, 1.6] : [0, 2],
      tickvals: pairs.length ? [0, 1] : [1],
      ticktext: [...(pairs.length ? ["pairs"] : []), interval ? "95%<br>interval" : "change"],
      showgrid: false,
    }),
    shapes: [upright(0, "dash", "", band), line],
  };
  return { traces, layout };
}

function soakFigure(row) {
  const figure = plot("The last soak of each side", () => launchChart(row, row.soak, axis("minutes"), true));
  figure.classList.add("tall");
  return figure;
}

function railsChart({ rails }) {
  const traces = Object.entries(SIDES).map(([side, { tone }]) => ({
    type: "bar",
    orientation: "h",
    name: side,
    y: rails.map(({ name }) => literal(name)),
    x: rails.map((rail) => rail[side] ?? null),
    marker: { color: colour(tone), pattern: { shape: side === "base" ? "/" : "" } },
    hovertemplate: `${side}, %{y}: %{x} J<extra></extra>`,
  }));
  return { traces, layout: { showlegend: true, xaxis: axis("J"), yaxis: axis("", { type: "category", autorange: "reversed" }) } };
}

function historyFigure(row) {
  if (!row.lines.length) return null;
  const { entries, head } = data.histories[row.history];
  const marks = row.level === null ? [] : [{ name: "head", place: head, level: row.level, symbol: "diamond" }];
  return plot("History", () => trendChart(row, entries, marks));
}

function figuresOf(row, _settings, memory) {
  if (!row.launches) return [];
  return [
    runOrderFigure(row),
    row.estimate[1] !== null && plot("Change against the threshold", () => changeChart(row)),
    historyFigure(row),
    row.soak && soakFigure(row),
    row.rails && plot("Energy by rail", () => railsChart(row)),
    row.flame && flameGraph(row.flame, memory),
  ].filter(Boolean);
}

liveTable({ charts: figuresOf, numbers: (row) => row.order, usualSort: "-verdict", opensFirst: true });
