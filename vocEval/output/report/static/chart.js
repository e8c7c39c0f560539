// A line chart whose points can be read with a pointer or with the arrow keys.
const PLOT = { width: 400, height: 350, left: 50, right: 388, top: 10, bottom: 304 };
const LINES = [
  ["#1f66b0", ""], ["#d9730d", "7 4"], ["#222222", "2 3"], ["#8e5cc2", "10 3 2 3"], ["#17a2b8", "4 2"],
];
const UNIT_TICKS = [0, 0.2, 0.4, 0.6, 0.8, 1];

function lineStyle(index) {
  const [stroke, dashes] = LINES[index % LINES.length];
  return { stroke, "stroke-dasharray": dashes, "stroke-width": 2, fill: "none" };
}

// series: [{name, x, y, describe(index)}]. `mark` is an optional [x, y] to ring.
function drawChart(container, { series, xTitle, yTitle, xTicks = UNIT_TICKS, log = false, mark }) {
  const scale = log ? Math.log10 : (value) => value;
  const [low, high] = [xTicks[0], xTicks.at(-1)];
  const toX = (value) =>
    PLOT.left + ((PLOT.right - PLOT.left) * (scale(Math.max(value, low)) - scale(low))) / (scale(high) - scale(low));
  const toY = (value) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * value) / 1.03;

  const picture = svg("svg", {
    viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, tabindex: 0, role: "img", "aria-label": `${yTitle} / ${xTitle}`,
  });
  for (const tick of xTicks) {
    picture.append(
      svg("line", { class: "grid", x1: toX(tick), x2: toX(tick), y1: PLOT.top, y2: PLOT.bottom }),
      svg("text", { x: toX(tick), y: PLOT.bottom + 18, "text-anchor": "middle" }, String(tick)),
    );
  }
  for (const tick of UNIT_TICKS) {
    picture.append(
      svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: toY(tick), y2: toY(tick) }),
      svg("text", { x: PLOT.left - 7, y: toY(tick) + 4, "text-anchor": "end" }, String(tick)),
    );
  }
  picture.append(
    svg("text", { x: (PLOT.left + PLOT.right) / 2, y: PLOT.height - 6, "text-anchor": "middle" }, xTitle),
    svg("text", { transform: `translate(14 ${PLOT.bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, yTitle),
  );

  const points = series.flatMap((one, number) => {
    const own = one.x
      .map((x, index) => ({ x: toX(x), y: toY(one.y[index]), one, index }))
      .filter(({ index }) => one.x[index] !== null && one.y[index] !== null);
    picture.append(svg("polyline", { ...lineStyle(number), points: own.map(({ x, y }) => `${x},${y}`).join(" ") }));
    // The top scores may be tied, and then no threshold reaches the start of the curve.
    if (own.length && !log) {
      picture.append(svg("line", { ...lineStyle(number), class: "lead", x1: PLOT.left, x2: own[0].x, y1: own[0].y, y2: own[0].y }));
    }
    if (own.length === 1) picture.append(svg("circle", { ...lineStyle(number), cx: own[0].x, cy: own[0].y, r: 2 }));
    return own;
  });
  if (mark && points.length) picture.append(svg("circle", { class: "mark", cx: toX(mark[0]), cy: toY(mark[1]), r: 6 }));

  const readout = html("p", { class: "readout small", "aria-live": "polite" }, words[points.length ? "hint" : "no curve"]);
  container.replaceChildren(picture, ...(series.length > 1 ? [chartLegend(series)] : []), readout);
  if (points.length) followPointer(picture, points, readout);
}

function chartLegend(series) {
  const sample = (number) =>
    svg("svg", { width: 30, height: 8 }, svg("line", { ...lineStyle(number), x1: 0, x2: 30, y1: 4, y2: 4 }));
  return html("p", { class: "key small" }, ...series.map((one, number) => html("span", {}, sample(number), one.name)));
}

function followPointer(picture, points, readout) {
  const dot = svg("circle", { class: "dot", r: 4, visibility: "hidden" });
  picture.append(dot);
  let current = -1;
  function select(at) {
    current = Math.min(Math.max(at, 0), points.length - 1);
    const { x, y, one, index } = points[current];
    fill(dot, { cx: x, cy: y, visibility: "visible" }, []);
    readout.textContent = one.describe(index);
  }
  function selectNearest(event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    const distances = points.map(({ x, y }) => Math.hypot(x - at.x, y - at.y));
    select(distances.indexOf(Math.min(...distances)));
  }
  picture.addEventListener("pointermove", selectNearest);
  picture.addEventListener("pointerdown", selectNearest);
  picture.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1, PageUp: 20, PageDown: -20, End: Infinity, Home: -Infinity }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    select(current + step);
  });
}

// One class's P-R curves, for the result sets with these numbers.
function drawClassCurves(container, label, models, mark) {
  const series = models.map((model) => {
    const { score, precision, recall } = data.models[model].curves[label];
    const name = data.names[model];
    const describe = (at) =>
      `${models.length > 1 ? name + ": " : ""}${words.score} ${score[at]} · ` +
      `${words.Precision} ${rate(precision[at])} · ${words.Recall} ${rate(recall[at])}`;
    return { name, x: recall, y: precision, describe };
  });
  drawChart(container, { series, xTitle: words.Recall, yTitle: words.Precision, mark });
}

function drawMissRate(container, { rate: perImage, recall, score }) {
  const xTicks = [0.001, 0.01, 0.1, 1];
  while (xTicks.at(-1) < perImage.at(-1)) xTicks.push(xTicks.at(-1) * 10);
  const xTitle = words["False positives per image"];
  const describe = (at) => `${words.score} ${score[at]} · ${words.Recall} ${rate(recall[at])} · ${xTitle} ${rate(perImage[at])}`;
  drawChart(container, { series: [{ x: perImage, y: recall, describe }], xTitle, yTitle: words.Recall, xTicks, log: true });
}
