// Kernels that find the best element of each of many short rows. An item is one GPU thread, and a
// group is the items that share local memory. A slot is a run of consecutive rows that is handled
// together, and the host stores the number of its first row in the ordinal that place_of() returns.
//
// Elements are compared by key, an integer that is larger for a better element (elements.cl). A
// step is a position in the scan of a row, and of equal keys the earliest step wins. A tile is the
// TILE elements that a group can hold in local memory.

#define TILE (MOST_ITEMS * kTileBytesPerItem / (int)sizeof(Key))

/// Returns where the tile stores element number `place`, leaving one unused entry after every 32.
/// Without those gaps, rows whose length is a power of two would start in the same bank of local
/// memory, and the items that read them would wait for each other.
FUNCTION int skewed(int place) { return place + (place >> 5); }

/// Each group first copies its slot's rows into local memory. Neighbouring items load neighbouring
/// bytes, which is the pattern that a GPU reads fastest. Each item then searches whole rows there.
KERNEL(reduce_short_rows)(ARGUMENTS(ReduceParameters)) {
  SHARED Key tile[TILE + TILE / 32];
  START_WINNERS
  const Place corner = place_of(&p->grid, group_number(&p->grid));
  const int rows = min((int)p->slot_rows, (int)p->row_count - corner.ordinal);
  const int length = max((int)p->reduced[0].length.value, 1);
  const int pitch = (int)((unsigned int)p->lane.input / WIDTH);
  const int count = (rows - 1) * pitch + length;
  // For ties="last" the host reverses the scan, so that it meets the last of equal elements first.
  const int direction = (int)p->reduced[0].input < 0 ? -1 : 1;
  const int start = direction < 0 ? length - 1 : 0;
  GLOBAL const Byte* from = STEPPED(memory.input + corner.input, start, -WIDTH);

  // Each item starts two loads before it stores either, so that it waits for both at once. With
  // one, too few bytes would be on their way to keep the memory busy.
  const int in_wide_loads = (int)p->is_wide != 0 ? count & -WIDE : 0;
  const int pace = group_size() * WIDE;
#pragma unroll 1
  for (int first = local_id() * WIDE; first < in_wide_loads; first += 2 * pace) {
    Key elements[2][WIDE];
    const bool has_second = first + pace < in_wide_loads;
    load_wide(STEPPED(from, first, WIDTH), elements[0]);
    if (has_second) load_wide(STEPPED(from, first + pace, WIDTH), elements[1]);
    EACH(lane, WIDE)(tile + skewed(first))[lane] = elements[0][lane];
    if (has_second) {
      EACH(lane, WIDE)(tile + skewed(first + pace))[lane] = elements[1][lane];
    }
  }
#pragma unroll 1
  for (int i = in_wide_loads + local_id(); i < count; i += group_size())
    tile[skewed(i)] = load_element(STEPPED(from, i, WIDTH), true);
  sync_group();

#pragma unroll 1
  for (int row = local_id(); row < rows; row += group_size()) {
    const int first = row * pitch + start;
    BestStep best[SIDES];
    EACH(side, SIDES) best[side] = no_step();
    IN_PAIRS(step, 0, length, {
      const Key element = tile[skewed(first + step * direction)];
      EACH(side, SIDES) best[side] = better_step(best[side], key_of(encoders[side], element), step);
    })
    EACH(side, SIDES) {
      const int at = (int)best[side].at;
      winners[side] = winner_of((Key)best[side].key, tile[skewed(first + at * direction)], at);
    }
    Memory own = memory;
    const Place here = {0, {0, 0}, 0};
    EACH(i, 2) own.output[i] = STEPPED(memory.output[i] + corner.output[i], row, p->lane.output[i]);
    write_results(p, own, here, winners);
  }
}

#ifndef __CUDACC__
#if WIDTH == 8
typedef long16 Keys;
#else
typedef int16 Keys;
#endif

FUNCTION Key largest_of(Keys keys) {
  keys.lo = max(keys.lo, keys.hi);
  keys.lo.lo = max(keys.lo.lo, keys.lo.hi);
  keys.s01 = max(keys.s01, keys.s23);
  return max(keys.s0, keys.s1);
}

/// Returns the best of one row's keys, and its step. Step s is keys[start + s * direction], where
/// `direction` is 1 or -1. The function loads whole vectors of 16 keys, so `keys` must be readable
/// up to 15 entries beyond the row.
FUNCTION BestStep best_in_row(const Key* keys, int length, int start, int direction) {
  if (length < 8) {
    BestStep best = no_step();
    EACH(step, 7) {
      if (step < length) best = better_step(best, keys[start + step * direction], step);
    }
    return best;
  }
  Keys places = (Keys)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  Keys best = places < length ? vload16(0, keys) : (Keys)LOWEST_KEY;
  Keys at = min(places, (Keys)(length - 1));
#pragma unroll 1
  for (int first = 16; first < length; first += 16) {
    const Keys own = vload16(0, keys + first);
    places += 16;
    const Keys wins = (places < length) & (direction < 0 ? own >= best : own > best);
    best = wins ? own : best;
    at = wins ? places : at;
  }
  const Key key = largest_of(best);
  const Keys negated_steps = direction < 0 ? at - start : -at;
  const BestStep found = {key, -largest_of(best == key ? negated_steps : (Keys)LOWEST_KEY)};
  return found;
}

/// Does the work of reduce_short_rows on an OpenCL device that is a CPU. One item takes a whole
/// slot. It converts several rows at a time into keys, and searches along each row with vectors.
/// Giving each vector lane a row of its own would need gather instructions, which are slower.
KERNEL(reduce_rows_in_turn)(ARGUMENTS(ReduceParameters)) {
  enum { kRun = TILE / 8 };
  START_WINNERS
  const int item = item_number(&p->grid);
  if (item >= (int)p->slots) return;
  Place place = place_of(&p->grid, item);
  const int length = (int)p->reduced[0].length.value;
  const int pitch = (int)((unsigned int)p->lane.input / WIDTH);
  // For ties="last" the host reverses the scan, so that it meets the last of equal elements first.
  const int direction = (int)p->reduced[0].input < 0 ? -1 : 1;
  const int start = direction < 0 ? length - 1 : 0;
  // `most` is how many rows fit in kRun keys, which is an eighth of a tile. It is at least 8,
  // because the host uses this kernel only if 64 rows fit a whole tile.
  const int most = kRun / pitch;
  for (int left = min((int)p->slot_rows, (int)p->row_count - place.ordinal); left > 0;
       left -= most) {
    const int rows = min(left, most);
    GLOBAL const Byte* from = memory.input + place.input - start * WIDTH;
    Key keys[SIDES][kRun + 16];
    for (int i = 0; i < (rows - 1) * pitch + length; ++i) {
      const Key element = load_element(from + (i64)i * WIDTH, true);
      EACH(side, SIDES) keys[side][i] = key_of(encoders[side], element);
    }
    for (int row = 0; row < rows; ++row) {
      const Steps steps = {memory.input + place.input, direction * WIDTH, 0, 1, length};
      EACH(side, SIDES) {
        const BestStep best = best_in_row(keys[side] + row * pitch, length, start, direction);
        winners[side] = winner_at(steps, best, true);
      }
      write_results(p, memory, place, winners);
      move_along(&place, &p->lane, 1);
    }
  }
}
#endif
