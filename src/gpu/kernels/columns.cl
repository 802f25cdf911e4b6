// Reductions along a strided axis, where neighbouring outputs read neighbouring elements. Each load
// of 16 aligned bytes brings one element for each of several outputs, which are called columns and
// together form a slot. These kernels take only plans with a single reduced loop.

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

/// Gives the winners of the first column, and shifts the other columns of `best` down by one.
/// Indexing `best` by a variable instead would force it out of the registers.
FUNCTION void take_column(const ReduceParameters* p, Steps* steps, BestStep best[SIDES][WIDE],
                          Winner* winners) {
  EACH(side, SIDES) {
    winners[side] = no_winner(&p->reporting);
    if (steps->count > 0) winners[side] = winner_at(*steps, best[side][0], true);
    EACH(lane, WIDE - 1) best[side][lane] = best[side][lane + 1];
  }
  steps->input += WIDTH;
}

/// Each item reduces one part of the steps of one slot.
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

/// A team of items shares each part of a slot. This is for jobs that would otherwise leave most of
/// the device idle.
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
