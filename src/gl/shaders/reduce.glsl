// The first pass of a reduction. A set is the `set_size` elements that compete for one result. It
// is cut into `parts` of up to `steps` elements, and each fragment finds the best element of one
// part. If a set has several parts, merge.glsl combines them. An ordinal is an element's number,
// from which its index follows (winner.glsl).

// The nested loops over one set, innermost first. For each, x is its length, y its step in input
// bytes, and z its step in ordinal. A run is one whole pass of the innermost loop.
uniform ivec3 reduced[32];
uniform int set_size;

ivec2 start_of_run(int run) {
  ivec2 place = ivec2(0);
  for (int i = 1; i < 32 && run != 0; ++i) {
    place += run % reduced[i].x * reduced[i].yz;
    run /= reduced[i].x;
  }
  return place;
}

void main() {
  int item = fragment_number();
  if (item >= items) discard;
  ivec3 unused;
  ivec2 set = locate(first_result + item / parts, unused);
  int begin = item % parts * steps;
  int count = min(steps, set_size - begin);
  int run = begin / reduced[0].x;
  int along = begin - run * reduced[0].x;

  start();
  for (; count > 0; ++run, along = 0) {
    ivec2 place = set + start_of_run(run) + along * reduced[0].yz;
    int in_run = min(count, reduced[0].x - along);
    for (int i = 0; i < in_run; ++i, place += reduced[0].yz) {
      uvec2 element = load_element(place.x);
      for (int side = 0; side < SIDES; ++side) compete(winners[side], side, element, place.y);
    }
    count -= in_run;
  }
  finish();
}
