// Small helpers for building the page. Elements are built node by node, never from markup, so a name stays text.

const phrases = JSON.parse(document.getElementById("phrases").textContent);

/** Translate an English phrase, and fill in its {slots}. */
function t(phrase, slots = {}) {
  return (phrases[phrase] ?? phrase).replace(/\{(\w+)\}/g, (_, name) => slots[name]);
}

function fillElement(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

// Asking an existing element for SVG's namespace keeps every URL out of a file that must need none.
const SVG_NAMESPACE = document.querySelector("svg").namespaceURI;

function svg(tag, attributes, ...children) {
  return fillElement(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
}

/** Where a pointer's event happened, in the units of an SVG picture. */
function pointInSvg(picture, event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
}

/** Show a sentence in an element, or hide the element if the sentence is empty. */
function showMessage(element, sentence) {
  element.textContent = sentence;
  element.hidden = !sentence;
}

/** Replace the choices of a <select> with [value, text] pairs. */
function setOptions(select, choices) {
  select.replaceChildren();
  for (const [value, text] of choices) select.append(html("option", { value }, text));
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

const WITH_COMMAS = new Intl.NumberFormat("en-US");

function formatCount(count) {
  return WITH_COMMAS.format(count);
}

function formatRate(value) {
  return Number.isNaN(value) ? "n/a" : value.toFixed(4);
}

function formatDifference(value) {
  return value >= 0 ? `+${formatRate(value)}` : formatRate(value);
}

function formatScore(score) {
  return String(Number(score.toPrecision(6)));
}

function formatInterval(low, high, format = formatRate) {
  return Number.isNaN(low) ? "n/a" : t("{low} to {high}", { low: format(low), high: format(high) });
}

function formatPosition(index, total) {
  return t("{n} of {total}", { n: formatCount(index + 1), total: formatCount(total) });
}

/** Whether any of some names is too long to head a column. */
function hasLongName(names) {
  return names.some((name) => name.length > 16);
}

function bar(share) {
  const filled = html("i", { style: `width: ${100 * (share || 0)}%` });
  return html("span", { class: "bar", "aria-hidden": "true" }, filled);
}

/** A copy of a list in which the items that pass a test come first. Otherwise the order stays. */
function movedToFront(items, passes) {
  return [...items.filter(passes), ...items.filter((item) => !passes(item))];
}

/** Wrap a function of one key, so that it computes each answer once. */
function cached(compute) {
  const answers = new Map();
  return (key) => {
    if (!answers.has(key)) answers.set(key, compute(key));
    return answers.get(key);
  };
}

/** The first index below `length` that passes a test, given that all later ones pass too; `length` if none does. */
function firstIndex(length, passes) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
