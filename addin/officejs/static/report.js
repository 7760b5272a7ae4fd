// The part of the page that the browser and the task pane share: options, progress, errors, the report and downloads.

import { getErrorMessage, runJob } from "./client.js";

/** @typedef {{name: string, source: "file" | "range", body: Blob}} ReportInput */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function getElement(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`#${id} is not a ${type.name}`);
  return element;
}

const optionsForm = getElement("options", HTMLFormElement);
const progressBar = getElement("progress", HTMLProgressElement);
const activityRow = getElement("activity", HTMLElement);
const resultSection = getElement("result", HTMLElement);
const reportFrame = getElement("report", HTMLIFrameElement);
let controller = new AbortController();
/** @type {{input: ReportInput, options: Record<string, string>} | undefined} */
let currentRequest;

/** @param {string} text */
export function showStatus(text) {
  getElement("status", HTMLElement).textContent = text;
}

/** @param {string[]} messages */
export function showErrors(messages) {
  const paragraphs = messages.map((textContent) => Object.assign(document.createElement("p"), { textContent }));
  getElement("errors", HTMLElement).replaceChildren(...paragraphs);
}

/**
 * Run one user action with a progress bar, cancelling the previous one.
 * @param {(signal: AbortSignal) => Promise<string>} action Resolves to the final status.
 */
export async function runAction(action) {
  controller.abort();
  const { signal } = (controller = new AbortController());
  showErrors([]);
  showStatus("Working…");
  progressBar.removeAttribute("value");
  activityRow.hidden = false;
  let status = "";
  try {
    status = await action(signal);
  } catch (error) {
    if (!signal.aborted) showErrors([getErrorMessage(error)]);
  }
  if (!signal.aborted) finishAction(status);
}

/** @param {string} status */
function finishAction(status) {
  activityRow.hidden = true;
  showStatus(status);
  getElement("errors", HTMLElement).scrollIntoView({ block: "nearest" }); // open forms can push it out of a narrow pane
}

/**
 * Resolve to the current report in base64, or to nothing if every table was refused. The server keeps no data, so
 * each format sends the input again.
 * @param {string} format
 * @param {AbortSignal} signal
 */
export async function fetchReport(format, signal) {
  if (!currentRequest) return "";
  const { input, options } = currentRequest;
  const query = new URLSearchParams({ ...options, name: input.name, source: input.source, format });
  let content = "";
  await runJob(`report?${query}`, input.body, (message) => {
    if (message.label) showStatus(`${message.label}…`);
    if (message.fraction) progressBar.value = message.fraction;
    else progressBar.removeAttribute("value");
    if (message.errors) showErrors(message.errors);
    content = message.content ?? "";
  }, signal);
  return content;
}

/**
 * @param {string} base64
 * @param {string} type
 */
function createBlobUrl(base64, type) {
  return URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], { type }));
}

/** @param {() => ReportInput | Promise<ReportInput>} readInput */
export function showReport(readInput) {
  return runAction(async (signal) => {
    resultSection.hidden = true; // an earlier report must not pass for this input's
    const input = await readInput();
    signal.throwIfAborted();
    const entries = [...new FormData(optionsForm)].map(([name, value]) => [name, String(value).trim()]);
    currentRequest = { input, options: Object.fromEntries(entries.filter(([, value]) => value)) };
    getElement("apply-options", HTMLButtonElement).disabled = false;
    const content = await fetchReport("html", signal);
    if (!content) return `There is no report for ${input.name}.`;
    URL.revokeObjectURL(reportFrame.src);
    reportFrame.src = createBlobUrl(content, "text/html;charset=utf-8");
    resultSection.hidden = false;
    return `The report for ${input.name} is ready.`;
  });
}

/** @param {string} format */
function downloadReport(format) {
  return runAction(async (signal) => {
    const href = createBlobUrl(await fetchReport(format, signal), "application/octet-stream");
    const download = `${currentRequest?.input.name.replace(/\.\w+$/, "")}.report.${format}`;
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return `Downloading ${download}.`;
  });
}

optionsForm.addEventListener("submit", (event) => {
  event.preventDefault();
  const input = currentRequest?.input;
  if (input) showReport(() => input);
});
getElement("cancel", HTMLButtonElement).addEventListener("click", () => {
  controller.abort();
  finishAction("Cancelled.");
});
for (const button of resultSection.querySelectorAll("button")) {
  const { format } = button.dataset;
  if (format) button.addEventListener("click", () => downloadReport(format));
}
