// An image with boxes on it, as SVG whose units are the image's pixels. Tiles and the viewer both use it.
//
// A shape is {box, style}. Detections are solid and objects dashed, so that colour is never needed to tell them apart.

const TILE_ASPECT = 4 / 3;

function detectionShape(detector, row) {
  const outcome = detector.outcome[row];
  let style = "detection false";
  if (outcome === OUTCOME.hit) style = "detection correct";
  if (outcome === OUTCOME.ignored) style = "detection ignored";
  return { box: boxOf(detector, row), style };
}

function objectShape(object) {
  return { box: boxOf(report.objects, object), style: report.objects.ignored[object] ? "object ignored" : "object" };
}

function drawShape({ box, style }) {
  const [x1, y1, x2, y2] = box;
  const points = box.length === 8 ? box : [x1, y1, x2, y1, x2, y2, x1, y2];
  const outline = { points: points.join(" ") };
  return svg("g", { class: `shape ${style}` }, svg("polygon", { ...outline, class: "halo" }), svg("polygon", outline));
}

function rectangle([x1, y1, x2, y2]) {
  return { x: x1, y: y1, width: x2 - x1, height: y2 - y1 };
}

function setView(picture, view) {
  const { x, y, width, height } = rectangle(view);
  picture.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
}

/** An image's width and height. If the labels and the photograph do not tell, it is as large as its boxes need. */
function imageSize(image, shapes, photo) {
  const stated = [report.sizes[2 * image], report.sizes[2 * image + 1]];
  if (stated[0] > 0 && stated[1] > 0) return stated;
  if (report.nominalSide) return [report.nominalSide, report.nominalSide];
  if (photo) return photo.size;
  const objects = rowsOnImage(report.objects, image).map(objectShape);
  const [, , right, bottom] = boundsOf([...objects, ...shapes].map((shape) => shape.box));
  return [1.05 * Math.max(right, 1), 1.05 * Math.max(bottom, 1)];
}

/** The smallest view of an aspect ratio, which is width over height, that holds some bounds. */
function viewAround([x1, y1, x2, y2], aspect) {
  const width = Math.max(x2 - x1, (y2 - y1) * aspect);
  const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
  return [x - width / 2, y - width / aspect / 2, x + width / 2, y + width / aspect / 2];
}

/** The bounds of some shapes with their surroundings, inside an image of this size. */
function surroundings(shapes, [width, height]) {
  const [x1, y1, x2, y2] = boundsInside(shapes, [width, height]);
  const margin = Math.max((x2 - x1) / 4, (y2 - y1) / 4, Math.min(width / 8, 50));
  return [
    Math.max(x1 - margin, 0),
    Math.max(y1 - margin, 0),
    Math.min(x2 + margin, width),
    Math.min(y2 + margin, height),
  ];
}

function boundsInside(shapes, size) {
  return boundsOf(shapes.map((shape) => shape.box)).map((value, index) => clamp(value, 0, size[index % 2]));
}

/** The crops that the file holds of an image, the widest first. */
function cropsOf(image) {
  const width = (crop) => crop.view[2] - crop.view[0];
  return report.crops.filter((crop) => crop.image === image).sort((a, b) => width(b) - width(a));
}

/** What lies under the boxes: the whole photograph, or else a blank frame with the crops that the file holds. */
function drawBackdrop(image, size, photo) {
  const frame = rectangle([0, 0, ...size]);
  const stretched = { preserveAspectRatio: "none" };
  if (photo) return svg("image", { ...frame, ...stretched, href: photo.url, class: "photo" });
  const crops = cropsOf(image).map((crop) => svg("image", { ...rectangle(crop.view), ...stretched, href: crop.url }));
  return svg("g", {}, svg("rect", { ...frame, class: "blank" }), ...crops);
}

/**
 * The whole photograph, if it is at hand and the labels were drawn on it as the browser shows it.
 * Browsers turn a photograph by its EXIF tag. If the labelling tool did not, the boxes would be in the wrong places.
 */
async function usablePhoto(image) {
  const photo = await photoOf(image);
  if (!photo || report.nominalSide) return photo;
  const [width, height] = imageSize(image, [], photo);
  const [photoWidth, photoHeight] = photo.size;
  const turned = (width > height && photoWidth < photoHeight) || (width < height && photoWidth > photoHeight);
  return turned ? null : photo;
}

/** A small picture of some shapes. It is drawn at once, and again if the whole photograph turns up. */
function drawThumbnail(image, shapes) {
  const picture = svg("svg", { class: "picture", "aria-hidden": "true" });
  function paint(photo) {
    const size = imageSize(image, shapes, photo);
    const [x1, y1, x2, y2] = boundsInside(shapes, size);
    const holds = ({ view }) => view[0] <= x1 + 1 && view[1] <= y1 + 1 && view[2] >= x2 - 1 && view[3] >= y2 - 1;
    const crop = cropsOf(image).findLast(holds);
    let bounds = [0, 0, ...size];
    if (crop) bounds = crop.view;
    else if (photo || Math.max(x2 - x1, y2 - y1) < size[0] / 10) bounds = surroundings(shapes, size);
    setView(picture, viewAround(bounds, TILE_ASPECT));
    picture.replaceChildren(drawBackdrop(image, size, photo), ...shapes.map(drawShape));
  }
  paint(null);
  usablePhoto(image).then((photo) => {
    if (photo) paint(photo);
  });
  return picture;
}

/** A tile that opens its image. `info` is {image, item, shapes, kind, title, detail}. */
function drawTile(info, index, total) {
  const imageName = report.images[info.image];
  return link(
    { image: imageName, item: info.item },
    { class: "tile" },
    drawThumbnail(info.image, info.shapes),
    html(
      "span",
      { class: "small" },
      html("span", { class: "kind" }, info.kind),
      html("span", { class: "position muted" }, formatPosition(index, total)),
    ),
    html("b", {}, info.title),
    html("span", { class: "detail muted small" }, info.detail),
    html("span", { class: "image muted small" }, imageName),
  );
}
