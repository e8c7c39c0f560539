// Long lists and tables are shown a page at a time.

const TILES_PER_PAGE = 12;
const ROWS_PER_PAGE = 200;
const MOST_TABLE_ROWS = 2000;

let printing = false;

/**
 * Draw a pager, whose page is kept in the state under its `data-key`.
 * Returns the items of the page, each with its index in the whole list.
 */
function paginate(pager, items, pageSize) {
  const key = pager.dataset.key;
  const pages = Math.max(Math.ceil(items.length / pageSize), 1);
  const page = clamp(Math.trunc(Number(state[key])) || 1, 1, pages);
  const start = (page - 1) * pageSize;
  const shown = items.slice(start, start + pageSize);

  const range = {
    first: formatCount(start + 1),
    last: formatCount(start + shown.length),
    total: formatCount(items.length),
  };
  pager.querySelector(".range").textContent = items.length ? t("{first}–{last} of {total}", range) : t("None");
  pager.querySelector(".steps").hidden = pages === 1;
  pager.querySelector(".pages").textContent = `/ ${formatCount(pages)}`;
  Object.assign(pager.querySelector("input"), { value: page, max: pages });
  setStepButton(pager.querySelector(".previous"), page > 1, { [key]: String(page - 1) });
  setStepButton(pager.querySelector(".next"), page < pages, { [key]: String(page + 1) });
  return shown.map((item, offset) => [item, start + offset]);
}

/** Tell a button what it changes. One that leads nowhere is not `disabled`, because it would lose the focus. */
function setStepButton(button, possible, changes) {
  button.setAttribute("aria-disabled", !possible);
  button.dataset.go = JSON.stringify(possible ? changes : {});
}

/** How many rows a long table shows at a time. Paper has no pager, so it gets more. */
function tablePageSize() {
  return printing ? MOST_TABLE_ROWS : ROWS_PER_PAGE;
}
