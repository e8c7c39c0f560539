// The report's data, as data.py, boxes.py and photos.py write it. packing.py says how long columns are stored.
//
// A `label` is an index into `report.classes`, an `image` one into `report.images`, and an `object` a row of
// `report.objects`. A `row` is a detection. The two kinds of table keep an array for each column:
//
//   report.objects    image, label, box, flag, ignored   a row for each object, from the largest down
//   a detector        score, label, outcome, claim       a row for each detection, by falling score
//                     image, box, object, iou            the same rows, but a large report leaves out the last
//                     foundBy, objectOutcome             a row for each object
//                     ap, apLow, apHigh                  a row for each class
//
// `object` is the object that explains a detection's outcome. `claim` is the one that it matches when classes are
// ignored, as in the confusion matrix. `foundBy` is the detection that finds an object. In all three, -1 is none.

let report;

/** The number of each kind of outcome, by its name. */
const OUTCOME = {};

// These are the values of a detection's `claim` when it matches no object in the confusion matrix.
const BACKGROUND = -1;
const IGNORED = -2;

// These are the values of an object's `flag`, besides 0.
const DIFFICULT = 1;
const CROWD = 2;

const ARRAY_TYPES = { uint8: Uint8Array, uint16: Uint16Array, int32: Int32Array, float64: Float64Array };

async function loadReport() {
  report = await unpack(JSON.parse(document.getElementById("data").textContent));
  report.outcomes.forEach((name, number) => (OUTCOME[name] = number));
  report.labelOf = numbersByName(report.classes);
  report.imageOf = numbersByName(report.images);
  report.positives = new Int32Array(report.classes.length);
  report.objects.label.forEach((label, object) => {
    if (!report.objects.ignored[object]) report.positives[label] += 1;
  });
}

function numbersByName(names) {
  return new Map(names.map((name, number) => [name, number]));
}

/** Replace each packed column inside a value with its array. */
async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (value.packed) return unpackColumn(value);
  await Promise.all(Object.keys(value).map(async (key) => (value[key] = await unpack(value[key]))));
  return value;
}

async function unpackColumn({ packed, type, divisor }) {
  const bytes = await inflate(packed);
  if (type === "json") return JSON.parse(new TextDecoder().decode(bytes));
  const numbers = new ARRAY_TYPES[type](interleave(bytes, ARRAY_TYPES[type].BYTES_PER_ELEMENT).buffer);
  if (divisor === 1) return numbers;
  const fractions = new Float64Array(numbers);
  for (let index = 0; index < fractions.length; index++) fractions[index] /= divisor;
  return fractions;
}

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The file has the first byte of every number, then every second byte, and so on. This puts them back in order. */
function interleave(planes, width) {
  const count = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < width; plane++) {
    for (let index = 0; index < count; index++) bytes[index * width + plane] = planes[plane * count + index];
  }
  return bytes;
}

/** One row's box: x1 y1 x2 y2, or the four corners of a rotated box. */
function boxOf(table, row) {
  return Array.from(table.box.subarray(row * report.boxWidth, (row + 1) * report.boxWidth));
}

/** The upright box around some boxes. */
function boundsOf(boxes) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const box of boxes) {
    box.forEach((value, index) => {
      const axis = index % 2;
      bounds[axis] = Math.min(bounds[axis], value);
      bounds[axis + 2] = Math.max(bounds[axis + 2], value);
    });
  }
  return bounds;
}

/** The rows of a table that lie on one image, among its first `count` rows. */
function rowsOnImage(table, image, count = table.image.length) {
  const rows = [];
  for (let row = table.image.indexOf(image); row >= 0 && row < count; row = table.image.indexOf(image, row + 1)) {
    rows.push(row);
  }
  return rows;
}

function outcomeName(outcome) {
  return report.outcomeNames[outcome];
}
