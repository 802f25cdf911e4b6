// The kernels' arguments, in C that the host, OpenCL and CUDA all compile. Every field is a
// multiple of 8 bytes, so that all three lay a struct out alike, and each struct fits OpenCL's 1024
// bytes of arguments. A 32-bit program reads only the low half of each i64.
//
// An item is one GPU thread. A set is the elements that compete for one result. An ordinal is an
// element's number, from which its index follows, and of equal elements the lower ordinal wins.
// NOLINTBEGIN(modernize-*, performance-enum-size)

enum { kWideBytes = 16, kMostLoops = 5, kMostLoopsIn32Bits = 3 };

/// Lets a kernel divide by multiplying. For n below 2^31, n / value is (n + the upper 32 bits of n
/// * multiplier) >> shift.
typedef struct {
  i64 value;
  unsigned int multiplier;
  unsigned int shift;
} Divisor;

/// Byte offsets in the input and in the two outputs, and an ordinal.
typedef struct {
  i64 input;
  i64 output[2];
  i64 ordinal;
} GpuOffsets;

typedef struct {
  Divisor length;
  GpuOffsets step;
} GpuLoop;

/// What every kernel is given: the number of this launch's first group, and the nested loops that
/// turn the number of a piece of work into its offsets.
typedef struct {
  i64 first_group;
  /// Whether every element of every buffer lies at a multiple of its width.
  i64 is_aligned;
  GpuOffsets origin;
  i64 loop_count;
  /// All the loops but the outermost, padded with loops of length 1. The outermost needs only its
  /// step.
  GpuLoop loops[kMostLoops - 1];
  GpuOffsets last_step;
} Grid;

/// An element's key is clamp(element * times[s] + plus[s], floor, ceiling), where s is its sign
/// bit. An element narrower than 32 bits is first moved to the top of a 32-bit word, and so is
/// every constant that it is combined with.
typedef struct {
  i64 times[2];
  i64 plus[2];
  i64 floor;
  i64 ceiling;
} Encoding;

/// How a winner becomes a value and an index.
typedef struct {
  /// A winner whose key is below this is an omitted NaN, and gets the index -1.
  i64 omitted_below;
  /// An element whose bits are above this, leaving out the sign, is a NaN to be reported as
  /// `plain_nan`.
  i64 plain_above;
  i64 plain_nan;
  /// A negative element is reported as element * negative_times + negative_plus, which gives its
  /// absolute value for the abs orders.
  i64 negative_times;
  i64 negative_plus;
  i64 is_boolean;
  /// The value of a set in which nothing competes.
  i64 nothing;
  /// Whether values are wanted, and the width of the indices in each output, which is 0 for none.
  /// With a single order, values go to the first output and indices to the second.
  i64 has_values;
  i64 index_width[2];
  i64 index_of_ordinal_zero;
  i64 index_direction;
} Reporting;

enum { kNoMask, kMaskAllows, kMaskHides };

/// The `where` mask: what its bools mean, and its byte steps along the grid's loops. Only the
/// 64-bit programs read a mask.
typedef struct {
  i64 meaning;
  i64 origin;
  i64 steps[kMostLoops - 1];
  i64 last_step;
} GpuMask;

/// A loop over elements that compete. The ordinal never decreases along it, so the first of equals
/// that a kernel meets wins. It may run backwards through the input.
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

  /// The loops over one set. The first is called the steps. The others, which may have length 1,
  /// repeat those steps `rounds` times in all.
  ReducedLoop reduced[kMostReducedLoops];
  i64 rounds;

  /// The number of slots that the grid's loops visit. A slot is one output, or a run of outputs
  /// with the step `lane` between them.
  i64 slots;
  GpuOffsets lane;
  /// For the kernels of short rows: how many rows lie along `lane`, and how many of those one slot
  /// has.
  i64 row_count;
  i64 slot_rows;
  /// Whether loads of 16 bytes from the start of a slot are aligned.
  i64 is_wide;

  /// A team of 2^team_bits items shares a slot. Its members are 2^spacing_bits items apart in the
  /// group.
  i64 team_bits;
  i64 spacing_bits;
  /// Each set is cut into step_parts * round_parts parts, of `part_steps` steps each. It takes
  /// `part_groups` groups to do one part of every slot.
  Divisor part_groups;
  Divisor step_parts;
  i64 round_parts;
  i64 part_steps;
  /// If `partials` is not 0, each output has that many partial winners in scratch memory, and the
  /// kernel writes those rather than results. With `has_earlier_partials`, it merges with what an
  /// earlier launch left there.
  i64 partials;
  i64 has_earlier_partials;

  GpuMask mask;
  i64 reduced_mask_steps[kMostReducedLoops];
  i64 sets;
  i64 block_length;
} ReduceParameters;

/// One spatial axis of a pooling. The kernels let the first of equals win, so for the opposite rule
/// the host reverses the axis, and its steps are then negative.
typedef struct {
  Divisor length;
  Divisor outputs;
  i64 kernel_size;
  Divisor stride;
  Divisor dilation;
  i64 before;
  i64 is_adaptive;
  /// `step.input` and `step.ordinal` lead from one element to the next, and `step.output` from one
  /// window to the next.
  GpuOffsets step;
  i64 tap_weight;
  /// How many items this axis is divided among.
  Divisor items;
} GpuAxis;

enum { kKeepLast, kAddFloat16, kAddBFloat16, kAddFloat };
enum { kMostSliding = 16 };

/// An item's number counts channels fastest, then the axes from the last to the first, and then the
/// grid's loops.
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
  /// The loop over a row's elements. An element's ordinal is its position along it.
  ReducedLoop along;
  /// The step from one of a row's k results to the next.
  GpuOffsets place;
  GpuMask mask;
  i64 mask_step;

  /// The number of candidates in a row. They are its elements or, with `reads_list`, the ordinals
  /// that an earlier launch listed in scratch memory.
  i64 candidates;
  i64 reads_list;
  /// If a row is cut into several parts, each group lists its part's k best in scratch memory.
  i64 parts;
  i64 part_length;
  /// How many candidates a group may shortlist in local memory. If k is larger, the group instead
  /// writes the k best ordinals unsorted, to its part's list or to the index output.
  i64 room;
  i64 ordinal_bytes;
  /// For one step of the sort: each place is compared with the one whose number differs in these
  /// bits.
  i64 partner_bits;
} TopKParameters;

/// How an element of 1 or 2 bytes becomes a float. kAsHalf serves float16, and float8_e5m2, which
/// is its top byte.
enum { kAsUnsigned, kAsSigned, kAsHalf, kAsOtherFloat, kAsTruth };

/// An item's number counts the outputs along the axes, from the last to the first, and then the
/// grid's loops.
typedef struct {
  Grid grid;
  GpuLoop axes[3];
  i64 items;
  /// The loop over the channels, in the direction in which the first of equals wins. A class's
  /// ordinal is its index.
  ReducedLoop classes;
  i64 reading;
  i64 omits_nan;
  i64 index_width;
} ResizeParameters;

// NOLINTEND(modernize-*, performance-enum-size)
