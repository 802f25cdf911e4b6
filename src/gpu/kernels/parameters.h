// The kernels' arguments, in C that the host, OpenCL and CUDA all read. Every field is an i64, so
// all three lay them out alike, and each struct fits OpenCL's 1024 bytes of arguments.
// NOLINTBEGIN(modernize-*, performance-enum-size)

enum { kMostLoops = 8, kWideBytes = 16 };

/// One step along the loop moves each of these. `input` is in the first buffer, in bytes.
typedef struct {
  i64 length;
  i64 input;
  i64 output[2];
  i64 ordinal;
} GpuLoop;

/// What all kernels have: work items numbered from `first_item`, and loops that place each.
typedef struct {
  i64 first_item;
  i64 items;
  /// Every offset and stride, ORed together, to tell whether accesses are aligned.
  i64 input_bits;
  i64 output_bits[2];
  /// Its `length` is the number of loops.
  GpuLoop origin;
  GpuLoop loops[kMostLoops];
} Grid;

typedef struct {
  i64 length;
  i64 input;
  i64 ordinal;
} ReducedLoop;

enum { kMostReducedLoops = 6 };

typedef struct {
  Grid grid;
  KeyFormula keys[2];
  ValueRule values;
  /// 0 if the output holds values.
  i64 index_width[2];
  i64 output_count;
  i64 index_of_ordinal_zero;
  i64 index_direction;

  /// The first is the steps; the rest, which may have length 1, repeat them `rounds` times.
  ReducedLoop reduced[kMostReducedLoops];
  i64 rounds;
  /// Each set is cut into step_parts * round_parts parts, and a team of work items takes each.
  i64 outputs;
  i64 team;
  i64 step_parts;
  i64 round_parts;
  i64 part_steps;
  /// A part takes every step_parts-th step, so that neighbouring items read neighbouring memory.
  i64 interleaves;
  /// Winners go to the partial results, where they may have to beat earlier ones.
  i64 writes_partials;
  i64 has_earlier_partials;
} ReduceParameters;

typedef struct {
  i64 length;
  i64 outputs;
  i64 kernel_size;
  i64 stride;
  i64 dilation;
  i64 before;
  i64 is_adaptive;
  i64 input;
  i64 output[2];
  i64 origin_weight;
  i64 tap_weight;
  /// The loop that walks this axis.
  i64 loop;
} GpuAxis;

enum { kKeepLast, kAddFloat16, kAddBFloat16, kAddFloat };

typedef struct {
  Grid grid;
  KeyFormula key;
  ValueRule values;
  GpuAxis axes[3];
  i64 worst;
  i64 prefers_last;
  /// 0 without indices.
  i64 index_width;
  i64 overlap;
} PoolParameters;

// NOLINTEND(modernize-*, performance-enum-size)
