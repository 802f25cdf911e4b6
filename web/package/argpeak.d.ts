// What Emscripten makes of binding.cc.

export interface Wasm {
  /** It is replaced whenever the memory grows. */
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
