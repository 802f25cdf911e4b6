// Elements, keys and work items: what the reductions and pooling share.

typedef unsigned char Byte;
#if WIDTH == 8
typedef i64 Key;
typedef u64 Unsigned;
#else
typedef int Key;
typedef unsigned int Unsigned;
#endif

#define SHIFT (8 * ((int)sizeof(Key) - WIDTH))
#define HIGHEST_KEY ((Key)(~(Unsigned)0 >> 1))
#define LOWEST_KEY (-HIGHEST_KEY - 1)
// Arguments are indexed only by constants: some drivers cannot do otherwise, and others would copy
// them all to each item's private memory.
#define EACH_LOOP(grid) \
  _Pragma("unroll") for (int i = 0; i < kMostLoops; ++i) if (i < (grid).origin.length)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

FUNCTION bool is_aligned(GLOBAL const Byte* base, i64 offset_bits, int width) {
  return (((u64)(size_t)base | (u64)offset_bits) & (u64)(width - 1)) == 0;
}

FUNCTION u64 load_integer(GLOBAL const Byte* address, int width, bool aligned) {
  if (aligned && width == 8) return *(GLOBAL const u64*)address;
  if (aligned && width == 4) return *(GLOBAL const unsigned int*)address;
  if (aligned && width == 2) return *(GLOBAL const unsigned short*)address;
  u64 value = 0;
  for (int i = 0; i < width; ++i) value |= (u64)address[i] << (8 * i);
  return value;
}

FUNCTION void store_integer(GLOBAL Byte* address, int width, bool aligned, u64 value) {
  if (aligned && width == 8) {
    *(GLOBAL u64*)address = value;
  } else if (aligned && width == 4) {
    *(GLOBAL unsigned int*)address = (unsigned int)value;
  } else if (aligned && width == 2) {
    *(GLOBAL unsigned short*)address = (unsigned short)value;
  } else {
    for (int i = 0; i < width; ++i) address[i] = (Byte)(value >> (8 * i));
  }
}

FUNCTION Key load_element(GLOBAL const Byte* address, bool aligned) {
  return (Key)((Unsigned)load_integer(address, WIDTH, aligned) << SHIFT);
}

FUNCTION void store_element(GLOBAL Byte* address, bool aligned, Key element) {
  store_integer(address, WIDTH, aligned, (Unsigned)element >> SHIFT);
}

/// A KeyFormula in registers. A negative element XORs the changes in, so nothing branches on a
/// sign.
typedef struct {
  Key flip, flip_change, add, add_change, floor, ceiling;
} Encoder;

FUNCTION Encoder encoder_of(const KeyFormula* formula) {
  const Encoder encoder = {(Key)formula->flip[0], (Key)(formula->flip[0] ^ formula->flip[1]),
                           (Key)formula->add[0],  (Key)(formula->add[0] ^ formula->add[1]),
                           (Key)formula->floor,   (Key)formula->ceiling};
  return encoder;
}

/// Clamping commutes with taking the largest, so a run of keys needs it once.
FUNCTION Key unclamped_key(Encoder encoder, Key element) {
  const Key negative = element >> (8 * sizeof(Key) - 1);
  const Key flip = encoder.flip ^ (negative & encoder.flip_change);
  const Key add = encoder.add ^ (negative & encoder.add_change);
  return (Key)((Unsigned)(element ^ flip) + (Unsigned)add);
}

FUNCTION Key clamped(Encoder encoder, Key key) {
  const Key capped = LESSER(key, encoder.ceiling);
  return GREATER(capped, encoder.floor);
}

FUNCTION Key key_of(Encoder encoder, Key element) {
  return clamped(encoder, unclamped_key(encoder, element));
}

FUNCTION bool is_nan(const ValueRule* rule, Key element) {
  return rule->infinity != 0 && (element & HIGHEST_KEY) > (Key)rule->infinity;
}

FUNCTION bool is_omitted(const ValueRule* rule, Key element) {
  return rule->omits_nan && is_nan(rule, element);
}

FUNCTION Key value_of(const ValueRule* rule, Key element) {
  if (is_nan(rule, element) && !rule->keeps_payload) return (Key)rule->plain_nan;
  if (rule->is_boolean) return element != 0 ? (Key)1 << SHIFT : 0;
  if (!rule->is_abs || element >= 0) return element;
  return rule->infinity != 0 ? element & HIGHEST_KEY : (Key)((Unsigned)0 - (Unsigned)element);
}

/// For numbers that are not negative. GPUs divide 32-bit integers several times as fast.
FUNCTION i64 divide(i64 a, i64 b) {
  return (a | b) >> 32 == 0 ? (i64)((unsigned int)a / (unsigned int)b) : a / b;
}

/// Takes the lowest digit off `number`.
FUNCTION i64 take_digit(i64* number, i64 base) {
  if (base == 1) return 0;
  const i64 rest = *number < base ? 0 : divide(*number, base);
  const i64 digit = *number - rest * base;
  *number = rest;
  return digit;
}

FUNCTION void move_along(GpuLoop* place, const GpuLoop* loop, i64 times) {
  place->input += loop->input * times;
  place->output[0] += loop->output[0] * times;
  place->output[1] += loop->output[1] * times;
  place->ordinal += loop->ordinal * times;
}
