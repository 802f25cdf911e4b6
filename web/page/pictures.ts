// Loads the demo page's pictures, and draws argpeak's results on canvases. The page pools a
// picture's brightness. A window's winner is its brightest or darkest pixel, and a tensor of
// `winners` holds that pixel's index (row * width + column) for each window.

import type { Tensor } from "../package/index.js";

export interface Picture {
  name: string;
  pixels: ImageData;
  brightness: Tensor;
}

function sized(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  if (context === null) throw new Error(`This browser cannot draw ${width} × ${height} pixels.`);
  return context;
}

function pictureOf(name: string, context: CanvasRenderingContext2D): Picture {
  const { width, height } = context.canvas;
  const pixels = context.getImageData(0, 0, width, height);
  const rgba = pixels.data;
  const data = new Uint8Array(width * height);
  for (let i = 0; i < data.length; ++i) {
    data[i] = (54 * rgba[4 * i] + 183 * rgba[4 * i + 1] + 19 * rgba[4 * i + 2]) >> 8;
  }
  return { name, pixels, brightness: { data, shape: [height, width], dtype: "uint8" } };
}

export async function readPicture(file: File): Promise<Picture> {
  const image = new Image();
  image.src = URL.createObjectURL(file);
  try {
    await image.decode();
  } catch {
    throw new Error(`${file.name} is not an image that this browser can read.`);
  } finally {
    URL.revokeObjectURL(image.src);
  }
  if (image.width * image.height === 0) throw new Error(`${file.name} has no pixels.`);
  const context = sized(document.createElement("canvas"), image.width, image.height);
  // Draw the image over white, so that a transparent pixel counts as the colour that is shown.
  context.fillStyle = "white";
  context.fillRect(0, 0, image.width, image.height);
  context.drawImage(image, 0, 0);
  return pictureOf(file.name, context);
}

/** Draws the picture of stars that the page shows until the user chooses a file. */
export function starField(): Picture {
  const context = sized(document.createElement("canvas"), 640, 432);
  context.fillStyle = "#0a0e1c";
  context.fillRect(0, 0, 640, 432);
  let seed = 7;
  const random = (): number => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let i = 0; i < 900; ++i) {
    const [x, y, hue] = [640 * random(), 432 * random(), random() < 0.5 ? 35 : 215];
    const radius = i < 14 ? 180 : 1 + 9 * random() ** 9;
    const glow = context.createRadialGradient(x, y, 0, x, y, radius);
    glow.addColorStop(0, i < 14 ? `hsla(${hue + 40 * i}, 70%, 50%, 0.2)` : `hsl(${hue}, 90%, 85%)`);
    glow.addColorStop(1, "transparent");
    context.fillStyle = glow;
    context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  }
  return pictureOf("A drawn star field", context);
}

/** Draws the pooled picture: one pixel for each window, in the colour of that window's winner. */
export function drawPooled(canvas: HTMLCanvasElement, picture: Picture, winners: Tensor): void {
  const [height, width] = winners.shape;
  const colours = new Uint32Array(picture.pixels.data.buffer);
  const pooled = Uint32Array.from(winners.data as Int32Array, (index) => colours[index]);
  const image = new ImageData(new Uint8ClampedArray(pooled.buffer), width, height);
  sized(canvas, width, height).putImageData(image, 0, 0);
}

export function drawMarked(canvas: HTMLCanvasElement, picture: Picture, winners: Tensor): void {
  const { width, height, data } = picture.pixels;
  const marked = new ImageData(data.slice(), width, height);
  const colours = new Uint32Array(marked.data.buffer);
  // Each winner is marked by a square that extends `reach` pixels to each side. The square grows
  // with the distance between windows, so that it stays visible when a large picture is scaled
  // down.
  const reach = Math.round(Math.min(width / winners.shape[1] / 12, Math.max(width, height) / 300));
  for (const index of winners.data as Int32Array) {
    const [x, y] = [index % width, Math.floor(index / width)];
    for (let row = Math.max(y - reach, 0); row <= Math.min(y + reach, height - 1); ++row) {
      const first = row * width + Math.max(x - reach, 0);
      colours.fill(0xff6e3cff, first, row * width + Math.min(x + reach + 1, width));
    }
  }
  sized(canvas, width, height).putImageData(marked, 0, 0);
  canvas.style.imageRendering = width < canvas.clientWidth ? "pixelated" : "auto";
}

/**
 * Draws the picture with a ring around each peak. `coordinates` has a [row, column] for each peak.
 */
export function drawRinged(canvas: HTMLCanvasElement, picture: Picture, coordinates: Tensor): void {
  const { width, height } = picture.pixels;
  const context = sized(canvas, width, height);
  context.putImageData(picture.pixels, 0, 0);
  const radius = Math.max(width, height) / 70;
  const places = coordinates.data as Int32Array;
  Object.assign(context, { strokeStyle: "#3cdc8c", lineWidth: radius / 4.5 });
  for (let i = 0; i < places.length; i += 2) {
    context.beginPath();
    context.arc(places[i + 1] + 0.5, places[i] + 0.5, radius, 0, 2 * Math.PI);
    context.stroke();
  }
}

/** Returns the picture's pixels, scaled down smoothly to `width` by `height`. */
export function shrunk(picture: Picture, width: number, height: number): ImageData {
  const whole = sized(document.createElement("canvas"), picture.pixels.width, picture.pixels.height);
  whole.putImageData(picture.pixels, 0, 0);
  const context = sized(document.createElement("canvas"), width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(whole.canvas, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

/**
 * Draws a segmentation mask, where `labels` has each pixel's class. The classes' colours run from
 * dark blue, for class 0, to yellow.
 */
export function drawMask(canvas: HTMLCanvasElement, labels: Tensor, classes: number): void {
  const [height, width] = labels.shape;
  const palette = Array.from({ length: classes }, (_, label) => {
    const share = label / (classes - 1);
    return [20 + 235 * share ** 2, 24 + 210 * share, 90 + 300 * share * (1 - share), 255];
  });
  const colours = new Uint32Array(Uint8ClampedArray.from(palette.flat()).buffer);
  const pixels = Uint32Array.from(labels.data as Uint8Array, (label) => colours[label]);
  sized(canvas, width, height).putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width, height), 0, 0);
}
