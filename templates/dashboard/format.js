// Formats numbers and durations.

export const whole = (number) => Math.round(number).toLocaleString("en");
export const percent = (share) => `${Math.round(share * 100)}%`;

export function counted(number, noun) {
  const plural = noun + (/(ch|s)$/.test(noun) ? "es" : "s");
  const irregular = { leaf: "leaves", entry: "entries" };
  return `${whole(number)} ${number === 1 ? noun : (irregular[noun] ?? plural)}`;
}

export function scaled(number, unit) {
  const power = Math.min(Math.floor(Math.log10(Math.max(number, 1)) / 3), 6);
  return `${Number((number / 1000 ** power).toPrecision(3))} ${" kMGTPE"[power].trim()}${unit}`;
}

export function duration(seconds) {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const units = [["d", 86400], ["h", 3600], ["min", 60]];
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export const naturally = new Intl.Collator("en", { numeric: true }).compare;
