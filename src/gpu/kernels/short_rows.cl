// Reductions of short rows. A slot is a run of rows, and its ordinal is the number of the first.

#define TILE (MOST_ITEMS * kTileBytesPerItem / (int)sizeof(Key))

/// Rows of a power of two would otherwise all start in one bank.
FUNCTION int skewed(int place) { return place + (place >> 5); }

/// A group loads its slot side by side into local memory, and each item then takes whole rows.
KERNEL(reduce_short_rows)(ARGUMENTS(ReduceParameters)) {
  SHARED Key tile[TILE + TILE / 32];
  START_WINNERS
  const Place corner = place_of(&p->grid, group_number(&p->grid));
  const int rows = min((int)p->slot_rows, (int)p->row_count - corner.ordinal);
  const int length = max((int)p->reduced[0].length.value, 1);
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
/// For a CPU, an item takes the slot, a few rows at a time, which its compiler puts in a vector.
KERNEL(reduce_rows_in_turn)(ARGUMENTS(ReduceParameters)) {
  enum { kTogether = 16 };
  START_WINNERS
  const int item = item_number(&p->grid);
  if (item >= (int)p->slots) return;
  Place place = place_of(&p->grid, item);
  const int pitch = (int)p->lane.input;
  int left = min((int)p->slot_rows, (int)p->row_count - place.ordinal);
  for (; left > 0; left -= kTogether) {
    Steps rows[kTogether];
    Key keys[SIDES][kTogether];
    Key steps[SIDES][kTogether];
    EACH(lane, kTogether) {
      const Steps row = {memory.input + place.input + min(lane, left - 1) * pitch,
                         (int)p->reduced[0].input, 0, 1, (int)p->reduced[0].length.value};
      rows[lane] = row;
      EACH(side, SIDES) {
        keys[side][lane] = LOWEST_KEY;
        steps[side][lane] = 0;
      }
    }
    for (int step = 0; step < rows[0].count; ++step) {
      EACH(side, SIDES) EACH(lane, kTogether) {
        const Key key = key_of(encoders[side],
                               load_element(STEPPED(rows[lane].input, step, rows[0].stride), true));
        steps[side][lane] = key > keys[side][lane] ? step : steps[side][lane];
        keys[side][lane] = max(key, keys[side][lane]);
      }
    }
    EACH(lane, kTogether) {
      if (lane >= left) break;
      EACH(side, SIDES) {
        const BestStep best = {keys[side][lane], steps[side][lane]};
        winners[side] = winner_at(rows[lane], best, true);
      }
      write_results(p, memory, place, winners);
      move_along(&place, &p->lane, 1);
    }
  }
}
#endif
