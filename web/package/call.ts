// Makes a JavaScript function from the module's description of an operation.

import { checkChoice, refuse } from "./checks.js";
import * as native from "./native.js";
import { Request } from "./request.js";
import { SPELLINGS } from "./spelling.js";
import type { Spelling } from "./spelling.js";
import { DeviceArray, tensorsOf } from "./tensors.js";

export interface ResultForm {
  /** The keys of the object that holds two results. */
  pair?: readonly string[];
  /** The option that asks for the second result, if there is not always one. */
  pairOption?: string;
  /** Whether results are DeviceArrays even for an input on the host. */
  keepsResults?: boolean;
}

interface Argument extends native.Parameter {
  /** Its place in the operation's bind(). */
  place: number;
  write: Spelling;
}

type Options = Record<string, unknown>;
const NO_OPTIONS: Options = {};

function argumentOf(parameter: native.Parameter, place: number): Argument {
  const { name, role, spelling, choices, takesNull } = parameter;
  const write = SPELLINGS[spelling];
  if (write === undefined) throw new Error(`the C++ type of ${name} needs a spelling in describer.h and spelling.ts`);
  return { name, role, spelling, choices, takesNull, place, write };
}

function write(request: Request, argument: Argument, value: unknown): void {
  if (argument.role === "option" && (value === undefined || (value === null && argument.takesNull))) return;
  request.begin(argument.place);
  argument.write(request, argument.name, value, argument.choices);
}

/** `name` is that of a row in operations.cc. */
export function operation<Signature>(name: string, { pair, pairOption, keepsResults }: ResultForm = {}): Signature {
  const number = Object.keys(native.DESCRIPTION.operations).indexOf(name);
  const all = native.DESCRIPTION.operations[name].map(argumentOf);
  const positional = all.filter(({ role }) => role === "positional");
  const named = all.filter(({ role }) => role !== "positional");
  const required = named.filter(({ role }) => role === "required");
  const byName = new Map(named.map((argument) => [argument.name, argument]));

  /** It visits only the options that were given, so that the others cost nothing. */
  function writeOptions(request: Request, options: Options): void {
    for (const key in options) {
      // A misspelt option would otherwise change the answer silently.
      const argument = byName.get(key) ?? named[checkChoice("an option", key, [...byName.keys()])];
      write(request, argument, options[key]);
    }
    // The loop above does not see the getters of a class.
    for (const argument of options.constructor === Object ? required : named) {
      if (!request.has(argument.place)) write(request, argument, options[argument.name]);
    }
  }

  function call(...given: unknown[]): unknown {
    const last = named.length === 0 ? undefined : given[positional.length];
    const options = last === undefined ? NO_OPTIONS : (last as Options);
    if (typeof options !== "object" || options === null || Array.isArray(options)) refuse("options", options, "an object");
    const names = pairOption === undefined || options[pairOption] ? pair : undefined;
    const needHandles = keepsResults ?? given[0] instanceof DeviceArray;
    const request = new Request(names);
    let results: native.Result[];
    try {
      request.open(all.length);
      writeOptions(request, options);
      for (let i = 0; i < positional.length; ++i) write(request, positional[i], given[i]);
      results = request.perform(number, needHandles);
    } finally {
      request.close();
    }
    if (results.length === 0) return options.out;
    const tensors = needHandles ? results.map((result) => new DeviceArray(result)) : tensorsOf(results);
    if (names === undefined) return tensors[0];
    const both: Options = {};
    both[names[0]] = tensors[0];
    both[names[1]] = tensors[1];
    return both;
  }

  return Object.defineProperty(call, "name", { value: name }) as Signature;
}
