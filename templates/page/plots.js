// Drawing with Plotly. In every chart shapes and dashes tell the series apart, not colour alone.

const darkness = matchMedia("(prefers-color-scheme: dark)");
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

function valueAxis(row, more = {}) {
  return axis([row.unit, row.better && `${row.better} is better`].filter(Boolean).join(", "), more);
}

function upright(x, dash, text = "", more = {}) {
  const label = { text, textposition: "end", textangle: 0, yanchor: "bottom", xanchor: "center" };
  const line = { color: colour("quiet"), width: 1, dash };
  return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line, label, ...more };
}

/** The row's limit, as a line across the chart. The axis stretches to show it. */
function limitShapes({ limit }) {
  if (limit == null) return [];
  const label = { text: "limit", textposition: "start", yanchor: "bottom", font: { color: colour("worse") } };
  const line = { color: colour("worse"), width: 1, dash: "dash" };
  return [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: limit, y1: limit, line, label }];
}

function look() {
  const font = { family: "system-ui, sans-serif", size: 11, color: colour("quiet") };
  const ink = { ...font, size: 12, color: colour("ink") };
  return {
    margin: { l: 8, r: 8, t: 24, b: 8 },
    font,
    hoverlabel: { bgcolor: colour("paper"), bordercolor: colour("quiet"), font: ink },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    showlegend: false,
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
    dragmode: false,
  };
}

/**
 * A figure whose `area` is drawn when it comes into sight, and again for a new width or theme.
 * Its `redraw` says that there is something else to draw.
 */
function lazyFigure(title, area, draw) {
  const figure = html("figure", {}, html("figcaption", {}, title), area);
  let drawnFor, isInSight;
  const keepUp = () => {
    const circumstances = isInSight && area.clientWidth && `${area.clientWidth} ${darkness.matches}`;
    if (!circumstances || circumstances === drawnFor) return;
    drawnFor = circumstances;
    draw();
  };
  figure.redraw = () => {
    drawnFor = undefined;
    keepUp();
  };
  new IntersectionObserver((changes) => {
    isInSight = changes.at(-1).isIntersecting;
    keepUp();
  }).observe(figure);
  new ResizeObserver(keepUp).observe(area);
  darkness.addEventListener("change", keepUp);
  return figure;
}

/** `describe(width)` gives the `traces`, the `layout`, and perhaps `onClick`, which takes a point and the press on it. */
function plot(title, describe) {
  const area = html("div", { class: "plot" });
  // Plotly reports a tap twice, as a touch and as a click. There is only one press.
  let press;
  area.addEventListener("pointerdown", (event) => (press = event), { capture: true });
  return lazyFigure(title, area, async () => {
    const size = { width: area.clientWidth, height: area.clientHeight };
    await loadPlotly();
    const { traces, layout, onClick } = describe(size.width);
    await Plotly.react(area, traces, { ...look(), ...layout, ...size }, { displayModeBar: false });
    area.removeAllListeners("plotly_click");
    area.on("plotly_click", ({ points }) => {
      if (press) onClick?.(points[0], press);
      press = undefined;
    });
  });
}
