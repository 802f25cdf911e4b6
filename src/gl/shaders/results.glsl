// Finds where the input elements for a given result start. The first pass of a reduction or a
// pooling uses this (reduce.glsl, pool.glsl). An ordinal is an element's number, from which its
// index follows.

// The nested loops over the results, innermost first. For each, x is its length, y its step in
// input bytes, and z its step in ordinal. For a loop over pooling windows, w is its spatial axis (0
// to 2), and for any other loop w is -1.
uniform ivec4 loops[32];
uniform int loop_count;
// Where the loops start: x is a byte offset in the input, and y is the ordinal there.
uniform ivec2 origin;
uniform int first_result;
// The most elements that one fragment reads.
uniform int steps;

// Returns the byte offset and the ordinal at which the elements of result number `result` start.
// For a pooling that is the start of the whole plane, and `window` is set to the window's number
// along each spatial axis.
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
