// The kernels' arguments, in C that the host, OpenCL and CUDA all read. Fields come in whole i64s,
// so all three lay them out alike, and each struct fits OpenCL's 1024 bytes of arguments. A 32-bit
// program reads their low halves.
// NOLINTBEGIN(modernize-*, performance-enum-size)

enum { kWideBytes = 16, kMostLoops = 5, kMostLoopsIn32Bits = 3 };

/// For n below 2^31, n / value is (n + the high half of n * multiplier) >> shift.
typedef struct {
  i64 value;
  unsigned int multiplier;
  unsigned int shift;
} Divisor;

/// Bytes in the input and the two outputs, and a number from which an index follows.
typedef struct {
  i64 input;
  i64 output[2];
  i64 ordinal;
} GpuOffsets;

typedef struct {
  Divisor length;
  GpuOffsets step;
} GpuLoop;

/// What all kernels have: groups numbered from `first_group`, and loops that place their work.
typedef struct {
  i64 first_group;
  /// Every element of every buffer lies at a multiple of its width.
  i64 is_aligned;
  GpuOffsets origin;
  i64 loop_count;
  /// All loops but the last, and then some of length 1.
  GpuLoop loops[kMostLoops - 1];
  GpuOffsets last_step;
} Grid;

/// key = clamp(element * times[s] + plus[s], floor, ceiling), where s is the element's sign bit.
/// Elements narrower than 32 bits, and all constants about them, stand in the top bits of 32.
typedef struct {
  i64 times[2];
  i64 plus[2];
  i64 floor;
  i64 ceiling;
} Encoding;

/// How a winner becomes a value and an index.
typedef struct {
  /// A key below this has the index -1.
  i64 omitted_below;
  /// Without its sign bit, an element above this is given as `plain_nan`.
  i64 plain_above;
  i64 plain_nan;
  /// A negative element's value is element * negative_times + negative_plus.
  i64 negative_times;
  i64 negative_plus;
  i64 is_boolean;
  /// The value of a set in which nothing competes.
  i64 nothing;
  /// With one order, values go to the first output and indices to the second. Either may be absent.
  i64 has_values;
  i64 index_width[2];
  i64 index_of_ordinal_zero;
  i64 index_direction;
} Reporting;

enum { kNoMask, kMaskAllows, kMaskHides };

/// Bytes in the mask, along the grid's loops. Only 64-bit programs read one.
typedef struct {
  i64 meaning;
  i64 origin;
  i64 steps[kMostLoops - 1];
  i64 last_step;
} GpuMask;

/// Its ordinal never falls, so the first of equals wins. Its input may run backwards.
typedef struct {
  Divisor length;
  i64 input;
  i64 ordinal;
} ReducedLoop;

enum { kOneSet, kBlocks, kOffsets };
enum { kMostReducedLoops = 5, kMostReducedLoopsIn32Bits = 3, kTileBytesPerItem = 64 };

typedef struct {
  Grid grid;
  Encoding keys[2];
  Reporting reporting;

  /// The first is the steps; the rest, which may have length 1, repeat them `rounds` times.
  ReducedLoop reduced[kMostReducedLoops];
  i64 rounds;

  /// The grid's loops number `slots`: single outputs, or runs of them that are `lane` apart.
  i64 slots;
  GpuOffsets lane;
  /// For short rows: how many lie along `lane`, and how many of those a slot has.
  i64 row_count;
  i64 slot_rows;
  /// Loads of 16 bytes from the start of a slot are aligned.
  i64 is_wide;

  /// A team of 2^team_bits items takes a slot. Its members are 2^spacing_bits items apart.
  i64 team_bits;
  i64 spacing_bits;
  /// Each set is cut into step_parts * round_parts parts, and `part_groups` groups take each.
  Divisor part_groups;
  Divisor step_parts;
  i64 round_parts;
  i64 part_steps;
  /// If not 0, winners go to so many partial results for each output, and may meet earlier ones.
  i64 partials;
  i64 has_earlier_partials;

  GpuMask mask;
  i64 reduced_mask_steps[kMostReducedLoops];
  i64 sets;
  i64 block_length;
} ReduceParameters;

/// The tie rule's favourite comes first, so the steps may be negative.
typedef struct {
  Divisor length;
  Divisor outputs;
  i64 kernel_size;
  Divisor stride;
  Divisor dilation;
  i64 before;
  i64 is_adaptive;
  /// From one element, and one window, to the next. An element's ordinal is its origin weight.
  GpuOffsets step;
  i64 tap_weight;
  /// How many items share the axis.
  Divisor items;
} GpuAxis;

enum { kKeepLast, kAddFloat16, kAddBFloat16, kAddFloat };
enum { kMostSliding = 16 };

/// Items are numbered over the channels, the axes from the last, and then the grid's loops.
typedef struct {
  Grid grid;
  GpuLoop channels;
  GpuAxis axes[3];
  i64 items;
  /// How many windows along the middle axis an item takes.
  i64 strip;
  Encoding key;
  Reporting reporting;
  i64 overlap;
} PoolParameters;

enum { kShortlistPerItem = 4, kListInRegisters = 8 };

typedef struct {
  Grid grid;
  Encoding key;
  Reporting reporting;
  Divisor rows;
  Divisor k;
  /// An element's ordinal is its place along this.
  ReducedLoop along;
  /// From one place of a row's results to the next.
  GpuOffsets place;
  GpuMask mask;
  i64 mask_step;

  /// A row has `candidates`: its elements or, if it `reads_list`, ordinals in the scratch memory.
  i64 candidates;
  i64 reads_list;
  /// If not 1, a group lists the k best of each part there.
  i64 parts;
  i64 part_length;
  /// The selection may end with so many. If k is larger, it ends with k ordinals, in any order, in
  /// its part's list or the index output.
  i64 room;
  i64 ordinal_bytes;
  /// For a step of the sort: each place meets the one whose number differs in these bits.
  i64 partner_bits;
} TopKParameters;

/// How an element of 1 or 2 bytes becomes a float. kAsHalf is for the top bits of a float16.
enum { kAsUnsigned, kAsSigned, kAsHalf, kAsOtherFloat, kAsTruth };

/// Items are numbered over the outputs of the axes, from the last, and then the grid's loops.
typedef struct {
  Grid grid;
  GpuLoop axes[3];
  i64 items;
  /// In the tie rule's order. A class's ordinal is its index.
  ReducedLoop classes;
  i64 reading;
  i64 omits_nan;
  i64 index_width;
} ResizeParameters;

// NOLINTEND(modernize-*, performance-enum-size)
