export const readable = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const km = (value) => `${number(value, value < 0.01 ? 3 : value < 1 ? 2 : value < 100 ? 1 : 0)} km`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (many, one, more = `${one}s`) => `${number(many)} ${many === 1 ? one : more}`;

export const day = (iso) =>
  new Date(`${iso}T12:00`).toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric" });

export function duration(seconds) {
  if (seconds < 3600) return `${Math.max(0, Math.floor(seconds / 60))} min`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)} h` : count(Math.floor(seconds / 86400), "day");
}
