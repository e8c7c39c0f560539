// The viewer: one whole image with all its objects, and the detections that pass the threshold.

const MOST_ZOOM = 64;
const LABEL_HEIGHT = 18; // in pixels of the screen

// These are not part of the state: they start afresh with each image.
const viewer = { key: null, image: 0, boxes: [], opened: [], highlighted: "", photo: null, zoom: 1, centre: null };

const dialog = document.getElementById("viewer");
const stage = dialog.querySelector("svg");

function drawViewer() {
  if (!state.image) {
    viewer.key = null;
    dialog.close();
    return;
  }
  if (!dialog.open) dialog.showModal();
  const detector = currentDetector();
  const image = report.imageOf.get(state.image);
  const key = `${image} ${state.item}`;
  if (key !== viewer.key)
    Object.assign(viewer, { key, image, highlighted: state.item, photo: null, zoom: 1, centre: null });

  const detections = rowsOnImage(detector, image, keptRows(detector));
  const objects = rowsOnImage(report.objects, image).map(objectItem);
  viewer.boxes = [...detections, ...objects].map((item) => describeItem(detector, item));
  const fault = openFault();
  if (fault) viewer.boxes.unshift(describeFault(fault));
  viewer.boxes.sort((a, b) => (b.item === state.item) - (a.item === state.item));

  dialog.querySelector("h2").textContent = report.files[image] || state.image;
  dialog.querySelector(".name .copy").dataset.copy = report.files[image] || state.image;
  say(dialog.querySelector("p.limit"), boxLimitNote(detector));
  drawSteps(detector, fault);
  drawBoxList();
  drawStage();
  addPhoto(image, key);
}

/** Put the whole photograph under the boxes once it has loaded, or else say how to get it. */
async function addPhoto(image, key) {
  const [found, usable] = await Promise.all([photoOf(image), usablePhoto(image)]);
  if (viewer.key !== key) return;
  let why = t("This file holds only crops of the photographs. If you have them, they can show whole.");
  if (!report.files[image]) why = t("The report was made without this photograph. If you have it, it can show here.");
  if (/\.tiff?$/i.test(report.files[image]))
    why = t("Most browsers cannot show a TIFF file, so only its crops are shown.");
  if (found) why = t("The photograph is turned against its labels, so only its crops are shown.");
  dialog.querySelector(".why").textContent = why;
  dialog.querySelector(".no-photo").hidden = usable !== null;
  viewer.photo = usable;
  if (usable) drawStage();
}

/** Previous and Next walk along the list that the image was opened from, and turn that list's pages as they go. */
function drawSteps(detector, fault) {
  const items = fault ? listFaults() : listItems();
  const index = fault ? items.indexOf(fault) : items.findIndex((item) => itemName(item) === state.item);
  function changesFor(target) {
    if (target < 0 || target >= items.length) return null;
    const about = fault ? describeFault(items[target]) : describeItem(detector, items[target]);
    const page = String(Math.floor(target / TILES_PER_PAGE) + 1);
    return { image: report.images[about.image], item: about.item, [fault ? "faultPage" : "page"]: page };
  }
  const [previous, next] = [changesFor(index - 1), changesFor(index + 1)];
  setStep(dialog.querySelector("nav .previous"), previous !== null, previous);
  setStep(dialog.querySelector("nav .next"), next !== null, next);
  dialog.querySelector("nav .position").textContent = index < 0 ? "" : formatPosition(index, items.length);
}

/** A box's numbers in the frame of the ground truth's own files. */
function formatBox(box, image) {
  if (report.nominalSide && !report.sizes[2 * image])
    return box.map((value) => (value / report.nominalSide).toFixed(4)).join(" ");
  const shift = (index) => (index < 2 ? report.firstPixel : 0);
  return box.map((value, index) => Number((value + shift(index)).toFixed(2))).join(" ");
}

function drawBoxList() {
  const page = turnTo(dialog.querySelector(".pager"), viewer.boxes, 100);
  const rows = page.map(([{ item, shapes, kind, title, detail }]) => {
    const numbers = formatBox(shapes[0].box, viewer.image);
    const swatch = html("i", { class: `swatch ${shapes[0].style}` });
    return html(
      "li",
      { "data-item": item },
      html(
        "button",
        { type: "button", class: "choose" },
        swatch,
        html("b", {}, title),
        " ",
        html("span", { class: "kind" }, kind),
      ),
      html("span", { class: "detail muted small" }, detail),
      html(
        "span",
        { class: "small" },
        html("code", {}, numbers),
        " ",
        html("button", { type: "button", class: "copy", "data-copy": numbers }, t("Copy")),
      ),
    );
  });
  dialog.querySelector("ul").replaceChildren(...rows);
}

function viewerImageSize() {
  return imageSize(
    viewer.image,
    viewer.boxes.map((about) => about.shapes[0]),
    viewer.photo,
  );
}

function drawStage() {
  // The first boxes of the list matter most, so they are drawn last, on top.
  const outlines = viewer.boxes.map((about) => fill(drawShape(about.shapes[0]), { "data-item": about.item })).reverse();
  const layer = svg("g", {});
  for (const outline of outlines) layer.append(outline);
  stage.replaceChildren(
    drawBackdrop(viewer.image, viewerImageSize(), viewer.photo),
    layer,
    svg("g", { class: "labels" }),
  );
  highlight(viewer.highlighted);
}

function highlight(item) {
  viewer.highlighted = item;
  for (const element of dialog.querySelectorAll("[data-item]"))
    element.classList.toggle("chosen", element.dataset.item === item);
  moveView(viewer.zoom, viewer.centre);
}

