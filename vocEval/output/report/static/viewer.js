// The viewer: one whole image with all its objects, and the detections that pass the threshold.

const BOXES_PER_PAGE = 100;

const BUTTON_OF_KEY = {
  ArrowLeft: "nav .previous",
  ArrowRight: "nav .next",
  "+": "[data-zoom=in]",
  "=": "[data-zoom=in]",
  "-": "[data-zoom=out]",
};

// These are not part of the state: they start afresh with each image.
const viewer = {
  openedFor: null, // the state's image and item, as one text
  image: 0,
  boxes: [], // what `describeItem` says of each
  highlighted: "", // an item's name
  photo: null,
  zoom: 1,
  centre: null, // the point of the image that is in the middle of the view
};

const dialog = document.getElementById("viewer");

function drawViewer() {
  if (!state.image) {
    viewer.openedFor = null;
    dialog.close();
    return;
  }
  if (!dialog.open) dialog.showModal();
  const detector = currentDetector();
  const image = report.imageOf.get(state.image);
  const openedFor = `${image} ${state.item}`;
  if (openedFor !== viewer.openedFor) {
    Object.assign(viewer, { openedFor, image, highlighted: state.item, photo: null, zoom: 1, centre: null });
  }

  const detections = rowsOnImage(detector, image, keptRows(detector));
  const objects = rowsOnImage(report.objects, image).map(itemOfObject);
  const boxes = [...detections, ...objects].map((item) => describeItem(detector, item));
  const fault = openFault();
  if (fault) boxes.unshift(describeFault(fault));
  viewer.boxes = movedToFront(boxes, (info) => info.item === state.item);

  dialog.querySelector("h2").textContent = report.files[image] || state.image;
  dialog.querySelector(".name .copy").dataset.copy = report.files[image] || state.image;
  showMessage(dialog.querySelector("p.note"), boxLimitNote(detector));
  drawSteps(detector, fault);
  drawBoxList();
  drawStage();
  addPhoto(image, openedFor);
}

/** Put the whole photograph under the boxes once it has loaded, or else say how to get it. */
async function addPhoto(image, openedFor) {
  const [onDisk, usable] = await Promise.all([photoOf(image), usablePhoto(image)]);
  if (viewer.openedFor !== openedFor) return;
  dialog.querySelector(".why").textContent = whyNoPhoto(image, onDisk);
  dialog.querySelector(".no-photo").hidden = usable !== null;
  viewer.photo = usable;
  if (usable) drawStage();
}

function whyNoPhoto(image, onDisk) {
  const file = report.files[image];
  if (onDisk) return t("The photograph is turned against its labels, so only its crops are shown.");
  if (/\.tiff?$/i.test(file)) return t("Most browsers cannot show a TIFF file, so only its crops are shown.");
  if (knownFolders.length || pickedFiles.size) {
    return t("{name} is not in the folder that this browser was given.", { name: file || report.images[image] });
  }
  if (!file) return t("The report was made without this photograph. If you have it, it can show here.");
  return t("This file holds only crops of the photographs. If you have them, they can show whole.");
}

/** Previous and Next walk along the list that the image was opened from, and turn that list's pages as they go. */
function drawSteps(detector, fault) {
  const items = fault ? listFaults() : listItems();
  const index = fault ? items.indexOf(fault) : items.findIndex((item) => itemName(item) === state.item);
  function changesFor(target) {
    if (target < 0 || target >= items.length) return null;
    const info = fault ? describeFault(items[target]) : describeItem(detector, items[target]);
    const page = String(Math.floor(target / TILES_PER_PAGE) + 1);
    return { image: report.images[info.image], item: info.item, [fault ? "faultPage" : "page"]: page };
  }
  const [previous, next] = [changesFor(index - 1), changesFor(index + 1)];
  setStepButton(dialog.querySelector("nav .previous"), previous !== null, previous);
  setStepButton(dialog.querySelector("nav .next"), next !== null, next);
  dialog.querySelector("nav .position").textContent = index < 0 ? "" : formatPosition(index, items.length);
}

/** A box's numbers in the frame of the ground truth's own files. */
function formatBox(box, image) {
  if (report.nominalSide && !report.sizes[2 * image]) {
    return box.map((value) => (value / report.nominalSide).toFixed(4)).join(" ");
  }
  const [x1, y1, ...rest] = box;
  return [x1 + report.firstPixel, y1 + report.firstPixel, ...rest].map((value) => Number(value.toFixed(2))).join(" ");
}

function drawBoxRow({ item, shapes, kind, title, detail }) {
  const name = html("button", { type: "button" }, html("i", { class: `swatch ${shapes[0].style}` }));
  name.append(html("b", {}, title), " ", html("span", { class: "kind" }, kind));
  const numbers = formatBox(shapes[0].box, viewer.image);
  const copy = html("button", { type: "button", class: "copy", "data-copy": numbers }, t("Copy"));
  const coordinates = html("span", { class: "small" }, html("code", {}, numbers), " ", copy);
  return html("li", { "data-item": item }, name, html("span", { class: "detail muted small" }, detail), coordinates);
}

function drawBoxList() {
  const page = paginate(dialog.querySelector(".pager"), viewer.boxes, BOXES_PER_PAGE);
  dialog.querySelector("ul").replaceChildren(...page.map(([info]) => drawBoxRow(info)));
}

async function copyText(button) {
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
  } catch {
    // A frame in a notebook may be refused the clipboard.
    dialog.classList.add("without-clipboard");
    return;
  }
  button.textContent = t("Copied");
  setTimeout(() => (button.textContent = t("Copy")), 1200);
}

function setUpViewer() {
  setUpZoom();
  // A page that is served over plain HTTP has no clipboard. One click still selects a box's coordinates.
  dialog.classList.toggle("without-clipboard", !navigator.clipboard);
  dialog.addEventListener("close", () => {
    if (state.image && !dialog.open) navigate({ image: "" });
  });
  dialog.addEventListener("click", (event) => {
    const chosen = event.target.closest("[data-item]");
    if (chosen) highlight(chosen.dataset.item);
    const button = event.target.closest("[data-copy]");
    if (button) copyText(button);
  });
  // The window listens, because the focus leaves the dialog when the row that had it is drawn anew.
  addEventListener("keydown", (event) => {
    if (!dialog.open || event.target.matches("input, select")) return;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in BUTTON_OF_KEY) dialog.querySelector(BUTTON_OF_KEY[event.key]).click();
  });

  dialog.querySelector("[type=file]").addEventListener("change", (event) => {
    pickFiles(event.target.files);
    drawEverything();
  });
  dialog.querySelector("[name=folder]").addEventListener("change", (event) => {
    rememberFolders([event.target.value]);
    drawEverything();
  });
}
