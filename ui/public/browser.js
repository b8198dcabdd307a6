// @ts-check
// The page's way to `coppice serve`. The desktop's window never loads this file.

const KEY = "serve-key";
const RETRY_MS = 1000;
// A browser has six connections to a server for all its tabs, so hidden tabs only look in now and then.
const GLANCE_MS = 500;
const HIDDEN_REST_MS = 5000;

/** @typedef {"online" | "offline" | "signed-out"} Standing */

// Kept from one connection to the next: a newer key would be another server's, with other update numbers.
let key = "";
let following = new AbortController();

// A link that is pasted into this tab changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#code=") && location.reload());

/** @param {string} route @param {RequestInit} options */
const ask = (route, options) => fetch(`api/${route}`, { ...options, headers: { authorization: `Bearer ${key}` } });

/** @param {Response} response */
const failure = async (response) => `{"Err":${await response.text()}}`;

/**
 * Answers with a `Result` as JSON, and rejects if the server cannot be reached.
 * @param {string} request
 */
export async function call(request) {
  const response = await ask("call", { method: "POST", body: request });
  return response.ok ? response.text() : failure(response);
}

/**
 * Signs in if the address holds a code, and follows the updates in place of any earlier stream.
 * Answers with a `Result<Launch>` as JSON.
 * @param {(batch: string) => void} receive
 * @param {(standing: Standing) => void} report
 */
export async function connect(receive, report) {
  const launch = await signIn();
  key = localStorage.getItem(KEY) ?? "";
  following.abort();
  const { signal } = (following = new AbortController());
  const response = await ask("events", { signal });
  if (!response.ok) return failure(response);
  void follow(response, signal, receive, report);
  return JSON.stringify({ Ok: launch });
}

/** A link that is spent leaves the browser as it was, which may be signed in. */
async function signIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  const response = code ? await ask("sign-in", { method: "POST", body: JSON.stringify(code) }) : undefined;
  history.replaceState(null, "", location.pathname);
  if (!response?.ok) return { folder: null };
  /** @type {{ key: string, launch: { folder: string | null } }} */
  const answer = await response.json();
  localStorage.setItem(KEY, answer.key);
  return answer.launch;
}

/**
 * @param {Response | undefined} response
 * @param {AbortSignal} signal
 * @param {(batch: string) => void} receive
 * @param {(standing: Standing) => void} report
 */
async function follow(response, signal, receive, report) {
  const position = { seen: "" };
  while (!signal.aborted) {
    if (response?.status === 401) return report("signed-out");
    report(response?.ok ? "online" : "offline");
    if (response?.ok && response.body) await read(response.body, position, receive).catch(() => {});
    await rest(document.hidden ? HIDDEN_REST_MS : RETRY_MS);
    const route = position.seen ? `events?after=${position.seen}` : "events";
    response = await ask(route, { signal }).catch(() => undefined);
  }
}

/**
 * Until the stream ends, or the tab is hidden.
 * @param {ReadableStream<Uint8Array>} body
 * @param {{ seen: string }} position
 * @param {(batch: string) => void} receive
 */
async function read(body, position, receive) {
  const [reader, decoder] = [body.getReader(), new TextDecoder()];
  const watch = setInterval(() => document.hidden && position.seen && reader.cancel().catch(() => {}), GLANCE_MS);
  try {
    for (let unread = "", chunk; !(chunk = await reader.read()).done; ) {
      const events = (unread + decoder.decode(chunk.value, { stream: true })).split("\n\n");
      unread = events.pop() ?? "";
      const batch = [];
      for (const line of events.flatMap((event) => event.split("\n"))) {
        if (line.startsWith("id: ")) position.seen = line.slice(4);
        if (line.startsWith("data: ")) batch.push(line.slice(6));
      }
      if (batch.length > 0) receive(`[${batch.join(",")}]`);
    }
  } finally {
    clearInterval(watch);
  }
}

/**
 * Ends early when the tab comes into view.
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
function rest(milliseconds) {
  return new Promise((resolve) => {
    const end = () => {
      document.removeEventListener("visibilitychange", end);
      resolve();
    };
    document.addEventListener("visibilitychange", end);
    setTimeout(end, milliseconds);
  });
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Links come from models and files, and a `javascript:` one would run as this page.
 * @param {string} link
 */
export function openLink(link) {
  const isSafe = /^(https?|mailto):/i.test(link);
  if (isSafe) window.open(link, "_blank", "noopener,noreferrer");
  return isSafe;
}
