// What every part of the page uses. Whatever comes from a note is set as text: the page's policy refuses markup.

const PATIENCE_MILLISECONDS = 20_000;

export const element = (id) => document.getElementById(id);
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const count = (number) => number.toLocaleString("en");
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Makes a button that `key` presses too, if there is a key left for it. */
export function keyedButton(key, properties, ...children) {
  const button = make("button", properties, ...(key ? [make("kbd", {}, key)] : []), ...children);
  if (key) button.dataset.key = key;
  return button;
}

/** Shows a message over the page, or with no text takes it away. The tone is "good" or "warning". */
export function tell(text = "", tone = "warning") {
  Object.assign(element("notice"), { textContent: text, className: tone, hidden: !text });
}

/** The service read the request and did nothing. After any other failure, it may have acted. */
export class Refused extends Error {}

export async function post(path, body) {
  // A page opened as user:password@host can't fetch relative addresses, which would inherit the credentials.
  const address = new URL(`api/${path}`, location.origin + location.pathname);
  const response = await fetch(address, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
  }).catch(() => {
    throw new Error("The review service does not answer. This page keeps trying.");
  });
  if (response.ok) return response.json();
  const { detail = `The review service answered ${response.status}.` } = await response.json().catch(() => ({}));
  throw response.status < 500 ? new Refused(detail) : new Error(detail);
}
