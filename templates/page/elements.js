// The page's scripts are joined into one module. Text enters the document only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A paragraph in which backticks quote code. */
function prose(text) {
  const pieces = text.split(/`([^`]+)`/);
  return html("p", {}, ...pieces.map((piece, i) => (i % 2 ? html("code", {}, piece) : piece)));
}

/** The changes, in per cent, at which a metric has fallen or risen by its threshold. */
function thresholds(row) {
  return [100 / (1 + row.threshold / 100) - 100, row.threshold];
}
