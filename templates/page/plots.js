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
 * A figure that draws itself when it is first seen, and again only for a new width or theme.
 * `describe` gives its `traces`, its `layout`, and perhaps `onClick`, which takes a point.
 */
function plot(title, describe) {
  const area = html("div", { class: "plot" });
  const figure = html("figure", {}, html("figcaption", {}, title), area);
  let drawnFor;
  figure.redraw = async () => {
    await loadPlotly();
    if (!area.clientWidth) return void (drawnFor = undefined);
    const { traces, layout, onClick } = describe();
    const size = { width: area.clientWidth, height: area.clientHeight };
    await Plotly.react(area, traces, { ...look(), ...layout, ...size }, { displayModeBar: false });
    area.removeAllListeners("plotly_click");
    if (onClick) area.on("plotly_click", ({ points }) => onClick(points[0]));
  };
  const keepUp = () => {
    const circumstances = `${area.clientWidth} ${darkness.matches}`;
    if (!area.clientWidth || circumstances === drawnFor) return;
    drawnFor = circumstances;
    figure.redraw();
  };
  new ResizeObserver(keepUp).observe(area);
  darkness.addEventListener("change", keepUp);
  return figure;
}
