// Keys and winners, for elements of WIDTH bytes. GLSL ES has no 64-bit integers, so elements and
// keys stand in the top bits of a (low, high) pair of words.

const int kNoOrdinal = 0x7FFFFFFF;
const uint kSign = 0x80000000u;
const int kShift = WIDTH < 4 ? 32 - 8 * WIDTH : 0;

// For each side, a KeyFormula of device/formula.h: flip[2], add[2], floor and ceiling.
uniform uvec2 formula[12];
// A ValueRule, and the element that a set with none gives.
uniform uvec2 infinity;
uniform uvec2 plain_nan;
uniform uvec2 worst;
uniform int omits_nan;
uniform int keeps_payload;
uniform int is_abs;
uniform int is_boolean;
// index = x + y * ordinal.
uniform ivec2 index_of_ordinal;
uniform ivec2 holds_indices;

// This pass has `items` fragments: `parts` for each result. With one part, it is the last pass.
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

// A partial winner, or after the last pass an output's element, low word first.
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
