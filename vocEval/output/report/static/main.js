// Connects the controls to the state, and draws the page from it.

const AT_THRESHOLD = ["detector", "threshold", "class"];

// Each card has its id, the keys of the state that it depends on, and the functions that draw it and set it up.
const CARDS = [
  {
    id: "mistakes",
    keys: [...AT_THRESHOLD, ...Object.keys(NO_FILTERS), "order", "page"],
    draw: drawGallery,
    setUp: setUpGallery,
  },
  { id: "thresholds", keys: AT_THRESHOLD, draw: drawThresholds, setUp: setUpThresholds },
  { id: "classes", keys: ["detector", "threshold", "sort", "classPage"], draw: drawClasses },
  { id: "confusion", keys: AT_THRESHOLD, draw: drawConfusion },
  { id: "analyses", keys: ["detector"], draw: drawAnalyses },
  {
    id: "comparison",
    keys: ["threshold", "first", "second", "differencePage"],
    draw: drawComparison,
    setUp: setUpComparison,
  },
  { id: "curves", keys: ["class"], draw: drawComparedCurves },
  { id: "compared", keys: [], draw: drawComparedSections },
  { id: "audit", keys: ["fault", "faultPage"], draw: drawAudit },
].filter(({ id }) => document.getElementById(id));

function selectAll(selector) {
  return document.querySelectorAll(selector);
}

/** Draw whatever the state has outdated. */
function draw() {
  const focused = document.activeElement.dataset.go;
  drawControls();
  for (const card of CARDS) {
    const drawnFor = JSON.stringify(card.keys.map((key) => state[key]));
    if (drawnFor !== card.drawnFor) card.draw(document.getElementById(card.id));
    card.drawnFor = drawnFor;
  }
  drawViewer();
  // A link that had the focus may have been drawn anew.
  if (focused && document.activeElement === document.body) {
    [...selectAll("[data-go]")].find((element) => element.dataset.go === focused)?.focus({ preventScroll: true });
  }
}

function drawEverything() {
  for (const card of CARDS) card.drawnFor = null;
  draw();
}

function drawControls() {
  const detector = currentDetector();
  const number = String(report.detectors.indexOf(detector));
  const [first, second] = comparedPair();
  const values = { ...state, detector: detector.name, first: first.name, second: second?.name };
  for (const control of selectAll("select[data-state]")) control.value = values[control.dataset.state];
  for (const control of selectAll("[type=checkbox][data-state]")) control.checked = state[control.dataset.state] !== "";
  for (const control of selectAll(".threshold")) drawThresholdControl(control);
  for (const part of selectAll("[data-detector]")) part.hidden = part.dataset.detector !== number;
  for (const tab of selectAll("[data-tab]")) tab.setAttribute("aria-current", tab.dataset.tab === number);
  for (const caption of selectAll(".whose")) caption.textContent = describeDetector(detector);
}

/** The change that notes which card an element is in, so that the address leads back to it. */
function cardOf(element) {
  if (element.closest("dialog")) return {};
  return { card: element.closest(".card[id]")?.id ?? "" };
}

function changesOf(element) {
  const changes = JSON.parse(element.dataset.go);
  return { ...cardOf(element), ...("examples" in element.dataset ? examplesOf(changes) : changes) };
}

function showCard() {
  const card = document.getElementById(state.card);
  card?.scrollIntoView();
  if (!dialog.open) card?.focus({ preventScroll: true });
}

function followLinks() {
  addEventListener("click", (event) => {
    const element = event.target.closest("[data-go]");
    if (!element || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const from = cardOf(element).card;
    showMessage(document.getElementById("unknown"), "");
    navigate(changesOf(element));
    if (from !== undefined && state.card !== from) showCard();
  });
  // A link's address depends on the state, so it is brought up to date before it can be copied or opened in a tab.
  for (const type of ["pointerover", "focusin"]) {
    addEventListener(type, (event) => {
      const anchor = event.target.closest?.("a[data-go]");
      if (anchor) anchor.href = addressOf(stateAfter(changesOf(anchor)));
    });
  }
  addEventListener("change", ({ target }) => {
    if (!target.dataset.state) return;
    let value = target.value;
    if (target.type === "checkbox") value = target.checked ? "yes" : "";
    navigate({ ...cardOf(target), [target.dataset.state]: value });
  });
}

function drawAddress() {
  clearTimeout(addressTimer);
  if (location.hash.includes("photos=")) recallFolders();
  writeHistory("replaceState", location.href);
  const unknown = readAddress();
  const warning = t(
    "The address asks for something that this report does not have, so that part is left out: {parts}",
    { parts: unknown.join(", ") },
  );
  showMessage(document.getElementById("unknown"), unknown.length ? warning : "");
  drawEverything();
}

async function main() {
  await loadReport();
  const classChoices = [["", t("All classes")], ...report.classes.map((name) => [name, name])];
  for (const select of selectAll("[data-state=class]")) setOptions(select, classChoices);
  for (const control of selectAll(".threshold")) setUpThresholdControl(control);
  for (const card of CARDS) card.setUp?.(document.getElementById(card.id));
  setUpViewer();
  followLinks();
  addEventListener("popstate", (event) => {
    drawAddress();
    // After Back, the browser itself returns to where the reader was.
    if (!event.state?.visited) showCard();
  });
  for (const type of ["beforeprint", "afterprint"]) {
    addEventListener(type, () => {
      // Only the long tables are drawn again. Pictures that were drawn now would not have loaded in time.
      printing = type === "beforeprint";
      for (const card of CARDS.filter(({ id }) => id === "classes" || id === "comparison")) card.drawnFor = null;
      draw();
    });
  }
  recallFolders();
  document.body.classList.toggle("long-names", hasLongName(report.classes));
  document.body.classList.add("ready");
  drawAddress();
  showCard();
}

main();
