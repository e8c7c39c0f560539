// The analyses that do not follow the reader's threshold. Each is a section of paragraphs, tables and charts, so a
// new analysis shows here without any change to this file.

function drawSectionRow({ cells, bar: share, filters }) {
  const [name, ...values] = cells;
  const title = Object.keys(filters).length ? link(examplesOf(filters), {}, name) : name;
  // A cell with a word in it is set to the left, and may wrap.
  const styleOf = (text) => (/^[^\d+\-[(]/.test(text) && text !== "n/a" ? "words" : "wraps");
  const row = html(
    "tr",
    {},
    html("th", { scope: "row" }, title),
    ...values.map((text) => html("td", { class: styleOf(text) }, text)),
  );
  if (share !== null) row.cells[0].append(bar(share));
  return row;
}

function drawSectionTable({ title, header, rows }) {
  const body = html("tbody", {}, ...rows.slice(0, MOST_TABLE_ROWS).map(drawSectionRow));
  const titles = header.map((text, column) => {
    const isWords = body.rows[0]?.cells[column].className === "words";
    const cell = html("th", { scope: "col" }, text);
    cell.classList.toggle("words", isWords);
    cell.classList.toggle("name", hasLongName(text.split(" ")));
    return cell;
  });
  const parts = [
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, ...titles)), body)),
  ];
  if (title) parts.unshift(html("h3", {}, title));
  if (rows.length > MOST_TABLE_ROWS) {
    const range = { first: 1, last: formatCount(MOST_TABLE_ROWS), total: formatCount(rows.length) };
    parts.push(html("p", { class: "note" }, t("{first}–{last} of {total}", range)));
  }
  return parts;
}

/** Ticks that cover some values: powers of ten on a logarithmic axis, and else five even steps. */
function ticksFor(values, log) {
  const [low, high] = [Math.min(0, ...values), Math.max(1, ...values)];
  if (!log) return UNIT_AXIS.ticks.map((share) => Number((low + share * (high - low)).toPrecision(3)));
  const ticks = [0.001, 0.01, 0.1, 1];
  while (ticks.at(-1) < high) ticks.push(ticks.at(-1) * 10);
  return ticks;
}

function drawSectionChart(chart) {
  const describe = (point) => `${chart.xTitle} ${formatRate(point.x)} · ${chart.yTitle} ${formatRate(point.y)}`;
  const series = chart.series.map((line, number) => {
    return { ...line, number, describe, points: line.x.map((x, index) => ({ x, y: line.y[index] })) };
  });
  const xValues = chart.series.flatMap((line) => line.x);
  const x = { title: chart.xTitle, log: chart.log, ticks: ticksFor(xValues, chart.log) };
  const container = html("div", { class: "chart" });
  drawChart(container, { series, x, y: { ...UNIT_AXIS, title: chart.yTitle }, diagonal: chart.diagonal });
  return [container, html("p", { class: "muted small" }, chart.note)];
}

/** A card for a section. `whose` names the detector or detectors that it is about. */
function drawSection(section, id, whose) {
  let tables = section.tables.flatMap(drawSectionTable);
  // Beside a chart, the numbers wait until they are asked for.
  const hasChart = section.charts.length > 0;
  if (hasChart && tables.length) tables = [html("details", {}, html("summary", {}, t("The numbers")), ...tables)];
  const isWide = !hasChart && section.tables.some((table) => table.header.length > 4);
  const isLong = section.tables.some((table) => table.rows.length > 25);
  const card = html("section", { class: "card", id, tabindex: -1 });
  card.classList.toggle("full", isWide);
  card.classList.toggle("long", isLong);
  card.append(
    html("header", {}, html("h2", {}, section.title), html("p", { class: "muted" }, whose)),
    ...section.charts.flatMap(drawSectionChart),
    ...tables,
    ...section.paragraphs.map((text) => html("p", { class: "muted small" }, text)),
  );
  return card;
}

function drawAnalyses(container) {
  const detector = currentDetector();
  container.replaceChildren(
    ...detector.sections.map((section) => drawSection(section, `by-${section.key}`, detector.name)),
  );
}

function drawComparedSections(container) {
  const names = report.detectors.map(({ name }) => name).join(t(", "));
  container.replaceChildren(
    ...report.comparedSections.map((section) => drawSection(section, `compared-${section.key}`, names)),
  );
}
