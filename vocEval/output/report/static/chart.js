// A line chart whose points can be read with a pointer or with the arrow keys.

const PLOT = { width: 400, height: 340, left: 52, right: 384, top: 10, bottom: 294 };
const UNIT_AXIS = { ticks: [0, 0.2, 0.4, 0.6, 0.8, 1], log: false };
const MOST_CORNERS = 1500;

// Each key moves the cursor by this many points.
const STEP_OF_KEY = { ArrowRight: 1, ArrowLeft: -1, PageUp: 20, PageDown: -20, End: Infinity, Home: -Infinity };

// Colour-blind readers can tell these colours apart, and the dashes do the same on paper. Seven colours and six
// dashes give 42 different lines.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#1c2430", "#cc79a7", "#e69f00", "#56b4e9"];
const DASHES = ["none", "9 4", "2 3", "12 3 2 3", "4 4", "12 3 2 3 2 3"];

function lineStyle(number) {
  return {
    stroke: COLOURS[number % COLOURS.length],
    "stroke-dasharray": DASHES[number % DASHES.length],
    "stroke-width": 2,
    fill: "none",
  };
}

function lineSample(number) {
  return svg(
    "svg",
    { class: "sample", width: 40, height: 8 },
    svg("line", { ...lineStyle(number), x2: 40, y1: 4, y2: 4 }),
  );
}

/** A function from a value on an axis to its position between `start` and `end`. */
function axisScale({ ticks, log }, start, end) {
  const [low, high] = [ticks[0], ticks.at(-1)];
  const transform = log ? Math.log10 : (value) => value;
  return (value) => {
    const share = (transform(clamp(value, low, high)) - transform(low)) / (transform(high) - transform(low));
    return start + share * (end - start);
  };
}

function drawAxes(x, y, toX, toY) {
  const parts = [];
  for (const tick of x.ticks) {
    parts.push(svg("line", { class: "grid", x1: toX(tick), x2: toX(tick), y1: PLOT.top, y2: PLOT.bottom }));
    parts.push(svg("text", { x: toX(tick), y: PLOT.bottom + 18, "text-anchor": "middle" }, String(tick)));
  }
  for (const tick of y.ticks) {
    parts.push(svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: toY(tick), y2: toY(tick) }));
    parts.push(svg("text", { x: PLOT.left - 7, y: toY(tick) + 4, "text-anchor": "end" }, String(tick)));
  }
  parts.push(svg("text", { x: (PLOT.left + PLOT.right) / 2, y: PLOT.height - 6, "text-anchor": "middle" }, x.title));
  parts.push(
    svg("text", { transform: `translate(14 ${PLOT.bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, y.title),
  );
  return parts;
}

/**
 * Draw a chart. `x` and `y` are axes: {title, ticks, log}. `mark` is a point to ring.
 * Each of `series` is {name, number, points, dots, describe(point), choose(point)}, and a point is {x, y}.
 */
function drawChart(container, { series, x, y, mark, diagonal }) {
  const toX = axisScale(x, PLOT.left, PLOT.right);
  const toY = axisScale(y, PLOT.bottom, PLOT.top);
  const attributes = {
    viewBox: `0 0 ${PLOT.width} ${PLOT.height}`,
    tabindex: 0,
    role: "img",
    "aria-label": `${y.title} / ${x.title}`,
  };
  const picture = svg("svg", attributes, ...drawAxes(x, y, toX, toY));
  if (diagonal) picture.append(svg("line", { class: "diagonal", x1: toX(0), y1: toY(0), x2: toX(1), y2: toY(1) }));

  const dots = series.flatMap((line) => {
    const defined = line.points.filter((point) => Number.isFinite(point.x) && Number.isFinite(point.y));
    const own = defined.map((point) => ({ x: toX(point.x), y: toY(point.y), line, point }));
    const style = lineStyle(line.number);
    if (line.dots || own.length === 1) {
      picture.append(...own.map((dot) => svg("circle", { fill: style.stroke, cx: dot.x, cy: dot.y, r: 3 })));
    } else {
      picture.append(
        svg("polyline", { ...style, points: own.map((dot) => `${dot.x.toFixed(1)},${dot.y.toFixed(1)}`).join(" ") }),
      );
    }
    return own;
  });
  if (mark && dots.length) picture.append(svg("circle", { class: "mark", cx: toX(mark.x), cy: toY(mark.y), r: 6 }));

  const hint = dots.length
    ? t("Point at the curve, or focus it and use the arrow keys.")
    : t("Nothing to draw: there is no detection, or no countable object.");
  const readout = html("p", { class: "readout muted small", "aria-live": "polite" }, hint);
  const legend = html("p", { class: "legend small" });
  const named = series.filter((line) => line.name && !line.dots);
  if (named.length > 1) legend.append(...named.map((line) => html("span", {}, lineSample(line.number), line.name)));
  const hadFocus = container.contains(document.activeElement);
  container.replaceChildren(picture, legend, readout);
  if (hadFocus) picture.focus({ preventScroll: true });
  if (dots.length) followPointer(picture, dots, readout);
}

function followPointer(picture, dots, readout) {
  const cursor = svg("circle", { class: "cursor", r: 4, visibility: "hidden" });
  picture.append(cursor);
  let current = -1;
  function select(index) {
    current = clamp(index, 0, dots.length - 1);
    const { x, y, line, point } = dots[current];
    fillElement(cursor, { cx: x, cy: y, visibility: "visible" });
    readout.textContent = line.describe(point);
  }
  function selectNearest(event) {
    const pointer = pointInSvg(picture, event);
    const distance = (dot) => Math.hypot(dot.x - pointer.x, dot.y - pointer.y);
    select(dots.reduce((nearest, dot, index) => (distance(dot) < distance(dots[nearest]) ? index : nearest), 0));
  }
  function choose() {
    if (current >= 0) dots[current].line.choose?.(dots[current].point);
  }
  picture.addEventListener("pointermove", selectNearest);
  picture.addEventListener("pointerdown", selectNearest);
  picture.addEventListener("click", choose);
  picture.addEventListener("keydown", (event) => {
    if (event.key === "Enter") choose();
    if (!(event.key in STEP_OF_KEY)) return;
    event.preventDefault();
    select(current + STEP_OF_KEY[event.key]);
  });
}

/** A detector's P-R curve as one of a chart's series. A long curve is thinned evenly. */
function precisionRecallSeries(detector, label) {
  let curve = curveOf(detector, label);
  // As in the plots, the line starts at the first true positive, and does not rise from precision 0.
  if (curve.at(-1)?.tp > 0) curve = curve.filter((point) => point.tp > 0);
  const stride = Math.ceil(curve.length / MOST_CORNERS);
  const corners = curve.filter((_, index) => index % stride === 0 || index === curve.length - 1);
  return {
    name: detector.name,
    number: report.detectors.indexOf(detector),
    points: corners.map(({ score, recall, precision }) => ({ x: recall, y: precision, score })),
    describe(point) {
      const name = describeDetector(detector, shortThreshold(detector, point.score));
      return `${name} · ${t("Precision")} ${formatRate(point.y)} · ${t("Recall")} ${formatRate(point.x)}`;
    },
  };
}

function drawPrecisionRecall(container, series, mark) {
  drawChart(container, {
    series,
    mark,
    x: { ...UNIT_AXIS, title: t("Recall") },
    y: { ...UNIT_AXIS, title: t("Precision") },
  });
}
