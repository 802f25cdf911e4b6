// Reductions of short rows. A group loads a tile of them side by side into local memory, and each
// item then takes whole rows. A slot is a tile, and its ordinal is the number of its first row.

#define TILE (MOST_ITEMS * kTileBytesPerItem / (int)sizeof(Key))

/// Rows of a power of two would otherwise all start in one bank.
FUNCTION int skewed(int place) { return place + (place >> 5); }

KERNEL(reduce_short_rows)(ARGUMENTS(ReduceParameters)) {
  SHARED Key tile[TILE + TILE / 32];
  START_WINNERS
  const Place corner = place_of(&p->grid, group_number(&p->grid));
  const int rows = LESSER((int)p->slot_rows, (int)p->row_count - corner.ordinal);
  const int length = (int)p->reduced[0].length.value;
  const int pitch = (int)((unsigned int)p->lane.input / WIDTH);
  const int count = (rows - 1) * pitch + length;
  // The steps run backwards if the last of equals wins.
  const int direction = (int)p->reduced[0].input < 0 ? -1 : 1;
  const int start = direction < 0 ? length - 1 : 0;
  GLOBAL const Byte* from = STEPPED(memory.input + corner.input, start, -WIDTH);

  // Two loads at a time, as one would keep too few bytes in flight.
  const int in_wide_loads = (int)p->is_wide != 0 ? count & -WIDE : 0;
  const int pace = group_size() * WIDE;
#pragma unroll 1
  for (int first = local_id() * WIDE; first < in_wide_loads; first += 2 * pace) {
    Key elements[2][WIDE];
    const bool has_second = first + pace < in_wide_loads;
    load_wide(STEPPED(from, first, WIDTH), elements[0]);
    if (has_second) load_wide(STEPPED(from, first + pace, WIDTH), elements[1]);
    EACH(lane, WIDE) tile[skewed(first) + lane] = elements[0][lane];
    if (has_second) {
      EACH(lane, WIDE) tile[skewed(first + pace) + lane] = elements[1][lane];
    }
  }
#pragma unroll 1
  for (int i = in_wide_loads + local_id(); i < count; i += group_size())
    tile[skewed(i)] = load_element(STEPPED(from, i, WIDTH), true);
  sync_group();

#pragma unroll 1
  for (int row = local_id(); row < rows; row += group_size()) {
    const int first = row * pitch + start;
    Sighting best[SIDES];
    EACH(side, SIDES) best[side] = first_sighting();
#pragma unroll 2
    for (int step = 0; step < length; ++step) {
      const Key element = tile[skewed(first + step * direction)];
      EACH(side, SIDES) best[side] = sight(best[side], key_of(encoders[side], element), step);
    }
    EACH(side, SIDES) {
      const int at = (int)best[side].at;
      winners[side] = winner_of((Key)best[side].key, tile[skewed(first + at * direction)], at);
    }
    Place place = corner;
    move_along(&place, &p->lane, row);
    write_results(p, memory, place, winners);
  }
}
