// Elements are built node by node, never from markup, so that a name stays text.
const data = JSON.parse(document.getElementById("data").textContent);
const words = JSON.parse(document.getElementById("words").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

// The parser knows SVG's namespace, which saves spelling out a URL in a file that must need none.
const svgNamespace = fill(document.createElement("template"), {}, []);
svgNamespace.innerHTML = "<svg></svg>";
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(svgNamespace.content.firstChild.namespaceURI, tag), attributes, children);

const rate = (value) => (value === null ? "n/a" : value.toFixed(4));
const whole = (value) => value.toLocaleString("en-US");

function addClassOptions(select, labels) {
  select.append(...labels.map((label) => html("option", { value: label }, data.classes[label])));
}
