// A KeyRule as the constants of one formula, in C that the host, OpenCL and CUDA all read.
// NOLINTBEGIN(modernize-*)

/// key = clamp((bits ^ flip[s]) + add[s], floor, ceiling), where s is the element's sign bit.
/// Elements narrower than 32 bits, and these constants, stand in the top bits of 32.
typedef struct {
  i64 flip[2];
  i64 add[2];
  i64 floor;
  i64 ceiling;
} KeyFormula;

/// How a winning element becomes a value.
typedef struct {
  /// 0 for integers. A float whose magnitude is above it is a NaN.
  i64 infinity;
  i64 plain_nan;
  i64 omits_nan;
  i64 keeps_payload;
  i64 is_abs;
  i64 is_boolean;
} ValueRule;

// NOLINTEND(modernize-*)
