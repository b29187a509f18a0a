// Requests to the studio's server. A refusal becomes an Error that carries the server's reason.

export async function request(method, path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(`/api/${path}`, {
    method,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error("The studio's server does not answer. Is it still running?");
  });
  if (!response.ok) {
    const reason = await response.json().catch(() => ({ detail: response.statusText }));
    throw new Error(reason.detail);
  }
  return response;
}

export const json = async (...args) => (await request(...args)).json();
export const bitmap = async (response) => createImageBitmap(await response.blob());
