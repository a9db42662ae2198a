// Talks to the bridge, and keeps its clock.

let clock = { server: Date.now(), local: performance.now() };

// now is the bridge's time. The browser's own may be wrong.
export const now = () => clock.server + performance.now() - clock.local;

export function setClock(serverTime) {
  clock = { server: Date.parse(serverTime), local: performance.now() };
}

export const query = params => new URLSearchParams(Object.entries(params).filter(([, value]) => value !== '' && value != null));

// get returns an answer of the API. It fails with an error that has the HTTP status, if there was one.
export async function get(name, params, signal, timeout = 15000) {
  // A URL relative to the page's would inherit any password in it, which fetch refuses.
  const url = new URL(`api/${name}?${query(params)}`, location.origin + location.pathname);
  let response, text;
  try {
    response = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(timeout)].filter(Boolean)) });
    text = await response.text();
  } catch {
    throw new Error('the bridge does not answer');
  }
  if (response.ok) return JSON.parse(text);
  if (response.status === 401) throw Object.assign(new Error('the token has changed. Reload the page, and give the new one'), { status: 401 });
  const isJSON = response.headers.get('Content-Type')?.includes('json');
  throw Object.assign(new Error(isJSON ? JSON.parse(text).message : `the answer was HTTP ${response.status}`), { status: response.status });
}
