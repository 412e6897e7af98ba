import { serverAt } from "../common/server.js";

export const { address, request, get, post } = serverAt(
  "api",
  "The studio does not answer. Start it again with “trainer studio”.",
);

export async function download(path, parameters) {
  const response = await request(path, parameters);
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
