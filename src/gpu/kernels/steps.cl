// Building blocks for finding the best of some evenly spaced elements. A step is an element's
// position in such a scan. Elements are compared by key, an integer that is larger for a better
// element, and an ordinal is the number from which an element's index follows (elements.cl).
//
// To save work in the loop, a scan keeps only the best key and its step. The winning element is
// read again at the end.

/// The best key so far, and the step where it was seen.
typedef struct {
  Word key;
  Word at;
} BestStep;

FUNCTION BestStep no_step(void) {
  const BestStep first = {LOWEST_KEY, 0};
  return first;
}

FUNCTION BestStep better_step(BestStep best, Key key, Int at) {
  const BestStep better = {max(key, (Key)best.key), key > (Key)best.key ? at : (Int)best.at};
  return better;
}

/// A run of `count` elements that are `stride` bytes apart, and whose ordinals grow by
/// `ordinal_step`.
typedef struct {
  GLOBAL const Byte* input;
  Int stride;
  Int ordinal;
  Int ordinal_step;
  Int count;
} Steps;

FUNCTION Winner winner_at(Steps steps, BestStep best, bool aligned) {
  return winner_of((Key)best.key,
                   load_element(STEPPED(steps.input, best.at, steps.stride), aligned),
                   steps.ordinal + (Int)best.at * steps.ordinal_step);
}

/// Runs `body` for each `step` from `first` to count - 1. Each iteration does two steps, so that
/// the GPU can wait for two loads at once even in a short loop. If the number of steps is odd, the
/// last one is run twice, which is harmless because seeing an element again does not change a
/// maximum.
#define IN_PAIRS(step, first, count, body)                                    \
  _Pragma("unroll 1") for (Int pair = (first); pair < (count); pair += 2) {   \
    EACH(half_of_pair, 2) {                                                   \
      const Int step = half_of_pair == 0 ? pair : min(pair + 1, (count) - 1); \
      body                                                                    \
    }                                                                         \
  }
