// The viewer's picture: its boxes and their names, zooming and panning.

const MOST_ZOOM = 64;
const MOST_CAPTIONS = 40;
const CAPTION_HEIGHT = 18; // in pixels of the screen

const stage = dialog.querySelector(".stage");

function viewerImageSize() {
  const shapes = viewer.boxes.map((info) => info.shapes[0]);
  return imageSize(viewer.image, shapes, viewer.photo);
}

function drawStage() {
  // The first boxes of the list matter most, so they are drawn last, on top.
  const outlines = viewer.boxes
    .map((info) => fillElement(drawShape(info.shapes[0]), { "data-item": info.item }))
    .reverse();
  const layer = svg("g", {});
  for (const outline of outlines) layer.append(outline);
  stage.replaceChildren(
    drawBackdrop(viewer.image, viewerImageSize(), viewer.photo),
    layer,
    svg("g", { class: "captions" }),
  );
  highlight(viewer.highlighted);
}

function highlight(item) {
  viewer.highlighted = item;
  for (const element of dialog.querySelectorAll("[data-item]")) {
    element.classList.toggle("chosen", element.dataset.item === item);
  }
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
  drawCaptions(view);
}

/** The boxes in view, the highlighted one first. In a crowded view it is the only one, or names would hide the rest. */
function boxesToName(view) {
  const inView = viewer.boxes.filter((info) => {
    const [x1, y1, x2, y2] = boundsOf([info.shapes[0].box]);
    return x2 >= view[0] && y2 >= view[1] && x1 <= view[2] && y1 <= view[3];
  });
  const isHighlighted = (info) => info.item === viewer.highlighted;
  return inView.length > MOST_CAPTIONS ? inView.filter(isHighlighted) : movedToFront(inView, isHighlighted);
}

/** Write names beside the boxes. A name that would cover another is left to the list. */
function drawCaptions(view) {
  const scale = stage.clientWidth / (view[2] - view[0]);
  const ruler = new OffscreenCanvas(1, 1).getContext("2d");
  ruler.font = `12px ${getComputedStyle(stage).fontFamily}`;
  const taken = [];
  const captions = [];
  for (const info of boxesToName(view)) {
    // These are pixels of the screen, from the stage's corner.
    const [x1, y1, , y2] = boundsOf([info.shapes[0].box]).map((value, index) => (value - view[index % 2]) * scale);
    const isObject = info.item.startsWith("o");
    const isCorrect = ["object", "detection correct"].includes(info.shapes[0].style);
    const text = isCorrect ? info.title : `${info.title} · ${info.kind}`;
    const width = ruler.measureText(text).width + 8;
    const x = clamp(x1, 0, stage.clientWidth - width);
    const y = clamp(isObject ? y2 : y1 - CAPTION_HEIGHT, 0, stage.clientHeight - CAPTION_HEIGHT);
    const covers = (other) =>
      x < other.x + other.width && other.x < x + width && Math.abs(y - other.y) < CAPTION_HEIGHT;
    if (x < 0 || taken.some(covers)) continue;
    taken.push({ x, y, width });
    const plate = svg("rect", { x, y, width, height: CAPTION_HEIGHT });
    captions.push(svg("g", { class: info.shapes[0].style }, plate, svg("text", { x: x + 4, y: y + 13 }, text)));
  }
  const layer = stage.querySelector(".captions");
  layer.setAttribute("transform", `translate(${view[0]} ${view[1]}) scale(${1 / scale})`);
  layer.replaceChildren(...captions);
}

/** The buttons and keys zoom in on the highlighted box, if there is one. */
function zoomIn() {
  const chosen = viewer.boxes.find((info) => info.item === viewer.highlighted);
  let centre = viewer.centre;
  if (chosen) {
    const [x1, y1, x2, y2] = boundsOf([chosen.shapes[0].box]);
    centre = [(x1 + x2) / 2, (y1 + y2) / 2];
  }
  moveView(viewer.zoom * 2, centre);
}

function setUpZoom() {
  dialog.querySelector("[data-zoom=in]").addEventListener("click", zoomIn);
  dialog.querySelector("[data-zoom=out]").addEventListener("click", () => moveView(viewer.zoom / 2, viewer.centre));
  dialog.querySelector("[data-zoom=fit]").addEventListener("click", () => moveView(1, null));
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    // A notch of a mouse's wheel is about 100 pixels. A touchpad sends many smaller steps.
    const notches = clamp(-event.deltaY / 100, -1, 1);
    const zoom = clamp(viewer.zoom * 1.25 ** notches, 1, MOST_ZOOM);
    // The point under the pointer stays where it is.
    const { x, y } = pointInSvg(stage, event);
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
