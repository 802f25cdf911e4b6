// A later pass of a reduction or a pooling whose elements were too many for one fragment. The pass
// before left `earlier_parts` texels for each result, each with the best element of one part (a
// partial winner). Each fragment here keeps the best of up to `steps` of those, which leaves
// `parts` texels for each result. winner.glsl has the comparison and the texels' format.

uniform usampler2D second;
uniform int earlier_parts;
uniform int steps;

void merge(inout Winner best, int side, uvec4 partial) {
  if (int(partial.z) != kNoOrdinal) compete(best, side, partial.xy, int(partial.z));
}

void main() {
  int item = fragment_number();
  if (item >= items) discard;
  int begin = item % parts * steps;
  int count = min(steps, earlier_parts - begin);
  begin += item / parts * earlier_parts;

  start();
  for (int i = 0; i < count; ++i) {
    merge(winners[0], 0, texel_at(first, begin + i));
    if (SIDES == 2) merge(winners[SIDES - 1], SIDES - 1, texel_at(second, begin + i));
  }
  finish();
}
