// Calculates every function's example, and the rules for blanks and errors, in real cells on a temporary sheet.

import { runJob } from "./client.js";

const POLL_INTERVAL_MS = 300;
const TIMEOUT_MS = 120_000;
const SAMPLE_CELLS = [[100], [""], [100], [0]]; // A1:A4
/** @type {Record<string, unknown[][]>} */
const RULE_CHECKS = {
  "=AIC(-50,A2)": [[""]],
  "=AKAIKE_WEIGHTS(A1:A3)": [[0.5], [""], [0.5]],
  "=AIC(-50,A4)": [[100]],
  "=AICC(-50,3,4)": [["#NUM!"]],
};

/**
 * @param {unknown} actual
 * @param {unknown} expected
 */
function isClose(actual, expected) {
  if (typeof actual !== "number" || typeof expected !== "number") return actual === expected;
  return Math.abs(actual - expected) <= 1e-9 * (1 + Math.abs(expected));
}

/**
 * The sheet is deleted if every check passes, and otherwise kept for inspection.
 * @param {AbortSignal} signal
 * @returns {Promise<{checkCount: number, failures: string[]}>}
 */
export async function runSelfCheck(signal) {
  const expectations = { ...RULE_CHECKS };
  await runJob("examples", new Blob(), ({ examples }) => Object.assign(expectations, examples), signal);
  return Excel.run(async (context) => {
    const sheet = context.workbook.worksheets.add();
    sheet.getRange("A1:A4").values = SAMPLE_CELLS;
    let row = SAMPLE_CELLS.length + 1;
    const checks = Object.entries(expectations).map(([example, expected]) => {
      const formula = example.replace("=", "=AKAIKE.");
      sheet.getRangeByIndexes(row, 0, 1, 1).formulas = [[formula]];
      const range = sheet.getRangeByIndexes(row, 0, expected.length, expected[0].length);
      const label = `A${row + 1}: ${formula}`;
      row += expected.length + 1;
      return { label, expected, range };
    });
    const deadline = Date.now() + TIMEOUT_MS;
    do {
      for (const { range } of checks) range.load("values");
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
      await context.sync();
      signal.throwIfAborted();
    } while (Date.now() < deadline && checks.some(({ range }) => /^#(BUSY|GETTING)/.test(range.values[0][0])));
    const failures = checks
      .filter(({ expected, range: { values } }) =>
        expected.some((cells, index) => cells.some((cell, column) => !isClose(values[index][column], cell))))
      .map(({ label }) => `FAIL ${label}`);
    if (failures.length) sheet.activate();
    else sheet.delete();
    await context.sync();
    return { checkCount: checks.length, failures };
  });
}
