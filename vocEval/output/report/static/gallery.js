// Tiles of mistakes. A detection and an object differ in line and in colour, so colour is never needed.
const TILE = { width: 288, height: 216 };
const FIRST_TILES = 8;
const MORE_TILES = 24;

const rectangle = ([x1, y1, x2, y2], style) =>
  svg("rect", { class: style, x: x1, y: y1, width: Math.max(x2 - x1, 1), height: Math.max(y2 - y1, 1) });

function drawTile({ kind, image, photo, frame, detection, object }) {
  const said = detection && `${data.classes[detection.label]} ${detection.score.toPrecision(3)}`;
  const truth = object && data.classes[object.label];
  const overlap = detection && object ? `${words.object}: ${truth} · IoU ${detection.iou.toFixed(2)}` : "";
  const picture = svg("svg", {
    viewBox: `0 0 ${TILE.width} ${TILE.height}`, role: "img", "aria-label": `${words[kind]}: ${said ?? truth}`,
  });
  if (photo) picture.append(svg("image", { href: photo, ...TILE }));
  else picture.append(rectangle(frame, "blank"));
  for (const [style, one] of Object.entries({ detection, object })) {
    if (one) picture.append(rectangle(one.box, `halo ${style}`), rectangle(one.box, style));
  }
  const caption = html(
    "figcaption", {},
    html("span", { class: "kind" }, words[kind]), " ", html("b", {}, said ?? truth),
    html("span", { class: "muted small line" }, overlap),
    html("span", { class: "muted small line", title: image }, photo ? image : `${image} · ${words["no photograph"]}`),
  );
  return html("figure", { "data-kind": kind, "data-class": (detection ?? object).label }, picture, caption);
}

// `chosen` gives the tiles that the section's filters let through.
function setUpGallery(section, chosen) {
  const [grid, more] = [section.querySelector(".tiles"), section.querySelector(".more")];
  let waiting = [];
  function add(count) {
    grid.append(...waiting.splice(0, count).map(drawTile));
    more.hidden = !waiting.length;
  }
  function refresh() {
    waiting = [...chosen()];
    section.querySelector(".empty").hidden = waiting.length > 0;
    grid.replaceChildren();
    add(FIRST_TILES);
  }
  section.addEventListener("change", refresh);
  more.addEventListener("click", () => add(MORE_TILES));
  refresh();
}

function setUpMistakes(article, tiles) {
  const section = article.querySelector(".gallery");
  const [kind, label, photos] = ["kind", "class", "photos"].map((name) => section.querySelector(`[name=${name}]`));
  const labelOf = (tile) => (tile.detection ?? tile.object).label;
  addClassOptions(label, [...new Set(tiles.map(labelOf))].sort((a, b) => a - b));
  setUpGallery(section, () =>
    tiles.filter(
      (tile) =>
        [tile.kind, ""].includes(kind.value) &&
        [String(labelOf(tile)), ""].includes(label.value) &&
        (tile.photo || !photos?.checked),
    ),
  );
  for (const button of article.querySelectorAll("button[data-kind]")) {
    button.addEventListener("click", () => {
      [kind.value, label.value] = [button.dataset.kind, ""];
      section.dispatchEvent(new Event("change"));
      kind.focus({ preventScroll: true });
      section.scrollIntoView();
    });
  }
}
