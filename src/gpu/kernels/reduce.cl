// The reductions, for SIDES orders at once. A winner is an element and its ordinal, and two merge
// by key, then by the lower ordinal, as on the CPU.

#define NO_ORDINAL ((i64)(~(u64)0 >> 1))
#define WIDE (kWideBytes / WIDTH)
#define EACH_SIDE _Pragma("unroll") for (int side = 0; side < SIDES; ++side)
#define EACH_OF_WIDE _Pragma("unroll") for (int lane = 0; lane < WIDE; ++lane)

typedef struct {
  i64 element;
  i64 ordinal;
} Winner;

FUNCTION Winner no_winner(void) {
  const Winner winner = {0, NO_ORDINAL};
  return winner;
}

FUNCTION Winner better_of(Encoder encoder, Winner a, Winner b) {
  const Key key_a = key_of(encoder, (Key)a.element);
  const Key key_b = key_of(encoder, (Key)b.element);
  const bool b_wins = key_b > key_a || (key_b == key_a && b.ordinal < a.ordinal);
  return b.ordinal != NO_ORDINAL && (b_wins || a.ordinal == NO_ORDINAL) ? b : a;
}

/// One aligned load of 16 bytes.
FUNCTION void load_wide(GLOBAL const Byte* address, Key* elements) {
  const uint4 loaded = *(GLOBAL const uint4*)address;
  const unsigned int words[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
  EACH_OF_WIDE {
#if WIDTH == 8
    elements[lane] = (Key)((u64)words[2 * lane + 1] << 32 | words[2 * lane]);
#else
    elements[lane] = (Key)(words[lane * WIDTH / 4] >> (8 * (lane * WIDTH % 4)) << SHIFT);
#endif
  }
}

FUNCTION GpuLoop place_of(const Grid* grid, i64 output) {
  GpuLoop place = grid->origin;
  EACH_LOOP(*grid)
  move_along(&place, &grid->loops[i], take_digit(&output, grid->loops[i].length));
  return place;
}

/// One round of one part: `count` steps from `input`, at even distances in memory and in ordinal.
typedef struct {
  GLOBAL const Byte* input;
  i64 stride;
  i64 ordinal;
  i64 ordinal_step;
  int count;
} Steps;

FUNCTION Steps steps_of(const ReduceParameters* p, GLOBAL const Byte* x, GpuLoop place, i64 part,
                        i64 round) {
#pragma unroll
  for (int i = 1; i < kMostReducedLoops; ++i) {
    if (round == 0) continue;
    const i64 digit = take_digit(&round, p->reduced[i].length);
    place.input += digit * p->reduced[i].input;
    place.ordinal += digit * p->reduced[i].ordinal;
  }
  const ReducedLoop loop = p->reduced[0];
  const i64 first = p->interleaves ? part : part * p->part_steps;
  const i64 every = p->interleaves ? p->step_parts : 1;
  const i64 left =
      p->interleaves ? divide(loop.length - first + every - 1, every) : loop.length - first;
  const Steps steps = {x + place.input + first * loop.input, every * loop.input,
                       place.ordinal + first * loop.ordinal, every * loop.ordinal,
                       (int)LESSER(left, p->part_steps)};
  return steps;
}

FUNCTION Winner winner_at(Steps steps, int step, bool aligned) {
  const Winner winner = {load_element(steps.input + step * steps.stride, aligned),
                         steps.ordinal + step * steps.ordinal_step};
  return winner;
}

/// The best key so far, and where it was seen.
typedef struct {
  Key key;
  // As wide as the key: Mesa 22 miscompiles arrays of a struct with padding.
  Key at;
} Sighting;

/// `at` never falls from one call to the next.
FUNCTION Sighting sight(Sighting best, Key key, int at, bool prefers_last) {
  const bool wins = (key > best.key) | (prefers_last & (key == best.key));
  const Sighting better = {GREATER(key, best.key), GREATER(best.at, at & -(int)wins)};
  return better;
}

/// Scans steps first, first + every, ... below `end`, one element at a time.
FUNCTION void scan_elements(const Encoder* encoders, Steps steps, int first, int end, int every,
                            bool aligned, Winner* winners) {
  if (first >= end) return;
  Sighting best[SIDES];
  EACH_SIDE {
    best[side].key = LOWEST_KEY;
    best[side].at = first;
  }
#pragma unroll 4
  for (int step = first; step < end; step += every) {
    const Key element = load_element(steps.input + step * steps.stride, aligned);
    EACH_SIDE best[side] =
        sight(best[side], key_of(encoders[side], element), step, steps.ordinal_step < 0);
  }
  EACH_SIDE winners[side] =
      better_of(encoders[side], winners[side], winner_at(steps, best[side].at, aligned));
}

/// The same for adjacent steps, 16 bytes at a time. Only the best load is searched for the step.
FUNCTION void scan_wide(const Encoder* encoders, Steps steps, int first, int end, int every,
                        Winner* winners) {
  if (first >= end) return;
  Sighting best[SIDES];
  EACH_SIDE {
    best[side].key = LOWEST_KEY;
    best[side].at = first;
  }
#pragma unroll 4
  for (int step = first; step < end; step += every) {
    Key elements[WIDE];
    load_wide(steps.input + (i64)step * WIDTH, elements);
    EACH_SIDE {
      Key largest = LOWEST_KEY;
      EACH_OF_WIDE {
        const Key key = unclamped_key(encoders[side], elements[lane]);
        largest = GREATER(largest, key);
      }
      best[side] =
          sight(best[side], clamped(encoders[side], largest), step, steps.ordinal_step < 0);
    }
  }
  EACH_SIDE scan_elements(encoders, steps, best[side].at, best[side].at + WIDE, 1, true, winners);
}

/// Leaves the team's winners with its first member. Every item of the group must call it.
FUNCTION void merge_team(const Encoder* encoders, int team, SHARED_POINTER Winner* shared,
                         Winner* winners) {
  const int member = local_id() & (team - 1);
  for (int distance = team / 2; distance >= WARP; distance /= 2) {
    if (member >= distance && member < 2 * distance) {
      EACH_SIDE shared[side * MOST_ITEMS + local_id()] = winners[side];
    }
    sync_group();
    if (member < distance) {
      EACH_SIDE winners[side] = better_of(encoders[side], winners[side],
                                          shared[side * MOST_ITEMS + local_id() + distance]);
    }
  }
  for (int distance = LESSER(team, WARP) / 2; distance > 0; distance /= 2) {
    EACH_SIDE {
      const Winner other = {from_higher_lane(winners[side].element, distance),
                            from_higher_lane(winners[side].ordinal, distance)};
      if (member < distance) winners[side] = better_of(encoders[side], winners[side], other);
    }
  }
}

FUNCTION void write_result(const ReduceParameters* p, int i, GLOBAL Byte* out, i64 offset,
                           Winner winner) {
  const int index_width = (int)p->index_width[i];
  const bool aligned =
      is_aligned(out, p->grid.output_bits[i], index_width != 0 ? index_width : WIDTH);
  if (index_width == 0) {
    store_element(out + offset, aligned, value_of(&p->values, (Key)winner.element));
  } else {
    const i64 index = p->index_of_ordinal_zero + p->index_direction * winner.ordinal;
    store_integer(out + offset, index_width, aligned,
                  is_omitted(&p->values, (Key)winner.element) ? -1 : index);
  }
}

FUNCTION void write_results(const ReduceParameters* p, GLOBAL Byte* out0, GLOBAL Byte* out1,
                            GpuLoop place, const Winner* winners) {
  write_result(p, 0, out0, place.output[0], winners[0]);
  if (p->output_count == 2) write_result(p, 1, out1, place.output[1], winners[SIDES - 1]);
}

FUNCTION void deliver(const ReduceParameters* p, const Encoder* encoders, GLOBAL Byte* out0,
                      GLOBAL Byte* out1, GLOBAL Winner* partials, GpuLoop place, i64 output,
                      i64 part, const Winner* winners) {
  if (!p->writes_partials) {
    write_results(p, out0, out1, place, winners);
    return;
  }
  GLOBAL Winner* own = partials + (part * p->outputs + output) * SIDES;
  EACH_SIDE own[side] =
      p->has_earlier_partials ? better_of(encoders[side], own[side], winners[side]) : winners[side];
}

#define REDUCE_ARGUMENTS       \
  PARAMETERS(ReduceParameters) \
  p, GLOBAL const Byte *x, GLOBAL Byte *out0, GLOBAL Byte *out1, GLOBAL Winner *partials

#define START_WINNERS                           \
  Encoder encoders[SIDES];                      \
  Winner winners[SIDES];                        \
  EACH_SIDE {                                   \
    encoders[side] = encoder_of(&p.keys[side]); \
    winners[side] = no_winner();                \
  }

/// One member's share of one part of a set.
FUNCTION void scan_part(const ReduceParameters* p, const Encoder* encoders, GLOBAL const Byte* x,
                        GpuLoop place, i64 part, int member, int team, Winner* winners) {
  const bool aligned = is_aligned(x, p->grid.input_bits, WIDTH);
  i64 round = part;
  const i64 step_part = take_digit(&round, p->step_parts);
  for (; round < p->rounds; round += p->round_parts) {
    const Steps steps = steps_of(p, x, place, step_part, round);
    int head = steps.count;
    if (aligned && steps.stride == WIDTH && steps.count >= 8 * WIDE) {
      head = (int)((0 - (size_t)steps.input) % kWideBytes / WIDTH);
      const int tail = head + (steps.count - head) / WIDE * WIDE;
      scan_wide(encoders, steps, head + member * WIDE, tail, team * WIDE, winners);
      scan_elements(encoders, steps, tail + member, steps.count, team, true, winners);
    }
    if (aligned) {
      scan_elements(encoders, steps, member, head, team, true, winners);
    } else {
      scan_elements(encoders, steps, member, head, team, false, winners);
    }
  }
}

/// A team, up to a whole group, takes one part of one output's set.
KERNEL reduce_in_teams(REDUCE_ARGUMENTS) {
  SHARED Winner shared[SIDES * MOST_ITEMS];
  START_WINNERS
  const int team = (int)p.team;
  const i64 item = p.grid.first_item + global_id();
  i64 part = item;
  const int member = (int)take_digit(&part, team);
  const i64 output = take_digit(&part, p.outputs);
  const GpuLoop place = place_of(&p.grid, output);
  if (item < p.grid.items) scan_part(&p, encoders, x, place, part, member, team, winners);
  merge_team(encoders, team, shared, winners);
  if (item < p.grid.items && member == 0)
    deliver(&p, encoders, out0, out1, partials, place, output, part, winners);
}

/// The same for teams of one, which need no local memory and no barrier.
KERNEL reduce_alone(REDUCE_ARGUMENTS) {
  START_WINNERS
  i64 part = p.grid.first_item + global_id();
  if (part >= p.grid.items) return;
  const i64 output = take_digit(&part, p.outputs);
  const GpuLoop place = place_of(&p.grid, output);
  scan_part(&p, encoders, x, place, part, 0, 1, winners);
  deliver(&p, encoders, out0, out1, partials, place, output, part, winners);
}

/// An item takes one part of 16 bytes of adjacent outputs. The first loop's length and every
/// stride of the input are multiples of that, and there is one round.
KERNEL reduce_columns(REDUCE_ARGUMENTS) {
  START_WINNERS
  i64 part = p.grid.first_item + global_id();
  if (part >= p.grid.items) return;
  const i64 output = take_digit(&part, p.outputs / WIDE) * WIDE;
  GpuLoop place = place_of(&p.grid, output);
  Steps steps = steps_of(&p, x, place, part, 0);
  // A buffer that wraps the host's memory may start anywhere.
  const bool is_wide = is_aligned(steps.input, 0, kWideBytes);
  const bool aligned = is_aligned(steps.input, 0, WIDTH);

  Sighting best[SIDES][WIDE];
  EACH_SIDE EACH_OF_WIDE {
    best[side][lane].key = LOWEST_KEY;
    best[side][lane].at = 0;
  }
#pragma unroll 2
  for (int step = 0; step < steps.count; ++step) {
    Key elements[WIDE];
    GLOBAL const Byte* row = steps.input + step * steps.stride;
    if (is_wide) {
      load_wide(row, elements);
    } else {
      EACH_OF_WIDE elements[lane] = load_element(row + lane * WIDTH, aligned);
    }
    EACH_SIDE EACH_OF_WIDE best[side][lane] = sight(
        best[side][lane], key_of(encoders[side], elements[lane]), step, steps.ordinal_step < 0);
  }

  for (int column = 0; column < WIDE; ++column) {
    EACH_SIDE {
      // Indexing `best` by a variable would move it out of the registers.
      int at = 0;
      EACH_OF_WIDE at = lane == column ? best[side][lane].at : at;
      winners[side] = winner_at(steps, at, aligned);
    }
    deliver(&p, encoders, out0, out1, partials, place, output + column, part, winners);
    steps.input += WIDTH;
    move_along(&place, &p.grid.loops[0], 1);
  }
}

/// A team merges one output's partial results.
KERNEL merge_partials(REDUCE_ARGUMENTS) {
  SHARED Winner shared[SIDES * MOST_ITEMS];
  START_WINNERS
  const i64 item = p.grid.first_item + global_id();
  i64 output = item;
  const i64 member = take_digit(&output, p.team);
  for (i64 part = member; item < p.grid.items && part < p.step_parts * p.round_parts;
       part += p.team) {
    EACH_SIDE winners[side] = better_of(encoders[side], winners[side],
                                        partials[(part * p.outputs + output) * SIDES + side]);
  }
  merge_team(encoders, (int)p.team, shared, winners);
  if (item < p.grid.items && member == 0)
    write_results(&p, out0, out1, place_of(&p.grid, output), winners);
}
