// The ways to colour a switch. Each splits it into parts, as [category, weight].

const HATCHED = "repeating-linear-gradient(135deg, var(--wire) 0 1.5px, var(--inset) 1.5px 5px)";
const TENANT_COLOURS = 7;

// The parentheses keep these apart from any tenant's name.
export const FREE = "(free)";
export const TRANSIT = "(no hosts)";
const UNCOUNTED = "No counters";

export const LEVELS = new Map([
  ["Clear", "var(--calm)"],
  ["Marking", "var(--marking)"],
  ["Pausing", "var(--pausing)"],
  ["Dropping", "var(--dropping)"],
  ["Storm", "var(--storm)"],
]);
export const severity = (level) => [...LEVELS.keys()].indexOf(level);

const STATES = new Map([
  ["Ready", "var(--calm)"],
  ["Reconciling", "var(--marking)"],
  ["Stalled", "var(--dropping)"],
]);

const slots = new Map();

/** Takes the tenants, largest first. A tenant keeps its colour while it is listed. */
export function colourTenants(tenants) {
  for (const tenant of slots.keys()) if (!tenants.includes(tenant)) slots.delete(tenant);
  const taken = [...slots.values()];
  const free = [...Array(TENANT_COLOURS).keys()].filter((slot) => !taken.includes(slot));
  const newcomers = tenants.filter((tenant) => !slots.has(tenant)).slice(0, free.length);
  newcomers.sort().forEach((tenant, index) => slots.set(tenant, free[index]));
}

export function tenantColour(tenant) {
  if (tenant === FREE) return "var(--blank)";
  return tenant === TRANSIT ? "var(--wire)" : `var(--tenant-${slots.get(tenant) ?? "other"})`;
}

const COLOURINGS = new Map(Object.entries({
  tenant: {
    parts({ hostPorts, tenants = {} }) {
      if (!hostPorts) return [[TRANSIT, 0]];
      const free = Object.values(tenants).reduce((left, ports) => left - ports, hostPorts);
      return [...Object.entries(tenants), ...(free > 0 ? [[FREE, free]] : [])];
    },
    colour: tenantColour,
    always: [],
    unit: "port",
  },
  congestion: {
    parts: (row) => [[row.congestion ?? UNCOUNTED, 1]],
    colour: (level) => LEVELS.get(level) ?? HATCHED,
    always: [...LEVELS.keys()],
    unit: "switch",
  },
  condition: {
    parts: (row) => [[row.state, 1]],
    colour: (state) => STATES.get(state),
    always: [...STATES.keys()],
    unit: "switch",
  },
}));

export const colouringName = (view) => (COLOURINGS.has(view.colour) ? view.colour : "tenant");
export const colouring = (view) => COLOURINGS.get(colouringName(view));

/** The parts of many switches, summed. */
export function totals(scheme, rows) {
  const sums = new Map(scheme.always.map((category) => [category, 0]));
  for (const [category, weight] of rows.flatMap(scheme.parts)) {
    sums.set(category, (sums.get(category) ?? 0) + weight);
  }
  const isOther = (category) => category.startsWith("(");
  const bySize = ([a, x], [b, y]) => isOther(a) - isOther(b) || y - x;
  return scheme.always.length ? [...sums] : [...sums].sort(bySize);
}

/** A background with a stripe for each part. */
export function stripes(scheme, parts, direction) {
  if (parts.length === 1) return scheme.colour(parts[0][0]);
  const total = parts.reduce((sum, [, weight]) => sum + weight, 0) || 1;
  let reached = 0;
  const stops = parts.map(([category, weight]) => {
    const colour = scheme.colour(category);
    return `${colour === HATCHED ? "var(--blank)" : colour} 0 ${((reached += weight) / total) * 100}%`;
  });
  return `linear-gradient(to ${direction}, ${stops.join()})`;
}
