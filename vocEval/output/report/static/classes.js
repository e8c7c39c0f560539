// The class table, its slider and its curve.
const COUNTS = { tp: whole, fp: whole, fn: whole, precision: rate, recall: rate, f1: rate };

function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  let column = -1;
  let falling = false;
  function sort() {
    if (column < 0) return;
    const keyed = [...table.tBodies[0].rows].map((row) => {
      const text = row.cells[column].textContent;
      return { row, text, value: parseFloat(text.replaceAll(",", "")) };
    });
    const names = new Intl.Collator(document.documentElement.lang, { numeric: true });
    const sign = falling ? -1 : 1;
    keyed.sort((a, b) =>
      column === 0 ? sign * names.compare(a.text, b.text) : isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value),
    );
    table.tBodies[0].append(...keyed.map(({ row }) => row));
  }
  headers.forEach((header, index) =>
    header.addEventListener("click", () => {
      falling = index === column ? !falling : index > 0;
      column = index;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", falling ? "descending" : "ascending");
      sort();
    }),
  );
  return sort;
}

function setUpClasses(section, number) {
  const model = data.models[number];
  const slider = section.querySelector("input[type=range]");
  const figure = section.querySelector("figure");
  const rows = [...section.querySelectorAll("tbody tr")];
  const cellsOf = (parent) => Object.keys(COUNTS).map((field) => parent.querySelector(`[data-field=${field}]`));
  const targets = [
    [model.overall, cellsOf(section.querySelector(".totals"))],
    ...rows.map((row, label) => [model.counts[label], cellsOf(row)]),
  ];
  const sortAgain = makeSortable(section.querySelector("table"));
  let chosen = 0;

  function drawCurve() {
    if (!rows.length) return;
    const { recall, precision, tp, fp } = model.counts[chosen];
    const stop = slider.valueAsNumber;
    figure.querySelector("b").textContent = data.classes[chosen];
    figure.querySelector("span").textContent = figure.querySelector("template").content.children[chosen].textContent;
    const mark = tp[stop] + fp[stop] ? [recall[stop], precision[stop]] : undefined;
    drawClassCurves(figure.querySelector(".chart"), chosen, [number], mark);
  }
  function choose(label) {
    rows[chosen].querySelector("button").setAttribute("aria-pressed", "false");
    rows[label].querySelector("button").setAttribute("aria-pressed", "true");
    chosen = label;
    drawCurve();
  }
  function slide() {
    const stop = slider.valueAsNumber;
    section.querySelector("output").textContent = model.stops[stop];
    slider.setAttribute("aria-valuetext", model.stops[stop]);
    for (const [counts, cells] of targets) {
      Object.entries(COUNTS).forEach(([field, show], at) => (cells[at].textContent = show(counts[field][stop])));
    }
    sortAgain();
    drawCurve();
  }

  slider.max = model.stops.length - 1;
  slider.value = model.start;
  slider.addEventListener("input", slide);
  rows.forEach((row, label) => row.addEventListener("click", () => choose(label)));
  slide();
  if (rows.length) choose(0);
}
