// Requests to the operator. The token goes in a header, and is kept for this tab alone.

const KEY = "railwright-token";
const PATIENCE_MS = 20_000;

export const hasToken = () => sessionStorage.getItem(KEY) !== null;
export const keepToken = (token) => sessionStorage.setItem(KEY, token);
export const forgetToken = () => sessionStorage.removeItem(KEY);

export class Problem extends Error {
  /** The status is 0 if there was no response. */
  constructor(status, { detail, ownNamespace }) {
    super(detail);
    Object.assign(this, { status, ownNamespace });
  }
}

export async function get(segments, namespace) {
  const query = namespace ? `?${new URLSearchParams({ namespace })}` : "";
  // Relative, so that the page works behind a proxy that gives it a prefix.
  const url = `api/v1/${segments.map(encodeURIComponent).join("/")}${query}`;
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` };
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Problem(0, { detail: "The operator does not answer" });
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Problem(response.status, body ?? { detail: `The answer was HTTP ${response.status}` });
}
