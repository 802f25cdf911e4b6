// A fragment merges up to `steps` of one result's partial winners.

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
