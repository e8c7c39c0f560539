// The page has one state, and keeps it in the address. Controls and links only change the state, and everything on
// the page, the controls included, is drawn from it. So a reload, Back and a mailed link all show the same thing.

// Every value is text, as in the address. An empty one means the default.
const NO_FILTERS = {
  class: "",
  kind: "", // what the gallery lists; see lists.js
  actual: "", // with the kind "cell": a row and a column of the confusion matrix, where empty is the background
  predicted: "",
  versus: "", // only objects that this other detector finds
  slice: "",
  group: "",
  photographed: "",
};
const FIRST_PAGES = { page: "", classPage: "", differencePage: "", faultPage: "", boxPage: "" };
const DEFAULT_STATE = {
  detector: "",
  threshold: "", // by default each detector has its own
  ...NO_FILTERS,
  order: "", // of the gallery
  sort: "", // of the class table: a column, with "-" before it for falling order
  first: "", // the two detectors that are compared
  second: "",
  fault: "", // the kind of label fault that is listed
  ...FIRST_PAGES,
  image: "", // the open image
  item: "", // what it was opened for: "d" and a detection's row, "o" and an object's, or "f" and a label fault's
  card: "", // the part of the page that is in view
};

// Changing any of these makes a list start again at its first page.
const LIST_KEYS = ["detector", "threshold", "order", "sort", "first", "second", "fault", ...Object.keys(NO_FILTERS)];

let state = DEFAULT_STATE;

function addressOf(someState) {
  return `#${new URLSearchParams(Object.entries(someState).filter(([, value]) => value !== ""))}`;
}

/** Take the state from the address. Returns the parts of it that this report does not have, and so leaves out. */
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const unknown = [];
  state = { ...DEFAULT_STATE };
  for (const key of Object.keys(state)) {
    const value = given.get(key) ?? "";
    if (value === "" || isKnown(key, value)) state[key] = value;
    else unknown.push(`${key}=${value}`);
  }
  return unknown;
}

function isKnown(key, value) {
  if (["detector", "versus", "first", "second"].includes(key)) return findDetector(value) !== undefined;
  if (["class", "actual", "predicted"].includes(key)) return report.labelOf.has(value);
  if (key === "threshold") return Number.isFinite(Number(value));
  if (key === "image") return report.imageOf.has(value);
  if (key === "kind") return kindChoices().has(value);
  if (key === "order") return ["reverse", "image"].includes(value);
  if (key === "sort") return SORT_FIELDS.includes(value.replace(/^-/, ""));
  if (key === "fault") {
    return [...document.querySelector("[data-state=fault]").options].some((option) => option.value === value);
  }
  if (key === "slice") return findSlice(value) !== undefined;
  if (key === "group") return findGroup(value) !== undefined;
  return true;
}

/** The state after some changes, with whatever they outdate put back to its default. */
function stateAfter(changes) {
  const changed = (key) => key in changes && changes[key] !== state[key];
  const next = { ...state };
  if (LIST_KEYS.some(changed)) Object.assign(next, FIRST_PAGES);
  if (changed("kind")) Object.assign(next, { actual: "", predicted: "", versus: "" });
  if (changed("detector")) next.versus = "";
  if (changed("detector") && next.item.startsWith("d")) next.item = "";
  if (changed("image")) Object.assign(next, { item: "", boxPage: "" });
  return { ...next, ...changes };
}

/** Change the state as one step that Back undoes, and draw the page. */
function navigate(changes) {
  state = stateAfter(changes);
  writeAddress();
  draw();
}

let addressTimer;

/** Like `navigate`, for a slider. Browsers refuse many changes of address a second, so the address waits for a pause. */
function navigateSoon(changes) {
  state = stateAfter(changes);
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, 150);
  draw();
}

function writeAddress() {
  const address = addressOf(state);
  if (address !== (location.hash || "#")) writeHistory("pushState", address);
}

/** Add or replace an entry of the browser's history. Its `visited` tells Back apart from a pasted address. */
function writeHistory(method, address) {
  try {
    history[method]({ visited: true }, "", address);
  } catch {
    // A preview in a frame, as in a notebook or a mail program, may have no address of its own.
  }
}

/** A link that changes the state. main.js completes its address when the reader comes near it. */
function link(changes, attributes, ...children) {
  return html("a", { href: addressOf(changes), "data-go": JSON.stringify(changes), ...attributes }, ...children);
}

/** The changes that bring the gallery into view with only these filters. */
function examplesOf(filters) {
  return { ...NO_FILTERS, ...filters, card: "mistakes" };
}

// What follows reads the state's names as the things that they name.

function findDetector(name) {
  return report.detectors.find((detector) => detector.name === name);
}

function findGroup(name) {
  return report.groups.find((group) => group.name === name);
}

/** A slice: its name, the number of its value, and either each image's value or each object's. */
function findSlice(key) {
  for (const { keys, names, ofImage, ofObject } of report.slices) {
    const value = keys.indexOf(key);
    if (value >= 0) return { name: names[value], value, ofImage, ofObject };
  }
  return undefined;
}

function currentDetector() {
  return findDetector(state.detector) ?? report.detectors[0];
}

/** The chosen class's number, or null for all classes. */
function currentLabel() {
  return report.labelOf.get(state.class) ?? null;
}

/** The threshold that a detector is taken at. It cannot lie below the scores that the report holds. */
function thresholdOf(detector) {
  const wanted = wantedThreshold(detector);
  return detector.bestLeftOut === null || wanted > detector.bestLeftOut ? wanted : detector.score.at(-1);
}

function wantedThreshold(detector) {
  return state.threshold === "" ? detector.threshold : Number(state.threshold);
}
