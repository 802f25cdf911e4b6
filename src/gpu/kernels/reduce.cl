// The general reduction kernels. A set is the elements that compete for one result, and its winner
// is the one with the largest key (elements.cl). FAMILY_REDUCE_BOTH finds two winners at once, the
// minimum and the maximum, which are called sides.
//
// An item is one GPU thread, and a group is the items that share local memory. A slot is the work
// for one output. A team is the items that share a slot: each member scans some of the set, and
// then the team merges the members' winners.
//
// A set is walked by nested loops. A step is one iteration of the first loop, and a round is one
// whole run of that loop. To occupy more of the device, the host may cut a set into parts, with a
// team for each. merge_partials then merges the parts' winners in a second launch.

#define SIDES (FAMILY == FAMILY_REDUCE_BOTH ? 2 : 1)
#define WIDE (kWideBytes / WIDTH)
#define REDUCED_LOOPS (INT_BITS == 32 ? kMostReducedLoopsIn32Bits : kMostReducedLoops)

/// Reads WIDE elements with one load of 16 bytes. `address` must be a multiple of 16.
FUNCTION void load_wide(GLOBAL const Byte* address, Key* elements) {
  const uint4 loaded = *(GLOBAL const uint4*)address;
  const unsigned int words[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
  EACH(lane, WIDE) {
#if WIDTH == 8
    elements[lane] = (Key)((u64)words[2 * lane + 1] << 32 | words[2 * lane]);
#else
    elements[lane] = (Key)(words[lane * WIDTH / 4] >> (8 * (lane * WIDTH % 4)) << SHIFT);
#endif
  }
}

FUNCTION void write_results(const ReduceParameters* p, Memory memory, Place place,
                            const Winner* winners) {
  const Reporting* reporting = &p->reporting;
#if SIDES == 1
  write_winner(reporting, memory, place, IS_ALIGNED(p), winners[0]);
#else
  EACH(side, SIDES) {
    GLOBAL Byte* to = memory.output[side] + place.output[side];
    if ((int)reporting->has_values != 0)
      store_element(to, IS_ALIGNED(p), value_of(reporting, (Key)winners[side].element));
    store_integer(to, (int)reporting->index_width[side], IS_ALIGNED(p),
                  (i64)index_of(reporting, winners[side]));
  }
#endif
}

/// Returns every 2^bits-th step, starting at `first` and stopping before `end`. This deals out
/// steps to a team: in a team of 4 (bits = 2), member 1 gets the steps 1, 5, 9 and so on.
FUNCTION Steps some_of(Steps steps, Int first, Int end, int bits) {
  const Int every = (Int)1 << bits;
  const Steps some = {STEPPED(steps.input, first, steps.stride), steps.stride * every,
                      steps.ordinal + first * steps.ordinal_step, steps.ordinal_step * every,
                      (end - first + every - 1) >> bits};
  return some;
}

FUNCTION Steps round_of(const ReduceParameters* p, Memory memory, Place place, Int round) {
  EACH(i, REDUCED_LOOPS) {
    if (i == 0 || round == 0) continue;
    const Int digit = take_digit(&round, &p->reduced[i].length);
    place.input += digit * (Int)p->reduced[i].input;
    place.ordinal += digit * (Int)p->reduced[i].ordinal;
  }
  const ReducedLoop* loop = &p->reduced[0];
  const Steps all = {memory.input + place.input, (Int)loop->input, place.ordinal,
                     (Int)loop->ordinal, (Int)loop->length.value};
  return all;
}

/// Returns the elements that one part of a set covers in one round: up to `part_steps` consecutive
/// steps, from step part * part_steps on.
FUNCTION Steps steps_of(const ReduceParameters* p, Memory memory, Place place, Int part,
                        Int round) {
  const Steps all = round_of(p, memory, place, round);
  const Int first = part * (Int)p->part_steps;
  return some_of(all, first, min(first + (Int)p->part_steps, all.count), 0);
}

FUNCTION void scan_elements(const Encoder* encoders, Steps steps, bool aligned, Winner* winners) {
  if (steps.count <= 0) return;
  BestStep best[SIDES];
  EACH(side, SIDES) best[side] = no_step();
  UNROLLED
  for (Int step = 0; step < steps.count; ++step) {
    const Key element = load_element(STEPPED(steps.input, step, steps.stride), aligned);
    EACH(side, SIDES) best[side] = better_step(best[side], key_of(encoders[side], element), step);
  }
  EACH(side, SIDES) winners[side] = better_of(winners[side], winner_at(steps, best[side], aligned));
}

/// Scans adjacent elements in loads of 16 bytes. The team has `loads` loads to make from the step
/// `first` on, and its members take them in turn. The loop records only which load held the best
/// key. That load is then read again, to find the earliest element in it that has the key.
FUNCTION void scan_wide(const Encoder* encoders, Steps steps, Int first, Int loads, int member,
                        int team_bits, Winner* winners) {
  const Int count = (loads - member + (1 << team_bits) - 1) >> team_bits;
  if (count <= 0) return;
  first += member * WIDE;
  const Int every = (Int)WIDE << team_bits;
  GLOBAL const Byte* lowest =
      STEPPED(steps.input, first + (steps.stride < 0 ? WIDE - 1 : 0), steps.stride);
  BestStep best[SIDES];
  EACH(side, SIDES) best[side] = no_step();
  UNROLLED
  for (Int load = 0; load < count; ++load) {
    Key elements[WIDE];
    load_wide(STEPPED(lowest, load, every * steps.stride), elements);
    EACH(side, SIDES) {
      Key largest = LOWEST_KEY;
      EACH(lane, WIDE) {
        const Key key = unclamped_key(encoders[side], elements[lane]);
        largest = max(largest, key);
      }
      best[side] = better_step(best[side], clamped_key(encoders[side], largest), load);
    }
  }
  EACH(side, SIDES) {
    const Int start = first + (Int)best[side].at * every;
    Key elements[WIDE];
    load_wide(STEPPED(lowest, best[side].at, every * steps.stride), elements);
    int step = WIDE - 1;
    EACH(lane, WIDE) {
      const int own = steps.stride < 0 ? WIDE - 1 - lane : lane;
      if (key_of(encoders[side], elements[lane]) >= (Key)best[side].key) step = min(step, own);
    }
    best[side].at = start + step;
    winners[side] = better_of(winners[side], winner_at(steps, best[side], true));
  }
}

/// Says which part of which slot an item works on, and which member of that team it is.
typedef struct {
  Int slot;
  Int part;
  int member;
} Share;

FUNCTION Share share_of(const ReduceParameters* p, int team_bits) {
  const int spacing_bits = team_bits == 0 ? 0 : (int)p->spacing_bits;
  const int slots = group_size() >> team_bits;
  Share share;
  share.part = group_number(&p->grid);
  share.slot = take_digit(&share.part, &p->part_groups) * slots +
               (spacing_bits == 0 ? local_id() >> team_bits : local_id() & (slots - 1));
  share.member = local_id() >> spacing_bits & ((1 << team_bits) - 1);
  return share;
}

/// Merges the winners of a team's members, and leaves the best in `winners` of member 0. Each
/// iteration merges the upper half of the remaining members into the lower half, through local
/// memory or, within a CUDA warp, by shuffles. Every item of the group must call this, because it
/// has barriers.
FUNCTION void merge_team(const ReduceParameters* p, int member, SHARED_POINTER Winner* shared,
                         Winner* winners) {
  const int spacing_bits = (int)p->spacing_bits;
  int distance = (1 << (int)p->team_bits) / 2;
#pragma unroll 1
  for (; distance > 0 && distance << spacing_bits >= WARP; distance /= 2) {
    if (member >= distance && member < 2 * distance) {
      EACH(side, SIDES) shared[side * MOST_ITEMS + local_id()] = winners[side];
    }
    sync_group();
    if (member < distance) {
      const int partner = local_id() + (distance << spacing_bits);
      EACH(side, SIDES)
      winners[side] = better_of(winners[side], shared[side * MOST_ITEMS + partner]);
    }
  }
#pragma unroll 1
  for (; WARP > 1 && distance > 0; distance /= 2) {
    EACH(side, SIDES) {
      const int apart = distance << spacing_bits;
      const Winner other = winner_of(from_higher_lane((Key)winners[side].key, apart),
                                     from_higher_lane((Key)winners[side].element, apart),
                                     from_higher_lane((Int)winners[side].ordinal, apart));
      if (member < distance) winners[side] = better_of(winners[side], other);
    }
  }
}

FUNCTION GLOBAL Winner* partials_of(const ReduceParameters* p, GLOBAL Byte* scratch, Int output) {
  return (GLOBAL Winner*)scratch + (i64)output * (Int)p->partials * SIDES;
}

FUNCTION void deliver(const ReduceParameters* p, Memory memory, GLOBAL Byte* scratch, Place place,
                      Int output, Int part, const Winner* winners) {
  if ((Int)p->partials == 0) {
    write_results(p, memory, place, winners);
    return;
  }
  GLOBAL Winner* own = partials_of(p, scratch, output) + part * SIDES;
  const bool has_earlier = INT_BITS == 64 && (int)p->has_earlier_partials != 0;
  EACH(side, SIDES) own[side] = has_earlier ? better_of(own[side], winners[side]) : winners[side];
}

#define START_WINNERS                            \
  START(ReduceParameters);                       \
  Encoder encoders[SIDES];                       \
  Winner winners[SIDES];                         \
  EACH(side, SIDES) {                            \
    encoders[side] = encoder_of(&p->keys[side]); \
    winners[side] = no_winner(&p->reporting);    \
  }

/// Scans the elements that fall to this item, as one member of the team for one part of a set, and
/// merges the best of them into `winners`.
FUNCTION void scan_part(const ReduceParameters* p, const Encoder* encoders, Memory memory,
                        Place place, Share share, int team_bits, Winner* winners) {
  Int round = share.part;
  const Int step_part = take_digit(&round, &p->step_parts);
#pragma unroll 1
  for (; round < (Int)p->rounds; round += (Int)p->round_parts) {
    const Steps steps = steps_of(p, memory, place, step_part, round);
    // The steps from `head` to `tail` are read in aligned loads of 16 bytes. The others, which may
    // be all, are read one element at a time.
    Int head = steps.count;
    Int tail = steps.count;
    const bool is_adjacent = steps.stride == WIDTH || steps.stride == -WIDTH;
    if (IS_ALIGNED(p) && is_adjacent && steps.count >= 8 * WIDE) {
      const unsigned int address = (unsigned int)(size_t)steps.input;
      head = (steps.stride < 0 ? address + WIDTH : 0 - address) % kWideBytes / WIDTH;
      const Int loads = (steps.count - head) / WIDE;
      scan_wide(encoders, steps, head, loads, share.member, team_bits, winners);
      tail = head + loads * WIDE;
    }
#pragma unroll 1
    for (int end = 0; end < 2; ++end) {
      const Steps some = some_of(steps, (end == 0 ? 0 : tail) + share.member,
                                 end == 0 ? head : steps.count, team_bits);
      scan_elements(encoders, some, IS_ALIGNED(p), winners);
    }
  }
}

/// Each team finds the winner of one part of one set, and its first member writes that winner. A
/// team may be as large as a whole group.
KERNEL(reduce_in_teams)(ARGUMENTS(ReduceParameters)) {
  SHARED Winner shared[SIDES * MOST_ITEMS];
  START_WINNERS
  const Share share = share_of(p, (int)p->team_bits);
  const bool has_slot = share.slot < (Int)p->slots;
  const Place place = place_of(&p->grid, has_slot ? share.slot : 0);
  if (has_slot) scan_part(p, encoders, memory, place, share, (int)p->team_bits, winners);
  merge_team(p, share.member, shared, winners);
  if (has_slot && share.member == 0)
    deliver(p, memory, scratch, place, share.slot, share.part, winners);
}

/// Does what reduce_in_teams does for teams of one item, which need no local memory and no barrier.
KERNEL(reduce_alone)(ARGUMENTS(ReduceParameters)) {
  START_WINNERS
  const Share share = share_of(p, 0);
  if (share.slot >= (Int)p->slots) return;
  const Place place = place_of(&p->grid, share.slot);
  scan_part(p, encoders, memory, place, share, 0, winners);
  deliver(p, memory, scratch, place, share.slot, share.part, winners);
}

/// The second launch for sets that were cut into parts. Each team reads the winners that one set's
/// parts left in scratch memory, and writes the best as the result.
KERNEL(merge_partials)(ARGUMENTS(ReduceParameters)) {
  SHARED Winner shared[SIDES * MOST_ITEMS];
  START(ReduceParameters);
  Winner winners[SIDES];
  EACH(side, SIDES) winners[side] = no_winner(&p->reporting);
  const Share share = share_of(p, (int)p->team_bits);
  const bool has_slot = share.slot < (Int)p->slots;
  GLOBAL const Winner* own = partials_of(p, scratch, has_slot ? share.slot : 0);
  for (Int part = share.member; part < (Int)p->partials; part += 1 << (int)p->team_bits) {
    EACH(side, SIDES) winners[side] = better_of(winners[side], own[part * SIDES + side]);
  }
  merge_team(p, share.member, shared, winners);
  if (has_slot && share.member == 0)
    write_results(p, memory, place_of(&p->grid, share.slot), winners);
}
