// The last pass of an operation. The texture `first` has one result in each texel. This shader
// copies the results into the output's texture (the target), which holds 16 bytes in each texel, at
// the offsets that the output's strides give. A fragment cannot choose where it writes, so it works
// backwards: for each of its 16 bytes, it finds which result belongs there, if any.

// A copy of what the target held before, from its texel number `first_kept` on. It supplies the
// bytes that no result replaces. `first_kept` is negative if no bytes need to be kept.
uniform usampler2D second;
uniform int first_kept;
// The nested loops over the output's elements, outermost first. For each, x is its length, y its
// step in bytes in the target, and z its step in texels of `first`.
uniform ivec3 loops[32];
uniform int loop_count;
// For the output's element at the lowest address, x is its byte offset in the target, and y is the
// number of its result's texel in `first`. That number may lie outside this pass's `results`.
uniform ivec2 origin;
uniform int results;
uniform int element_bytes;
// How many bytes are copied at a time: the largest of 1, 2 and 4 that divides the size and the
// offset of every element.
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
