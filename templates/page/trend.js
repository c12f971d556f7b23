// A metric's history on its branch, for the report and the dashboard alike.

const CROSS_REACH = 10; // Pixels.

function measuredPlaces(line) {
  return line.levels.flatMap((level, place) => (level === null ? [] : [place]));
}

/** `marks` are the caller's own points, each with a `name`, a `place`, a `level` and a `symbol`. */
function trendChart(row, entries, marks) {
  const signs = row.lines.flatMap((line) => [
    ...line.regressed.map((place) => ({ line, place, sign: "✕", tone: "worse", verb: "regressed" })),
    ...line.suspected.map((place) => ({ line, place, sign: "?", tone: "doubt", verb: "may have regressed" })),
  ]);
  const describe = (place) => {
    const { name, day, span, subject } = entries[place];
    const verb = signs.find((it) => it.place === place)?.verb;
    // One commit's subject would seem to name the culprit among several.
    const said = subject && (!verb || span.name === name) ? `<br>${literal(subject)}` : "";
    return literal(`${verb ? `${verb} at ${span.name}` : name} ${day}`) + said;
  };
  const linked = (place, text) =>
    entries[place].url ? `<a href="${literal(entries[place].url)}">${text}</a>` : text;
  const traces = [
    ...row.lines.map((line) => {
      const places = measuredPlaces(line);
      return {
        x: places,
        y: places.map((place) => line.levels[place]),
        text: places.map(describe),
        hovertemplate: "%{text}<br>%{y}<extra></extra>",
        showlegend: false,
        mode: "lines+markers",
        marker: { size: entries.length > 60 ? 2 : 4 },
        line: { color: colour("quiet"), width: 1.5 },
      };
    }),
    ...marks.map(({ name, place, level, symbol }) => ({
      name,
      x: [place],
      y: [level],
      mode: "markers",
      marker: { symbol, size: 10, color: colour("accent"), line: { width: symbol.endsWith("open") ? 2 : 0 } },
      hoverinfo: entries[place] ? "skip" : "y",
    })),
  ];
  const annotations = signs.map(({ line, place, sign, tone }) => ({
    x: place,
    y: line.levels[place],
    text: `<b>${sign}</b>`,
    showarrow: false,
    font: { size: 15, color: colour(tone) },
  }));
  const key = [...new Set(signs.map(({ sign, verb }) => `${sign} ${verb}`))].join(", ");
  const step = Math.ceil(entries.length / 4);
  const ticks = [...entries.keys()].filter((place) => place % step === 0);
  const starts = row.lines.filter((line) => line.novelty && measuredPlaces(line).length);
  const layout = {
    showlegend: true,
    annotations,
    xaxis: axis(key ? `commit (${key})` : "commit", {
      tickvals: ticks,
      ticktext: ticks.map((place) => linked(place, literal(entries[place].name.slice(0, 8)))),
    }),
    yaxis: valueAxis(row),
    shapes: [...starts.map((line) => upright(measuredPlaces(line)[0] - 0.5, "dot", line.novelty, { y1: 0.9 })), ...limitShapes(row)],
  };
  // Points may lie a pixel apart, so the nearest sign within reach takes a click from all of them.
  const onClick = ({ x }, { target, clientX, clientY }) => {
    const distances = [...target.closest(".plot").querySelectorAll(".annotation")].map((drawn) => {
      const { left, top, width, height } = drawn.getBoundingClientRect();
      return [Math.hypot(left + width / 2 - clientX, top + height / 2 - clientY), signs[drawn.dataset.index]];
    });
    const [[, nearest] = []] = distances.filter(([distance]) => distance <= CROSS_REACH).sort(([a], [b]) => a - b);
    const sign = nearest ?? signs.find(({ place }) => place === x);
    const url = sign ? entries[sign.place].span.url : entries[x]?.url;
    if (url) window.open(url, "_blank", "noopener");
  };
  return { traces, layout, onClick };
}
