// The script of the demo page. Whenever a setting or the picture changes, it runs three examples on
// the picture and draws their results: a segmentation mask, a search for peaks, and a pooling.

import * as argpeak from "../package/index.js";
import { CLASSES, segment } from "./mask.js";
import { drawMarked, drawMask, drawPooled, drawRinged, readPicture, starField } from "./pictures.js";
import type { Picture } from "./pictures.js";

const element = <T extends HTMLElement = HTMLElement>(id: string): T => document.getElementById(id) as T;
const field = (id: string): HTMLInputElement => element(id);

let picture = starField();
let latestFile: File | undefined;
let segmented: Picture | undefined;
let pending = 0;
const warmed = new Set<string>();

function show(id: string, text: string): void {
  Object.assign(element(id), { textContent: text, hidden: text === "" });
}

function positive(id: string, fallback: number): number {
  const value = field(id).value === "" ? fallback : field(id).valueAsNumber;
  if (Number.isSafeInteger(value) && value >= 1) return value;
  throw new Error(`The ${id} must be a whole number, 1 or more.`);
}

function pool(): void {
  const side = positive("window", NaN);
  const stride = positive("stride", side);
  const device = field("device").value;
  const operation = field("order").value === "max" ? argpeak.maxPool : argpeak.minPool;
  const options = { kernel: [side, side], stride, padding: "same", indexDtype: "int32", device } as const;
  const findWinners = (): argpeak.Tensor =>
    operation(picture.brightness, { ...options, returnIndices: true }).indices;

  // The first call on a device also compiles code, such as shaders, so it is left out of the time.
  if (!warmed.has(device)) findWinners();
  warmed.add(device);
  const start = performance.now();
  const winners = findWinners();
  const milliseconds = performance.now() - start;

  drawMarked(element("original"), picture, winners);
  drawPooled(element("pooled"), picture, winners);
  const { width, height } = picture.pixels;
  show("original-caption", `${picture.name}, ${width} × ${height}, with the winners marked`);
  show("pooled-caption", `Pooled to ${winners.shape[1]} × ${winners.shape[0]}, in the winners' colours`);
  const time = milliseconds < 0.1 ? "under 0.1" : milliseconds.toFixed(1);
  show("time", `Pooling took ${time} ms, copies included, on ${argpeak.describeDevice(device)}`);
}

/**
 * Finds the picture's brightest or darkest spots, and draws a ring around each. This ignores the
 * chosen device and runs in WebAssembly, because the WebGL2 back end cannot search for peaks.
 */
function ringPeaks(): void {
  const search = field("order").value === "max" ? argpeak.localMaxima : argpeak.localMinima;
  const distance = positive("window", NaN);
  const { coordinates } = search(picture.brightness, { distance, k: positive("peaks", NaN), indexDtype: "int32" });
  drawRinged(element("ringed"), picture, coordinates);
  const count = coordinates.shape[0];
  show("ringed-caption", `${picture.name}: ${count} ${count === 1 ? "peak" : "peaks"}, at least ${distance} pixels apart`);
}

/** No setting affects the mask, so it is made and timed once for each picture. */
function showMask(): void {
  if (segmented === picture) return;
  const { labels, scoresShape, seconds, loopSeconds } = segment(picture);
  segmented = picture;
  drawMask(element("mask"), labels, CLASSES);
  const [ours, loop] = [seconds, loopSeconds].map((time) => Number((1000 * time).toPrecision(2)));
  const scores = `${scoresShape[2]} × ${scoresShape[1]} scores for each of ${CLASSES} colours`;
  const times = `argpeak took ${ours} ms, and a plain loop ${loop} ms`;
  show("mask-caption", `A mask of ${labels.shape[1]} × ${labels.shape[0]}, from ${scores}. ${times}.`);
}

/**
 * Resolves once the browser has painted a frame. The examples block the page while they run, so
 * update() waits for this first. Otherwise its "Working…" message would never be seen.
 */
function painted(): Promise<void> {
  return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}

async function update(file?: File): Promise<void> {
  ++pending;
  element("results").setAttribute("aria-busy", "true");
  show("time", "Working…");
  try {
    if (file !== undefined) {
      latestFile = file;
      const read = await readPicture(file);
      if (file !== latestFile) return;
      picture = read;
    }
    await painted();
    showMask();
    ringPeaks();
    pool();
    show("problem", "");
  } catch (error) {
    show("problem", (error as Error).message);
    show("time", "");
  } finally {
    element("results").setAttribute("aria-busy", `${--pending > 0}`);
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
