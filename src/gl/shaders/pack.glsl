// Moves results, one a texel, into a view of a dense texture. A fragment cannot choose where it
// writes, so it works out which result, if any, each of its bytes belongs to.

// The target's earlier texels, from number `first_kept` on, unless that is negative.
uniform usampler2D second;
uniform int first_kept;
// Outermost first: length, bytes in the target, and step in the results' numbers.
uniform ivec3 loops[32];
uniform int loop_count;
// The lowest element's offset and number.
uniform ivec2 origin;
uniform int results;
uniform int element_bytes;
// The most bytes, up to 4, that elements are aligned to.
uniform int unit;

layout(location = 0) out uvec4 target0;

void main() {
  int number = fragment_number();
  uvec4 texel = first_kept < 0 ? uvec4(0u) : texel_at(second, number - first_kept);
  for (int at = 0; at < 16; at += unit) {
    int offset = number * 16 + at - origin.x;
    int result = origin.y;
    bool is_inside = offset >= 0;
    for (int i = 0; i < loop_count && is_inside; ++i) {
      int digit = offset / loops[i].y;
      offset -= digit * loops[i].y;
      result += digit * loops[i].z;
      is_inside = digit < loops[i].x;
    }
    if (is_inside && offset < element_bytes && result >= 0 && result < results) {
      store_bytes(texel, at, unit,
                  channel(texel_at(first, result), offset >> 2) >> 8 * (offset & 3));
    }
  }
  target0 = texel;
}
