// The confusion matrix at the threshold. Only the cells that are not empty are counted, so any number of classes fits.

const MOST_MATRIX_CLASSES = 24;

/** A map from each true class to a map from each predicted class to its count. */
function countConfusions(detector) {
  const rows = new Map();
  function add(actual, predicted) {
    if (!rows.has(actual)) rows.set(actual, new Map());
    rows.get(actual).set(predicted, (rows.get(actual).get(predicted) ?? 0) + 1);
  }
  const kept = keptRows(detector);
  for (let row = 0; row < kept; row++) {
    if (detector.claim[row] !== IGNORED) add(actualLabel(detector, row), detector.label[row]);
  }
  claimedObjects(detector, kept).forEach((claimed, object) => {
    if (!claimed && !report.objects.ignored[object]) add(report.objects.label[object], BACKGROUND);
  });
  return rows;
}

/** The classes to show: the chosen one and those that it is confused with, then those that are confused most. */
function matrixLabels(rows) {
  const chosen = currentLabel();
  const withChosen = new Int32Array(report.classes.length);
  const withOthers = new Int32Array(report.classes.length);
  const withBackground = new Int32Array(report.classes.length);
  for (const [actual, cells] of rows) {
    for (const [predicted, count] of cells) {
      if (actual === predicted) continue;
      const pair = [actual, predicted];
      let totals = withOthers;
      if (pair.includes(BACKGROUND)) totals = withBackground;
      else if (pair.includes(chosen)) totals = withChosen;
      for (const label of pair) if (label !== BACKGROUND) totals[label] += count;
    }
  }
  // Sorting keeps the order of ties, so the last sort counts most.
  const labels = [...report.classes.keys()];
  for (const totals of [withBackground, withOthers, withChosen]) labels.sort((a, b) => totals[b] - totals[a]);
  const shown = movedToFront(labels, (label) => label === chosen).slice(0, MOST_MATRIX_CLASSES);
  return shown.sort((a, b) => a - b);
}

function describeCell(actual, predicted) {
  return t("{actual} detected as {predicted}", {
    actual: actual || t("background"),
    predicted: predicted || t("background"),
  });
}

function drawCell(actual, predicted, count, rowTotal) {
  if (!count) return html("td", {});
  const cell = { actual: report.classes[actual] ?? "", predicted: report.classes[predicted] ?? "" };
  // The root keeps small shares visible.
  const shade = Math.sqrt(count / rowTotal);
  const examples = link(
    examplesOf({ kind: "cell", ...cell }),
    { title: describeCell(cell.actual, cell.predicted) },
    String(count),
  );
  return html("td", { class: shade > 0.7 ? "dark" : "", style: `--shade: ${shade.toFixed(2)}` }, examples);
}

function drawConfusion(card) {
  const rows = countConfusions(currentDetector());
  const shown = matrixLabels(rows);
  // Columns with long names are numbered instead.
  const numbered = hasLongName(shown.map((label) => report.classes[label]));
  const labels = [...shown, BACKGROUND];
  const names = labels.map((label) => report.classes[label] ?? t("background"));
  const isNumbered = (index) => numbered && index < shown.length;

  const titles = names.map((name, index) => {
    return html("th", { scope: "col", title: name }, isNumbered(index) ? String(index + 1) : html("span", {}, name));
  });
  const body = labels.map((actual, index) => {
    const cells = rows.get(actual) ?? new Map();
    const total = sum([...cells.values()]);
    const title = html("th", { scope: "row" }, isNumbered(index) ? `${names[index]} (${index + 1})` : names[index]);
    return html(
      "tr",
      {},
      title,
      ...labels.map((predicted) => drawCell(actual, predicted, cells.get(predicted), total)),
    );
  });
  card.querySelector("thead").replaceChildren(html("tr", {}, html("td", {}), ...titles));
  card.querySelector("tbody").replaceChildren(...body);

  const slots = { shown: shown.length, total: formatCount(report.classes.length) };
  const note = t(
    "These are the {shown} most confused of {total} classes. Choose a class to see what it is confused with.",
    slots,
  );
  showMessage(card.querySelector(".note"), shown.length < report.classes.length ? note : "");
}
