// Checks of the JavaScript type of a value. The library checks whether the value makes sense.

const MOST_AXES = 64;

export function refuse(name: string, value: unknown, allowed: string): never {
  const shown = JSON.stringify(value, (_, part: unknown) =>
    typeof part === "bigint" ? `${part}n` : Number.isNaN(part) ? "NaN" : part,
  );
  throw new RangeError(`${name} must be ${allowed}, not ${shown?.slice(0, 80)}`);
}

/** Returns the value's place among the choices. */
export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): number {
  const place = choices.indexOf(value);
  return place >= 0 ? place : refuse(name, value, `one of ${JSON.stringify(choices)}`);
}

export function checkInteger(name: string, value: unknown): number {
  return Number.isSafeInteger(value) ? (value as number) : refuse(name, value, "an integer");
}

export function checkNumber(name: string, value: unknown): number {
  return typeof value === "number" ? value : refuse(name, value, "a number");
}

/** `part` follows the name in a message. It is apart, so that a good call joins no strings. */
export function checkList(name: string, value: unknown, part = ""): readonly number[] {
  let isGood = Array.isArray(value) && value.length <= MOST_AXES;
  const list = value as readonly number[];
  for (let i = 0; isGood && i < list.length; ++i) isGood = Number.isSafeInteger(list[i]);
  return isGood ? list : refuse(name + part, value, `an array of up to ${MOST_AXES} integers`);
}
