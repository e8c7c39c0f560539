// Likely faults in the labels, as `voceval audit` ranks them.

function listFaults() {
  return report.faults.filter((fault) => state.fault === "" || fault.kind === state.fault);
}

/** The fault that the open image was opened for, if any. */
function openFault() {
  const fault = state.item.startsWith("f") ? report.faults[Number(state.item.slice(1))] : undefined;
  return fault?.image === report.imageOf.get(state.image) ? fault : undefined;
}

/** What a tile and the viewer say about a fault. */
function describeFault(fault) {
  const shapes = [];
  if (fault.proposal) shapes.push({ box: fault.proposal.box, style: "proposal" });
  if (fault.label) shapes.push({ box: fault.label.box, style: "object" });
  const names = new Set([fault.label?.name, fault.proposal?.name].filter((name) => name !== undefined));
  const evidence = fault.evidence.map(({ detector, name, score }) => `${detector}: ${name} ${score.toPrecision(3)}`);
  if (fault.evidenceCount > evidence.length) {
    evidence.push(t("and {count} more", { count: fault.evidenceCount - evidence.length }));
  }
  const suspicion = t("suspicion {score}", { score: fault.score.toFixed(2) });
  return {
    image: fault.image,
    item: `f${report.faults.indexOf(fault)}`,
    shapes,
    kind: fault.kindName,
    title: [...names].join(" → "),
    detail: [suspicion, ...evidence].join("\n"),
  };
}

function drawAudit(card) {
  const faults = listFaults();
  const page = paginate(card.querySelector(".pager"), faults, TILES_PER_PAGE);
  card
    .querySelector(".tiles")
    .replaceChildren(...page.map(([fault, index]) => drawTile(describeFault(fault), index, faults.length)));
}
