// A row's charts. Shapes and dashes tell the series apart, so none relies on colour.

let plotlyLoaded;

/** Plotly is unpacked when the first chart is wanted, so the table never waits for it. */
function loadPlotly() {
  plotlyLoaded ??= (async () => {
    const packed = atob(document.getElementById("plotly").textContent);
    const bytes = new Uint8Array(packed.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    document.head.append(html("script", {}, await new Response(stream).text()));
  })();
  return plotlyLoaded;
}

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Plotly reads tags in its labels. */
function literal(text) {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function axis(title, more = {}) {
  const lines = { gridcolor: colour("panel"), linecolor: colour("rule"), zeroline: false };
  const label = { text: literal(title), standoff: 6, font: { size: 11 } };
  return { title: label, automargin: true, ...lines, ...more };
}

function upright(x, dash, text = "", more = {}) {
  const label = { text, textposition: "end", textangle: 0, yanchor: "bottom", xanchor: "center" };
  const line = { color: colour("quiet"), width: 1, dash };
  return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line, label, ...more };
}

function valueTitle(row) {
  return [row.unit, row.better && `${row.better} is better`].filter(Boolean).join(", ");
}

function launchChart(row) {
  const { base, head } = row.launches;
  if (base.length + head.length === 0) return null;
  const { order, temperatures, throttled } = data.cases[row.case];
  // In a pair, the side that the coin sent first stands to the left. Stored launches come first.
  const start = row.pairs ? 1 : base.length + 1;
  const place = (side, i) => {
    if (!row.pairs) return side === "base" ? i + 1 : i + start;
    return i + 1 + (order[i] ? (order[i] === side ? -0.15 : 0.15) : 0);
  };
  const series = (side, symbol, dash, color) => ({
    name: side,
    x: row.launches[side].map((_, i) => place(side, i)),
    y: row.launches[side],
    mode: "lines+markers",
    marker: { symbol, color, size: 6 },
    line: { dash, color, width: 1 },
    hovertemplate: "%{y}",
  });
  const traces = [
    series("base", "circle-open", "dot", colour("quiet")),
    series("head", "diamond", "solid", colour("accent")),
  ].filter((trace) => trace.y.length);
  const few = Math.max(base.length, head.length) < 6;
  const layout = {
    showlegend: true,
    xaxis: axis(row.pairs ? "pair" : "launch", few ? { dtick: 1 } : {}),
    yaxis: axis(valueTitle(row)),
  };
  if (temperatures.some((degrees) => degrees !== null)) {
    const color = colour("heat");
    traces.push({
      name: throttled.includes(true) ? "°C (× throttled)" : "°C",
      x: temperatures.map((_, i) => i + start),
      y: temperatures,
      yaxis: "y2",
      mode: "lines+markers",
      marker: { color, symbol: throttled.map((hot) => (hot ? "x" : "line-ew")), size: 8 },
      line: { color, width: 1.5 },
      hovertemplate: "%{y} °C<extra></extra>",
    });
    layout.yaxis.domain = [0.28, 1];
    layout.yaxis2 = axis("°C", { domain: [0, 0.2], nticks: 3 });
    layout.xaxis.anchor = "y2";
  }
  return { title: "Launches in run order", traces, layout };
}

function changeChart(row) {
  const [low, change, high] = row.estimate;
  if (change === null) return null;
  const { base, head } = row.launches;
  const pairs = (row.pairs ? base : [])
    .map((value, i) => (value > 0 && head[i] > 0 ? 100 * (head[i] / value - 1) : null))
    .filter((value) => value !== null)
    .slice(0, row.pairs);
  const interval = low !== null && high !== null;
  const traces = [
    {
      x: [change],
      y: [1],
      mode: "markers",
      marker: { symbol: "diamond", size: 12, color: colour("accent") },
      error_x: { visible: interval, array: [high - change], arrayminus: [change - low], width: 6 },
      hovertemplate: "%{x:+.2f}%<extra></extra>",
    },
    {
      x: pairs,
      y: pairs.map((_, i) => (0.5 * (i + 0.5)) / pairs.length - 0.25),
      mode: "markers",
      marker: { symbol: "circle-open", size: 6, color: colour("quiet") },
      hovertemplate: "%{x:+.2f}%<extra></extra>",
    },
  ];
  const [fall, rise] = thresholds(row);
  const values = [fall, rise, low ?? change, high ?? change, ...pairs];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least) / 8;
  const words = { lower: ["better", "worse"], higher: ["worse", "better"] }[row.better];
  const band = { type: "rect", x0: fall, x1: rise, fillcolor: colour("panel"), layer: "below" };
  const layout = {
    xaxis: axis(words ? `← ${words[0]}    head over base    ${words[1]} →` : "head over base", {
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
    shapes: [
      upright(0, "dash", "", band),
      upright(0, "solid", `threshold ${+row.threshold.toPrecision(3)}%`),
    ],
  };
  return { title: "Change against the threshold", traces, layout };
}

function trendChart(row) {
  if (!row.lines.length) return null;
  const entries = data.histories[row.history];
  const label = (i) => literal(`${entries[i]?.name ?? ""} ${entries[i]?.day ?? ""}`);
  const points = (line, places, style) => ({
    x: places,
    y: places.map((i) => line.levels[i]),
    text: places.map(label),
    hovertemplate: "%{text}<br>%{y}<extra></extra>",
    showlegend: false,
    ...style,
  });
  const measured = (line) => line.levels.flatMap((level, i) => (level === null ? [] : [i]));
  const traces = row.lines.flatMap((line) => [
    points(line, measured(line), {
      mode: "lines+markers",
      marker: { size: 4 },
      line: { color: colour("quiet"), width: 1.5 },
    }),
    points(line, line.regressed, {
      name: "regressed",
      showlegend: true,
      mode: "markers",
      marker: { symbol: "x", size: 10, color: colour("worse") },
    }),
  ]);
  traces.push({
    name: "head",
    x: [entries.length],
    y: [row.level],
    mode: "markers",
    marker: { symbol: "diamond", size: 10, color: colour("accent") },
    hovertemplate: "%{y}",
  });
  const step = Math.ceil(entries.length / 4);
  const ticks = entries.map((_, i) => i).filter((i) => i % step === 0);
  const link = ({ name, url }) =>
    url ? `<a href="${literal(url)}">${name}</a>` : literal(name.slice(0, 8));
  const starts = row.lines.filter((line) => line.novelty && measured(line).length);
  const layout = {
    showlegend: true,
    xaxis: axis("commit", { tickvals: ticks, ticktext: ticks.map((i) => link(entries[i])) }),
    yaxis: axis(valueTitle(row)),
    shapes: starts.map((line) => upright(measured(line)[0] - 0.5, "dot", line.novelty, { y1: 0.9 })),
  };
  return { title: "History", traces, layout, url: (x) => entries[x]?.url };
}

/** Fills `container` with the charts that this row has numbers for. */
async function drawCharts(container, row) {
  if (!row.launches) return;
  await loadPlotly();
  eraseCharts(container);
  if (!container.isConnected) return;
  const charts = [launchChart(row), changeChart(row), trendChart(row)].filter(Boolean);
  const plots = charts.map(({ title }) => html("div", { class: "plot", "aria-label": title }));
  container.append(
    ...charts.map(({ title }, i) => html("figure", {}, html("figcaption", {}, title), plots[i])),
  );
  const look = {
    margin: { l: 8, r: 8, t: 24, b: 8 },
    font: { family: "system-ui, sans-serif", size: 11, color: colour("quiet") },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    showlegend: false,
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
    dragmode: false,
  };
  const config = { displayModeBar: false, responsive: true };
  charts.forEach(({ traces, layout, url }, i) => {
    Plotly.newPlot(plots[i], traces, { ...look, ...layout }, config);
    plots[i].on("plotly_click", ({ points }) => {
      const target = url?.(points[0].x);
      if (target) window.open(target, "_blank", "noopener");
    });
  });
}

function eraseCharts(container) {
  for (const plot of container.querySelectorAll(".plot")) Plotly.purge(plot);
  container.replaceChildren();
}
