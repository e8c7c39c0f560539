const articles = [...document.querySelectorAll("article")];
articles.forEach((article, number) => {
  setUpMistakes(article, data.tiles[number]);
  setUpClasses(article.querySelector(".classes"), number);
  drawMissRate(article.querySelector(".miss-rate .chart"), data.models[number].missRate);
});

const tabs = [...document.querySelectorAll("[data-show]")];
tabs.forEach((tab, shown) =>
  tab.addEventListener("click", () =>
    articles.forEach((article, number) => {
      article.hidden = number !== shown;
      tabs[number].setAttribute("aria-pressed", number === shown);
    }),
  ),
);

const comparison = document.getElementById("comparison");
if (comparison && data.classes.length) {
  const select = comparison.querySelector("select");
  const redraw = () => drawClassCurves(comparison.querySelector(".chart"), select.value, [...data.names.keys()]);
  addClassOptions(select, [...data.classes.keys()]);
  select.addEventListener("change", redraw);
  redraw();

  const section = document.getElementById("disagreements");
  setUpGallery(section, () => data.disagreements[section.querySelector("select").value].tiles);
}
