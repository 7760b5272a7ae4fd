// Desktop Excel has passed blank cells to custom functions as 0. Each referenced range that holds a 0 is read again.

/** @typedef {{address: string, values: unknown[][]}} ReferencedRange */

/**
 * Split "'Q1 ''24'!A1:B2" into its sheet name and its cells.
 * @param {string} address
 */
export function splitAddress(address) {
  const index = address.lastIndexOf("!");
  const sheet = address.slice(0, index).replace(/^'(.*)'$/s, (_, name) => name.replaceAll("''", "'"));
  return [sheet, address.slice(index + 1).replaceAll("$", "")];
}

/**
 * Replace each 0 that is an empty cell with null, in one request to Excel.
 * @param {ReferencedRange[]} references
 */
export function restoreBlanks(references) {
  return Excel.run({ delayForCellEdit: true }, async (context) => {
    const ranges = new Map();
    for (const address of new Set(references.map((reference) => reference.address))) {
      const [sheet, cells] = splitAddress(address);
      const range = context.workbook.worksheets.getItem(sheet).getRange(cells).load("rowIndex,columnIndex");
      // Only the used part, since Excel refuses to read a whole column.
      ranges.set(address, [range, range.getUsedRangeOrNullObject(true).load("rowIndex,columnIndex,valueTypes")]);
    }
    await context.sync();
    for (const { address, values } of references) {
      const [range, used] = ranges.get(address);
      const types = used.isNullObject ? [] : used.valueTypes;
      const rowOffset = used.isNullObject ? 0 : used.rowIndex - range.rowIndex;
      const columnOffset = used.isNullObject ? 0 : used.columnIndex - range.columnIndex;
      values.forEach((cells, row) => cells.forEach((value, column) => {
        if (value === 0 && (types[row - rowOffset]?.[column - columnOffset] ?? "Empty") === "Empty") cells[column] = null;
      }));
    }
  });
}
