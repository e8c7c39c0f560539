// The gallery: one page of the items that lists.js selects.

/** What a tile and the viewer say about an item. */
function describeItem(detector, item) {
  const info = item >= 0 ? describeDetection(detector, item) : describeObject(detector, objectOfItem(item));
  return { ...info, image: imageOfItem(detector, item), item: itemName(item) };
}

function describeDetection(detector, row) {
  const info = {
    shapes: [detectionShape(detector, row)],
    kind: outcomeName(detector.outcome[row]),
    title: `${report.classes[detector.label[row]]} ${formatScore(detector.score[row])}`,
    detail: "",
  };
  // The confusion matrix ignores classes when it matches, so it may pair a detection with another object.
  const object = state.kind === "cell" && detector.claim[row] >= 0 ? detector.claim[row] : detector.object[row];
  if (object >= 0) {
    info.shapes.push(objectShape(object));
    info.detail = t("object: {name}", { name: report.classes[report.objects.label[object]] });
    if (object === detector.object[row]) info.detail += ` · IoU ${detector.iou[row].toFixed(3)}`;
  }
  return info;
}

function describeObject(detector, object) {
  const info = { shapes: [objectShape(object)], title: report.classes[report.objects.label[object]], detail: "" };
  const flag = flagName(object);
  if (report.objects.ignored[object]) return { ...info, kind: flag || t("ignored"), detail: t("need not be found") };
  if (flag) info.title += ` (${flag})`;
  if (isFound(detector, object, keptRows(detector))) return { ...info, kind: t("found") };
  info.shapes[0].style = "object unfound";
  return { ...info, kind: t("not found"), detail: whyNotFound(detector, object) };
}

function flagName(object) {
  if (report.objects.flag[object] === DIFFICULT) return t("difficult");
  if (report.objects.flag[object] === CROWD) return t("crowd");
  return "";
}

function whyNotFound(detector, object) {
  const outcome = detector.objectOutcome[object];
  const row = detector.foundBy[object];
  if (row >= 0) return t("found only at score {score}", { score: shortThreshold(detector, detector.score[row]) });
  if (outcome === OUTCOME.hit) return t("found only below the threshold");
  if (outcome === OUTCOME.missed) return t("missed at any score");
  return t("best attempt: {kind}", { kind: outcomeName(outcome) });
}

/** The filters in words. A drop-down list cuts a long name short, and paper has no controls. */
function describeFilters() {
  const parts = [];
  if (state.kind === "cell") parts.push(describeCell(state.actual, state.predicted));
  else parts.push(kindChoices().get(state.kind).replace("– ", ""));
  if (state.versus && state.kind === "unfound") {
    parts.push(t("found by {name}", { name: describeDetector(findDetector(state.versus)) }));
  }
  if (state.photographed) parts.push(t("Only with a photograph"));
  if (state.class) parts.push(state.class);
  if (state.group) parts.push(state.group);
  if (state.slice) parts.push(findSlice(state.slice).name);
  return parts.join(" · ");
}

/** What the chosen kind means, and how the list is ordered. */
function explainList() {
  const meanings = {
    duplicate: t("A second box on an object that was already found."),
    badly_placed: t("The right class, but the box overlaps its object too little."),
    wrong_class: t("A good box on an object of another class."),
    both: t("Near an object of another class, and badly placed too."),
    background: t("A box where nothing is labelled. It may also be an object that the labels lack."),
    missed: t("An object that no detection aims at, at any score."),
  };
  const orders = {
    "": t("The most confident detections come first, then the largest objects."),
    reverse: t("The smallest objects come first, then the least confident detections."),
    image: t("The images with the most of these come first."),
  };
  return `${meanings[state.kind] ?? ""} ${orders[state.order]}`;
}

function describeDetector(detector, threshold = thresholdOf(detector)) {
  return t("{name} at score ≥ {threshold}", { name: detector.name, threshold });
}

function drawGallery(card) {
  const detector = currentDetector();
  const items = listItems();
  const page = paginate(card.querySelector(".pager"), items, TILES_PER_PAGE);
  const tiles = page.map(([item, index]) => drawTile(describeItem(detector, item), index, items.length));
  card.querySelector(".tiles").replaceChildren(...tiles);
  card.querySelector(".selection").textContent = describeFilters();
  card.querySelector(".about").textContent = explainList();
  card.querySelector("option[value=cell]").hidden = state.kind !== "cell";
  card.querySelector(".versus").hidden = state.kind !== "unfound" || report.detectors.length === 1;
  showMessage(card.querySelector(".note"), boxLimitNote(detector));
}

function setUpGallery(card) {
  const select = (key) => card.querySelector(`[data-state=${key}]`);
  setOptions(select("kind"), kindChoices());
  setOptions(select("versus"), [["", "–"], ...report.detectors.map(({ name }) => [name, name])]);
  const slices = report.slices.flatMap(({ keys, names }) => keys.map((key, value) => [key, names[value]]));
  setOptions(select("slice"), [["", t("Everything")], ...slices]);
  setOptions(select("group"), [["", t("All classes")], ...report.groups.map(({ name }) => [name, name])]);
  select("slice").parentElement.hidden = !report.slices.length;
  select("group").parentElement.hidden = !report.groups.length;
  const photographed = report.files.filter((file) => file !== "").length;
  select("photographed").parentElement.hidden = photographed === 0 || photographed === report.files.length;

  const form = card.querySelector("form");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const name = form.elements.image.value.trim();
    if (name === "") return;
    const image = findImage(name);
    showMessage(form.querySelector("output"), image < 0 ? t("No image has that name.") : "");
    if (image >= 0) navigate({ image: report.images[image], card: card.id });
  });
}

/** The image with this id or file name, or else the first whose id contains the text; -1 if there is none. */
function findImage(text) {
  if (report.imageOf.has(text)) return report.imageOf.get(text);
  if (report.files.includes(text)) return report.files.indexOf(text);
  return report.images.findIndex((name) => name.includes(text));
}
