// A differential flame graph, with callers above. Each box is a button that zooms in on it.

const FLAME = { row: 20, mostRows: 28, letter: 6.5, leastWidth: 1 }; // Pixels, but for the rows.

/** `graph` has a list of each of `names`, `callers`, `base` and `head`, with an item for each box. Callers come first. */
function flameGraph(graph, memory) {
  const { names, callers, base, head, unit } = graph;
  const rises = head.map((time, box) => time - base[box]);
  // Noise stays pale where nothing much has changed.
  const fullColour = Math.max(0.05 * Math.max(base[0], head[0]), ...rises.map(Math.abs));
  const depths = [];
  callers.forEach((caller, box) => (depths[box] = caller < 0 ? 0 : depths[caller] + 1));
  const rows = Math.max(...depths) + 1;

  const search = html("input", { type: "search", placeholder: "Find a function", "aria-label": "Find a function" });
  const widths = html("select", { "aria-label": "Widths" }, new Option("Widths of head", "head"), new Option("Widths of base", "base"));
  const found = html("span", { role: "status", class: "quiet" });
  const area = html("div", { class: "stacks" });
  area.style.height = `${Math.min(rows, FLAME.mostRows + 0.5) * FLAME.row}px`;

  const time = (value) => `${Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 })} ${unit}`;
  const change = (from, to) => `${time(from)} → ${time(to)}`;
  const signed = (value) => `${value < 0 ? "−" : "+"}${time(Math.abs(value))}`;
  const zoomed = () => (Number(memory.get("zoom")) in depths ? Number(memory.get("zoom")) : 0);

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

  /** Each box's left edge and width, as shares of the graph's. The zoomed one and its callers fill it. */
  function places(zoom) {
    const times = graph[widths.value];
    const [placed, filled] = [[], []];
    for (let box = zoom; box >= 0; box = callers[box]) placed[box] = { left: 0, width: 1 };
    filled[zoom] = 0;
    callers.forEach((caller, box) => {
      if (filled[caller] === undefined) return;
      placed[box] = { left: (filled[box] = filled[caller]), width: times[box] / times[zoom] || 0 };
      filled[caller] += placed[box].width;
    });
    return placed;
  }

  function boxOf(box, { left, width }, pixels, isHit) {
    const [name, rise] = [names[box], rises[box]];
    // The sign says in words what the colour says. It gives way to the name.
    const amount = Math.abs(rise) >= fullColour / 5 && pixels > 20 * FLAME.letter ? signed(rise) : "";
    const fits = (name.length + amount.length + 2) * FLAME.letter <= pixels;
    const title = `${name}: ${change(base[box], head[box])} (${signed(rise)})`;
    const label = html("span", {}, html("bdi", {}, fits ? name : withoutArguments(name)));
    const button = html("button", { value: box, title, "aria-label": title, tabindex: -1, class: isHit ? "hit" : "" }, label, amount);
    const background = `color-mix(in srgb, var(--${rise > 0 ? "worse" : "accent"}) ${(60 * Math.abs(rise)) / fullColour || 0}%, var(--panel))`;
    const position = { left: `min(${100 * left}%, 100% - 4px)`, width: `${100 * width}%`, top: `${depths[box] * FLAME.row}px` };
    Object.assign(button.style, position, isHit ? {} : { background });
    return button;
  }

  function draw() {
    const [hits, zoom, across] = [matches(), zoomed(), area.clientWidth];
    const hadFocus = area.contains(document.activeElement);
    const boxes = places(zoom).flatMap((place, box) =>
      hits[box] || place.width * across >= FLAME.leastWidth ? [boxOf(box, place, place.width * across, hits[box])] : [],
    );
    area.replaceChildren(...boxes);
    // Boxes are stored widest first, so this is the match that holds most time.
    const chosen = area.querySelector(".hit") ?? area.querySelector(`[value="${zoom}"]`);
    area.scrollTop = chosen.offsetTop - area.clientHeight / 2;
    chosen.tabIndex = 0;
    if (hadFocus) area.querySelector(`[value="${zoom}"]`).focus({ preventScroll: true });
  }

  /** The box that an arrow key leads to from this one. */
  function neighbour(button, key) {
    const box = Number(button.value);
    const all = [...area.children];
    const row = all.filter(({ value }) => depths[value] === depths[box]).sort((a, b) => a.offsetLeft - b.offsetLeft);
    return {
      ArrowUp: all.find(({ value }) => Number(value) === callers[box]),
      ArrowDown: all.find(({ value }) => callers[value] === box),
      ArrowLeft: row[row.indexOf(button) - 1],
      ArrowRight: row[row.indexOf(button) + 1],
    }[key];
  }

  const figure = lazyFigure(graph.title, area, draw);
  figure.classList.add("wide", "flame");
  figure.recall = () => {
    search.value = memory.get("find");
    widths.value = memory.get("widths") === "base" || !head[0] ? "base" : "head";
    figure.redraw();
  };
  const remember = (values, how) => {
    memory.set(values, how);
    figure.redraw();
  };
  search.addEventListener("input", () => {
    remember({ find: search.value, zoom: "" }, "replaceState");
    area.scrollIntoView({ block: "nearest" });
  });
  widths.addEventListener("input", () => remember({ widths: widths.value }, "replaceState"));
  area.addEventListener("click", ({ target }) => {
    const box = target.closest("button")?.value;
    if (box && Number(box) !== zoomed()) remember({ zoom: box }, "pushState");
  });
  area.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    neighbour(event.target, event.key)?.focus();
  });
  area.addEventListener("focusin", ({ target }) => {
    for (const button of area.children) button.tabIndex = button === target ? 0 : -1;
  });
  area.before(html("div", { class: "filters" }, search, widths, found));
  const deep = rows > FLAME.mostRows ? ` It is ${rows} calls deep: scroll for the rest.` : "";
  const files = graph.files.flatMap((path, i) => [i ? ", " : " In the bundle: ", html("code", {}, path)]);
  const help = "Red grew and blue shrank. Click a box to zoom in, and one above it to zoom out; or use the arrow keys and Enter.";
  area.after(html("p", { class: "quiet" }, help, deep, ...files));
  figure.recall();
  return figure;
}

/** A C++ name with nothing in its brackets. The style sheet cuts what is still too long from the start. */
function withoutArguments(name) {
  const shorter = name.replace(/<[^<>]+>|(?<=\S)\([^()]+\)/g, "");
  return shorter === name ? name : withoutArguments(shorter) || name;
}
