export const readable = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
export const count = (many, one) => `${many.toLocaleString("en")} ${one}${many === 1 ? "" : "s"}`;
export const utc = (seconds) => new Date(1000 * seconds).toJSON()?.slice(0, 16).replace("T", " ");
export const modelName = (key) => (key ? key.replace(/^models\/|\.model$/g, "") : "Starter model");

/** As 2:05, 2:05.25 or 1:02:05. */
export function clock(seconds, digits = 0) {
  const size = Number(Math.abs(seconds).toFixed(digits));
  const [hours, minutes] = [Math.floor(size / 3600), Math.floor(size / 60) % 60];
  const rest = (size % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${seconds < 0 && size ? "−" : ""}${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${rest}`;
}
