// The page's controls and messages.

import * as argpeak from "../package/index.js";
import { drawMarked, drawPooled, readPicture, starField } from "./pictures.js";

const element = <T extends HTMLElement = HTMLElement>(id: string): T => document.getElementById(id) as T;
const field = (id: string): HTMLInputElement => element(id);

let picture = starField();
let latestFile: File | undefined;
const warmed = new Set<string>();

function show(id: string, text: string): void {
  Object.assign(element(id), { textContent: text, hidden: text === "" });
}

function positive(id: string, fallback: number): number {
  const value = field(id).value === "" ? fallback : field(id).valueAsNumber;
  if (Number.isSafeInteger(value) && value >= 1) return value;
  throw new Error(`The ${id} must be a whole number of pixels, 1 or more.`);
}

function pool(): void {
  const side = positive("window", NaN);
  const stride = positive("stride", side);
  const device = field("device").value;
  const operation = field("order").value === "max" ? argpeak.maxPool : argpeak.minPool;
  const options = { kernel: [side, side], stride, padding: "same", indexDtype: "int32", device } as const;
  const findWinners = (): argpeak.Tensor =>
    operation(picture.brightness, { ...options, returnIndices: true }).indices;

  if (!warmed.has(device)) findWinners(); // The first call also compiles.
  warmed.add(device);
  const start = performance.now();
  const winners = findWinners();
  const milliseconds = performance.now() - start;

  drawMarked(element("original"), picture, winners);
  drawPooled(element("pooled"), picture, winners);
  const { width, height } = picture.pixels;
  show("original-caption", `${picture.name}, ${width} × ${height}, with the winners marked`);
  show("pooled-caption", `Pooled to ${winners.shape[1]} × ${winners.shape[0]}, in the winners' colours`);
  const time = milliseconds < 0.1 ? "Under 0.1" : milliseconds.toFixed(1);
  show("time", `${time} ms, copies included, on ${argpeak.describeDevice(device)}`);
}

async function update(file?: File): Promise<void> {
  try {
    if (file !== undefined) {
      latestFile = file;
      const read = await readPicture(file);
      if (file !== latestFile) return;
      picture = read;
    }
    pool();
    show("problem", "");
  } catch (error) {
    show("problem", (error as Error).message);
  }
}

if (!argpeak.devices().includes("gl:0")) {
  element<HTMLSelectElement>("device").options[1].disabled = true;
  show("notice", "WebGL2 is missing or turned off in this browser, so only WebAssembly can run.");
}

element("settings").addEventListener("submit", (event) => event.preventDefault());
element("settings").addEventListener("change", () => {
  const file = field("file").files?.[0];
  field("file").value = "";
  void update(file);
});
for (const kind of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") void update(event.dataTransfer?.files[0]);
  });
}
void update();
