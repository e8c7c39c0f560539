// Two of the detectors class by class, and all their curves together.

/** The detectors from the highest mAP down. */
function ranking() {
  return report.ranking.map((number) => report.detectors[number]);
}

/** The two detectors that are compared. By default they are the best two. */
function comparedPair() {
  const first = findDetector(state.first) ?? ranking()[0];
  const second = findDetector(state.second) ?? ranking().find((detector) => detector !== first);
  return [first, second];
}

/** The winner's lead over the loser, as {value, low, high, significant}: for each class, and last for the mean. */
function leads(winner, loser) {
  const { names, low, high, significant } = report.pairs;
  const pair = names.findIndex((two) => two.includes(winner.name) && two.includes(loser.name));
  const winnerIsFirst = names[pair][0] === winner.name;
  const values = [...Array.from(winner.ap, (ap, label) => ap - loser.ap[label]), winner.map - loser.map];
  return values.map((value, label) => {
    const cell = pair * values.length + label;
    const interval = winnerIsFirst ? { low: low[cell], high: high[cell] } : { low: -high[cell], high: -low[cell] };
    return { label, value, ...interval, significant: significant[cell] };
  });
}

function describeLead(winner, loser, lead) {
  const slots = {
    winner: winner.name,
    loser: loser.name,
    difference: formatDifference(lead.value),
    interval: formatInterval(lead.low, lead.high, formatDifference),
  };
  if (lead.significant) {
    return t("{winner} beats {loser} by {difference} mAP ({interval}), which is more than chance.", slots);
  }
  if (lead.value > 0) {
    return t("{winner} leads {loser} by {difference} mAP ({interval}), which could be chance.", slots);
  }
  return t("{winner} and {loser} have the same mAP.", slots);
}

/** A class's row. Its name leads to the objects that the better detector on that class finds and the other does not. */
function drawLeadRow(winner, loser, lead) {
  const name = report.classes[lead.label];
  const [better, worse] = lead.value < 0 ? [loser, winner] : [winner, loser];
  const examples = examplesOf({ detector: worse.name, class: name, kind: "unfound", versus: better.name });
  return html(
    "tr",
    { class: lead.significant ? "strong" : "" },
    html("th", { scope: "row" }, link(examples, {}, name)),
    html("td", { class: lead.value < 0 ? "loss" : "", "data-field": "difference" }, formatDifference(lead.value)),
    html("td", {}, formatInterval(lead.low, lead.high, formatDifference)),
    html("td", {}, formatRate(winner.ap[lead.label])),
    html("td", {}, formatRate(loser.ap[lead.label])),
  );
}

function linkToLostObjects(finder, other) {
  const [finderKept, otherKept] = [keptRows(finder), keptRows(other)];
  const lost = report.objects.label.filter(
    (_, object) => isFound(finder, object, finderKept) && !isFound(other, object, otherKept),
  );
  const slots = { count: formatCount(lost.length), first: describeDetector(finder), second: describeDetector(other) };
  const examples = examplesOf({ detector: other.name, kind: "unfound", versus: finder.name });
  return html("li", {}, link(examples, {}, t("{count} objects are found by {first} and not by {second}", slots)));
}

function drawPair(card, pair) {
  const [winner, loser] = ranking().filter((detector) => pair.includes(detector));
  const classes = leads(winner, loser);
  card.querySelector(".lead").textContent = describeLead(winner, loser, classes.pop());
  card.querySelector(".lost").replaceChildren(linkToLostObjects(winner, loser), linkToLostObjects(loser, winner));

  // The classes that the winner loses come first, and all on the first page.
  const defined = classes.filter((lead) => !Number.isNaN(lead.value));
  const losses = defined.filter((lead) => lead.value < 0).sort((a, b) => a.value - b.value);
  const gains = defined.filter((lead) => lead.value >= 0).sort((a, b) => b.value - a.value);
  const slots = { winner: winner.name, count: formatCount(losses.length), total: formatCount(defined.length) };
  let sentence = t("{winner} is behind on {count} of {total} classes. Those come first.", slots);
  if (!losses.length) sentence = t("{winner} is behind on no class.", slots);
  card.querySelector(".losses").textContent = sentence;
  const pageSize = clamp(losses.length, tablePageSize(), MOST_TABLE_ROWS);
  const page = paginate(card.querySelector(".pager"), [...losses, ...gains], pageSize);
  card.querySelector(".differences tbody").replaceChildren(...page.map(([lead]) => drawLeadRow(winner, loser, lead)));
  card.querySelector("th.winner").textContent = winner.name;
  card.querySelector("th.loser").textContent = loser.name;
}

function drawComparison(card) {
  const [first, second] = comparedPair();
  card.querySelector(".same-detector").hidden = first !== second;
  card.querySelector(".pair").hidden = first === second;
  if (first !== second) drawPair(card, [first, second]);
}

function drawComparedCurves(card) {
  card.querySelector(".subject").textContent = state.class || t("All classes pooled");
  const series = ranking().map((detector) => precisionRecallSeries(detector, currentLabel()));
  drawPrecisionRecall(card.querySelector(".chart"), series, null);
  const cut = report.detectors.some((detector) => detector.bestLeftOut !== null);
  showMessage(
    card.querySelector(".note"),
    cut ? t("To stay small, the report leaves out the lowest scores, so some curves end early.") : "",
  );
}

function setUpComparison(card) {
  for (const cell of card.querySelectorAll("[data-line]")) cell.prepend(lineSample(Number(cell.dataset.line)));
}
