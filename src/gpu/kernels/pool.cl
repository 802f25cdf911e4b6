// Pooling, with an item for each window, and unpooling, with an item for each element of its
// result. Items are numbered in memory order, so neighbours read and write side by side.

#define EACH_AXIS _Pragma("unroll") for (int a = 0; a < 3; ++a)

/// Tap t lies at origin + t * dilation, and those from begin to end are in the input.
typedef struct {
  i64 origin;
  i64 begin;
  i64 end;
} Taps;

FUNCTION i64 divide_up(i64 a, i64 b) { return a <= 0 ? 0 : b == 1 ? a : divide(a - 1, b) + 1; }

FUNCTION Taps taps_of(const GpuAxis* axis, i64 window) {
  Taps taps;
  if (axis->is_adaptive) {
    taps.origin = divide(window * axis->length, axis->outputs);
    taps.begin = 0;
    taps.end = divide_up((window + 1) * axis->length, axis->outputs) - taps.origin;
  } else {
    taps.origin = window * axis->stride - axis->before;
    taps.begin = divide_up(-taps.origin, axis->dilation);
    const i64 within = divide_up(axis->length - taps.origin, axis->dilation);
    taps.end = LESSER(within, axis->kernel_size);
  }
  return taps;
}

FUNCTION i64 index_along(const GpuAxis* axis, i64 coordinate, i64 tap) {
  return coordinate * axis->origin_weight + tap * axis->tap_weight;
}

/// The item's plane, and its place along the three spatial axes.
FUNCTION GpuLoop locate(const PoolParameters* p, i64 item, i64* point) {
  GpuLoop place = p->grid.origin;
  EACH_LOOP(p->grid) {
    const i64 digit = take_digit(&item, p->grid.loops[i].length);
    move_along(&place, &p->grid.loops[i], digit);
    EACH_AXIS point[a] = p->axes[a].loop == i ? digit : point[a];
  }
  return place;
}

KERNEL pool(PARAMETERS(PoolParameters) p, GLOBAL const Byte* x, GLOBAL Byte* values,
            GLOBAL Byte* indices, GLOBAL Byte* unused) {
  const i64 item = p.grid.first_item + global_id();
  if (item >= p.grid.items) return;
  i64 window[3] = {0, 0, 0};
  GpuLoop place = locate(&p, item, window);
  Taps taps[3];
  bool is_empty = false;
  EACH_AXIS {
    taps[a] = taps_of(&p.axes[a], window[a]);
    is_empty |= taps[a].begin >= taps[a].end;
    place.output[0] += window[a] * p.axes[a].output[0];
    place.output[1] += window[a] * p.axes[a].output[1];
  }

  const Encoder encoder = encoder_of(&p.key);
  const bool aligned = is_aligned(x, p.grid.input_bits, WIDTH);
  const bool prefers_last = p.prefers_last != 0;
  Key best = LOWEST_KEY;
  Key winner = (Key)p.worst;
  i64 index = -1;
  for (i64 tz = taps[0].begin; tz < taps[0].end && !is_empty; ++tz) {
    const i64 z = taps[0].origin + tz * p.axes[0].dilation;
    for (i64 ty = taps[1].begin; ty < taps[1].end; ++ty) {
      const i64 y = taps[1].origin + ty * p.axes[1].dilation;
      GLOBAL const Byte* row = x + place.input + z * p.axes[0].input + y * p.axes[1].input;
      const i64 row_index =
          place.ordinal + index_along(&p.axes[0], z, tz) + index_along(&p.axes[1], y, ty);
      for (i64 tx = taps[2].begin; tx < taps[2].end; ++tx) {
        const i64 column = taps[2].origin + tx * p.axes[2].dilation;
        const Key element = load_element(row + column * p.axes[2].input, aligned);
        const Key key = key_of(encoder, element);
        if (key > best || index < 0 || (prefers_last && key == best)) {
          best = key;
          winner = element;
          index = row_index + index_along(&p.axes[2], column, tx);
        }
      }
    }
  }

  store_element(values + place.output[0], is_aligned(values, p.grid.output_bits[0], WIDTH),
                value_of(&p.values, winner));
  const int index_width = (int)p.index_width;
  if (index_width == 0) return;
  store_integer(indices + place.output[1], index_width,
                is_aligned(indices, p.grid.output_bits[1], index_width),
                is_omitted(&p.values, winner) ? -1 : index);
}

