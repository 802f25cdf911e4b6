// The kernels that find the k best elements of each row, best first. An element's key is an integer
// that is larger for a better element (elements.cl), and its ordinal is its position in the row.
// Elements are ranked by key, and then by the lower ordinal, so no two rank equally. A place is a
// position among a row's k results.
//
// An item is one GPU thread, and a group is the items that share local memory. A long row may be
// cut into parts, with a group for each. A second launch then selects among the parts' k best. The
// elements from which a launch selects are its candidates.

FUNCTION Key element_at(const TopKParameters* p, Memory memory, Place row, Int ordinal) {
  return load_element(STEPPED(memory.input + row.input, ordinal, p->along.input), IS_ALIGNED(p));
}

FUNCTION Key key_at(const TopKParameters* p, Memory memory, Place row, Int ordinal) {
  return key_of(encoder_of(&p->key), element_at(p, memory, row, ordinal));
}

FUNCTION void write_place(const TopKParameters* p, Memory memory, Place row, Int place,
                          Int ordinal) {
  // NO_ORDINAL means that no element was found for this place. Without a mask, that can happen only
  // if the caller changed the input while the kernels ran. Element 0 is then reported, so that the
  // index is still within the row.
  if (ordinal == NO_ORDINAL && p->mask.meaning == kNoMask) ordinal = 0;
  Winner winner = no_winner(&p->reporting);
  if (ordinal != NO_ORDINAL) {
    const Key element = element_at(p, memory, row, ordinal);
    winner = winner_of(key_of(encoder_of(&p->key), element), element, ordinal);
  }
  move_along(&row, &p->place, place);
  write_winner(&p->reporting, memory, row, IS_ALIGNED(p), winner);
}

/// Each item takes a row, and keeps a sorted list of the kListInRegisters best elements in
/// registers. If k is larger than that, the item reads the row again for each further list,
/// skipping the elements that rank at or above the last one that it wrote.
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

/// Reads the ordinal that is stored for one place of a row's results. While topk_sort is at work,
/// the index output holds ordinals rather than final indices. A stored number that is not within
/// the row marks a place without an element, and gives NO_ORDINAL.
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

/// An element's rank as one unsigned number, which is larger for a better element. `high` is the
/// key. `low` is the ordinal counted from the row's end, so that the earlier of two equal elements
/// gets the larger number. find_threshold() examines this number a byte at a time, from the top.
typedef struct {
  u64 high;
  u64 low;
} RadixKey;

FUNCTION RadixKey radix_key_of(const TopKParameters* p, Key key, Int ordinal) {
  const RadixKey radix_key = {((Unsigned)key ^ (Unsigned)LOWEST_KEY) >> SHIFT,
                              (u64)((Int)p->along.length.value - 1 - ordinal)};
  return radix_key;
}

/// The candidates from `begin` to end - 1 of one row, which are the part that one group selects
/// from.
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

/// Returns a RadixKey that the k best candidates are at or above, and that at most max(room, k)
/// candidates are at or above. `room` is how many the group may rank in local memory.
///
/// The method is radix select. Each pass counts, for each value of the next byte, the candidates
/// that match the bytes chosen so far. It then chooses the value that the k-th best candidate has.
/// Every item of the group must call this function, because it has barriers.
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

/// Each group selects the k best of one part of a row. It finds a threshold, and copies the
/// candidates at or above the threshold to local memory. A listed candidate's place is then the
/// number of others that beat it. If k is too large for local memory, the group writes the ordinals
/// unsorted instead, and topk_sort orders them later.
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

/// Makes one step of a bitonic sort of the ordinals in the index output. Each place is paired with
/// place ^ partner_bits, and the item of the lower place moves the better element there. A last
/// launch, with `partner_bits` 0, replaces the ordinals with indices and writes the values.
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
