// Compares elements of WIDTH bytes, and writes the best one, the winner, to the pass's targets. A
// key is an integer that is larger for a better element. An ordinal is an element's number, from
// which its index follows, and of equal keys the lower ordinal wins. SIDES is 2 when the minimum
// and the maximum are found together, and otherwise 1.
//
// GLSL ES has no 64-bit integers, so an element or a key is a uvec2 of a low word (x) and a high
// word (y). An element of fewer than 8 bytes lies in the top bits of the high word.

const int kNoOrdinal = 0x7FFFFFFF;
const uint kSign = 0x80000000u;
const int kShift = WIDTH < 4 ? 32 - 8 * WIDTH : 0;

// Six constants for each side, which key_of() uses: flip[2], add[2], floor and ceiling. The key is
// clamp((element ^ flip[s]) + add[s], floor, ceiling), where s is the element's sign bit.
uniform uvec2 formula[12];
// The uniforms from here to `is_boolean` say how a winner becomes the reported value (ValueRule in
// device/formula.h). `infinity` is 0 for integer types. `worst` is the element to report if there
// is nothing to compare, as in a window that lies wholly in the padding.
uniform uvec2 infinity;
uniform uvec2 plain_nan;
uniform uvec2 worst;
uniform int omits_nan;
uniform int keeps_payload;
uniform int is_abs;
uniform int is_boolean;
// The index that is reported for a winner is index_of_ordinal.x + index_of_ordinal.y * ordinal.
uniform ivec2 index_of_ordinal;
uniform ivec2 holds_indices;

// The elements for one result may be cut into parts, with a fragment for each. This pass has
// `parts` fragments for each result, and `items` fragments in all. If `parts` is 1, the pass writes
// final values or indices. Otherwise it writes partial winners, which another pass merges.
uniform int items;
uniform int parts;

layout(location = 0) out uvec4 target0;
layout(location = 1) out uvec4 target1;

bool is_above(uvec2 a, uvec2 b) {
  return int(a.y) > int(b.y) || (WIDTH == 8 && a.y == b.y && a.x > b.x);
}

uvec2 plus(uvec2 a, uvec2 b) {
  if (WIDTH != 8) return uvec2(0u, a.y + b.y);
  uvec2 sum = a + b;
  return uvec2(sum.x, sum.y + uint(sum.x < a.x));
}

uvec2 load_element(int offset) {
  if (WIDTH == 8) return uvec2(load_bytes(offset, 4), load_bytes(offset + 4, 4));
  return uvec2(0u, load_bytes(offset, WIDTH) << kShift);
}

uvec2 key_of(int side, uvec2 element) {
  int at = 6 * side;
  bool is_negative = element.y >= kSign;
  uvec2 key = plus(element ^ (is_negative ? formula[at + 1] : formula[at]),
                   is_negative ? formula[at + 3] : formula[at + 2]);
  if (is_above(key, formula[at + 5])) return formula[at + 5];
  return is_above(formula[at + 4], key) ? formula[at + 4] : key;
}

struct Winner {
  uvec2 element;
  uvec2 key;
  int ordinal;
};

Winner winners[SIDES];

void start() {
  for (int side = 0; side < SIDES; ++side)
    winners[side] = Winner(worst, uvec2(0u, kSign), kNoOrdinal);
}

void compete(inout Winner best, int side, uvec2 element, int ordinal) {
  uvec2 key = key_of(side, element);
  if (is_above(key, best.key) || (key == best.key && ordinal < best.ordinal)) {
    best = Winner(element, key, ordinal);
  }
}

uvec2 magnitude_bits(uvec2 element) { return uvec2(element.x, element.y & ~kSign); }

bool is_nan(uvec2 element) {
  return infinity.y != 0u && is_above(magnitude_bits(element), infinity);
}

uvec2 value_of(uvec2 element) {
  if (is_nan(element) && keeps_payload == 0) return plain_nan;
  if (is_boolean != 0) return uvec2(0u, uint(element.y != 0u) << kShift);
  if (is_abs == 0 || element.y < kSign) return element;
  if (infinity.y != 0u) return magnitude_bits(element);
  return WIDTH == 8 ? plus(~element, uvec2(1u, 0u)) : uvec2(0u, 0u - element.y);
}

// Returns the texel to write for a winner. If another pass will merge it, the texel has the element
// in x and y, and the ordinal in z. Otherwise it has the final index or value, with the low word in
// x and the high word in y.
uvec4 texel_of(Winner best, bool is_index) {
  if (parts > 1) return uvec4(best.element, uint(best.ordinal), 0u);
  if (is_index) {
    bool is_missing = best.ordinal == kNoOrdinal || (omits_nan != 0 && is_nan(best.element));
    int index = is_missing ? -1 : index_of_ordinal.x + index_of_ordinal.y * best.ordinal;
    return uvec4(uint(index), uint(index >> 31), 0u, 0u);
  }
  uvec2 value = value_of(best.element);
  return uvec4(WIDTH == 8 ? value : uvec2(value.y >> kShift, 0u), 0u, 0u);
}

void finish() {
  target0 = texel_of(winners[0], holds_indices.x != 0);
  target1 = texel_of(winners[SIDES - 1], holds_indices.y != 0);
}
