// Registers every worksheet function with Excel, and sends the calls to the server in batches.

import { restoreBlanks, splitAddress } from "./blanks.js";
import { getErrorMessage, runJob } from "./client.js";

/**
 * @typedef {{name: string, description: string, optional?: boolean}} Parameter
 * @typedef {unknown[][] | {code: string, message: string}} CallResult
 * @typedef {object} Call
 * @property {string} name
 * @property {(unknown[][] | null)[]} values An omitted argument is null.
 * @property {import("./blanks.js").ReferencedRange[]} zeroRanges
 * @property {((result: CallResult) => void) | null} settle Null once the call has its result.
 */

/** @type {(Parameter & {parameters: Parameter[]})[]} */
export const FUNCTIONS = JSON.parse(document.getElementById("function-metadata")?.textContent ?? "[]");
const MAX_BATCH_CHARACTERS = 4_000_000;
/** The last error message of each calling cell. Excel itself shows none for #NUM!. @type {Map<string, string>} */
const errorMessages = new Map();
/** @type {Call[]} */
let queue = [];
let pendingCount = 0;

/** @param {string} address */
export function getCellError(address) {
  return errorMessages.get(splitAddress(address).join("!"));
}

export function hasPendingCalls() {
  return pendingCount > 0;
}

/**
 * @param {string} name
 * @param {any[]} args The arguments, then the invocation.
 */
async function callFunction(name, args) {
  /** @type {CustomFunctions.Invocation} */
  const invocation = args.pop();
  let hasErrorInput = false;
  /** @param {any} cell */
  const convertCell = (cell) => {
    if (typeof cell !== "object" || cell === null) return cell;
    hasErrorInput = true;
    return /^#/.test(cell.code) ? cell.code : "#VALUE!";
  };
  /** @type {Call["values"]} */
  const values = args.map((value) =>
    value === null ? null : (Array.isArray(value) ? value : [[value]]).map((row) => row.map(convertCell)));
  const zeroRanges = values.flatMap((rows, index) => {
    const address = invocation.parameterAddresses?.[index];
    return address && rows?.some((row) => row.includes(0)) ? [{ address, values: rows }] : [];
  });
  pendingCount++;
  /** @type {CallResult} */
  const result = await new Promise((settle) => {
    // A timer, so that every call in Excel's current message joins the batch.
    if (queue.push({ name, values, zeroRanges, settle }) === 1) setTimeout(flushQueue);
  });
  pendingCount--;
  const cell = splitAddress(invocation.address ?? "!").join("!");
  if (Array.isArray(result)) {
    errorMessages.delete(cell);
    return result;
  }
  // In a nested formula, the innermost error is the cause.
  if (!(hasErrorInput && errorMessages.has(cell))) errorMessages.set(cell, `${name}: ${result.message}`);
  throw new CustomFunctions.Error(/** @type {CustomFunctions.ErrorCode} */ (result.code), result.message);
}

/**
 * @param {Call} call
 * @param {CallResult} result
 */
function settleCall(call, result) {
  call.settle?.(result);
  call.settle = null;
}

/** @param {Call[]} calls */
async function checkZeros(calls) {
  try {
    await restoreBlanks(calls.flatMap((call) => call.zeroRanges));
  } catch (error) {
    if (calls.length > 1) { // bisect, so that one unreadable range fails only its own calls
      await checkZeros(calls.slice(0, calls.length >> 1));
      await checkZeros(calls.slice(calls.length >> 1));
    } else {
      const cause = `A 0 may be a blank cell, and its range cannot be read to check (${getErrorMessage(error)}).`;
      settleCall(calls[0], { code: "#N/A", message: `${cause} Use one range in this workbook.` });
    }
  }
}

/**
 * The server reads a scalar several times faster than a range of one cell.
 * @param {unknown[][] | null} rows
 */
function unwrapScalar(rows) {
  return rows?.length === 1 && rows[0].length === 1 ? rows[0][0] : rows;
}

async function flushQueue() {
  const calls = queue;
  queue = [];
  const callsWithZeros = calls.filter((call) => call.zeroRanges.length);
  if (callsWithZeros.length) await checkZeros(callsWithZeros);
  const remaining = calls.filter((call) => call.settle);
  for (let start = 0; start < remaining.length; ) {
    const encoded = [];
    for (let size = 0; start + encoded.length < remaining.length && size < MAX_BATCH_CHARACTERS; ) {
      /** @type {Call} */
      const call = remaining[start + encoded.length];
      const json = JSON.stringify([call.name, call.values.map(unwrapScalar)]);
      encoded.push(json);
      size += json.length;
    }
    await sendBatch(remaining.slice(start, (start += encoded.length)), new Blob([`[${encoded}]`]));
  }
}

/**
 * @param {Call[]} calls
 * @param {Blob} body
 */
async function sendBatch(calls, body) {
  let index = 0;
  let message = "The server sent no result. Calculate the cell again.";
  try {
    await runJob("calls", body, ({ results }) => {
      for (const result of results) settleCall(calls[index++], result);
    });
  } catch (error) {
    message = getErrorMessage(error);
  }
  for (const call of calls.slice(index)) settleCall(call, { code: "#N/A", message });
}

// Undefined if office.js could not be loaded, which the task pane reports.
for (const { name } of FUNCTIONS) {
  globalThis.CustomFunctions?.associate(name, (/** @type {any[]} */ ...args) => callFunction(name, args));
}
