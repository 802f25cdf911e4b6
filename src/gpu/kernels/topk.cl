// The kernels of top-k. An element's ordinal is its position in its row. Elements are ranked by
// key, and then by the lower ordinal, so no two rank equally. A place is a position among a row's k
// results.

FUNCTION Key element_at(const TopKParameters* p, Memory memory, Place row, Int ordinal) {
  return load_element(STEPPED(memory.input + row.input, ordinal, p->along.input), IS_ALIGNED(p));
}

FUNCTION Key key_at(const TopKParameters* p, Memory memory, Place row, Int ordinal) {
  return key_of(encoder_of(&p->key), element_at(p, memory, row, ordinal));
}

FUNCTION void write_place(const TopKParameters* p, Memory memory, Place row, Int place,
                          Int ordinal) {
  // Without a mask every place has an element, unless the input was changed during the call.
  // Element 0 then stands in, so that the index is still valid.
  if (ordinal == NO_ORDINAL && p->mask.meaning == kNoMask) ordinal = 0;
  Winner winner = no_winner(&p->reporting);
  if (ordinal != NO_ORDINAL) {
    const Key element = element_at(p, memory, row, ordinal);
    winner = winner_of(key_of(encoder_of(&p->key), element), element, ordinal);
  }
  move_along(&row, &p->place, place);
  write_winner(&p->reporting, memory, row, IS_ALIGNED(p), winner);
}

/// Each item takes a row, and keeps a sorted list of its best elements in registers. If k is longer
/// than the list, it reads the row again for the next best few.
KERNEL(topk_alone)(ARGUMENTS(TopKParameters)) {
  START(TopKParameters);
  const Int item = item_number(&p->grid);
  if (item >= (Int)p->rows.value) return;
  const Place row = place_of(&p->grid, item);
  mask += mask_offset(&p->grid, &p->mask, item);
  Key last_key = HIGHEST_KEY;
  Int last_ordinal = -1;
#pragma unroll 1
  for (Int done = 0; done < (Int)p->k.value; done += kListInRegisters) {
    Key keys[kListInRegisters];
    Int ordinals[kListInRegisters];
    EACH(i, kListInRegisters) {
      keys[i] = LOWEST_KEY;
      ordinals[i] = NO_ORDINAL;
    }
#pragma unroll 1
    for (Int ordinal = 0; ordinal < (Int)p->candidates; ++ordinal) {
      if (!allows(&p->mask, mask + ordinal * p->mask_step)) continue;
      const Key key = key_at(p, memory, row, ordinal);
      if (!beats(last_key, last_ordinal, key, ordinal)) continue;
      bool is_above =
          (key > keys[kListInRegisters - 1]) | (ordinals[kListInRegisters - 1] == NO_ORDINAL);
      if (!is_above) continue;
      EACH(n, kListInRegisters) {
        const int i = kListInRegisters - 1 - n;
        const int next = i > 0 ? i - 1 : 0;
        const bool is_above_next = i > 0 && (key > keys[next]) | (ordinals[next] == NO_ORDINAL);
        keys[i] = is_above_next ? keys[next] : is_above ? key : keys[i];
        ordinals[i] = is_above_next ? ordinals[next] : is_above ? ordinal : ordinals[i];
        is_above = is_above_next;
      }
    }
    EACH(i, kListInRegisters) {
      if (done + i < (Int)p->k.value) write_place(p, memory, row, done + i, ordinals[i]);
    }
    last_key = keys[kListInRegisters - 1];
    last_ordinal = ordinals[kListInRegisters - 1];
  }
}

/// Reads the ordinal at one place of a row's results. The index output holds ordinals until the
/// sort has ended. One that is beyond the row means that the place has no element.
FUNCTION Int unsorted_at(const TopKParameters* p, Memory memory, Place row, Int place) {
  move_along(&row, &p->place, place);
  const u64 ordinal = load_integer(memory.output[1] + row.output[1],
                                   (int)p->reporting.index_width[1], IS_ALIGNED(p));
  return ordinal < (u64)p->along.length.value ? (Int)ordinal : NO_ORDINAL;
}

