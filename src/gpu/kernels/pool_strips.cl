// Unrolled pooling kernels for the commonest windows: 2x2 with stride 2, and 3x3 with stride 2 or
// 1. Each GPU thread (an item) walks down a strip, which is a run of windows one below the other.
// It finds the best element of each row of the strip once, and keeps that in registers for the next
// windows that cover the row.
//
// A tap is one position within a window, and its ordinal is the index that is reported for it. A
// tap in the padding reads the nearest element of the input instead. That element is in the window
// anyway, so the result is the same. This fails for a window that lies wholly in the padding, so
// the host does not use these kernels if there is one.

#define MOST_TAPS 3

/// The address and the ordinal of each of the strip's columns, in row 0 of the input.
typedef struct {
  GLOBAL const Byte* inputs[MOST_TAPS];
  int ordinals[MOST_TAPS];
} Columns;

FUNCTION Winner fold_row(const GpuAxis* y, Encoder encoder, const Columns* columns, int number,
                         const int size) {
  const int row = clamped(number, 0, (int)y->length.value - 1);
  Key elements[MOST_TAPS];
  Key keys[MOST_TAPS];
  Key largest = LOWEST_KEY;
  EACH(t, MOST_TAPS) {
    if (t >= size) continue;
    elements[t] = load_element(STEPPED(columns->inputs[t], row, y->step.input), true);
    keys[t] = unclamped_key(encoder, elements[t]);
    if (WIDTH == 1) keys[t] = clamped_key(encoder, keys[t]);
    largest = max(largest, keys[t]);
  }
  largest = min(largest, encoder.ceiling);
  Winner best = winner_of(largest, elements[size - 1], columns->ordinals[size - 1]);
  EACH(i, MOST_TAPS - 1) {
    const int t = MOST_TAPS - 2 - i;
    if (t < size - 1)
      best = second_if(keys[t] >= largest, best,
                       winner_of(largest, elements[t], columns->ordinals[t]));
  }
  best.ordinal += row * ((int)y->step.ordinal + (int)y->tap_weight);
  return best;
}

FUNCTION void pool_strip(const PoolParameters* p, Memory memory, const int size, const int stride) {
  const int item = item_number(&p->grid);
  if (item >= (int)p->items) return;
  const GpuAxis* x = &p->axes[kX];
  const GpuAxis* y = &p->axes[kY];
  const Reporting* reporting = &p->reporting;
  const Encoder encoder = encoder_of(&p->key);
  int point[3];
  Place place = locate(p, item, kY, point);
  move_to_window(&place, x, point[kX]);
  GLOBAL Byte* values = memory.output[0] + place.output[0];
  GLOBAL Byte* indices = memory.output[1] + place.output[1];
  const int left = point[kX] * stride - (int)x->before;
  Columns columns;
  EACH(t, MOST_TAPS) {
    const int column = clamped(left + t, 0, (int)x->length.value - 1);
    Place tap = place;
    move_to_element(&tap, x, column);
    columns.inputs[t] = memory.input + tap.input;
    columns.ordinals[t] = tap.ordinal + (column - left) * (int)x->tap_weight;
  }

  int window = point[kY] * (int)p->strip;
  const int end = min(window + (int)p->strip, (int)y->outputs.value);
  int top = window * stride - (int)y->before;
  const int kept = size - stride;
  Winner rows[MOST_TAPS];
  EACH(i, MOST_TAPS) {
    if (i >= stride && i < size) rows[i] = fold_row(y, encoder, &columns, top + i - stride, size);
  }
#pragma unroll 1
  for (; window < end; ++window, top += stride) {
    EACH(i, MOST_TAPS) {
      if (i < size)
        rows[i] = i < kept ? rows[i + stride] : fold_row(y, encoder, &columns, top + i, size);
    }
    Winner best = rows[0];
    EACH(i, MOST_TAPS) {
      if (i > 0 && i < size) best = second_if((Key)rows[i].key > (Key)best.key, best, rows[i]);
    }
    const Key element = (Key)best.element;
    const int index = (int)best.ordinal - top * (int)y->tap_weight;
    store_element(STEPPED(values, window, y->step.output[0]), true,
                  signed_value_of(reporting, element));
    store_integer(STEPPED(indices, window, y->step.output[1]), (int)reporting->index_width[1], true,
                  (i64)(is_omitted(reporting, best) ? -1 : index));
  }
}

#define POOL_STRIPS(size, stride)                                \
  KERNEL(pool_##size##_by_##stride)(ARGUMENTS(PoolParameters)) { \
    START(PoolParameters);                                       \
    pool_strip(p, memory, size, stride);                         \
  }

POOL_STRIPS(2, 2)
POOL_STRIPS(3, 2)
POOL_STRIPS(3, 1)
