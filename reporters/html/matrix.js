// Draws the matrix of html_matrix.go. Only one page of rows is in the document, so any number of cases stays quick.
"use strict";

const pageSize = 40;
const marks = { pass: "✓", fail: "✗", error: "?", skip: "–" };
const words = { pass: "passed", fail: "failed", error: "not judged", skip: "skipped" };
const severity = { fail: 2, error: 1, pass: 0, skip: 0 };

const data = JSON.parse(document.getElementById("data").textContent);
const columns = data.columns ?? [];
const rows = data.rows ?? [];
const form = document.getElementById("filters");
const table = document.getElementById("matrix");
let matches = [];
let first = 0;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shownColumns() {
  return form.device.value === "" ? [...columns.keys()] : [Number(form.device.value)];
}

function kindsOf(cells, group) {
  return [...new Set(cells.flatMap((cell) => cell?.[group] ?? []))];
}

function allKinds(cells) {
  return [...kindsOf(cells, "faults"), ...kindsOf(cells, "warnings")];
}

function filter() {
  const wanted = form.words.value.toLowerCase().split(/\s+/);
  const [shown, kernel, status, kind] = [shownColumns(), form.kernel.value, form.status.value, form.kind.value];
  matches = rows.filter((row) => {
    const cells = shown.map((column) => row.cells[column]).filter(Boolean);
    return (kernel === "" || row.kernel === kernel) &&
      wanted.every((word) => row.lower.includes(word)) &&
      (kind === "" || allKinds(cells).includes(kind)) &&
      (status === "differ" ? row.differs : cells.some((cell) => status === "" || cell.status === status));
  });
  turnTo(0);
}

function turnTo(start) {
  first = start;
  const shown = shownColumns();
  const page = matches.slice(first, first + pageSize);
  const header = element("tr", {}, element("th", {}, "case"), ...shown.map((column) => element("th", {}, columns[column])));
  table.style.setProperty("--columns", shown.length);
  table.replaceChildren(element("thead", {}, header), element("tbody", {}, ...page.map((row) => drawRow(row, shown))));
  form.range.value = page.length ? `${first + 1}–${first + page.length} of ${matches.length}` : "no case matches";
  form.previous.disabled = first === 0;
  form.next.disabled = first + pageSize >= matches.length;
}

function drawRow(row, shown) {
  const cells = shown.map((column) => element("td", {}, row.cells[column] ? drawCell(row.cells[column]) : "·"));
  const tags = (group, colour) => kindsOf(shown.map((column) => row.cells[column]), group)
    .flatMap((kind) => [" ", element("span", { className: `kind kspec-${colour}` }, kind)]);
  return element("tr", {}, element("td", {}, row.name, ...tags("faults", "fail"), ...tags("warnings", "error")), ...cells);
}

function drawCell(cell) {
  const word = words[cell.status];
  const button = element("button", { className: `kspec-cell kspec-${cell.status}`, title: word, ariaLabel: word, ariaExpanded: "false" }, marks[cell.status]);
  button.onclick = () => toggle(button, cell);
  return button;
}

function toggle(button, cell) {
  const row = button.closest("tr");
  const open = row.querySelector("[aria-expanded=true]");
  if (open) {
    open.ariaExpanded = "false";
    row.nextElementSibling.remove();
  }
  if (open !== button) {
    button.ariaExpanded = "true";
    // The views have escaped all that users wrote.
    const detail = element("td", { colSpan: row.cells.length, innerHTML: cell.html ?? "" }, element("pre", {}, cell.text ?? ""));
    row.after(element("tr", { className: "detail" }, detail));
  }
}

function offer(select, values) {
  for (const value of [...new Set(values)].filter(Boolean).sort()) {
    select.add(new Option(value, value));
  }
  select.hidden = select.length === 1;
}

for (const row of rows) {
  row.lower = [row.name, row.words, ...allKinds(row.cells)].join(" ").toLowerCase();
  row.severity = Math.max(...row.cells.map((cell) => (cell ? severity[cell.status] + (cell.warnings ? 0.5 : 0) : 0)));
}
rows.sort((a, b) => b.severity - a.severity);
offer(form.kernel, rows.map((row) => row.kernel));
offer(form.kind, rows.flatMap((row) => allKinds(row.cells)));
columns.forEach((name, column) => form.device.add(new Option(name, column)));
form.oninput = filter;
// After Back or a reload, the browser puts the old values in the controls once this script has run, and sends no event for that.
window.onpageshow = () => setTimeout(filter);
form.onsubmit = (event) => event.preventDefault();
form.previous.onclick = () => turnTo(first - pageSize);
form.next.onclick = () => turnTo(first + pageSize);
form.hidden = false;
document.getElementById("no-script").remove();
filter();
