// What every page needs: its elements, the server, and a way to tell the user things.

export const $ = (id) => document.getElementById(id);
export const constants = JSON.parse($("constants").textContent);

/** Strings among the children become text, never markup. */
export function el(tag, { colour, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (colour) element.style.setProperty("--colour", colour);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** The item so many steps from the current one, going round. */
export function stepped(items, isCurrent, step) {
  const index = items.findIndex(isCurrent);
  return items.at(index < 0 ? Math.min(step, 0) : (index + step) % items.length);
}

let toastTimer;
export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 2500 + 50 * text.length);
}

export function showStatus(text, isBad = false) {
  Object.assign($("status"), { textContent: text, className: isBad ? "bad" : "" });
}

/** Its status is 0 if no answer came. */
export class ServerError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(path, { method = "GET", body, query = {} } = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new ServerError("The server does not answer.", 0);
  });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const message = isJson ? (await response.json()).detail : await response.text();
  throw new ServerError(message, response.status);
}

export const api = async (path, options) => (await request(path, options)).json();

/** Runs one call at a time, and of those that wait only the last. */
export function latestOnly(work) {
  let waiting, isBusy;
  return async (...values) => {
    waiting = values;
    if (isBusy) return;
    isBusy = true;
    while (waiting) {
      const own = waiting;
      waiting = null;
      await work(...own).catch((error) => toast(error.message));
    }
    isBusy = false;
  };
}

/** Resolves once the server has placed and matched again. */
export async function untilCaughtUp() {
  showStatus("Placing and matching…");
  for (;;) {
    const job = await api("job");
    if (!job.is_busy) return showStatus(job.note || "Saved", Boolean(job.note));
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}

addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message);
  if (event.reason instanceof ServerError) event.preventDefault(); // it is no fault of the page's
});
