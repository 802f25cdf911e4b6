// What all the kernels share: loading and storing elements, turning them into keys, comparing
// winners, and finding an item's place in the buffers.
//
// An item is one GPU thread. A key is an integer that is larger for a better element, whatever the
// type and the order (max, min, absmax or absmin). An ordinal is an element's number, from which
// its index follows. Of equal keys, the lower ordinal wins. A winner is the best element so far.
//
// The file is compiled for each element WIDTH, in bytes, and for offsets of 32 or 64 bits
// (INT_BITS). Each such build is a program. An element narrower than 32 bits is held in the top
// bits of an int, so that its sign bit is the int's. parameters.h has the structs that the host
// fills in.

typedef unsigned char Byte;
#if WIDTH == 8
typedef i64 Key;
typedef u64 Unsigned;
#else
typedef int Key;
typedef unsigned int Unsigned;
#endif

// The host picks a 32-bit program only if every element is aligned to its width, and no size or
// offset is above 2^30. Such a program therefore needs no code for unaligned elements.
#if INT_BITS == 32
typedef int Int;
#define LOOPS kMostLoopsIn32Bits
#define IS_ALIGNED(p) true
#define NO_ORDINAL 0x7FFFFFFF
#define UNROLLED _Pragma("unroll 4")
#define STEPPED(address, count, stride) stepped(address, (int)(count), (int)(stride))
#else
typedef i64 Int;
#define LOOPS kMostLoops
#define IS_ALIGNED(p) ((int)(p)->grid.is_aligned != 0)
#define NO_ORDINAL ((i64)(~(u64)0 >> 1))
// The 64-bit programs do not unroll these loops, because unrolling would double their build time.
#define UNROLLED _Pragma("unroll 1")
#define STEPPED(address, count, stride) ((address) + (i64)(count) * (stride))
#endif

#define SHIFT (8 * ((int)sizeof(Key) - WIDTH))
#define HIGHEST_KEY ((Key)(~(Unsigned)0 >> 1))
#define LOWEST_KEY (-HIGHEST_KEY - 1)
// A loop that is always fully unrolled, so that `i` is a constant in each copy of the body. Arrays
// in a kernel's arguments must be indexed by constants. Some drivers cannot handle a variable index
// there, and others would copy all the arguments to each item's private memory.
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

FUNCTION int clamped(int number, int least, int most) { return max(min(number, most), least); }

FUNCTION u64 load_integer(GLOBAL const Byte* address, int width, bool aligned) {
  if (!aligned) {
    u64 value = 0;
#pragma unroll 1
    for (int i = 0; i < width; ++i) value |= (u64)address[i] << (8 * i);
    return value;
  }
  if (width == 8) return *(GLOBAL const u64*)address;
  if (width == 4) return *(GLOBAL const unsigned int*)address;
  return width == 2 ? *(GLOBAL const unsigned short*)address : *address;
}

FUNCTION void store_integer(GLOBAL Byte* address, int width, bool aligned, u64 value) {
  if (!aligned) {
    // This is an EACH rather than a plain loop, because callers use this function inside an EACH of
    // their own. The Mesa driver does not unroll a loop that still has another loop inside it.
    EACH(i, 8) {
      if (i < width) address[i] = (Byte)(value >> (8 * i));
    }
    return;
  }
  // The width is 1, 2, 4 or 8, or 0 to store nothing. Its bits are tested one by one, because the
  // compiler would turn a switch into a table of jumps.
  if (width & 8) *(GLOBAL u64*)address = value;
  if (width & 4) *(GLOBAL unsigned int*)address = (unsigned int)value;
  if (width & 2) *(GLOBAL unsigned short*)address = (unsigned short)value;
  if (width & 1) *address = (Byte)value;
}

FUNCTION Key load_element(GLOBAL const Byte* address, bool aligned) {
  return (Key)((Unsigned)load_integer(address, WIDTH, aligned) << SHIFT);
}

FUNCTION void store_element(GLOBAL Byte* address, bool aligned, Key element) {
  store_integer(address, WIDTH, aligned, (Unsigned)element >> SHIFT);
}

/// The constants that turn an element into its key: an Encoding from parameters.h, narrowed from 64
/// bits to the width of a Key so that it can stay in registers.
typedef struct {
  Unsigned times, plus, negative_times, negative_plus;
  Key floor, ceiling;
} Encoder;

