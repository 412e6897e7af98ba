export const readable = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const km = (value) => `${number(value, value < 0.01 ? 3 : value < 1 ? 2 : value < 100 ? 1 : 0)} km`;
export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
export const count = (many, one, more = `${one}s`) => `${number(many)} ${many === 1 ? one : more}`;
export const utc = (seconds) => new Date(1000 * seconds).toJSON()?.slice(0, 16).replace("T", " ");

export const day = (iso) =>
  new Date(`${iso}T12:00`).toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric" });

export function duration(seconds) {
  if (seconds < 3600) return `${Math.max(0, Math.floor(seconds / 60))} min`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)} h` : count(Math.floor(seconds / 86400), "day");
}

/** As 2:05, 2:05.25 or 1:02:05. */
export function clock(seconds, digits = 0) {
  const size = Number(Math.abs(seconds).toFixed(digits));
  const [hours, minutes] = [Math.floor(size / 3600), Math.floor(size / 60) % 60];
  const rest = (size % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${seconds < 0 && size ? "−" : ""}${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${rest}`;
}
