// Reductions in which neighbouring outputs read neighbouring elements, such as the maximum of each
// column of a row-major matrix. One load of 16 aligned bytes brings an element for each of WIDE
// adjacent columns, which together form a slot. A step is one row. These kernels serve only
// reductions whose elements a single loop can walk.
//
// An item is one GPU thread, and a team is the items that share a slot. A long column may be cut
// into parts, whose winners a later launch merges. There are two sides when the minimum and the
// maximum are found together, and otherwise one. reduce.cl has the details.

FUNCTION void scan_columns(const Encoder* encoders, Steps steps, BestStep best[SIDES][WIDE]) {
  EACH(side, SIDES) EACH(lane, WIDE) best[side][lane] = no_step();
  IN_PAIRS(step, 0, steps.count, {
    Key elements[WIDE];
    load_wide(STEPPED(steps.input, step, steps.stride), elements);
    EACH(side, SIDES) EACH(lane, WIDE) {
      best[side][lane] =
          better_step(best[side][lane], key_of(encoders[side], elements[lane]), step);
    }
  })
}

/// Sets `winners` from column 0 of `best`, and then shifts `best` and `steps` by one column, so
/// that the next call gives the next column. Indexing `best` by a variable column number instead
/// would force the array out of registers and into memory.
FUNCTION void take_column(const ReduceParameters* p, Steps* steps, BestStep best[SIDES][WIDE],
                          Winner* winners) {
  EACH(side, SIDES) {
    winners[side] = no_winner(&p->reporting);
    if (steps->count > 0) winners[side] = winner_at(*steps, best[side][0], true);
    EACH(lane, WIDE - 1) best[side][lane] = best[side][lane + 1];
  }
  steps->input += WIDTH;
}

/// Each item works alone. It scans one part of the rows for all the columns of one slot.
KERNEL(reduce_columns)(ARGUMENTS(ReduceParameters)) {
  START_WINNERS
  const Share share = share_of(p, 0);
  if (share.slot >= (Int)p->slots) return;
  Place place = place_of(&p->grid, share.slot);
  Steps steps = steps_of(p, memory, place, share.part, 0);
  BestStep best[SIDES][WIDE];
  scan_columns(encoders, steps, best);
  UNROLLED
  for (int column = 0; column < WIDE; ++column, move_along(&place, &p->lane, 1)) {
    take_column(p, &steps, best, winners);
    deliver(p, memory, scratch, place, share.slot * WIDE + column, share.part, winners);
  }
}

/// Like reduce_columns, but a team of items divides up the rows and then merges its winners. The
/// host chooses this when there are too few slots to keep the device busy with one item each.
KERNEL(reduce_columns_in_teams)(ARGUMENTS(ReduceParameters)) {
  SHARED Winner shared[SIDES * MOST_ITEMS];
  START_WINNERS
  const Share share = share_of(p, (int)p->team_bits);
  const bool has_slot = share.slot < (Int)p->slots;
  Place place = place_of(&p->grid, has_slot ? share.slot : 0);
  Steps steps = steps_of(p, memory, place, share.part, 0);
  steps = some_of(steps, share.member, has_slot ? steps.count : 0, (int)p->team_bits);
  BestStep best[SIDES][WIDE];
  scan_columns(encoders, steps, best);
#pragma unroll 1
  for (int column = 0; column < WIDE; ++column, move_along(&place, &p->lane, 1)) {
    take_column(p, &steps, best, winners);
    merge_team(p, share.member, shared, winners);
    if (has_slot && share.member == 0)
      deliver(p, memory, scratch, place, share.slot * WIDE + column, share.part, winners);
    sync_group();
  }
}
