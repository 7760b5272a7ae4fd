// The page in an ordinary browser: a chosen or dropped file, or a pasted table.

import { MAX_REQUEST_BYTES } from "./client.js";
import { getElement, showReport } from "./report.js";

const fileInput = getElement("file", HTMLInputElement);

/** @param {File[]} files */
function reportOnFiles([file, ...others]) {
  if (!file) return;
  showReport(async () => {
    if (others.length) throw new Error("Drop one file at a time. For many files, use: akaike report DIRECTORY");
    // A copy, so that a download matches the report on show even if the file is then edited.
    const body = file.size > MAX_REQUEST_BYTES ? file : new Blob([await file.arrayBuffer()]);
    return { name: file.name, source: "file", body };
  });
}

fileInput.addEventListener("change", () => {
  reportOnFiles([...(fileInput.files ?? [])]);
  fileInput.value = ""; // or choosing the same file again would raise no event
});
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") reportOnFiles([...event.dataTransfer.files]);
  });
}
getElement("paste-form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  const body = new Blob([getElement("pasted-table", HTMLTextAreaElement).value]);
  showReport(() => ({ name: "pasted.txt", source: "file", body }));
});