FUNCTION void set_unsorted(const TopKParameters* p, Memory memory, Place row, Int place,
                           Int ordinal) {
  move_along(&row, &p->place, place);
  store_integer(memory.output[1] + row.output[1], (int)p->reporting.index_width[1], IS_ALIGNED(p),
                (i64)(ordinal == NO_ORDINAL ? -1 : ordinal));
}

/// A key and a reversed ordinal as one unsigned number, which is larger for a better element. The
/// radix select takes it a byte at a time, from the top.
typedef struct {
  u64 high;
  u64 low;
} RadixKey;

FUNCTION RadixKey radix_key_of(const TopKParameters* p, Key key, Int ordinal) {
  const RadixKey radix_key = {((Unsigned)key ^ (Unsigned)LOWEST_KEY) >> SHIFT,
                              (u64)((Int)p->along.length.value - 1 - ordinal)};
  return radix_key;
}

/// The candidates of one group, which are one part of one row.
typedef struct {
  Place row;
  GLOBAL const Byte* mask;
  GLOBAL const Int* list;
  Int begin;
  Int end;
} Candidates;

FUNCTION Int ordinal_of(const TopKParameters* p, Candidates candidates, Int i) {
  if ((int)p->reads_list != 0) return candidates.list[i];
  return allows(&p->mask, candidates.mask + i * p->mask_step) ? i : NO_ORDINAL;
}

/// Returns a threshold that the k best candidates reach, and that at most `room` or k reach in all,
/// whichever is more. This is a radix select: each pass makes a histogram of the next byte, and
/// fixes that byte of the threshold. It has barriers, so every item of the group must call it.
FUNCTION RadixKey find_threshold(const TopKParameters* p, Memory memory, Candidates candidates,
                                 SHARED_POINTER unsigned int* bins,
                                 SHARED_POINTER unsigned int* sums) {
  const Int k = (Int)p->k.value;
  const int digits = WIDTH + (int)p->ordinal_bytes;
  RadixKey threshold = {0, 0};
  Int above = 0;
  Int reaching = candidates.end - candidates.begin;
#pragma unroll 1
  for (int digit = 0; digit < digits && reaching > max((Int)p->room, k); ++digit) {
    const bool is_in_key = digit < WIDTH;
    const int shift = 8 * ((is_in_key ? WIDTH : digits) - 1 - digit);
    for (int bin = local_id(); bin < 256; bin += group_size()) bins[bin] = 0;
    sync_group();
    UNROLLED
    for (Int i = candidates.begin + local_id(); i < candidates.end; i += group_size()) {
      const Int ordinal = ordinal_of(p, candidates, i);
      if (ordinal == NO_ORDINAL) continue;
      const RadixKey own = radix_key_of(p, key_at(p, memory, candidates.row, ordinal), ordinal);
      const u64 bin = (is_in_key ? own.high ^ threshold.high : own.low ^ threshold.low) >> shift;
      if (bin < 256 && (is_in_key || own.high == threshold.high)) atomic_inc(&bins[bin]);
    }
    sync_group();
    for (int sixteen = local_id(); sixteen < 16; sixteen += group_size()) {
      unsigned int sum = 0;
      EACH(i, 16) sum += bins[16 * sixteen + i];
      sums[sixteen] = sum;
    }
    sync_group();
    int bin = 15;
    for (; bin > 0 && above + (Int)sums[bin] < k; --bin) above += (Int)sums[bin];
    for (bin = 16 * bin + 15; bin % 16 != 0 && above + (Int)bins[bin] < k; --bin)
      above += (Int)bins[bin];
    reaching = above + (Int)bins[bin];
    threshold.high |= is_in_key ? (u64)bin << shift : 0;
    threshold.low |= is_in_key ? 0 : (u64)bin << shift;
    sync_group();
  }
  return threshold;
}

