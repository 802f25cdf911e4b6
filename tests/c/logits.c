/* The C API on logits: settings for each row, log-probabilities, boxes and thresholds. */
#include <math.h>

#include "check.h"

static void settings_for_each_row(void) {
  int8_t quantized[16] = {0};
  const DLTensor* logits = TENSOR(quantized, kDLInt, 4, 4);
  double almost_one[] = {0.99, 0.99, 0.99, 0.99};
  const DLTensor* uniform = TENSOR(almost_one, kDLFloat, 4);
  int8_t tokens[4];
  const DLTensor* result = TENSOR(tokens, kDLInt, 4);
  float temperatures[] = {0, 1, 1, 1};
  int32_t top_ks[] = {0, 3, -1, 0};
  double top_ps[] = {1, 1, 0.5, 1};
  double min_ps[] = {0, 0, 0, 0.5};
  quantized[15] = -1; /* Its weight is 1 / e, which is under the last row's min_p. */

  argpeak_sample_options options;
  OK(argpeak_sample_options_init(&options, sizeof options));
  options.temperatures = TENSOR(temperatures, kDLFloat, 4);
  options.top_ks = TENSOR(top_ks, kDLInt, 4);
  options.top_ps = TENSOR(top_ps, kDLFloat, 4);
  options.min_ps = TENSOR(min_ps, kDLFloat, 4);
  OK(argpeak_sample(logits, uniform, &options, result));
  HOLDS(tokens, int8_t, 0, 2, 1, 2);

  temperatures[2] = -1;
  REFUSED(argpeak_sample(logits, uniform, &options, result), ARGPEAK_VALUE_ERROR,
          "temperature[2] is -1");
  options.has_top_k = 1;
  options.top_k = 2;
  REFUSED(argpeak_sample(logits, uniform, &options, result), ARGPEAK_VALUE_ERROR,
          "top_k and top_ks are both set");
}

static void a_bad_row(void) {
  float numbers[] = {0, NAN, 0, 50};
  const DLTensor* logits = TENSOR(numbers, kDLFloat, 2, 2);
  double halves[] = {0.5, 0.5};
  const DLTensor* uniform = TENSOR(halves, kDLFloat, 2);
  int8_t tokens[2];
  argpeak_sample_options options;
  OK(argpeak_sample_options_init(&options, sizeof options));
  REFUSED(argpeak_sample(logits, uniform, &options, TENSOR(tokens, kDLInt, 2)), ARGPEAK_VALUE_ERROR,
          "logits[0, :] has NaN");
  options.unchecked = 1;
  OK(argpeak_sample(logits, uniform, &options, TENSOR(tokens, kDLInt, 2)));
  HOLDS(tokens, int8_t, -1, 1);
}

static void log_probabilities(void) {
  float numbers[] = {3, 3, -INFINITY, 1, 2, 0};
  const DLTensor* logits = TENSOR(numbers, kDLFloat, 2, 3);
  int32_t tokens[] = {1, 0};
  const DLTensor* indices = TENSOR(tokens, kDLInt, 2);
  float logs[2];
  const DLTensor* values = TENSOR(logs, kDLFloat, 2);
  int8_t ranks[2];
  OK(argpeak_log_probabilities(logits, indices, NULL, values, TENSOR(ranks, kDLInt, 2)));
  CHECK(fabsf(logs[0] + 0.693147F) < 1e-4F && fabsf(logs[1] + 1.407606F) < 1e-4F);
  HOLDS(ranks, int8_t, 1, 1);

  float temperatures[] = {1, 0};
  argpeak_likely_options options;
  OK(argpeak_likely_options_init(&options, sizeof options));
  options.temperatures = TENSOR(temperatures, kDLFloat, 2);
  OK(argpeak_log_probabilities(logits, indices, &options, values, NULL));
  CHECK(fabsf(logs[0] + 0.693147F) < 1e-4F && logs[1] == -INFINITY);

  tokens[1] = 3;
  REFUSED(argpeak_log_probabilities(logits, indices, NULL, values, NULL), ARGPEAK_VALUE_ERROR,
          "indices[1] is 3");
  options.log = 1;
  REFUSED(argpeak_log_probabilities(logits, indices, &options, values, NULL), ARGPEAK_VALUE_ERROR,
          "for given indices");
}

static void boxes_and_thresholds(void) {
  float numbers[] = {0, 4, 8, 12, 7, 7, 7, 7};
  const DLTensor* x = TENSOR(numbers, kDLFloat, 2, 4);
  uint8_t results[8];
  const DLTensor* mask = TENSOR(results, kBool, 2, 4);
  int32_t ndim = 0;
  int64_t shape[2];
  argpeak_resize_options options;
  OK(argpeak_resize_options_init(&options, sizeof options));
  options.spatial_count = 1;
  options.output_size[0] = 4;
  options.box = (double[]){2, 4}; /* The first row becomes 7, 9, 11 and 12. */
  OK(argpeak_argmax_resized(x, &options, NULL, TENSOR(results, kDLUInt, 4)));
  HOLDS(results, uint8_t, 0, 0, 0, 0);
  OK(argpeak_threshold_resized_shape(x, &options, &ndim, shape));
  CHECK(ndim == 2 && shape[0] == 2 && shape[1] == 4);
  OK(argpeak_threshold_resized(x, 7, NULL, &options, mask));
  HOLDS(results, uint8_t, 0, 1, 1, 1, 0, 0, 0, 0);

  float rectangles[] = {0, 2, 0.5F, 9};
  const DLTensor* within = TENSOR(rectangles, kDLFloat, 2, 2);
  OK(argpeak_threshold_resized(x, 0, within, &options, mask));
  HOLDS(results, uint8_t, 1, 1, 0, 0, 0, 1, 1, 1);
  rectangles[3] = NAN;
  REFUSED(argpeak_threshold_resized(x, 0, within, &options, mask), ARGPEAK_VALUE_ERROR,
          "NaN in rectangle 1");
  options.box = (double[]){2, 2};
  REFUSED(argpeak_threshold_resized(x, 0, NULL, &options, mask), ARGPEAK_VALUE_ERROR,
          "box goes from 2 to 2");
}

int main(void) {
  settings_for_each_row();
  a_bad_row();
  log_probabilities();
  boxes_and_thresholds();
  return failures;
}