#if WIDTH == 8 && HAS_DOUBLE
typedef double Sum;
#define ADDEND(overlap, element) as_double(element)
#define ROUNDED(overlap, sum) as_long(sum)
#elif WIDTH == 2 || WIDTH == 4
typedef float Sum;
// bfloat16 in the top bits is already a float32.
#define ADDEND(overlap, element)                                                     \
  ((overlap) == kAddFloat16 ? from_half((unsigned short)((Unsigned)(element) >> 16)) \
                            : as_float((Unsigned)(element)))
#define ROUNDED rounded

FUNCTION Key rounded(i64 overlap, float sum) {
  if (overlap == kAddFloat16) return (Key)((Unsigned)to_half(sum) << 16);
  const Unsigned bits = as_uint(sum);
  if (overlap == kAddFloat) return (Key)bits;
  return (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC00000 : (Key)(bits + 0x7FFF + (bits >> 16 & 1));
}
#else
// The host never asks these for a sum.
typedef int Sum;
#define ADDEND(overlap, element) 0
#define ROUNDED(overlap, sum) 0
#endif

/// The window's tap at the coordinate, or -1 if it has none there.
FUNCTION i64 tap_at(const GpuAxis* axis, i64 window, i64 coordinate) {
  if (axis->is_adaptive) return 0;
  const i64 distance = coordinate + axis->before - window * axis->stride;
  const i64 tap = axis->dilation == 1 ? distance : divide(distance, axis->dilation);
  return tap * axis->dilation == distance ? tap : -1;
}

/// Gathers from the windows that cover the element, in C order, so no atomics are needed.
KERNEL unpool(PARAMETERS(PoolParameters) p, GLOBAL Byte* out, GLOBAL const Byte* values,
              GLOBAL const Byte* indices, GLOBAL Byte* unused) {
  const i64 item = p.grid.first_item + global_id();
  if (item >= p.grid.items) return;
  i64 point[3] = {0, 0, 0};
  GpuLoop place = locate(&p, item, point);
  i64 begin[3];
  i64 end[3];
  EACH_AXIS {
    const GpuAxis* axis = &p.axes[a];
    place.input += point[a] * axis->input;
    if (axis->is_adaptive) {
      begin[a] = divide(point[a] * axis->outputs, axis->length);
      end[a] = divide_up((point[a] + 1) * axis->outputs, axis->length);
    } else {
      begin[a] = divide_up(point[a] + axis->before - (axis->kernel_size - 1) * axis->dilation,
                           axis->stride);
      const i64 started = divide_up(point[a] + axis->before + 1, axis->stride);
      end[a] = LESSER(started, axis->outputs);
    }
  }

  const int index_width = (int)p.index_width;
  const bool values_aligned = is_aligned(values, p.grid.output_bits[0], WIDTH);
  const bool indices_aligned = is_aligned(indices, p.grid.output_bits[1], index_width);
  Key last = 0;
  Sum sum = 0;
  i64 window[3];
  for (window[0] = begin[0]; window[0] < end[0]; ++window[0]) {
    for (window[1] = begin[1]; window[1] < end[1]; ++window[1]) {
      for (window[2] = begin[2]; window[2] < end[2]; ++window[2]) {
        GpuLoop at = place;
        bool is_tap = true;
        EACH_AXIS {
          const i64 tap = tap_at(&p.axes[a], window[a], point[a]);
          is_tap &= tap >= 0;
          at.ordinal += index_along(&p.axes[a], point[a], tap);
          at.output[0] += window[a] * p.axes[a].output[0];
          at.output[1] += window[a] * p.axes[a].output[1];
        }
        if (!is_tap ||
            load_integer(indices + at.output[1], index_width, indices_aligned) != (u64)at.ordinal)
          continue;
        last = load_element(values + at.output[0], values_aligned);
        sum += ADDEND(p.overlap, last);
      }
    }
  }
  store_element(out + place.input, is_aligned(out, p.grid.input_bits, WIDTH),
                p.overlap == kKeepLast ? last : ROUNDED(p.overlap, sum));
}
