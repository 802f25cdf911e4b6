// JavaScript's arguments as numbers for the module. Only the spelling is checked here.

const MOST_AXES = 64;
export const BACKENDS = ["cpu", "opencl", "cuda", "gl"] as const;

export function refuse(name: string, value: unknown, allowed: string): never {
  const shown = JSON.stringify(value, (_, part: unknown) =>
    typeof part === "bigint" || Number.isNaN(part) ? `${part}` : part,
  );
  throw new RangeError(`${name} must be ${allowed}, not ${shown?.slice(0, 80)}`);
}

export function choice(name: string, value: unknown, names: readonly unknown[]): number {
  const place = names.indexOf(value);
  return place >= 0 ? place : refuse(name, value, `one of ${JSON.stringify(names)}`);
}

export function flag(name: string, value: unknown = false): number {
  return choice(name, value, [false, true]);
}

export function integer(name: string, value: unknown): number {
  return Number.isSafeInteger(value) ? (value as number) : refuse(name, value, "an integer");
}

/** Its length, then its entries. */
export function list(name: string, value: unknown): number[] {
  const isList = Array.isArray(value) && value.length <= MOST_AXES;
  if (!isList || ![...value].every(Number.isSafeInteger)) {
    refuse(name, value, `an array of up to ${MOST_AXES} integers`);
  }
  return [value.length, ...value];
}

export function perAxis(name: string, value: unknown): number[] {
  return Array.isArray(value) ? [0, ...list(name, value)] : [1, integer(name, value)];
}

export function padding(value: unknown): number[] {
  if (typeof value === "string") {
    const form = choice("padding", value, ["valid", "same", "same_lower"]);
    return form === 0 ? padding(0) : [form];
  }
  if (!Array.isArray(value)) return [0, 1, integer("padding", value)];
  const sides = value.map((entry: unknown) => (Array.isArray(entry) ? entry : [entry, entry]));
  if (sides.some((pair) => pair.length !== 2)) {
    refuse("padding", value, "an integer or [before, after] for each axis");
  }
  return [0, 0, ...[0, 1].flatMap((side) => list("padding", sides.map((pair) => pair[side])))];
}

export function device(value: unknown): number[] {
  if (value === undefined) return [0];
  const parts = /^(cpu|opencl|cuda|gl)(?::(\d{1,9}))?$/.exec(String(value));
  if (parts === null) refuse("device", value, '"cpu" or "gl"');
  return [1, choice("device", parts[1], BACKENDS), Number(parts[2] ?? 0)];
}

/** A misspelt option would otherwise change the answer silently. */
export function checkKeys(options: unknown, known: readonly string[]): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    refuse("options", options, "an object");
  }
  for (const key in options) choice("an option", key, known);
}
