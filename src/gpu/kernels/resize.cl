// The kernel of argmax_resized, which resizes a tensor of class scores by linear interpolation, and
// gives the best class at each position. Each GPU thread takes one output position. It interpolates
// each class's score there and keeps the best, so the resized tensor is never stored.

#if WIDTH < 8 || HAS_DOUBLE

#if WIDTH == 8
typedef double Real;
#define real_of_bits(bits) as_double((i64)(bits))
#define product unfused_double_product
#else
typedef float Real;
#define real_of_bits(bits) as_float((unsigned int)(bits))
#define product unfused_product
#endif

FUNCTION Real load_real(const ResizeParameters* p, GLOBAL const Byte* address) {
  const Unsigned bits = (Unsigned)load_integer(address, WIDTH, IS_ALIGNED(p));
  const int reading = (int)p->reading;
  if (WIDTH >= 4) return real_of_bits(bits);
  if (reading == kAsUnsigned) return (Real)bits;
  if (reading == kAsSigned) return (Real)((Key)(bits << SHIFT) >> SHIFT);
  if (reading == kAsHalf) return from_half((unsigned short)(bits << SHIFT >> 16));
  if (WIDTH == 2) return real_of_bits(bits << 16);
  if (reading == kAsTruth) return bits != 0 ? 1 : 0;
  // What remains is float8_e4m3fn. Moved into a float16's fields, its bits give 1/256 of its value,
  // because the exponent's bias is 15 there rather than 7. Its NaN, 0x7F, becomes float16's.
  const Unsigned size = (bits & 0x7F) == 0x7F ? 0x7E00 : (bits & 0x7F) << 7;
  return product(from_half((unsigned short)((bits & 0x80) << 8 | size)), 256);
}

/// Along one axis, an output is a mix of two neighbouring input elements. `weight` is the share of
/// the second element, and `next` is the distance in bytes from the first element to the second.
typedef struct {
  Real weight;
  Int next;
} Blend;

FUNCTION Real mixed(Real first, Real second, Real weight) {
  return product(first, 1 - weight) + product(second, weight);
}

FUNCTION Real along_row(const ResizeParameters* p, GLOBAL const Byte* at, Blend x) {
  const Real first = load_real(p, at);
  return x.weight == 0 ? first : mixed(first, load_real(p, at + x.next), x.weight);
}

FUNCTION Real across_rows(const ResizeParameters* p, GLOBAL const Byte* at, Blend y, Blend x) {
  const Real first = along_row(p, at, x);
  return y.weight == 0 ? first : mixed(first, along_row(p, at + y.next, x), y.weight);
}

/// The argument `bounds` holds a table that the host computed, with two integers for each output
/// position along an axis: the coordinate of the first input element to mix, and the bits of the
/// second element's weight. The innermost axis's entries come first, and then the other two axes'.
KERNEL(argmax_resized)(ARGUMENTS(ResizeParameters)) {
  START(ResizeParameters);
  Int number = item_number(&p->grid);
  if (number >= (Int)p->items) return;
  GLOBAL const i64* table = (GLOBAL const i64*)bounds;
  Blend blends[3];
  Int element = 0;
  Int result = 0;
  EACH(i, 3) {
    const Int output = take_digit(&number, &p->axes[i].length);
    element += (Int)table[2 * output] * (Int)p->axes[i].step.input;
    result += output * (Int)p->axes[i].step.output[0];
    blends[i].weight = real_of_bits(table[2 * output + 1]);
    blends[i].next = (Int)p->axes[i].step.input;
    table += 2 * (Int)p->axes[i].length.value;
  }
  const Place place = place_of(&p->grid, number);

  const bool omits_nan = (int)p->omits_nan != 0;
  Real best = 0;
  Int winner = -1;
  for (Int c = 0; c < (Int)p->classes.length.value; ++c) {
    GLOBAL const Byte* at = STEPPED(memory.input + place.input + element, c, p->classes.input);
    Real value = across_rows(p, at, blends[1], blends[0]);
    if (blends[2].weight != 0)
      value =
          mixed(value, across_rows(p, at + blends[2].next, blends[1], blends[0]), blends[2].weight);
    const bool wins = value != value ? !omits_nan && best == best : winner < 0 || value > best;
    best = wins ? value : best;
    winner = wins ? c : winner;
  }
  store_integer(memory.output[0] + place.output[0] + result, (int)p->index_width, IS_ALIGNED(p),
                winner < 0 ? -1 : (i64)(place.ordinal + winner * (Int)p->classes.ordinal));
}

#endif
