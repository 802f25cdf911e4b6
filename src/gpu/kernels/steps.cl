// A scan of evenly spaced elements keeps only a key and a step, and then reads the winner again.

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

/// Elements at even distances in memory and in ordinal.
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

/// Runs `body` for each `step` from `first` to `count`, two at a time so that loads overlap in
/// short loops too. Offering the last step twice changes nothing.
#define IN_PAIRS(step, first, count, body)                                    \
  _Pragma("unroll 1") for (Int pair = (first); pair < (count); pair += 2) {   \
    EACH(half_of_pair, 2) {                                                   \
      const Int step = half_of_pair == 0 ? pair : min(pair + 1, (count) - 1); \
      body                                                                    \
    }                                                                         \
  }
