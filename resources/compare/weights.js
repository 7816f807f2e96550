// The plot of weight change by layer, and its table.
const weightChange = comparison.weight_change;
const plotMargin = {left: 56, right: 12, top: 10, bottom: 24};
let chosenLayer = 0;

const percent = (share) => (share === null ? "–" : `${Number((100 * share).toPrecision(3))}%`);
const seriesColour = (at) => styleOf("--series").split(",")[at % 7].trim();

function drawWeights() {
  const {layers, columns, reference} = weightChange;
  byId("weights-title").textContent = columns.length === 0 ? "Every column has the same weights."
      : layers.length === 0 ? `No layer is known to differ from ${reference}.` : `Change from ${reference}, by layer`;
  fillChanges();
  const canvas = byId("plot"), context = cleared(canvas);
  if (layers.length === 0) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  const right = canvas.clientWidth - plotMargin.right, bottom = canvas.clientHeight - plotMargin.bottom;
  const highest = columns.flatMap((column) => column.layers).reduce((most, share) => Math.max(most, share), 1e-12);
  const decade = 10 ** Math.floor(Math.log10(highest / 4));
  const tick = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= highest / 5);
  const ticks = Math.ceil(highest / tick);
  const x = (layer) => plotMargin.left + ((layer + 0.5) / layers.length) * (right - plotMargin.left);
  const y = (share) => bottom - (share / (ticks * tick)) * (bottom - plotMargin.top);

  Object.assign(context, {font: "12px system-ui", textAlign: "right", textBaseline: "middle"});
  for (let at = 0; at <= ticks; ++at) {
    context.fillStyle = styleOf("--border");
    context.fillRect(plotMargin.left, Math.round(y(at * tick)), right - plotMargin.left, 1);
    context.fillStyle = styleOf("--muted");
    context.fillText(percent(at * tick), plotMargin.left - 8, y(at * tick));
  }
  context.textAlign = "left";
  let free = 0, lastGroup = "";
  layers.forEach((layer, at) => {
    const group = layer.match(/^.*?\.\d+|^[^.]*/)[0];
    if (group !== lastGroup && x(at) >= free && x(at) + context.measureText(group).width < right) {
      context.fillRect(x(at), bottom, 1, 5);
      context.fillText(group, x(at), bottom + 14);
      free = x(at) + context.measureText(group).width + 12;
    }
    lastGroup = group;
  });
  context.fillStyle = styleOf("--outline");
  context.fillRect(x(chosenLayer), plotMargin.top, 1, bottom - plotMargin.top);
  columns.forEach((column, series) => {
    Object.assign(context, {strokeStyle: seriesColour(series), fillStyle: seriesColour(series), lineWidth: 1.5});
    context.beginPath();
    column.layers.forEach((share, at) => {
      if (share === null) return;
      context[at > 0 && column.layers[at - 1] !== null ? "lineTo" : "moveTo"](x(at), y(share));
      context.fillRect(x(at) - 2, y(share) - 2, 4, 4);
    });
    context.stroke();
  });
}

function fillChanges() {
  const {layers, columns} = weightChange;
  const table = byId("changes");
  table.replaceChildren();
  if (columns.length === 0) return;
  const heads = element("tr", table);
  for (const text of ["Weights", "All changed layers", "Most changed", layers[chosenLayer] ?? ""]) element("th", heads, text);
  columns.forEach((column, series) => {
    const row = element("tr", table);
    element("td", row, `■ ${column.title}`).style.color = seriesColour(series);
    element("td", row, column.problem ?? percent(column.total));
    if (column.problem || !column.total) return;
    const most = column.layers.reduce((best, share, at) => (share > column.layers[best] ? at : best), 0);
    element("td", row, `${layers[most]} (${percent(column.layers[most])})`);
    element("td", row, percent(column.layers[chosenLayer]));
  });
}

function chooseLayer(layer) {
  chosenLayer = clamp(layer, 0, Math.max(0, weightChange.layers.length - 1));
  redraw();
}

byId("plot").onpointermove = ({offsetX, target}) => chooseLayer(Math.floor(
    ((offsetX - plotMargin.left) / (target.clientWidth - plotMargin.left - plotMargin.right)) * weightChange.layers.length));
byId("plot").onkeydown = ({key}) => chooseLayer(chosenLayer + ({ArrowLeft: -1, ArrowRight: 1}[key] ?? 0));

