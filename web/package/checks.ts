// Checks that an argument has the right JavaScript type, such as an integer or an array, and throws
// a RangeError that names the argument if not. Whether the value makes sense, such as an axis being
// in range, is checked later by the C++ library.

const MOST_AXES = 64;

export function refuse(name: string, value: unknown, allowed: string): never {
  const shown = JSON.stringify(value, (_, part: unknown) =>
    typeof part === "bigint" ? `${part}n` : Number.isNaN(part) ? "NaN" : part,
  );
  throw new RangeError(`${name} must be ${allowed}, not ${shown?.slice(0, 80)}`);
}

/** Returns the index of `value` in `choices`, or throws if it is not one of them. */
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

/**
 * Returns `value` if it is an array of up to MOST_AXES integers. Otherwise it throws an error that
 * names `name + part`, such as "x" + ".shape". The two are passed separately so that a valid call
 * spends no time joining strings.
 */
export function checkList(name: string, value: unknown, part = ""): readonly number[] {
  let isGood = Array.isArray(value) && value.length <= MOST_AXES;
  const list = value as readonly number[];
  for (let i = 0; isGood && i < list.length; ++i) isGood = Number.isSafeInteger(list[i]);
  return isGood ? list : refuse(name + part, value, `an array of up to ${MOST_AXES} integers`);
}