/// A group takes one part of a row. It lists the candidates that reach a threshold in local memory.
/// Each of those then finds its place by counting the ones that beat it.
KERNEL(topk_in_groups)(ARGUMENTS(TopKParameters)) {
  SHARED unsigned int bins[256];
  SHARED unsigned int sums[16];
  SHARED unsigned int listed;
  SHARED Key keys[MOST_ITEMS * kShortlistPerItem];
  SHARED Int ordinals[MOST_ITEMS * kShortlistPerItem];
  START(TopKParameters);
  const Int k = (Int)p->k.value;
  Int part = group_number(&p->grid);
  const Int row = take_digit(&part, &p->rows);
  Candidates candidates;
  candidates.row = place_of(&p->grid, row);
  candidates.list =
      (GLOBAL const Int*)scratch + ((int)p->reads_list != 0 ? row * (Int)p->candidates : 0);
  candidates.mask = mask + mask_offset(&p->grid, &p->mask, row);
  candidates.begin = part * (Int)p->part_length;
  candidates.end = min(candidates.begin + (Int)p->part_length, (Int)p->candidates);
  if (local_id() == 0) listed = 0;
  sync_group();
  const RadixKey threshold = find_threshold(p, memory, candidates, bins, sums);

  const bool is_sorted_later = k > (Int)p->room;
  GLOBAL Int* list =
      (GLOBAL Int*)scratch + ((Int)p->parts > 1 ? (row * (Int)p->parts + part) * k : 0);
  const Int room = max((Int)p->room, k);
  UNROLLED
  for (Int i = candidates.begin + local_id(); i < candidates.end; i += group_size()) {
    const Int ordinal = ordinal_of(p, candidates, i);
    if (ordinal == NO_ORDINAL) continue;
    const Key key = key_at(p, memory, candidates.row, ordinal);
    const RadixKey own = radix_key_of(p, key, ordinal);
    if (own.high < threshold.high || (own.high == threshold.high && own.low < threshold.low))
      continue;
    const Int slot = (Int)atomic_inc(&listed);
    if (slot >= room) continue;
    if (is_sorted_later && (Int)p->parts > 1) {
      list[slot] = ordinal;
    } else if (is_sorted_later) {
      set_unsorted(p, memory, candidates.row, slot, ordinal);
    } else {
      keys[slot] = key;
      ordinals[slot] = ordinal;
    }
  }
  sync_group();

  const Int count = min((Int)listed, room);
  for (Int i = local_id() + (is_sorted_later ? count : 0); i < max(count, k); i += group_size()) {
    Int place = i;
    Int ordinal = NO_ORDINAL;
    if (i < count) {
      const Key key = keys[i];
      ordinal = ordinals[i];
      place = 0;
      for (int other = 0; other < (int)count; ++other)
        place += beats(keys[other], ordinals[other], key, ordinal);
    }
    if (place >= k) continue;
    if ((Int)p->parts > 1) {
      list[place] = ordinal;
    } else if (is_sorted_later) {
      set_unsorted(p, memory, candidates.row, place, ordinal);
    } else {
      write_place(p, memory, candidates.row, place, ordinal);
    }
  }
}

/// Makes one step of a bitonic sort of the ordinals in the index output, with an item for each
/// place. A last launch, with `partner_bits` 0, writes the values and indices.
KERNEL(topk_sort)(ARGUMENTS(TopKParameters)) {
  START(TopKParameters);
  Int number = item_number(&p->grid);
  const Int place = take_digit(&number, &p->k);
  const Int partner = place ^ (Int)p->partner_bits;
  if (number >= (Int)p->rows.value || partner < place || partner >= (Int)p->k.value) return;
  const Place row = place_of(&p->grid, number);
  const Int first = unsorted_at(p, memory, row, place);
  if (partner == place) {
    write_place(p, memory, row, place, first);
    return;
  }
  const Int second = unsorted_at(p, memory, row, partner);
  if (second == NO_ORDINAL) return;
  if (first == NO_ORDINAL ||
      beats(key_at(p, memory, row, second), second, key_at(p, memory, row, first), first)) {
    set_unsorted(p, memory, row, place, second);
    set_unsorted(p, memory, row, partner, first);
  }
}
