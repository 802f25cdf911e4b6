// The general kernel for unpooling and for the gradient of pooling. Both send each window's value
// to the element that the window's index names. Where several windows name one element, unpooling
// keeps the last value, and a gradient adds them up. The parameter `overlap` says which.
//
// Each GPU thread (an item) takes one element of the result. It visits the windows that cover the
// element, in C order, and gathers the values whose index names it. No two items write the same
// element, so no atomics are needed. What has been gathered is held as raw bits, in the integer
// type Key. A tap is one position within a window, and its ordinal is the index that names it.

/// Converts a window's value to the bits that gather() takes. Gradients of 2 bytes are summed as
/// float32, but only float16 needs converting: a value is loaded into the top bits of a word, where
/// a bfloat16 is already a valid float32.
FUNCTION Key term_of(int overlap, Key value) {
  if (WIDTH != 2 || overlap != kAddFloat16) return value;
  return (Key)as_uint(from_half((unsigned short)((Unsigned)value >> 16)));
}

FUNCTION Key gather(int overlap, Key so_far, Key term) {
#if WIDTH == 8 && HAS_DOUBLE
  if (overlap != kKeepLast) return as_long(as_double(so_far) + as_double(term));
#elif WIDTH == 2 || WIDTH == 4
  if (overlap != kKeepLast) return (Key)as_uint(as_float(so_far) + as_float(term));
#endif
  return term;
}

FUNCTION Key rounded(int overlap, Key gathered) {
  if (WIDTH != 2 || overlap == kKeepLast) return gathered;
  const unsigned int bits = (unsigned int)gathered;
  if (overlap == kAddFloat16) return (Key)((unsigned int)to_half(as_float(bits)) << 16);
  // Round the float32 sum to the nearest bfloat16, ties to even. The caller stores the top 16 bits.
  return (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC00000 : (Key)(bits + 0x7FFF + (bits >> 16 & 1));
}

/// The windows from `begin` to end - 1 along one axis are those whose extent includes a given
/// coordinate. With dilation, the coordinate may still fall between two taps of such a window.
typedef struct {
  Int begin;
  Int end;
} Covers;

FUNCTION Covers covers_of(const GpuAxis* axis, Int coordinate) {
  const Int outputs = (Int)axis->outputs.value;
  Covers covers;
  if ((int)axis->is_adaptive != 0) {
    covers.begin = quotient(coordinate * outputs, &axis->length);
    covers.end = divided_up((coordinate + 1) * outputs, &axis->length);
  } else {
    const Int padded = coordinate + (Int)axis->before;
    const Int reach = ((Int)axis->kernel_size - 1) * (Int)axis->dilation.value;
    covers.begin = divided_up(padded - reach, &axis->stride);
    const Int started = divided_up(padded + 1, &axis->stride);
    covers.end = min(started, outputs);
  }
  return covers;
}

/// Moves `place` along one axis to a window's value and index, and adjusts its ordinal to the index
/// that this window would report for the element at `coordinate`. Returns false if dilation makes
/// the window skip that element.
FUNCTION bool move_to_cover(Place* place, const GpuAxis* axis, Int window, Int coordinate) {
  move_to_window(place, axis, window);
  if ((int)axis->is_adaptive != 0) return true;
  Int tap = coordinate + (Int)axis->before - window * (Int)axis->stride.value;
  const Int past_tap = take_digit(&tap, &axis->dilation);
  place->ordinal += tap * (Int)axis->tap_weight;
  return past_tap == 0;
}

/// Unpools windows of any shape, with one item for each element of the result.
KERNEL(unpool_elements)(ARGUMENTS(PoolParameters)) {
  START(PoolParameters);
  const Int item = item_number(&p->grid);
  if (item >= (Int)p->items) return;
  Int point[3];
  Place place = locate(p, item, kZ, point);
  Covers covers[3];
  EACH(a, 3) {
    move_to_element(&place, &p->axes[a], point[a]);
    covers[a] = covers_of(&p->axes[a], point[a]);
  }

  const int overlap = (int)p->overlap;
  Key gathered = 0;
#pragma unroll 1
  for (Int z = covers[kZ].begin; z < covers[kZ].end; ++z) {
    Place slice = place;
    if (!move_to_cover(&slice, &p->axes[kZ], z, point[kZ])) continue;
#pragma unroll 1
    for (Int y = covers[kY].begin; y < covers[kY].end; ++y) {
      Place row = slice;
      if (!move_to_cover(&row, &p->axes[kY], y, point[kY])) continue;
#pragma unroll 1
      for (Int x = covers[kX].begin; x < covers[kX].end; ++x) {
        Place at = row;
        if (!move_to_cover(&at, &p->axes[kX], x, point[kX])) continue;
        const u64 index = load_integer(memory.output[1] + at.output[1],
                                       (int)p->reporting.index_width[1], IS_ALIGNED(p));
        if (index != (u64)at.ordinal) continue;
        const Key value = load_element(memory.output[0] + at.output[0], IS_ALIGNED(p));
        gathered = gather(overlap, gathered, term_of(overlap, value));
      }
    }
  }
  store_element(memory.input + place.input, IS_ALIGNED(p), rounded(overlap, gathered));
}
