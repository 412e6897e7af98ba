// Everything is asked for as of the chosen date.
import { byId } from "../common/dom.js";
import { serverAt } from "../common/server.js";

const server = serverAt("map", "The server cannot be reached. What you see may be out of date.");
export const { post } = server;

export const isPast = () => Boolean(byId("date").value) && byId("date").value < byId("date").max;
const dated = (parameters) => ({ ...(isPast() && { date: byId("date").value }), ...parameters });
export const address = (path) => server.address(path, dated());

const newest = new Map();

/** Never settles if the same thing is asked for again meanwhile, so that an old answer cannot win. */
async function latest(path, read, parameters) {
  const ticket = Symbol();
  newest.set(path, ticket);
  const answer = await read(await server.request(path, dated(parameters)));
  return newest.get(path) === ticket ? answer : new Promise(() => {});
}

export const getJson = (path, parameters) => latest(path, (response) => response.json(), parameters);

/** The format is described in `packing.py`. */
export async function getPacked(path, parameters) {
  const buffer = await latest(path, (response) => response.arrayBuffer(), parameters);
  const [length] = new Uint32Array(buffer, 0, 1);
  const { arrays, ...fields } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const types = { uint8: Uint8Array, uint32: Uint32Array, float32: Float32Array };
  for (const [name, type, start, size] of arrays) fields[name] = new types[type](buffer, 4 + length + start, size);
  return fields;
}
