import { byId } from "./dom.js";

/** The address of something as of the chosen date. */
export function address(path, parameters = {}) {
  const { value, max } = byId("date");
  const date = value && value < max ? { date: value } : {};
  return `map/${path}?${new URLSearchParams({ ...date, ...parameters })}`;
}

export const isPast = () => address("").includes("date=");

export class ServerError extends Error {}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new ServerError("The server cannot be reached. What you see may be out of date.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new ServerError(typeof detail === "string" ? detail : `The server answered ${response.status}.`);
}

const newest = new Map();

/** Never settles if the same thing is asked for again meanwhile, so that an old answer cannot win. */
async function latest(path, read, parameters) {
  const ticket = Symbol();
  newest.set(path, ticket);
  const answer = await read(await request(address(path, parameters)));
  return newest.get(path) === ticket ? answer : new Promise(() => {});
}

export const getJson = (path, parameters) => latest(path, (response) => response.json(), parameters);

export const post = (path, body) =>
  request(`map/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** The format is described in `packing.py`. */
export async function getPacked(path, parameters) {
  const buffer = await latest(path, (response) => response.arrayBuffer(), parameters);
  const [length] = new Uint32Array(buffer, 0, 1);
  const { arrays, ...fields } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const types = { uint8: Uint8Array, uint32: Uint32Array, float32: Float32Array };
  for (const [name, type, start, size] of arrays)
    fields[name] = new types[type](buffer, 4 + length + start, size);
  return fields;
}
