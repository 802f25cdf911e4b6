// The types of argpeak.js, the loader that Emscripten generates for the WebAssembly module. The
// _argpeak_ functions are defined in web/binding.cc.

export interface Wasm {
  /**
   * The module's memory. Emscripten replaces this array whenever the memory grows, so do not keep
   * it across a call that may allocate.
   */
  readonly HEAPU8: Uint8Array;
  UTF8ToString(address: number): string;
  _malloc(bytes: number): number;
  _free(address: number): void;
  _argpeak_reply(): number;
  _argpeak_text(): number;
  _argpeak_release(handle: number): void;
  _argpeak_describe(): void;
  _argpeak_perform(operation: number, request: number, needHandles: number): number;
}

export default function start(settings: {
  instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void): object;
}): Promise<Wasm>;
