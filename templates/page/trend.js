// A metric's history on its branch, for the report and the dashboard alike.

function measuredPlaces(line) {
  return line.levels.flatMap((level, place) => (level === null ? [] : [place]));
}

/** `marks` are the caller's own points, each with a `name`, a `place`, a `level` and a `symbol`. */
function trendChart(row, entries, marks) {
  const describe = (place) => {
    const { name = "", day = "", subject = "" } = entries[place] ?? {};
    return literal(`${name} ${day}`) + (subject && `<br>${literal(subject)}`);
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
  // A ✕ is a link above the lines, so that a click on it never goes to a neighbouring point.
  const annotations = row.lines.flatMap((line) =>
    line.regressed.map((place) => ({
      x: place,
      y: line.levels[place],
      text: linked(place, "<b>✕</b>"),
      hovertext: `regressed at ${describe(place)}`,
      hoverlabel: look().hoverlabel,
      showarrow: false,
      borderpad: 2,
      font: { size: 15, color: colour("worse") },
    })),
  );
  const step = Math.ceil(entries.length / 4);
  const ticks = [...entries.keys()].filter((place) => place % step === 0);
  const starts = row.lines.filter((line) => line.novelty && measuredPlaces(line).length);
  const layout = {
    showlegend: true,
    annotations,
    xaxis: axis(annotations.length ? "commit (✕ regressed)" : "commit", {
      tickvals: ticks,
      ticktext: ticks.map((place) => linked(place, literal(entries[place].name.slice(0, 8)))),
    }),
    yaxis: valueAxis(row),
    shapes: starts.map((line) => upright(measuredPlaces(line)[0] - 0.5, "dot", line.novelty, { y1: 0.9 })),
  };
  const onClick = ({ x }) => entries[x]?.url && window.open(entries[x].url, "_blank", "noopener");
  return { traces, layout, onClick };
}
