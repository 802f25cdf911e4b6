// The general pooling kernels, which find the best element (the winner) of each window. An item is
// one GPU thread. A tap is one position within a window, and a tap's ordinal is the index that is
// reported for it. Taps are compared in C order, and the first of equal elements wins. A strip is a
// run of windows, one below the other, that one item handles.

/// One window along one axis. Tap t lies at the coordinate origin + t * dilation. The taps from
/// `begin` to end - 1 lie in the input, and the others lie in the padding.
typedef struct {
  Int origin;
  Int begin;
  Int end;
} Taps;

/// Returns the taps of window number `window` along one axis, extended by `more` taps at the end.
/// pool_sliding uses `more` to get one range that covers all the windows of a strip.
FUNCTION Taps taps_of(const GpuAxis* axis, Int window, Int more) {
  const Int length = (Int)axis->length.value;
  Taps taps;
  if ((int)axis->is_adaptive != 0) {
    taps.origin = quotient(window * length, &axis->outputs);
    taps.begin = 0;
    taps.end = divided_up((window + 1) * length, &axis->outputs) - taps.origin;
  } else {
    taps.origin = window * (Int)axis->stride.value - (Int)axis->before;
    taps.begin = divided_up(-taps.origin, &axis->dilation);
    const Int within = divided_up(length - taps.origin, &axis->dilation);
    taps.end = min(within, (Int)axis->kernel_size + more);
  }
  return taps;
}

FUNCTION void move_to_tap(Place* place, const GpuAxis* axis, Taps taps, Int tap) {
  move_to_element(place, axis, taps.origin + tap * (Int)axis->dilation.value);
  place->ordinal += tap * (Int)axis->tap_weight;
}

/// Returns the better of two winners, or `a` if they are equal. Either may be no_winner().
FUNCTION Winner first_best(Winner a, Winner b) {
  return second_if(((Key)b.key > (Key)a.key) | ((Int)a.ordinal == NO_ORDINAL), a, b);
}

/// The taps of a window, or of a strip of windows, at one depth.
typedef struct {
  /// The address and the ordinal of the first tap that is not padding.
  GLOBAL const Byte* input;
  Int ordinal;
  /// `steps` are distances in input bytes, and `weights` are the same distances in ordinal. Entry 0
  /// leads to the next tap of a row, and entry 1 to the next row.
  Int steps[2];
  Int weights[2];
  Int count;
  Taps rows;
} Slice;

FUNCTION Slice slice_of(const PoolParameters* p, Memory memory, Place place, const Taps* taps,
                        Int z) {
  Slice slice;
  move_to_tap(&place, &p->axes[kZ], taps[kZ], z);
  EACH(i, 2) {
    const GpuAxis* axis = &p->axes[kX - i];
    move_to_tap(&place, axis, taps[kX - i], taps[kX - i].begin);
    slice.steps[i] = (Int)axis->dilation.value * (Int)axis->step.input;
    slice.weights[i] = (Int)axis->dilation.value * (Int)axis->step.ordinal + (Int)axis->tap_weight;
  }
  slice.input = memory.input + place.input;
  slice.ordinal = place.ordinal;
  slice.count = taps[kX].end - taps[kX].begin;
  slice.rows = taps[kY];
  if (slice.count <= 0 || z >= taps[kZ].end) slice.rows.end = 0;
  return slice;
}

/// Scans the slice's rows from `begin` to end - 1, skipping padding. Returns their best element if
/// it beats `best`, which is the winner so far, and otherwise `best`.
FUNCTION Winner fold_rows(Encoder encoder, Slice slice, Int begin, Int end, bool aligned,
                          Winner best) {
  const Int rows = min(end, slice.rows.end) - slice.rows.begin;
#pragma unroll 1
  for (Int row = max(begin - slice.rows.begin, (Int)0); row < rows; ++row) {
    const Steps taps = {STEPPED(slice.input, row, slice.steps[1]), slice.steps[0],
                        slice.ordinal + row * slice.weights[1], slice.weights[0], slice.count};
    BestStep seen = {key_of(encoder, load_element(taps.input, aligned)), 0};
    IN_PAIRS(tap, 1, taps.count, {
      seen = better_step(
          seen, key_of(encoder, load_element(STEPPED(taps.input, tap, taps.stride), aligned)), tap);
    })
    best = first_best(best, winner_at(taps, seen, aligned));
  }
  return best;
}

/// Pools windows of any shape, with one item for each window.
KERNEL(pool_windows)(ARGUMENTS(PoolParameters)) {
  START(PoolParameters);
  const Int item = item_number(&p->grid);
  if (item >= (Int)p->items) return;
  Int window[3];
  Place place = locate(p, item, kZ, window);
  Taps taps[3];
  EACH(a, 3) {
    taps[a] = taps_of(&p->axes[a], window[a], 0);
    move_to_window(&place, &p->axes[a], window[a]);
  }
  Winner best = no_winner(&p->reporting);
#pragma unroll 1
  for (Int z = taps[kZ].begin; z < taps[kZ].end; ++z) {
    best = fold_rows(encoder_of(&p->key), slice_of(p, memory, place, taps, z), 0, taps[kY].end,
                     IS_ALIGNED(p), best);
  }
  write_winner(&p->reporting, memory, place, IS_ALIGNED(p), best);
}

/// Pools tall windows that overlap and have a depth of 1. An item takes a strip of windows that all
/// have a row in common, and reads each row only once.
///
/// Each window is split into a head, which ends where the strip's first window ends, and a tail.
/// For example, windows over the rows 0-3, 1-4 and 2-5 have the heads 0-3, 1-3 and 2-3, and the
/// tails none, 4 and 4-5. Each head extends the next one upwards, and each tail extends the
/// previous one downwards, so both are running maxima. A window's winner is the better of its
/// head's and its tail's.
KERNEL(pool_sliding)(ARGUMENTS(PoolParameters)) {
  START(PoolParameters);
  const Int item = item_number(&p->grid);
  if (item >= (Int)p->items) return;
  const GpuAxis* y = &p->axes[kY];
  Int window[3];
  Place place = locate(p, item, kZ, window);
  window[kY] *= (Int)p->strip;
  const int count = (int)min((Int)p->strip, (Int)y->outputs.value - window[kY]);
  const Int stride = (Int)y->stride.value;
  const Int height = (Int)y->kernel_size;
  Taps taps[3];
  EACH(a, 3) {
    taps[a] = taps_of(&p->axes[a], window[a], a == kY ? (count - 1) * stride : 0);
    move_to_window(&place, &p->axes[a], window[a]);
  }

  const Encoder encoder = encoder_of(&p->key);
  const Slice slice = slice_of(p, memory, place, taps, taps[kZ].begin);
  const Winner none = no_winner(&p->reporting);
  Winner heads[kMostSliding];
  Winner best = none;
#pragma unroll 1
  for (int i = count - 1; i >= 0; --i) {
    const Int end = i == count - 1 ? height : (i + 1) * stride;
    heads[i] = best =
        first_best(fold_rows(encoder, slice, i * stride, end, IS_ALIGNED(p), none), best);
  }
  Winner tail = none;
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    const Int end = height + i * stride;
    tail = fold_rows(encoder, slice, i == 0 ? end : end - stride, end, IS_ALIGNED(p), tail);
    best = first_best(heads[i], tail);
    if ((Int)best.ordinal != NO_ORDINAL) best.ordinal -= i * stride * (Int)y->tap_weight;
    write_winner(&p->reporting, memory, place, IS_ALIGNED(p), best);
    move_to_window(&place, y, 1);
  }
}
