// The page inside Excel: a report on the selection, the reason for an error, a formula builder and the self-check.

import { FUNCTIONS, getCellError, hasPendingCalls } from "./functions.js";
import { fetchReport, getElement, runAction, showErrors, showReport } from "./report.js";
import { runSelfCheck } from "./self_check.js";

const RECALCULATION_DELAY_MS = 500;
// A number, a Boolean, a reference, or anything that starts as text, an array or a function call. The rest is text.
const EXPRESSION = /^([-+]?[\d.]+(e[-+]?\d+)?%?|true|false|(.+!)?\$?([a-z]{1,3}\$?\d+(:.+)?|[a-z]{1,3}:\$?[a-z]{1,3})#?|["{=].*)$/i;
const functionSelect = getElement("function-name", HTMLSelectElement);
const argumentList = getElement("arguments", HTMLElement);

/** @returns {Promise<import("./report.js").ReportInput>} */
function readSelection() {
  return Excel.run(async (context) => {
    const selection = context.workbook.getSelectedRange().load("cellCount");
    const sheet = selection.worksheet.load("name");
    context.workbook.load("name");
    await context.sync();
    const range = selection.cellCount === 1 ? selection.getSurroundingRegion() : selection.getUsedRangeOrNullObject(true);
    range.load("values,rowIndex,columnIndex,rowHidden");
    await context.sync();
    if (range.isNullObject) throw new Error("The selection is empty. Select a table with its headings.");
    // rowHidden is null if only some rows are hidden.
    const rowProperties = range.rowHidden === false ? undefined : range.getRowProperties({ rowHidden: true });
    await context.sync();
    const { values, rowIndex, columnIndex } = range;
    const hiddenRows = (rowProperties?.value ?? []).flatMap((row, index) => (row.rowHidden ? [rowIndex + index] : []));
    const body = new Blob([JSON.stringify({ sheet: sheet.name, values, rowIndex, columnIndex, hiddenRows })]);
    return { name: context.workbook.name, source: "range", body };
  });
}

/** @param {AbortSignal} signal */
function explainActiveCell(signal) {
  return Excel.run(async (context) => {
    const cell = context.workbook.getActiveCell().load("address,valueTypes");
    await context.sync();
    if (cell.valueTypes[0][0] !== "Error") return "Select a cell that shows an error, then try again.";
    cell.calculate(); // the error may predate this session
    await context.sync();
    do await new Promise((resolve) => setTimeout(resolve, RECALCULATION_DELAY_MS));
    while (hasPendingCalls() && !signal.aborted);
    return getCellError(cell.address) ?? "No Akaike function fails in this cell. Check the cells that it uses.";
  });
}

function showArguments() {
  const { description, parameters } = FUNCTIONS[functionSelect.selectedIndex];
  getElement("function-summary", HTMLElement).textContent = description;
  argumentList.replaceChildren(...parameters.map(createArgumentRow));
}

/** @param {import("./functions.js").Parameter} parameter */
function createArgumentRow({ name, description, optional }) {
  const row = document.importNode(getElement("argument-template", HTMLTemplateElement).content, true);
  const [label, input, button, help] = /** @type {[HTMLElement, HTMLInputElement, HTMLElement, HTMLElement]} */ (
    /** @type {unknown} */ ([...row.querySelectorAll("span, input, button, p")]));
  label.textContent = optional ? `${name} (optional)` : name;
  input.required = !optional;
  help.textContent = description;
  button.ariaLabel = `Use selection for ${name}`;
  button.addEventListener("click", () => runAction(() => Excel.run(async (context) => {
    const range = context.workbook.getSelectedRange().load("address");
    await context.sync();
    // A range is anchored, so that the formula can be filled down.
    input.value = range.address.replace(/!([A-Z]+)(\d+):([A-Z]+)(\d+)$/, "!$$$1$$$2:$$$3$$$4");
    return "";
  })));
  return row;
}

function insertFormula() {
  const args = [...argumentList.querySelectorAll("input")].map(({ value }) => {
    const text = value.trim();
    return !text || EXPRESSION.test(text) ? text.replace(/^=/, "") : `"${text.replaceAll('"', '""')}"`;
  });
  const formula = `=AKAIKE.${functionSelect.value}(${args.join(",").replace(/,+$/, "")})`;
  return Excel.run(async (context) => {
    const cell = context.workbook.getActiveCell().load("address,formulas");
    await context.sync();
    if (cell.formulas[0][0] !== "") throw new Error(`${cell.address} is not empty. Select an empty cell for the formula.`);
    cell.formulas = [[formula]];
    await context.sync();
    return `Inserted ${formula} in ${cell.address}.`;
  });
}

/** @type {Record<string, () => void>} */
const CLICK_HANDLERS = {
  "report-selection": () => showReport(readSelection),
  "explain-error": () => runAction(explainActiveCell),
  "self-check": () => runAction(async (signal) => {
    const { checkCount, failures } = await runSelfCheck(signal);
    showErrors(failures);
    return failures.length ? `FAIL: ${failures.length} of ${checkCount} checks.` : `PASS: all ${checkCount} checks.`;
  }),
  "open-workbook": () => runAction(async (signal) => {
    await Excel.createWorkbook(await fetchReport("xlsx", signal));
    return "The report is open as a new workbook.";
  }),
};

showArguments();
functionSelect.addEventListener("change", showArguments);
getElement("formula-form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  runAction(insertFormula);
});
for (const [id, handler] of Object.entries(CLICK_HANDLERS)) getElement(id, HTMLElement).addEventListener("click", handler);
if (globalThis.Office) Office.onReady();
else showErrors(["Microsoft's office.js could not be loaded. Check the internet connection, then restart Excel."]);
