// The structs that the host passes to the GPU kernels, in C that the host, OpenCL and CUDA all
// compile. Every field is a multiple of 8 bytes, so that all three lay a struct out alike, and each
// struct fits OpenCL's 1024 bytes of arguments. A program is one build of the kernels, which counts
// in either 32 or 64 bits. A 32-bit program reads only the low half of each i64.
//
// An item is one GPU thread, and a group is the items that share local memory (a CUDA block). A set
// is the elements that compete for one result, and its winner is the best of them. Elements are
// compared by key, an integer that is larger for a better element. An ordinal is an element's
// number, from which its index follows. Of equal keys, the lower ordinal wins.
// NOLINTBEGIN(modernize-*, performance-enum-size)

enum { kWideBytes = 16, kMostLoops = 5, kMostLoopsIn32Bits = 3 };

/// A number to divide by, with the constants that let a kernel multiply instead, which is cheaper.
/// For n below 2^31, n / value == (n + ((n * multiplier) >> 32)) >> shift.
typedef struct {
  i64 value;
  unsigned int multiplier;
  unsigned int shift;
} Divisor;

/// A position, or a step between positions: bytes in the input and in each output, and an ordinal.
typedef struct {
  i64 input;
  i64 output[2];
  i64 ordinal;
} GpuOffsets;

typedef struct {
  Divisor length;
  GpuOffsets step;
} GpuLoop;

/// The part of the arguments that all kernels share. Its nested loops, innermost first, run over
/// the independent units of a job, such as rows or planes. A kernel turns a unit's number into a
/// counter for each loop, and so into offsets from `origin`. A job may take several launches, and
/// `first_group` is the number within the job of this launch's first group.
typedef struct {
  i64 first_group;
  /// Whether every element of every buffer lies at a multiple of its width.
  i64 is_aligned;
  GpuOffsets origin;
  i64 loop_count;
  /// All the loops but the outermost, padded with loops of length 1. The outermost needs no length,
  /// because its counter is whatever the others leave of the number. Its step is `last_step`.
  GpuLoop loops[kMostLoops - 1];
  GpuOffsets last_step;
} Grid;

/// The constants that turn an element's bits into its key, for any type and order. The key is
/// clamp(element * times[s] + plus[s], floor, ceiling), where s is the element's sign bit. An
/// element narrower than 32 bits is first moved to the top of a 32-bit word, and so are `plus`,
/// `floor` and `ceiling`.
typedef struct {
  i64 times[2];
  i64 plus[2];
  i64 floor;
  i64 ceiling;
} Encoding;

/// The constants that turn a winning element into the value and the index that the caller gets.
typedef struct {
  /// When NaNs are to be omitted, their keys are below this. A winner with such a key means that
  /// the set had only NaNs, and its index is reported as -1.
  i64 omitted_below;
  /// A winner whose bits, without the sign, are above `plain_above` is a NaN, and `plain_nan` is
  /// reported in its place. To turn that off, the host sets `plain_above` to the highest integer.
  i64 plain_above;
  i64 plain_nan;
  /// An element whose sign bit is set is reported as element * negative_times + negative_plus, in
  /// integer arithmetic. That gives its absolute value for absmax and absmin, and otherwise changes
  /// nothing.
  i64 negative_times;
  i64 negative_plus;
  i64 is_boolean;
  /// The value of a set in which nothing competes.
  i64 nothing;
  /// Whether values are wanted, and the bytes of an index in each output, or 0 for no indices.
  /// Values go to the first output and indices to the second, except in minmax and argminmax, where
  /// the minimum and the maximum each have one output.
  i64 has_values;
  i64 index_width[2];
  i64 index_of_ordinal_zero;
  i64 index_direction;
} Reporting;

enum { kNoMask, kMaskAllows, kMaskHides };

/// The caller's `where` mask, which has a bool for each element. `meaning` says whether true lets
/// an element compete (kMaskAllows) or excludes it (kMaskHides). The other fields are the mask's
/// byte offset, and its byte step along each of the Grid's loops. Only the 64-bit programs read a
/// mask.
typedef struct {
  i64 meaning;
  i64 origin;
  i64 steps[kMostLoops - 1];
  i64 last_step;
} GpuMask;

