// Pooling. Taps are offered in order, so the first of equals wins. An ordinal is an index.

/// Tap t lies at origin + t * dilation, and those from begin to end are in the input.
typedef struct {
  Int origin;
  Int begin;
  Int end;
} Taps;

/// `more` taps are counted past the window's own.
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
    taps.end = LESSER(within, (Int)axis->kernel_size + more);
  }
  return taps;
}

FUNCTION void move_to_tap(Place* place, const GpuAxis* axis, Taps taps, Int tap) {
  move_to_element(place, axis, taps.origin + tap * (Int)axis->dilation.value);
  place->ordinal += tap * (Int)axis->tap_weight;
}

/// `a` comes first, and either may be no winner.
FUNCTION Winner first_best(Winner a, Winner b) {
  return second_if(((Key)b.key > (Key)a.key) | ((Int)a.ordinal == NO_ORDINAL), a, b);
}

/// The best of a window's taps whose rows are from `begin` to `end`.
FUNCTION Winner fold_box(const PoolParameters* p, Memory memory, Place plane, const Taps* taps,
                         Int begin, Int end) {
  const Encoder encoder = encoder_of(&p->key);
  const GpuAxis* x = &p->axes[kX];
  const Int count = taps[kX].end - taps[kX].begin;
  const Int stride = (Int)x->dilation.value * (Int)x->step.input;
  const Int weight = (Int)x->dilation.value * (Int)x->step.ordinal + (Int)x->tap_weight;
  Winner best = no_winner(&p->reporting);
  if (count <= 0) return best;
  move_to_tap(&plane, x, taps[kX], taps[kX].begin);
#pragma unroll 1
  for (Int z = taps[kZ].begin; z < taps[kZ].end; ++z) {
    Place slice = plane;
    move_to_tap(&slice, &p->axes[kZ], taps[kZ], z);
#pragma unroll 1
    for (Int y = GREATER(begin, taps[kY].begin); y < LESSER(end, taps[kY].end); ++y) {
      Place row = slice;
      move_to_tap(&row, &p->axes[kY], taps[kY], y);
      GLOBAL const Byte* from = memory.input + row.input;
      const Key first = load_element(from, IS_ALIGNED(p));
      best = first_best(best, winner_of(key_of(encoder, first), first, row.ordinal));
#pragma unroll 2
      for (Int tap = 1; tap < count; ++tap) {
        const Key element = load_element(STEPPED(from, tap, stride), IS_ALIGNED(p));
        const Key key = key_of(encoder, element);
        best = second_if(key > (Key)best.key, best,
                         winner_of(key, element, row.ordinal + tap * weight));
      }
    }
  }
  return best;
}

/// Any windows, an item for each.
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
  write_winner(&p->reporting, memory, place, IS_ALIGNED(p),
               fold_box(p, memory, place, taps, 0, taps[kY].end));
}

/// Tall windows that overlap, in one slice. An item takes a strip of them that all share a row.
/// Each is then a head, which ends with the first window, and a tail, and each row is folded once.
KERNEL(pool_sliding)(ARGUMENTS(PoolParameters)) {
  START(PoolParameters);
  const Int item = item_number(&p->grid);
  if (item >= (Int)p->items) return;
  const GpuAxis* y = &p->axes[kY];
  Int window[3];
  Place place = locate(p, item, kZ, window);
  window[kY] *= (Int)p->strip;
  const int count = (int)LESSER((Int)p->strip, (Int)y->outputs.value - window[kY]);
  const Int stride = (Int)y->stride.value;
  const Int height = (Int)y->kernel_size;
  Taps taps[3];
  EACH(a, 3) {
    taps[a] = taps_of(&p->axes[a], window[a], a == kY ? (count - 1) * stride : 0);
    move_to_window(&place, &p->axes[a], window[a]);
  }

  Winner heads[kMostSliding];
  Winner best = no_winner(&p->reporting);
#pragma unroll 1
  for (int i = count - 1; i >= 0; --i) {
    const Int end = i == count - 1 ? height : (i + 1) * stride;
    heads[i] = best = first_best(fold_box(p, memory, place, taps, i * stride, end), best);
  }
  Winner tail = no_winner(&p->reporting);
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    const Int end = height + i * stride;
    tail = first_best(tail, fold_box(p, memory, place, taps, i == 0 ? end : end - stride, end));
    best = first_best(heads[i], tail);
    if ((Int)best.ordinal != NO_ORDINAL) best.ordinal -= i * stride * (Int)y->tap_weight;
    write_winner(&p->reporting, memory, place, IS_ALIGNED(p), best);
    move_to_window(&place, y, 1);
  }
}
