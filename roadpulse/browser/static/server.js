/** Its message is for the user. */
class ServerError extends Error {}

/** The ways to ask for what lies under `prefix`. `silence` is what to say when nothing answers. */
export function serverAt(prefix, silence) {
  const address = (path, parameters = {}) => `${prefix}/${path}?${new URLSearchParams(parameters)}`;

  async function request(path, parameters, options) {
    const response = await fetch(address(path, parameters), options).catch(() => {
      throw new ServerError(silence);
    });
    if (response.ok) return response;
    const { detail } = await response.json().catch(() => ({}));
    throw new ServerError(typeof detail === "string" ? detail : `The server answered ${response.status}. See its log.`);
  }

  const get = async (path, parameters) => (await request(path, parameters)).json();

  async function post(path, parameters, body) {
    const headers = { "Content-Type": "application/json" };
    const response = await request(path, parameters, { method: "POST", headers, body: JSON.stringify(body) });
    return response.status === 204 ? null : response.json();
  }

  return { address, request, get, post };
}

/** Any error but the server's is a fault of the page, and stays in the console too. */
export function onFailure(show) {
  addEventListener("unhandledrejection", (event) => {
    if (event.reason instanceof ServerError) event.preventDefault();
    show(event.reason.message);
  });
}
