// The first pass of a pooling. Each fragment finds the best element of one window. A window with
// more than `steps` elements is cut into `parts`, with a fragment for each, and merge.glsl combines
// those. A tap is one position within a window. Of equal elements, the one with the lowest ordinal
// wins. The ordinal is the element's index, negated if the last of equal elements should win.

// The x, y and z of each uniform below are for depth, height and width. They are the fields of
// SpatialAxis in core/pool_plan.h. For example, `before` is the padding in front of the input.
uniform ivec3 lengths;
uniform ivec3 outputs;
uniform ivec3 kernel;
uniform ivec3 stride;
uniform ivec3 dilation;
uniform ivec3 before;
uniform ivec3 is_adaptive;
uniform ivec3 input_stride;
// How much the ordinal grows with an element's coordinate in the input (origin_weight), and with
// its tap's number in the window (tap_weight). An index counts one or the other, so one weight is
// 0.
uniform ivec3 origin_weight;
uniform ivec3 tap_weight;

ivec3 divide_up(ivec3 a, ivec3 b) { return (max(a, 0) + b - 1) / b; }

int weighted(ivec3 a, ivec3 weights) { return a.x * weights.x + a.y * weights.y + a.z * weights.z; }

void main() {
  int item = fragment_number();
  if (item >= items) discard;
  ivec3 window;
  ivec2 plane = locate(first_result + item / parts, window);

  // Along each axis, tap t lies at the coordinate corner + t * dilation. The `counts` taps from tap
  // `begin` on lie in the input, and the others lie in the padding.
  ivec3 is_regular = 1 - is_adaptive;
  ivec3 corner = is_regular * (window * stride - before) + is_adaptive * window * lengths / outputs;
  ivec3 begin = divide_up(-corner, dilation);
  ivec3 end = is_regular * min(divide_up(lengths - corner, dilation), kernel) +
              is_adaptive * (divide_up(is_adaptive * (window + 1) * lengths, outputs) - corner);
  ivec3 counts = max(end - begin, 0);

  int number = item % parts * steps;
  int count = min(steps, counts.x * counts.y * counts.z - number);
  ivec3 bases = max(counts, 1);
  ivec3 tap = ivec3(number / (bases.y * bases.z), number / bases.z % bases.y, number % bases.z);

  start();
  for (int i = 0; i < count; ++i) {
    ivec3 point = corner + (begin + tap) * dilation;
    // Even if no indices are wanted, a tie decides which bits are reported, as between -0 and +0 or
    // two NaNs. The ordinal is then the count of taps so far, negated if the last one should win.
    int ordinal = holds_indices.y == 0 ? index_of_ordinal.y * (number + i)
                                       : plane.y + weighted(point, origin_weight) +
                                             weighted(begin + tap, tap_weight);
    compete(winners[0], 0, load_element(plane.x + weighted(point, input_stride)), ordinal);
    if (++tap.z == counts.z) tap = ivec3(tap.x, tap.y + 1, 0);
    if (tap.y == counts.y) tap = ivec3(tap.x + 1, 0, 0);
  }
  finish();
}
