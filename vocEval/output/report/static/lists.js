// What the gallery lists, and in which order.
//
// An item is one number, so that a list of a hundred thousand is quick to make. From 0 up it is a detection's row.
// A negative item is an object: -1 is the first.

function itemOfObject(object) {
  return -1 - object;
}

function objectOfItem(item) {
  return -1 - item;
}

/** An item as the address spells it. */
function itemName(item) {
  return item >= 0 ? `d${item}` : `o${objectOfItem(item)}`;
}

function imageOfItem(detector, item) {
  return item >= 0 ? detector.image[item] : report.objects.image[objectOfItem(item)];
}

/** The values of the state's `kind`, with their names. */
function kindChoices() {
  const falseKinds = report.outcomes.filter((name) => isFalsePositive(OUTCOME[name]) && name !== "missed");
  return new Map([
    ["", t("All mistakes")],
    ["false", t("False positives")],
    ...falseKinds.map((name) => [name, `– ${outcomeName(OUTCOME[name])}`]),
    ["unfound", t("Objects not found")],
    ["missed", `– ${t("missed at any score")}`],
    ["hit", t("Correct detections")],
    ["cell", t("A cell of the confusion matrix")],
  ]);
}

/** A function that tells whether a box passes the state's filters, given its image, class and object. */
function boxFilter() {
  const label = currentLabel();
  const slice = findSlice(state.slice);
  const group = state.group ? new Set(findGroup(state.group).labels) : null;
  return (image, boxLabel, object) => {
    if (label !== null && boxLabel !== label) return false;
    if (group && !group.has(boxLabel)) return false;
    if (slice?.ofImage && slice.ofImage[image] !== slice.value) return false;
    if (slice?.ofObject && slice.ofObject[object] !== slice.value) return false;
    return !state.photographed || report.files[image] !== "";
  };
}

/** Two functions that tell whether a detection, and whether an object, is of the state's kind. */
function kindFilters(detector, kept) {
  const never = () => false;
  const isFalse = (row) => isFalsePositive(detector.outcome[row]);
  const isUnfound = (object) => !isFound(detector, object, kept);
  if (state.kind === "") return [isFalse, isUnfound];
  if (state.kind === "false") return [isFalse, never];
  if (state.kind === "missed") return [never, (object) => detector.objectOutcome[object] === OUTCOME.missed];
  if (state.kind === "unfound" && state.versus) {
    const other = findDetector(state.versus);
    const otherKept = keptRows(other);
    return [never, (object) => isUnfound(object) && isFound(other, object, otherKept)];
  }
  if (state.kind === "unfound") return [never, isUnfound];
  if (state.kind === "cell") {
    const actual = report.labelOf.get(state.actual) ?? BACKGROUND;
    const predicted = report.labelOf.get(state.predicted) ?? BACKGROUND;
    if (predicted !== BACKGROUND) {
      return [(row) => detector.label[row] === predicted && actualLabel(detector, row) === actual, never];
    }
    const claimed = claimedObjects(detector, kept);
    return [never, (object) => report.objects.label[object] === actual && !claimed[object]];
  }
  const outcome = OUTCOME[state.kind];
  return [(row) => detector.outcome[row] === outcome, never];
}

/** Every item that the state selects, in its order: detections by falling score, then objects by falling size. */
function listItems() {
  const detector = currentDetector();
  const { objects } = report;
  const kept = keptRows(detector);
  const passes = boxFilter();
  const [detectionFits, objectFits] = kindFilters(detector, kept);

  const items = [];
  const withBoxes = Math.min(kept, detector.image.length);
  for (let row = 0; row < withBoxes; row++) {
    if (detectionFits(row) && passes(detector.image[row], detector.label[row], detector.object[row])) items.push(row);
  }
  // The objects are stored by falling size.
  for (let object = 0; object < objects.label.length; object++) {
    if (objects.ignored[object]) continue;
    if (objectFits(object) && passes(objects.image[object], objects.label[object], object)) {
      items.push(itemOfObject(object));
    }
  }
  if (state.order === "reverse") return items.reverse();
  if (state.order === "image") return byWorstImage(detector, items);
  return items;
}

/** The items image by image, starting with the image that has most of them. */
function byWorstImage(detector, items) {
  const ofImage = new Map();
  for (const item of items) {
    const image = imageOfItem(detector, item);
    if (!ofImage.has(image)) ofImage.set(image, []);
    ofImage.get(image).push(item);
  }
  return [...ofImage.values()].sort((a, b) => b.length - a.length).flat();
}

/** A sentence if the detector's boxes in the report end above its threshold, else nothing. */
function boxLimitNote(detector) {
  const held = detector.image.length;
  if (keptRows(detector) <= held) return "";
  return t(
    "To stay small, the report holds only the {held} most confident boxes of the {kept} that pass this threshold. Lists and pictures end there, but the tables count them all.",
    {
      held: formatCount(held),
      kept: formatCount(keptRows(detector)),
    },
  );
}
