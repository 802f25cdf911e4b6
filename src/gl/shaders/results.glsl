// Where each result's elements lie, for the pass that reads the input.

// Innermost first: length, bytes in the input, step in ordinal, and the spatial axis or -1.
uniform ivec4 loops[32];
uniform int loop_count;
// Bytes and ordinal.
uniform ivec2 origin;
uniform int first_result;
// The most elements that one fragment reads.
uniform int steps;

// The result's origin, and its place along the spatial axes.
ivec2 locate(int result, out ivec3 window) {
  ivec2 place = origin;
  window = ivec3(0);
  for (int i = 0; i < loop_count; ++i) {
    int rest = result / loops[i].x;
    int digit = result - rest * loops[i].x;
    place += digit * loops[i].yz;
    window += digit * ivec3(equal(ivec3(loops[i].w), ivec3(0, 1, 2)));
    result = rest;
  }
  return place;
}
