// The kernel for reductions with a `where` mask, and for those that cut one axis into ranges with a
// result for each. Blocks are ranges of one length, and Offsets are ranges whose ends are listed in
// `bounds`. For both, the host stores the range's number in the ordinal that place_of() returns.
//
// A set is the elements that compete for one result. A team is the GPU threads (items) that scan a
// set together, and a long set may be cut into parts with a team for each. reduce.cl has the
// details.

FUNCTION void scan_allowed(const ReduceParameters* p, Encoder encoder, Steps steps,
                           GLOBAL const Byte* mask, Int mask_stride, Winner* winner) {
  BestStep best = {LOWEST_KEY, -1};
#pragma unroll 2
  for (Int step = 0; step < steps.count; ++step) {
    if (!allows(&p->mask, mask + step * mask_stride)) continue;
    const Key key =
        key_of(encoder, load_element(STEPPED(steps.input, step, steps.stride), IS_ALIGNED(p)));
    best.at = best.at < 0 ? step : best.at;
    best = better_step(best, key, step);
  }
  if (best.at >= 0) *winner = better_of(*winner, winner_at(steps, best, IS_ALIGNED(p)));
}

/// Each team finds the best element in one part of one set, skipping elements that the mask
/// excludes. The team's first member writes that result.
KERNEL(reduce_sets)(ARGUMENTS(ReduceParameters)) {
  SHARED Winner shared[MOST_ITEMS];
  START_WINNERS
  const int team_bits = (int)p->team_bits;
  const Share share = share_of(p, team_bits);
  const bool has_slot = share.slot < p->slots;
  const Int slot = has_slot ? share.slot : 0;
  Place place = place_of(&p->grid, slot);
  const ReducedLoop* loop = &p->reduced[0];
  const Int length = loop->length.value;
  Int begin = 0;
  Int end = length;
  if (p->sets != kOneSet) {
    GLOBAL const i64* own = (GLOBAL const i64*)bounds + (p->sets == kOffsets ? place.ordinal : 0);
    const Int low = p->sets == kOffsets ? own[0] : place.ordinal * p->block_length;
    const Int high = p->sets == kOffsets ? own[1] : min(low + p->block_length, length);
    // For ties="last" the host has reversed the loop along the axis, so that the last of equal
    // elements is met first. The range from `low` to `high` must then be counted from the far end.
    begin = p->reporting.index_direction < 0 ? length - high : low;
    end = begin + high - low;
    place.ordinal = 0;
  }

  Int round = share.part;
  const Int step_part = take_digit(&round, &p->step_parts);
  const Int part_steps = quotient(end - begin + p->step_parts.value - 1, &p->step_parts);
  begin += step_part * part_steps;
  end = min(begin + part_steps, end);
  begin += share.member;
#pragma unroll 1
  for (; has_slot && round < p->rounds; round += p->round_parts) {
    Int at = mask_offset(&p->grid, &p->mask, slot) + begin * p->reduced_mask_steps[0];
    Int rest = round;
    EACH(i, REDUCED_LOOPS - 1)
    at += take_digit(&rest, &p->reduced[i + 1].length) * p->reduced_mask_steps[i + 1];
    scan_allowed(p, encoders[0], some_of(round_of(p, memory, place, round), begin, end, team_bits),
                 mask + at, p->reduced_mask_steps[0] * (1 << team_bits), winners);
  }
  merge_team(p, share.member, shared, winners);
  if (has_slot && share.member == 0)
    deliver(p, memory, scratch, place, share.slot, share.part, winners);
}
