// Requests to the studio's server.

// The server has answered, and will never do this. Any other error is worth another try.
export class Refusal extends Error {}

export async function request(method, path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(`/api/${path}`, {
    method,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error("The server does not answer");
  });
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
    throw new ([400, 413, 422].includes(response.status) ? Refusal : Error)(detail);
  }
  return response;
}

export const json = async (...args) => (await request(...args)).json();
export const bitmap = async (response) => createImageBitmap(await response.blob());
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Runs of `action` never overlap, so a slow answer never overwrites a newer one. Calls during a
// run share the next run.
export function serial(action) {
  let last = Promise.resolve();
  let next = null;
  const run = () => {
    next = null;
    return action();
  };
  return () => (next ??= last = last.then(run, run));
}
