// JavaScript's arguments as numbers for the module. Only the spelling is checked here.

import type { Request } from "./native.js";

const MOST_AXES = 64;
export const BACKENDS = ["cpu", "opencl", "cuda", "gl"] as const;

export function refuse(name: string, value: unknown, allowed: string): never {
  const shown = JSON.stringify(value, (_, part: unknown) =>
    typeof part === "bigint" ? `${part}n` : Number.isNaN(part) ? "NaN" : part,
  );
  throw new RangeError(`${name} must be ${allowed}, not ${shown?.slice(0, 80)}`);
}

export function choice(name: string, value: unknown, names: readonly unknown[]): number {
  const place = names.indexOf(value);
  return place >= 0 ? place : refuse(name, value, `one of ${JSON.stringify(names)}`);
}

/** Turns an option's value into its field. */
export type Spelling = (name: string, value: unknown) => number[] | undefined;

export function oneOf(...names: readonly unknown[]): Spelling {
  return (name, value) => [choice(name, value, names)];
}

export const flag = oneOf(false, true);

/** null stands for the default too. */
export function orNull(spelling: Spelling): Spelling {
  return (name, value) => (value === null ? undefined : spelling(name, value));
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

export function whole(name: string, value: unknown): number[] {
  return [integer(name, value)];
}

export function real(name: string, value: unknown): number[] {
  return typeof value === "number" ? [value] : refuse(name, value, "a number");
}

/** The nearest number, and what a BigInt has beyond it. */
export function exact(name: string, value: unknown): number[] {
  if (typeof value !== "bigint") return [...real(name, value), 0];
  const nearest = Number(value);
  return [nearest, Number.isFinite(nearest) ? Number(value - BigInt(nearest)) : 0];
}

/** For an option that holds tensors, which are staged with the input. */
export function staged(): undefined {
  return undefined;
}

const FORMS: Record<string, Record<string, Spelling>> = {
  blocks: { blocks: whole },
  offsets: { offsets: staged },
  labels: { labels: staged, count: orNull(whole) },
  rolling: { rolling: whole, center: flag },
  running: { running: oneOf(true) },
  starts: { starts: staged, stops: (name, value) => (value == null ? refuse(name, value, "given") : undefined) },
};

/** The form's place from 1 on, a flag and a number. */
export function over(name: string, value: unknown): number[] {
  const forms = Object.keys(FORMS);
  const place = forms.findIndex((form) => Object(value)[form] !== undefined);
  if (place < 0) refuse(name, value, "{blocks}, {offsets}, {labels, count}, {rolling, center}, {running: true} or {starts, stops}");
  const { blocks, count, rolling, center } = request(value, FORMS[forms[place]], ["stops"]);
  return [place + 1, count ? 1 : center?.[0] ?? 0, (blocks ?? count ?? rolling)?.[0] ?? 0];
}

export function axes(name: string, value: unknown): number[] {
  return list(name, Array.isArray(value) ? value : [integer(name, value)]);
}

export function perAxis(name: string, value: unknown): number[] {
  return Array.isArray(value) ? [0, ...list(name, value)] : [1, integer(name, value)];
}

export function padding(name: string, value: unknown): number[] {
  if (typeof value === "string") {
    const form = choice(name, value, ["valid", "same", "same_lower"]);
    return form === 0 ? padding(name, 0) : [form];
  }
  if (!Array.isArray(value)) return [0, 1, integer(name, value)];
  const sides = value.map((entry: unknown) => (Array.isArray(entry) ? entry : [entry, entry]));
  if (sides.some((pair) => pair.length !== 2)) {
    refuse(name, value, "an integer or [before, after] for each axis");
  }
  return [0, 0, ...[0, 1].flatMap((side) => list(name, sides.map((pair) => pair[side])))];
}

export function device(name: string, value: unknown = "cpu"): number[] {
  const parts = /^(cpu|opencl|cuda|gl)(?::(\d{1,9}))?$/.exec(String(value));
  if (parts === null) refuse(name, value, '"cpu" or "gl"');
  return [choice(name, parts[1], BACKENDS), Number(parts[2] ?? 0)];
}

/** Each option as a field. A misspelt one would otherwise change the answer silently. */
export function request(options: unknown, spellings: Record<string, Spelling>, required: readonly string[] = []): Request {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    refuse("options", options, "an object");
  }
  const fields: Request = {};
  const known = Object.keys(spellings);
  for (const name in options) choice("an option", name, known);
  for (const name of known) {
    const value = (options as Record<string, unknown>)[name];
    if (value !== undefined || required.includes(name)) fields[name] = spellings[name](name, value);
  }
  return fields;
}
