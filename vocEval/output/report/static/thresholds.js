// Choosing a threshold: by typing it, with a slider, on the curve, or from a wanted precision or recall.

function currentCurve() {
  return curveOf(currentDetector(), currentLabel());
}

function thresholdAt(score) {
  return String(shortThreshold(currentDetector(), score));
}

/** The slider's rising scores: wherever the chosen class's curve turns, and every hundredth in between. */
function sliderStops() {
  const detector = currentDetector();
  detector.stops ??= cached((label) => {
    const turns = curveOf(detector, label).map((point) => point.score);
    const hundredths = Array.from({ length: 101 }, (_, step) => step / 100);
    // Each stop is a score that some detection has, so no two stops keep the same detections.
    const between = hundredths
      .filter((score) => score > turns.at(-1) && score < turns[0])
      .map((score) => detector.score[keptAt(detector, score) - 1]);
    return Float64Array.from(new Set([...turns, ...between])).sort();
  });
  return detector.stops(currentLabel());
}

/** Draw one copy of the threshold's field and slider. */
function drawThresholdControl(control) {
  const detector = currentDetector();
  const threshold = thresholdOf(detector);
  const stops = sliderStops();
  const slider = control.querySelector("[type=range]");
  slider.max = Math.max(stops.length - 1, 0);
  slider.value = firstIndex(stops.length, (index) => stops[index] >= threshold);
  slider.setAttribute("aria-valuetext", threshold);
  const field = control.querySelector("[type=text]");
  field.value = threshold;
  field.removeAttribute("aria-invalid");
  const tooLow = wantedThreshold(detector) < threshold;
  showMessage(control.querySelector("output"), tooLow ? scoreLimitNote(detector) : "");
}

function scoreLimitNote(detector) {
  if (detector.bestLeftOut === null) return "";
  return t(
    "To stay small, the report holds the {held} most confident of {name}'s {total} detections. Its thresholds and curves end at score {lowest}; its APs count them all.",
    {
      held: formatCount(detector.score.length),
      total: formatCount(detector.total),
      name: detector.name,
      lowest: detector.score.at(-1),
    },
  );
}

/** The number in a text field, or NaN. A Chinese keyboard may type full-width digits, and others a decimal comma. */
function typedNumber(field) {
  const text = field.value.normalize("NFKC").trim().replace(/[,。]/, ".");
  return text === "" ? NaN : Number(text);
}

function setUpThresholdControl(control) {
  const slider = control.querySelector("[type=range]");
  slider.addEventListener("input", () => {
    const score = sliderStops()[slider.value];
    if (score !== undefined) navigateSoon({ ...cardOf(control), threshold: thresholdAt(score) });
  });
  const field = control.querySelector("[type=text]");
  field.addEventListener("change", () => {
    const threshold = typedNumber(field);
    if (field.value.trim() === "") {
      navigate({ ...cardOf(control), threshold: "" });
    } else if (Number.isFinite(threshold)) {
      navigate({ ...cardOf(control), threshold: String(threshold) });
    } else {
      const slots = { threshold: thresholdOf(currentDetector()) };
      showMessage(
        control.querySelector("output"),
        t("That is not a number, so the threshold is still {threshold}.", slots),
      );
      field.setAttribute("aria-invalid", "true");
    }
  });
}

function describeSubject(detector, label) {
  if (label === null) return t("All classes pooled: every box counts alike, so this is not a mean over classes.");
  const interval = formatInterval(detector.apLow[label], detector.apHigh[label]);
  return `${report.classes[label]} · AP ${formatRate(detector.ap[label])} (${interval})`;
}

function drawThresholds(card) {
  const detector = currentDetector();
  const label = currentLabel();
  const counts = countClasses(detector);
  const point = label === null ? counts.pooled : counts.classes[label];
  for (const [field, format] of Object.entries(COUNT_FORMATS)) {
    card.querySelector(`.totals [data-field=${field}]`).textContent = format(point[field]);
  }
  card.querySelector(".subject").textContent = describeSubject(detector, label);
  card.querySelector("form").reset();
  showMessage(card.querySelector("form output"), "");
  showMessage(card.querySelector(".note"), scoreLimitNote(detector));

  const series = precisionRecallSeries(detector, label);
  series.choose = (chosen) => navigate({ threshold: thresholdAt(chosen.score), card: card.id });
  const mark = point.tp + point.fp > 0 ? { x: point.recall, y: point.precision } : null;
  drawPrecisionRecall(card.querySelector(".chart"), [series], mark);
}

function setUpThresholds(card) {
  const answer = card.querySelector("form output");
  function goTo(point, otherwise) {
    if (point) navigate({ threshold: thresholdAt(point.score), card: card.id });
    showMessage(answer, point ? "" : otherwise);
  }
  function search(field, find) {
    const wanted = typedNumber(field);
    if (Number.isNaN(wanted) || wanted < 0 || wanted > 1) {
      showMessage(answer, t("Give a number from 0 to 1."));
      return;
    }
    const best = formatRate(bestPoint(currentCurve(), field.name)?.[field.name] ?? 0);
    const otherwise = t("No threshold here reaches {wanted}; the most is {best}.", { wanted, best });
    goTo(find(currentCurve(), wanted), otherwise);
  }
  const { precision, recall, best } = card.querySelector("form").elements;
  precision.addEventListener("change", () => search(precision, pointForPrecision));
  recall.addEventListener("change", () => search(recall, pointForRecall));
  best.addEventListener("click", () => goTo(bestPoint(currentCurve(), "f1"), t("Nothing is found at any threshold.")));
}
