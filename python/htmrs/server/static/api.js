// Requests to the server. Addresses are relative, so each carries the token in the page's own.

export class Refusal extends Error {}

async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("htmrs review does not answer. Start it again, and it resumes.");
  });
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.error);
  return body;
}

export const get = (name, query = {}) => request(`${name}?${new URLSearchParams(query)}`);

export const post = (name, body) => request(name, { method: "POST", body: JSON.stringify(body) });

/** Millivolts, with NaN in gaps. */
export const floats = (base64) =>
  new Float32Array(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer);
