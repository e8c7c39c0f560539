// Counting at a threshold. A detector's rows are sorted by falling score, so a threshold keeps its first rows.

/** How many rows have a score of at least the threshold. */
function keptAt(detector, threshold) {
  return firstIndex(detector.score.length, (row) => detector.score[row] < threshold);
}

/** How many rows the current threshold keeps. */
function keptRows(detector) {
  return keptAt(detector, thresholdOf(detector));
}

function isFalsePositive(outcome) {
  return outcome !== OUTCOME.hit && outcome !== OUTCOME.ignored;
}

/** Whether one of a detector's first `kept` rows has found an object. */
function isFound(detector, object, kept) {
  return detector.foundBy[object] >= 0 && detector.foundBy[object] < kept;
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

function operatingPoint(tp, fp, positives) {
  return {
    tp,
    fp,
    fn: positives - tp,
    precision: tp / Math.max(tp + fp, 1),
    recall: tp / positives,
    f1: (2 * tp) / (tp + fp + positives),
  };
}

/** The operating point of each class at the detector's threshold, and that of all classes pooled. */
function countClasses(detector) {
  const tp = new Int32Array(report.classes.length);
  const fp = new Int32Array(report.classes.length);
  const kept = keptRows(detector);
  for (let row = 0; row < kept; row++) {
    if (detector.outcome[row] === OUTCOME.hit) tp[detector.label[row]] += 1;
    else if (detector.outcome[row] !== OUTCOME.ignored) fp[detector.label[row]] += 1;
  }
  return {
    classes: report.classes.map((_, label) => operatingPoint(tp[label], fp[label], report.positives[label])),
    pooled: operatingPoint(sum(tp), sum(fp), sum(report.positives)),
  };
}

/**
 * The P-R curve of a class, or of all classes pooled if `label` is null: operating points by falling score.
 * It has the points where it turns, which are those that find something new and those just before them.
 */
function curveOf(detector, label) {
  detector.curves ??= cached((someLabel) => traceCurve(detector, someLabel));
  return detector.curves(label);
}

function traceCurve(detector, label) {
  const turns = [];
  function addPoint(score, tp, fp) {
    // Of a run of false positives only the end matters, so each of its points moves the last turn along.
    if (turns.length > 1 && turns[turns.length - 2].tp === tp) {
      const last = turns[turns.length - 1];
      last.score = score;
      last.fp = fp;
    } else {
      turns.push({ score, tp, fp });
    }
  }

  let tp = 0;
  let fp = 0;
  let lastScore = null;
  for (let row = 0; row < detector.score.length; row++) {
    if (label !== null && detector.label[row] !== label) continue;
    if (detector.outcome[row] === OUTCOME.ignored) continue;
    // A threshold never splits equal scores, so a point is added only where the score falls.
    if (lastScore !== null && detector.score[row] !== lastScore) addPoint(lastScore, tp, fp);
    lastScore = detector.score[row];
    if (detector.outcome[row] === OUTCOME.hit) tp += 1;
    else fp += 1;
  }
  if (lastScore !== null) addPoint(lastScore, tp, fp);

  const positives = label === null ? sum(report.positives) : report.positives[label];
  return turns.map((turn) => Object.assign(operatingPoint(turn.tp, turn.fp, positives), { score: turn.score }));
}

/** The first point of a curve with the highest value of a field, if that is above 0. */
function bestPoint(curve, field) {
  let best;
  for (const point of curve) {
    if (point[field] > (best?.[field] ?? 0)) best = point;
  }
  return best;
}

function pointForPrecision(curve, precision) {
  const preciseEnough = curve.filter((point) => point.precision >= precision);
  return bestPoint(preciseEnough, "tp");
}

function pointForRecall(curve, recall) {
  return curve.find((point) => point.recall >= recall);
}

/** The number with the fewest decimals that, as a threshold, keeps exactly the detections from `score` up. */
function shortThreshold(detector, score) {
  const next = detector.score[keptAt(detector, score)] ?? detector.bestLeftOut ?? -Infinity;
  for (let digits = 2; digits < 16; digits++) {
    let short = Number(score.toFixed(digits));
    if (short > score) short = Number((short - 10 ** -digits).toFixed(digits));
    if (short <= score && short > next) return short;
  }
  return score;
}

/** Which objects the first `kept` rows match when classes are ignored, as in the confusion matrix. */
function claimedObjects(detector, kept) {
  const claimed = new Uint8Array(report.objects.label.length);
  for (let row = 0; row < kept; row++) {
    if (detector.claim[row] >= 0) claimed[detector.claim[row]] = 1;
  }
  return claimed;
}

/** The true class of what a row matches in the confusion matrix, or else BACKGROUND or IGNORED. */
function actualLabel(detector, row) {
  const object = detector.claim[row];
  return object >= 0 ? report.objects.label[object] : object;
}