/// A loop over elements of one set, with its step in input bytes and in ordinal. The step in
/// ordinal is never negative, so a kernel settles a tie by keeping the element that it met first.
/// The step in bytes may be negative.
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

  /// The nested loops over one set. A step is one iteration of the first loop, and a round is one
  /// whole run of that loop. `rounds` is the product of the other loops' lengths, which may be 1.
  ReducedLoop reduced[kMostReducedLoops];
  i64 rounds;

  /// The number of iterations of the grid's loops, which are called slots. A slot is usually one
  /// output. In columns.cl and short_rows.cl it is several neighbouring outputs, and `lane` is the
  /// step from one of them to the next.
  i64 slots;
  GpuOffsets lane;
  /// For short_rows.cl, where each set is a row: `row_count` rows follow each other at the step
  /// `lane`, and each slot takes up to `slot_rows` of them.
  i64 row_count;
  i64 slot_rows;
  /// Whether loads of 16 bytes from the start of a slot are aligned.
  i64 is_wide;

  /// A team is the 2^team_bits items that work on one slot together. Within their group, the
  /// numbers of a team's items are 2^spacing_bits apart.
  i64 team_bits;
  i64 spacing_bits;
  /// To occupy more of the device, a set may be cut into parts that different groups reduce. Its
  /// steps are cut into `step_parts` ranges of `part_steps` steps, and its rounds are dealt out in
  /// `round_parts` shares, which gives step_parts * round_parts parts. It takes `part_groups`
  /// groups to do one part of every slot.
  Divisor part_groups;
  Divisor step_parts;
  i64 round_parts;
  i64 part_steps;
  /// If `partials` is not 0, the kernel writes no results. It writes each part's winner to scratch
  /// memory, which has `partials` entries for each output, and a later launch merges the entries.
  /// With `has_earlier_partials`, an entry already holds a winner from an earlier launch, and the
  /// kernel keeps the better of the two.
  i64 partials;
  i64 has_earlier_partials;

  GpuMask mask;
  i64 reduced_mask_steps[kMostReducedLoops];
  i64 sets;
  i64 block_length;
} ReduceParameters;

/// One spatial axis of a pooling. The kernels let the first of equal elements win. For ties="last"
/// the host therefore reverses the axis, by negating its steps.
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
  /// The number of items along this axis. An item takes one window, or one element when unpooling,
  /// or a strip of several along the middle axis.
  Divisor items;
} GpuAxis;

enum { kKeepLast, kAddFloat16, kAddBFloat16, kAddFloat };
enum { kMostSliding = 16 };

/// The arguments of pooling and unpooling. An item finds its work by splitting its number into
/// counters. From the fastest to the slowest, they are for `channels`, axes[2], axes[1], axes[0]
/// and the grid's loops.
typedef struct {
  Grid grid;
  GpuLoop channels;
  GpuAxis axes[3];
  i64 items;
  /// How many consecutive windows along the middle axis, the height, one item takes.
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
  /// The step in the outputs from one of a row's k results to the next.
  GpuOffsets place;
  GpuMask mask;
  i64 mask_step;

  /// The number of candidates from which this launch selects a row's k best. They are the row's
  /// elements or, with `reads_list`, those whose ordinals an earlier launch listed in scratch
  /// memory.
  i64 candidates;
  i64 reads_list;
  /// A row's candidates are cut into `parts` parts of `part_length`, with a group for each. If
  /// there are several parts, each group lists the ordinals of its k best in scratch memory.
  i64 parts;
  i64 part_length;
  /// How many candidates a group may hold in local memory, where it ranks them. If k is larger than
  /// this, the group instead writes the ordinals of the k best unsorted, to its part's list in
  /// scratch memory or to the index output.
  i64 room;
  i64 ordinal_bytes;
  /// For one launch of topk_sort: result i of a row is compared with result i ^ partner_bits.
  i64 partner_bits;
} TopKParameters;

/// How resize.cl converts an element of 1 or 2 bytes to a float. kAsHalf serves float16, and also
/// float8_e5m2, whose bits are the top byte of a float16. kAsOtherFloat serves bfloat16 and
/// float8_e4m3fn, and kAsTruth serves bool.
enum { kAsUnsigned, kAsSigned, kAsHalf, kAsOtherFloat, kAsTruth };

/// The arguments of argmax_resized, which has an item for each output. An item splits its number
/// into counters: first for `axes`, which lists the spatial axes innermost first, and then for the
/// grid's loops.
typedef struct {
  Grid grid;
  GpuLoop axes[3];
  i64 items;
  /// The loop over the channels, which are the classes that compete. The first of equal classes
  /// along the loop wins, so it runs backwards for ties="last". A class's ordinal is its index.
  ReducedLoop classes;
  i64 reading;
  i64 omits_nan;
  i64 index_width;
} ResizeParameters;

// NOLINTEND(modernize-*, performance-enum-size)