/** Zoom in on a point of the image, as far as that keeps the view on the image. */
function moveView(zoom, centre) {
  const [width, height] = viewerImageSize();
  const whole = rectangle(viewAround([0, 0, width, height], stage.clientWidth / stage.clientHeight));
  viewer.zoom = clamp(zoom, 1, MOST_ZOOM);
  const half = [whole.width / viewer.zoom / 2, whole.height / viewer.zoom / 2];
  const [x, y] = [width, height].map((side, axis) => {
    if (centre === null || 2 * half[axis] >= side) return side / 2;
    return clamp(centre[axis], half[axis], side - half[axis]);
  });
  viewer.centre = [x, y];
  const view = [x - half[0], y - half[1], x + half[0], y + half[1]];
  setView(stage, view);
  stage.classList.toggle("zoomed", viewer.zoom > 1);
  drawLabels(view);
}

/** Write each box's name above it, the highlighted one first. A name that would cover another is left to the list. */
function drawLabels(view) {
  const scale = stage.clientWidth / (view[2] - view[0]);
  const ruler = new OffscreenCanvas(1, 1).getContext("2d");
  ruler.font = `12px ${getComputedStyle(stage).fontFamily}`;
  const placed = [];
  const labels = [];
  const chosen = viewer.boxes.filter((about) => about.item === viewer.highlighted);
  for (const about of new Set([...chosen, ...viewer.boxes.slice(0, 300)])) {
    // These are pixels of the screen, from the stage's corner.
    const [x1, y1, x2, y2] = boundsOf([about.shapes[0].box]).map((value, index) => (value - view[index % 2]) * scale);
    if (x2 < 0 || y2 < 0 || x1 > stage.clientWidth || y1 > stage.clientHeight) continue;
    const isObject = about.item.startsWith("o");
    const isRight = ["object", "detection correct"].includes(about.shapes[0].style);
    const text = isRight ? about.title : `${about.title} · ${about.kind}`;
    const width = ruler.measureText(text).width + 8;
    const x = clamp(x1, 0, stage.clientWidth - width);
    const y = clamp(isObject ? y2 : y1 - LABEL_HEIGHT, 0, stage.clientHeight - LABEL_HEIGHT);
    const covers = (other) => x < other.x + other.width && other.x < x + width && Math.abs(y - other.y) < LABEL_HEIGHT;
    if (x < 0 || placed.some(covers)) continue;
    placed.push({ x, y, width });
    const plate = svg("rect", { x, y, width, height: LABEL_HEIGHT });
    labels.push(svg("g", { class: about.shapes[0].style }, plate, svg("text", { x: x + 4, y: y + 13 }, text)));
  }
  const layer = stage.querySelector(".labels");
  layer.setAttribute("transform", `translate(${view[0]} ${view[1]}) scale(${1 / scale})`);
  layer.replaceChildren(...labels);
}

/** The buttons and keys zoom in on the highlighted box, if there is one. */
function zoomBy(factor) {
  const chosen = viewer.boxes.find((about) => about.item === viewer.highlighted);
  if (!chosen || factor < 1) return moveView(viewer.zoom * factor, viewer.centre);
  const [x1, y1, x2, y2] = boundsOf([chosen.shapes[0].box]);
  return moveView(viewer.zoom * factor, [(x1 + x2) / 2, (y1 + y2) / 2]);
}

function pointInSvg(picture, event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
}

function setUpZoom() {
  for (const button of dialog.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoomBy(Number(button.dataset.zoom)));
  }
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    // The point under the pointer stays where it is.
    const { x, y } = pointInSvg(stage, event);
    const zoom = clamp(viewer.zoom * (event.deltaY < 0 ? 1.25 : 0.8), 1, MOST_ZOOM);
    const shrink = viewer.zoom / zoom;
    moveView(zoom, [x + (viewer.centre[0] - x) * shrink, y + (viewer.centre[1] - y) * shrink]);
  });
  let grabbed = null;
  stage.addEventListener("pointerdown", (event) => (grabbed = pointInSvg(stage, event)));
  stage.addEventListener("pointerleave", () => (grabbed = null));
  stage.addEventListener("pointermove", (event) => {
    if (!event.buttons || !grabbed) return;
    const { x, y } = pointInSvg(stage, event);
    moveView(viewer.zoom, [viewer.centre[0] + grabbed.x - x, viewer.centre[1] + grabbed.y - y]);
  });
  addEventListener("resize", () => {
    if (dialog.open) moveView(viewer.zoom, viewer.centre);
  });
}

function setUpViewer() {
  setUpZoom();
  // A page that is served over plain HTTP has no clipboard. One click still selects a box's coordinates.
  dialog.classList.toggle("without-clipboard", !navigator.clipboard);
  dialog.addEventListener("close", () => {
    if (state.image && !dialog.open) go({ image: "" });
  });
  dialog.addEventListener("click", async (event) => {
    const chosen = event.target.closest("[data-item]");
    if (chosen) highlight(chosen.dataset.item);
    const button = event.target.closest("[data-copy]");
    if (!button) return;
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = t("Copied");
    setTimeout(() => (button.textContent = t("Copy")), 1200);
  });
  dialog.addEventListener("keydown", (event) => {
    if (event.target.matches("input, select") || event.altKey || event.ctrlKey || event.metaKey) return;
    const zoomIn = "[data-zoom='2']";
    const buttons = {
      ArrowLeft: "nav .previous",
      ArrowRight: "nav .next",
      "+": zoomIn,
      "=": zoomIn,
      "-": "[data-zoom='0.5']",
    };
    if (event.key in buttons) dialog.querySelector(buttons[event.key]).click();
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
