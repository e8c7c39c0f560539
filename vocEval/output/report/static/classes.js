// The table of classes at the threshold.

const COUNT_FORMATS = {
  tp: formatCount,
  fp: formatCount,
  fn: formatCount,
  precision: formatRate,
  recall: formatRate,
  f1: formatRate,
};

const SORT_FIELDS = ["name", "ap", "objects", ...Object.keys(COUNT_FORMATS)];

// The kind of example that each count leads to.
const KIND_OF_COUNT = { tp: "hit", fp: "false", fn: "unfound" };

function sortClasses(rows) {
  const field = state.sort.replace("-", "");
  const sign = state.sort.startsWith("-") ? -1 : 1;
  if (field === "name") {
    const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
    rows.sort((a, b) => sign * collator.compare(a.name, b.name));
  } else if (field) {
    // A class without a value comes last in either direction.
    const valueOf = (row) => (Number.isNaN(row[field]) ? Number.MAX_VALUE : sign * row[field]);
    rows.sort((a, b) => valueOf(a) - valueOf(b));
  }
}

function drawClassRow(row) {
  const counts = Object.entries(COUNT_FORMATS).map(([field, format]) => {
    let content = format(row[field]);
    if (field in KIND_OF_COUNT && row[field] > 0) {
      content = link(examplesOf({ class: row.name, kind: KIND_OF_COUNT[field] }), {}, content);
    }
    return html("td", { "data-field": field }, content);
  });
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, link({ class: row.name, card: "thresholds" }, {}, row.name)),
    html("td", { "data-field": "ap" }, bar(row.ap), formatRate(row.ap)),
    html("td", { "data-field": "objects" }, formatCount(row.objects)),
    ...counts,
  );
}

function drawClasses(card) {
  const detector = currentDetector();
  const rows = countClasses(detector).classes.map((point, label) => {
    return { ...point, name: report.classes[label], ap: detector.ap[label], objects: report.positives[label] };
  });
  sortClasses(rows);
  const page = paginate(card.querySelector(".pager"), rows, tablePageSize());
  card.querySelector("tbody").replaceChildren(...page.map(([row]) => drawClassRow(row)));

  for (const header of card.querySelectorAll("[data-sort]")) drawSortHeader(header);
}

/** The first click sorts names from A to Z, and numbers from the highest down. The next turns the order round. */
function drawSortHeader(header) {
  const rising = header.dataset.sort;
  const falling = `-${rising}`;
  let direction = "none";
  let next = rising === "name" ? rising : falling;
  if (state.sort === rising) {
    direction = "ascending";
    next = falling;
  } else if (state.sort === falling) {
    direction = "descending";
    next = rising;
  }
  header.setAttribute("aria-sort", direction);
  header.querySelector("a").dataset.go = JSON.stringify({ sort: next });
}
