// Sends jobs to the server. The page's own path holds the token, so relative URLs carry it.

export const MAX_REQUEST_BYTES = Number(document.body.dataset.maxRequestBytes);

/**
 * Run a job, and pass each of its messages to `handleMessage`. Rejects with a message for the user.
 * @param {string} url
 * @param {Blob} body
 * @param {(message: any) => void} handleMessage
 * @param {AbortSignal} [signal]
 */
export async function runJob(url, body, handleMessage, signal) {
  if (body.size > MAX_REQUEST_BYTES) {
    throw new Error(`The input is over the limit of ${MAX_REQUEST_BYTES / 1e6} MB. Use the akaike command for it.`);
  }
  /** @returns {never} */
  const reportDisconnect = () => {
    throw signal?.aborted ? signal.reason : new Error("The server cannot be reached. In a terminal, run: akaike serve");
  };
  const response = await fetch(url, { method: "POST", body, signal }).catch(reportDisconnect);
  if (!response.ok || !response.body) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  for (let chunk; !(chunk = await reader.read().catch(reportDisconnect)).done; ) {
    const lines = chunk.value.split("\n");
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop() ?? "";
    for (const line of lines) {
      const message = JSON.parse(line);
      if (message.failure) throw new Error(message.failure);
      handleMessage(message);
    }
  }
}

/** @param {unknown} error */
export function getErrorMessage(error) {
  return /** @type {{message?: string}} */ (error)?.message ?? String(error);
}
