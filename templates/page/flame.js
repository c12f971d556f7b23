// A differential flame graph: Plotly's icicle chart, upside down. It zooms on a click by itself.

const FLAME_ROW = 20;
const FLAME_MOST_ROWS = 28;

/** `graph` has a list of each of `names`, `callers`, `base` and `head`, with an item for each box. */
function flameGraph(graph) {
  const { names, callers, base, head, unit } = graph;
  const rises = head.map((time, box) => time - base[box]);
  // Noise stays pale where nothing much has changed.
  const fullColour = Math.max(0.05 * Math.max(base[0], head[0]), ...rises.map(Math.abs));
  const depths = [];
  callers.forEach((caller, box) => (depths[box] = caller < 0 ? 1 : depths[caller] + 1));
  const rows = Math.min(Math.max(...depths), FLAME_MOST_ROWS);

  const search = html("input", { type: "search", placeholder: "Find a function", "aria-label": "Find a function" });
  const widths = html("select", { "aria-label": "Widths" }, new Option("Widths of head", "head"), new Option("Widths of base", "base"));
  if (!head[0]) widths.value = "base";
  const found = html("span", { role: "status", class: "quiet" });

  const time = (value) => `${Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 })} ${unit}`;
  const change = (from, to) => `${time(from)} → ${time(to)}`;
  const signed = (value) => `${value < 0 ? "−" : "+"}${time(Math.abs(value))}`;

  /** Which boxes match, having said how much time they hold. A match within a match counts once. */
  function matches() {
    const wanted = search.value.trim().toLowerCase();
    const hits = names.map((name, box) => box > 0 && wanted !== "" && name.toLowerCase().includes(wanted));
    const within = [];
    callers.forEach((caller, box) => (within[box] = caller >= 0 && (hits[caller] || within[caller])));
    const total = (times) => times.reduce((sum, value, box) => sum + (hits[box] && !within[box] ? value : 0), 0);
    found.textContent = !wanted ? "" : hits.includes(true) ? `Matches: ${change(total(base), total(head))}` : "No function matches.";
    return hits;
  }

  function describe() {
    const hits = matches();
    const own = [...graph[widths.value]];
    callers.forEach((caller, box) => caller >= 0 && (own[caller] -= graph[widths.value][box]));
    const shade = (rise) => blend(colour("panel"), colour(rise > 0 ? "worse" : "accent"), (0.6 * Math.abs(rise)) / fullColour);
    const trace = {
      type: "icicle",
      ids: names.map((_, box) => `${box}`),
      parents: callers.map((caller) => (caller < 0 ? "" : `${caller}`)),
      labels: names.map(literal),
      values: own.map((value) => Math.max(value, 0)),
      // The sign says in words what the colour says.
      text: rises.map((rise) => (Math.abs(rise) >= fullColour / 5 ? `  ${signed(rise)}` : "")),
      texttemplate: "%{label}%{text}",
      textposition: "middle left",
      textfont: { size: 11, color: colour("ink") },
      hovertext: rises.map((rise, box) => `${change(base[box], head[box])} (${signed(rise)})`),
      hovertemplate: "%{label}<br>%{hovertext}<extra></extra>",
      marker: {
        colors: rises.map((rise, box) => (hits[box] ? blend(colour("panel"), colour("clock"), 0.6) : shade(rise))),
        line: { width: 1, color: colour("rule") },
      },
      leaf: { opacity: 1 },
      tiling: { orientation: "v", flip: "y" },
      pathbar: { side: "bottom", thickness: FLAME_ROW },
      maxdepth: rows,
      sort: false,
    };
    const layout = { margin: { l: 0, r: 0, t: 4, b: FLAME_ROW + 8 }, uniformtext: { minsize: 9, mode: "hide" }, uirevision: "zoom" };
    return { traces: [trace], layout };
  }

  const figure = plot(graph.title, describe);
  figure.classList.add("wide", "flame");
  const area = figure.querySelector(".plot");
  area.style.flexBasis = `${(rows + 2) * (FLAME_ROW + 4)}px`;
  area.before(html("div", { class: "filters" }, search, widths, found));
  const files = graph.files.flatMap((path, i) => [i ? ", " : " In the bundle: ", html("code", {}, path)]);
  area.after(html("p", { class: "quiet" }, "Red grew and blue shrank. Click a box to zoom in, and the bar below to zoom out.", ...files));
  for (const control of [search, widths]) control.addEventListener("input", figure.redraw);
  return figure;
}

/** The colour that lies `share` of the way between two that are written `#rrggbb`. */
function blend(from, to, share) {
  const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map((at) => Math.round(channel(from, at) + share * (channel(to, at) - channel(from, at))))})`;
}