FUNCTION Encoder encoder_of(const Encoding* encoding) {
  const Encoder encoder = {(Unsigned)encoding->times[0], (Unsigned)encoding->plus[0],
                           (Unsigned)encoding->times[1], (Unsigned)encoding->plus[1],
                           (Key)encoding->floor,         (Key)encoding->ceiling};
  return encoder;
}

/// Returns an element's key before it is clamped to the encoder's floor and ceiling. Clamping
/// preserves order, so a loop can take the largest of these keys and clamp only that one.
FUNCTION Key unclamped_key(Encoder encoder, Key element) {
  const Unsigned bits = (Unsigned)element;
#ifdef __CUDACC__
  // Both forms give the same key. This one has a multiply-add for each sign, of which CUDA runs
  // only the one that applies (predication), instead of first selecting the two constants.
  return (Key)(element < 0 ? bits * encoder.negative_times + encoder.negative_plus
                           : bits * encoder.times + encoder.plus);
#else
  return (Key)(bits * (element < 0 ? encoder.negative_times : encoder.times) +
               (element < 0 ? encoder.negative_plus : encoder.plus));
#endif
}

FUNCTION Key clamped_key(Encoder encoder, Key key) {
  const Key capped = min(key, encoder.ceiling);
  // Only bool needs the floor, which helps to give all its nonzero bytes one key. So elements wider
  // than a byte skip that comparison.
  return WIDTH == 1 ? max(capped, encoder.floor) : capped;
}

FUNCTION Key key_of(Encoder encoder, Key element) {
  return clamped_key(encoder, unclamped_key(encoder, element));
}

// All of a Winner's fields have this one type, because Mesa 22 miscompiles arrays of a struct that
// has padding.
#if INT_BITS == 32
typedef Key Word;
#else
typedef i64 Word;
#endif

typedef struct {
  Word key;
  Word element;
  Word ordinal;
} Winner;

FUNCTION Winner winner_of(Key key, Key element, Int ordinal) {
  const Winner winner = {key, element, ordinal};
  return winner;
}

/// Returns the starting value of a search, which loses to every real element.
FUNCTION Winner no_winner(const Reporting* reporting) {
  return winner_of(LOWEST_KEY, (Key)reporting->nothing, NO_ORDINAL);
}

FUNCTION Winner second_if(bool is_second, Winner a, Winner b) {
  return winner_of((Key)(is_second ? b.key : a.key), (Key)(is_second ? b.element : a.element),
                   (Int)(is_second ? b.ordinal : a.ordinal));
}

/// The larger key wins and, of equal keys, the lower ordinal. The CPU uses the same rule.
FUNCTION bool beats(Key key, Int ordinal, Key other_key, Int other_ordinal) {
  return (key > other_key) | ((key == other_key) & (ordinal < other_ordinal));
}

FUNCTION Winner better_of(Winner a, Winner b) {
  return second_if(beats((Key)b.key, (Int)b.ordinal, (Key)a.key, (Int)a.ordinal), a, b);
}

FUNCTION bool is_omitted(const Reporting* reporting, Winner winner) {
  return (Key)winner.key < (Key)reporting->omitted_below;
}

/// Returns the value to report for a winning element, with its sign kept, as max and min need. A
/// true bool becomes 1, and a NaN may be replaced by `plain_nan`. value_of() adds the step that
/// takes the absolute value for absmax and absmin.
FUNCTION Key signed_value_of(const Reporting* reporting, Key element) {
  if (WIDTH == 1 && (int)reporting->is_boolean != 0) return element != 0 ? (Key)1 << SHIFT : 0;
  return (element & HIGHEST_KEY) > (Key)reporting->plain_above ? (Key)reporting->plain_nan
                                                               : element;
}

FUNCTION Key value_of(const Reporting* reporting, Key element) {
  const Key value = signed_value_of(reporting, element);
  const Unsigned as_negative =
      (Unsigned)value * (Unsigned)reporting->negative_times + (Unsigned)reporting->negative_plus;
  return value < 0 ? (Key)as_negative : value;
}

FUNCTION Int index_of(const Reporting* reporting, Winner winner) {
  if (is_omitted(reporting, winner) || (Int)winner.ordinal == NO_ORDINAL) return -1;
  return (Int)reporting->index_of_ordinal_zero +
         (Int)reporting->index_direction * (Int)winner.ordinal;
}

