export const address = (path, parameters = {}) => `api/${path}?${new URLSearchParams(parameters)}`;

export async function request(path, parameters, options) {
  const response = await fetch(address(path, parameters), options).catch(() => {
    throw new Error("The studio does not answer. Start it again with “trainer studio”.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The studio answered ${response.status}. See its terminal.`);
}

export const get = async (path, parameters) => (await request(path, parameters)).json();

export async function post(path, parameters, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, parameters, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export async function download(path, parameters) {
  const response = await request(path, parameters);
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
