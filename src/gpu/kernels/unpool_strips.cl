// Unrolled kernels that do the work of unpool.cl for the commonest windows: 2x2 with stride 2, and
// 3x3 with stride 2 or 1. Each GPU thread (an item) walks down a strip, which is a stretch of one
// column of the result. At each step it reads the values and indices of the windows in one row of
// windows that cover its column. No later window reaches the top `stride` elements under that row,
// so the item then stores those elements.

#define MOST_TAPS 3

FUNCTION void unpool_strip(const PoolParameters* p, Memory memory, const int size,
                           const int stride) {
  const int item = item_number(&p->grid);
  if (item >= (int)p->items) return;
  const GpuAxis* x = &p->axes[kX];
  const GpuAxis* y = &p->axes[kY];
  const int overlap = (int)p->overlap;
  int point[3];
  Place place = locate(p, item, kY, point);
  move_to_element(&place, x, point[kX]);

  // Up to `across` windows in a row of windows cover this item's column. Their horizontal positions
  // are the same in every row, so they are found once, before the loop.
  const int across = (size + stride - 1) / stride;
  const int padded = point[kX] + (int)x->before;
  bool covers[MOST_TAPS];
  Place windows[MOST_TAPS];
  EACH(i, MOST_TAPS) {
    const int window = (int)((unsigned int)padded / stride) - (across - 1) + i;
    const int tap = padded - window * stride;
    covers[i] = i < across && window >= 0 && window < (int)x->outputs.value && tap < size;
    windows[i] = place;
    move_to_window(&windows[i], x, window);
    windows[i].ordinal += tap * (int)x->tap_weight;
  }

  const int first = point[kY] * (int)p->strip;
  const int length = (int)y->length.value;
  Key gathered[MOST_TAPS] = {0, 0, 0};
#pragma unroll 1
  for (int step = first - (size - 1) / stride; step < first + (int)p->strip; ++step) {
    const int top = step * stride - (int)y->before;
    EACH(i, MOST_TAPS) {
      if (!covers[i] || (unsigned int)step >= (unsigned int)y->outputs.value) continue;
      Place at = windows[i];
      move_to_window(&at, y, step);
      const u64 index =
          load_integer(memory.output[1] + at.output[1], (int)p->reporting.index_width[1], true);
      const Key term = term_of(overlap, load_element(memory.output[0] + at.output[0], true));
      EACH(t, MOST_TAPS) {
        const int own = at.ordinal + (top + t) * (int)y->step.ordinal + t * (int)y->tap_weight;
        if (t < size && index == (u64)(unsigned int)own)
          gathered[t] = gather(overlap, gathered[t], term);
      }
    }
    EACH(t, MOST_TAPS) {
      if (t < stride && step >= first && (unsigned int)(top + t) < (unsigned int)length) {
        store_element(STEPPED(memory.input + place.input, top + t, y->step.input), true,
                      rounded(overlap, gathered[t]));
      }
      gathered[t] = t + stride < size ? gathered[t + stride] : 0;
    }
  }
}

#define UNPOOL_STRIPS(size, stride)                                \
  KERNEL(unpool_##size##_by_##stride)(ARGUMENTS(PoolParameters)) { \
    START(PoolParameters);                                         \
    unpool_strip(p, memory, size, stride);                         \
  }

UNPOOL_STRIPS(2, 2)
UNPOOL_STRIPS(3, 2)
UNPOOL_STRIPS(3, 1)