/// Returns number / divisor->value, for a `number` that is not negative. If both are below 2^31, it
/// uses a multiplication and a shift that the host prepared, which is cheaper than a division.
FUNCTION Int quotient(Int number, const Divisor* divisor) {
#if INT_BITS == 64
  if ((number | divisor->value) >> 31 != 0) return number / divisor->value;
#endif
  const unsigned int low = (unsigned int)number;
  return (Int)((low + mul_hi(low, divisor->multiplier)) >> divisor->shift);
}

/// Divides `number` by the base in place, and returns the remainder. Repeating that turns a flat
/// number into a counter for each of several nested loops. With an inner loop of length 5, for
/// example, 13 gives the counter 3 and leaves 2 for the outer loops.
FUNCTION Int take_digit(Int* number, const Divisor* base) {
  const Int rest = quotient(*number, base);
  const Int digit = *number - rest * (Int)base->value;
  *number = rest;
  return digit;
}

/// Where an item is working: byte offsets from the addresses in Memory, and the ordinal there.
typedef struct {
  Int input;
  Int output[2];
  Int ordinal;
} Place;

FUNCTION void move_along(Place* place, const GpuOffsets* step, Int times) {
  place->input += (Int)step->input * times;
  place->output[0] += (Int)step->output[0] * times;
  place->output[1] += (Int)step->output[1] * times;
  place->ordinal += (Int)step->ordinal * times;
}

FUNCTION Place place_of(const Grid* grid, Int number) {
  Place place = {0, {0, 0}, (Int)grid->origin.ordinal};
  if ((int)grid->loop_count > 1) {
    EACH(i, LOOPS - 1) {
      move_along(&place, &grid->loops[i].step, take_digit(&number, &grid->loops[i].length));
    }
  }
  move_along(&place, &grid->last_step, number);
  return place;
}

FUNCTION Int mask_offset(const Grid* grid, const GpuMask* mask, Int number) {
  if (INT_BITS == 32 || mask->meaning == kNoMask) return 0;
  Int offset = (Int)mask->origin;
  EACH(i, LOOPS - 1) offset += take_digit(&number, &grid->loops[i].length) * (Int)mask->steps[i];
  return offset + number * (Int)mask->last_step;
}

FUNCTION bool allows(const GpuMask* mask, GLOBAL const Byte* truth) {
  return INT_BITS == 32 || mask->meaning == kNoMask ||
         (*truth != 0) == (mask->meaning == kMaskAllows);
}

FUNCTION Int group_number(const Grid* grid) { return (Int)grid->first_group + group_id(); }
FUNCTION Int item_number(const Grid* grid) {
  return group_number(grid) * group_size() + local_id();
}

/// The argument list of every kernel. The buffers are named as in forward pooling, so the unpooling
/// kernels write `input` and read the two outputs.
#define ARGUMENTS(type)                                                            \
  PARAMETERS(type)                                                                 \
  parameters, GLOBAL Byte *__restrict input, GLOBAL Byte *__restrict first_output, \
      GLOBAL Byte *__restrict second_output, GLOBAL Byte *__restrict scratch,      \
      GLOBAL const Byte *mask, GLOBAL const Byte *bounds

/// The base addresses in the input and the outputs, to which a Place's offsets are added.
typedef struct {
  GLOBAL Byte* input;
  GLOBAL Byte* output[2];
} Memory;

#define START(type)                  \
  const type* const p = &parameters; \
  const Memory memory = {            \
      input + p->grid.origin.input,  \
      {first_output + p->grid.origin.output[0], second_output + p->grid.origin.output[1]}}

/// Writes a winner's value to the first output and its index to the second, if each is wanted.
FUNCTION void write_winner(const Reporting* reporting, Memory memory, Place place, bool aligned,
                           Winner winner) {
  if ((int)reporting->has_values != 0) {
    const bool is_nothing = INT_BITS == 64 && (Int)winner.ordinal == NO_ORDINAL;
    store_element(memory.output[0] + place.output[0], aligned,
                  is_nothing ? (Key)reporting->nothing : value_of(reporting, (Key)winner.element));
  }
  store_integer(memory.output[1] + place.output[1], (int)reporting->index_width[1], aligned,
                (i64)index_of(reporting, winner));
}
