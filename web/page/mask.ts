// The demo page's example of argmaxResized, which turns low-resolution class scores into a mask
// with a class for each pixel. The scores would normally come from a neural network. The page has
// none, so it makes up scores from the picture's colours. It also times argpeak against a plain
// loop.

import { argmaxResized as plainLoop } from "../bench/model_loops.js";
import { race } from "../bench/timing.js";
import * as argpeak from "../package/index.js";
import { shrunk } from "./pictures.js";
import type { Picture } from "./pictures.js";

/**
 * The sizes imitate the segmentation model DeepLab on the PASCAL VOC data set: 21 classes, and one
 * score for each class in every cell of 8 x 8 pixels.
 */
export const CLASSES = 21;
const CELL = 8;
/**
 * The most pixels along a side of the mask. At a photograph's full size, the plain JavaScript loop
 * that argpeak is timed against would freeze the page for seconds.
 */
const LONGEST_SIDE = 640;

export interface Mask {
  /** The class of each pixel. */
  labels: argpeak.Tensor;
  scoresShape: number[];
  seconds: number;
  loopSeconds: number;
}

/**
 * Makes up scores of the shape [CLASSES, rows, columns] from the shrunk picture, whose pixels are
 * the cells. Each class takes the colour of one cell, at even steps from the darkest cell to the
 * lightest. A class's score in a cell is minus the squared distance between their two colours.
 */
function scoresOf(cells: ImageData): Float32Array {
  const rgba = cells.data;
  const count = rgba.length / 4;
  const lightness = (cell: number): number => rgba[4 * cell] + rgba[4 * cell + 1] + rgba[4 * cell + 2];
  const darkestFirst = Array.from({ length: count }, (_, cell) => cell).sort((a, b) => lightness(a) - lightness(b));
  return Float32Array.from({ length: CLASSES * count }, (_, at) => {
    const label = Math.floor(at / count);
    const own = darkestFirst[Math.floor(((label + 0.5) / CLASSES) * count)];
    const gap = (channel: number): number => rgba[4 * (at % count) + channel] - rgba[4 * own + channel];
    return -(gap(0) ** 2 + gap(1) ** 2 + gap(2) ** 2);
  });
}

export function segment(picture: Picture): Mask {
  const { width, height } = picture.pixels;
  const scale = Math.min(LONGEST_SIDE / Math.max(width, height), 1);
  const size = [height, width].map((length) => Math.max(Math.round(length * scale), 1));
  const [rows, columns] = size.map((length) => Math.ceil(length / CELL));
  const scores = { data: scoresOf(shrunk(picture, columns, rows)), dims: [CLASSES, rows, columns], type: "float32" };
  const findLabels = (): argpeak.Tensor => argpeak.argmaxResized(scores, { size, indexDtype: "uint8" });
  const [seconds, loopSeconds] = race([findLabels, () => plainLoop(scores.data, scores.dims, size)], 2);
  return { labels: findLabels(), scoresShape: scores.dims, seconds, loopSeconds };
}
