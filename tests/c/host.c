/* The C API on host memory: each operation, other sizes of options, null pointers and bad values.
 */
#include <argpeak/version.h>
#include <math.h>
#include <stdlib.h>

#include "check.h"

static float numbers[] = {1, 7, -9, 7, 0, 4, 2, 3};
static const int64_t last_axis = -1;

static argpeak_reduce_options along_rows(void) {
  argpeak_reduce_options options;
  OK(argpeak_reduce_options_init(&options, sizeof options));
  options.has_axes = options.axis_count = 1;
  options.axes = &last_axis;
  return options;
}

static void reductions(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 2, 4);
  float values[4];
  uint8_t indices[4];
  argpeak_reduce_options options = along_rows();
  options.ties = ARGPEAK_TIES_LAST;
  OK(argpeak_reduce(x, &options, NULL, TENSOR(indices, kDLUInt, 2)));
  HOLDS(indices, uint8_t, 3, 1);
  OK(argpeak_minmax(x, &options, TENSOR(values, kDLFloat, 2), TENSOR(values + 2, kDLFloat, 2)));
  HOLDS(values, float, -9, 0, 7, 4);
  OK(argpeak_argminmax(x, &options, TENSOR(indices, kDLUInt, 2), TENSOR(indices + 2, kDLUInt, 2)));
  HOLDS(indices, uint8_t, 2, 0, 3, 1);
  options.order = ARGPEAK_ORDER_ABSMAX;
  options.keepdims = 1;
  OK(argpeak_reduce(x, &options, TENSOR(values, kDLFloat, 2, 1), TENSOR(indices, kDLUInt, 2, 1)));
  HOLDS(values, float, 9, 4);
  HOLDS(indices, uint8_t, 2, 1);

  DLTensor backwards = *TENSOR(numbers, kDLFloat, 4);
  backwards.strides = (int64_t[]){-2};
  backwards.byte_offset = 6 * sizeof(float);
  const DLTensor scalar = {values, {kDLCPU, 0}, 0, {kDLFloat, 32, 1}, NULL, NULL, 0};
  OK(argpeak_reduce(&backwards, NULL, &scalar, NULL));
  HOLDS(values, float, 2);

  int32_t ndim = -1;
  int64_t shape[2];
  OK(argpeak_reduce_shape(TENSOR((float*)NULL, kDLFloat, 2, 4), NULL, &ndim, NULL));
  CHECK(ndim == 0);
  options.axis_count = options.keepdims = 0;
  OK(argpeak_reduce_shape(x, &options, &ndim, shape));
  CHECK(ndim == 2 && shape[0] == 2 && shape[1] == 4);
}

static void masks_and_sets(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 8);
  int8_t indices[8];
  uint8_t allowed[] = {1, 0, 1, 0, 0, 0, 1, 1};
  int16_t list[] = {0, 3, 3, 8, 1, 1, -1, 0, 0, 0, 2, 2};
  argpeak_reduce_options options = along_rows();
  options.has_over = 1;
  options.over_n = 3;
  options.where = TENSOR(allowed, kBool, 8);
  OK(argpeak_reduce(x, &options, NULL, TENSOR(indices, kDLInt, 3)));
  HOLDS(indices, int8_t, 0, -1, 7);
  options.where = NULL;
  options.over = ARGPEAK_OVER_ROLLING;
  options.over_center = 1;
  OK(argpeak_reduce(x, &options, NULL, TENSOR(indices, kDLInt, 8)));
  HOLDS(indices, int8_t, 1, 1, 1, 3, 3, 5, 5, 7);
  options.over = ARGPEAK_OVER_RUNNING;
  options.over_n = options.over_center = 0;
  OK(argpeak_reduce(x, &options, NULL, TENSOR(indices, kDLInt, 8)));
  HOLDS(indices, int8_t, 0, 1, 1, 1, 1, 1, 1, 1);
  options.over = ARGPEAK_OVER_OFFSETS;
  REFUSED(argpeak_reduce(x, &options, NULL, x), ARGPEAK_VALUE_ERROR, "over_list is null");
  options.over_list = TENSOR(list, kDLInt, 4);
  OK(argpeak_reduce(x, &options, NULL, TENSOR(indices, kDLInt, 3)));
  HOLDS(indices, int8_t, 1, -1, 3);
  options.over = ARGPEAK_OVER_RANGES;
  options.over_list = TENSOR(list + 8, kDLInt, 3);
  options.over_stops = TENSOR(list + 1, kDLInt, 3);
  OK(argpeak_reduce(x, &options, NULL, TENSOR(indices, kDLInt, 3)));
  HOLDS(indices, int8_t, 1, 1, 3);
  options.over_stops = NULL;
  options.over = ARGPEAK_OVER_LABELS;
  options.over_list = TENSOR(list + 4, kDLInt, 8);
  options.has_over_count = 1;
  options.over_count = 4;
  OK(argpeak_reduce(x, &options, NULL, TENSOR(indices, kDLInt, 4)));
  HOLDS(indices, int8_t, 3, 1, 7, -1);
}

static void top_k(void) {
  float with_nan[] = {NAN, 5, 2, 8};
  uint8_t allowed[] = {1, 1, 0, 1};
  float values[4];
  int64_t indices[4];
  int32_t ndim = 0;
  const DLTensor* x = TENSOR(numbers, kDLFloat, 2, 4);
  OK(argpeak_topk_shape(x, 3, NULL, &ndim, indices));
  HOLDS(indices, int64_t, 2, 3);
  OK(argpeak_topk(x, 2, NULL, TENSOR(values, kDLFloat, 2, 2), TENSOR(indices, kDLInt, 2, 2)));
  HOLDS(indices, int64_t, 1, 3, 1, 3);

  argpeak_topk_options options;
  OK(argpeak_topk_options_init(&options, sizeof options));
  options.order = ARGPEAK_ORDER_MIN;
  options.nan = ARGPEAK_NAN_OMIT;
  options.where = TENSOR(allowed, kBool, 4);
  OK(argpeak_topk(TENSOR(with_nan, kDLFloat, 4), 3, &options, TENSOR(values, kDLFloat, 3),
                  TENSOR(indices, kDLInt, 3)));
  HOLDS(indices, int64_t, 1, 3, -1);
  options.reserved = 1;
  REFUSED(argpeak_topk_shape(x, 1, &options, &ndim, indices), ARGPEAK_VALUE_ERROR, "reserved");
  REFUSED(argpeak_topk_shape(x, 5, NULL, &ndim, indices), ARGPEAK_VALUE_ERROR, "k is 5");
}

static void cuts(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 8);
  float values[4];
  int8_t indices[4];
  uint8_t mask[8];
  argpeak_reduce_options options = along_rows();
  options.keepdims = 1;
  OK(argpeak_kth(x, 2, &options, TENSOR(values, kDLFloat, 1), TENSOR(indices, kDLInt, 1)));
  CHECK(values[0] == 7 && indices[0] == 3);
  options.order = ARGPEAK_ORDER_ABSMAX;
  options.has_over = 1;
  options.over_n = 4;
  OK(argpeak_topk_mask(x, 2, &options, TENSOR(mask, kBool, 8)));
  HOLDS(mask, uint8_t, 0, 1, 1, 0, 0, 1, 0, 1);
  REFUSED(argpeak_kth(x, 2, &options, x, NULL), ARGPEAK_VALUE_ERROR, "no meaning for kth");

  argpeak_topk_options top;
  OK(argpeak_topk_options_init(&top, sizeof top));
  top.order = ARGPEAK_ORDER_MIN;
  top.unsorted = top.has_over = 1;
  top.over_n = 4;
  OK(argpeak_topk(x, 2, &top, TENSOR(values, kDLFloat, 2, 2), TENSOR(indices, kDLInt, 2, 2)));
  HOLDS(indices, int8_t, 0, 2, 4, 6);
}

static void quantiles(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 2, 4);
  const double q[] = {1, 0.25, 0.5};
  float values[6];
  int8_t indices[6];
  int32_t ndim = 0;
  int64_t shape[2];
  const DLTensor* out = TENSOR(values, kDLFloat, 3, 2);
  const DLTensor* places = TENSOR(indices, kDLInt, 3, 2);
  const argpeak_reduce_options options = along_rows();
  OK(argpeak_median(x, &options, TENSOR(values, kDLFloat, 2)));
  HOLDS(values, float, 4, 2.5F);
  OK(argpeak_quantile_shape(x, 3, &options, &ndim, shape));
  CHECK(ndim == 2 && shape[0] == 3 && shape[1] == 2);
  OK(argpeak_quantile(x, q, 3, ARGPEAK_QUANTILE_LINEAR, &options, out, NULL));
  HOLDS(values, float, 7, 4, -1.5F, 1.5F, 4, 2.5F);
  OK(argpeak_quantile(x, q, 3, ARGPEAK_QUANTILE_LOWER, &options, out, places));
  HOLDS(values, float, 7, 4, -9, 0, 1, 2);
  HOLDS(indices, int8_t, 1, 1, 2, 0, 0, 2);

  const argpeak_status bad = ARGPEAK_VALUE_ERROR;
  const double percentages[] = {0, 50, 100};
  REFUSED(argpeak_quantile(x, percentages, 3, 0, &options, out, NULL), bad, "q[1] is 50");
  REFUSED(argpeak_quantile(x, NULL, 3, 0, &options, out, NULL), bad, "q is null");
  REFUSED(argpeak_quantile(x, q, 3, 5, &options, out, NULL), bad, "method must be");
  REFUSED(argpeak_quantile(x, q, 3, ARGPEAK_QUANTILE_LINEAR, &options, out, places), bad,
          "no index");
  HOLDS(values, float, 7, 4, -9, 0, 1, 2);
}

static void logits(void) {
  float even[] = {3, 3, 3, 3, -INFINITY, 0, -INFINITY, 0};
  const DLTensor* x = TENSOR(even, kDLFloat, 2, 4);
  float probabilities[2];
  uint8_t indices[2];
  int32_t ndim = 0;
  int64_t shape[2];
  argpeak_likely_options likely;
  OK(argpeak_likely_options_init(&likely, sizeof likely));
  likely.ties = ARGPEAK_TIES_LAST;
  OK(argpeak_most_likely(x, &likely, TENSOR(probabilities, kDLFloat, 2),
                         TENSOR(indices, kDLUInt, 2)));
  HOLDS(probabilities, float, 0.25F, 0.5F);
  HOLDS(indices, uint8_t, 3, 3);
  likely.has_k = 1;
  likely.k = 3;
  OK(argpeak_most_likely_shape(x, &likely, &ndim, shape));
  HOLDS(shape, int64_t, 2, 3);

  double uniform[] = {0.9, 0.1};
  argpeak_sample_options options;
  OK(argpeak_sample_options_init(&options, sizeof options));
  options.top_p = 0.75;
  REFUSED(argpeak_sample_shape(x, &options, &ndim, shape), ARGPEAK_VALUE_ERROR, "has_top_p");
  options.has_top_p = 1;
  OK(argpeak_sample_shape(x, &options, &ndim, shape));
  CHECK(ndim == 1 && shape[0] == 2);
  OK(argpeak_sample(x, TENSOR(uniform, kDLFloat, 2), &options, TENSOR(indices, kDLUInt, 2)));
  HOLDS(indices, uint8_t, 2, 1);
  REFUSED(argpeak_sample(x, NULL, NULL, TENSOR(indices, kDLUInt, 2)), ARGPEAK_VALUE_ERROR,
          "uniform is null");
}

static void resizing(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 2, 4);
  float probabilities[2];
  uint8_t indices[2];
  int32_t ndim = 0;
  int64_t shape[2];
  argpeak_resize_options options;
  OK(argpeak_resize_options_init(&options, sizeof options));
  options.spatial_count = 1;
  options.output_size[0] = 2;
  OK(argpeak_argmax_resized_shape(x, &options, &ndim, shape));
  CHECK(ndim == 1 && shape[0] == 2);
  OK(argpeak_argmax_resized(x, &options, NULL, TENSOR(indices, kDLUInt, 2)));
  HOLDS(indices, uint8_t, 0, 1);
  options.align_corners = 1;
  OK(argpeak_argmax_resized(x, &options, TENSOR(probabilities, kDLFloat, 2),
                            TENSOR(indices, kDLUInt, 2)));
  HOLDS(indices, uint8_t, 0, 0);
  CHECK(probabilities[0] > 0.731F && probabilities[0] < 0.7311F);
}

static void pooling(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 1, 8);
  float values[4];
  int32_t indices[4];
  float restored[8];
  const DLTensor* pooled = TENSOR(values, kDLFloat, 1, 4);
  const DLTensor* winners = TENSOR(indices, kDLInt, 1, 4);
  const DLTensor* out = TENSOR(restored, kDLFloat, 1, 8);
  const int64_t length = 8;
  int32_t ndim = 0;
  int64_t shape[2];

  argpeak_pool_options options;
  OK(argpeak_pool_options_init(&options, sizeof options));
  options.spatial_count = options.has_stride = 1;
  options.kernel[0] = 3;
  options.stride[0] = 2;
  options.padding_before[0] = 1;
  OK(argpeak_pool_shape(x, &options, &ndim, shape));
  HOLDS(shape, int64_t, 1, 4);
  OK(argpeak_pool(x, &options, pooled, winners));
  HOLDS(indices, int32_t, 1, 1, 3, 5);
  OK(argpeak_unpool_shape(pooled, &length, &options, &ndim, shape));
  HOLDS(shape, int64_t, 1, 8);
  OK(argpeak_unpool(pooled, winners, &length, &options, out));
  HOLDS(restored, float, 0, 7, 0, 7, 0, 4, 0, 0);
  OK(argpeak_pool_backward(pooled, winners, &length, &options, out));
  HOLDS(restored, float, 0, 14, 0, 7, 0, 4, 0, 0);
  indices[3] = 0;
  REFUSED(argpeak_unpool(pooled, winners, &length, &options, out), ARGPEAK_VALUE_ERROR, "window");
  HOLDS(restored, float, 0, 14, 0, 7, 0, 4, 0, 0);
  REFUSED(argpeak_unpool(pooled, winners, NULL, &options, out), ARGPEAK_VALUE_ERROR,
          "input_size is null");

  options.order = ARGPEAK_ORDER_MIN;
  options.padding = ARGPEAK_PADDING_SAME;
  options.padding_before[0] = 0;
  OK(argpeak_pool(x, &options, pooled, NULL));
  HOLDS(values, float, -9, -9, 0, 2);
  options.order = ARGPEAK_ORDER_MAX;
  options.padding = options.has_stride = 0;
  options.stride[0] = options.kernel[0] = 0;
  options.has_output_size = 1;
  options.output_size[0] = 4;
  OK(argpeak_pool(x, &options, pooled, winners));
  OK(argpeak_pool_backward(pooled, winners, &length, &options, out));
  HOLDS(restored, float, 0, 7, 0, 7, 0, 4, 0, 3);

  options.order = ARGPEAK_ORDER_ABSMAX;
  REFUSED(argpeak_pool(x, &options, pooled, NULL), ARGPEAK_VALUE_ERROR, "'max' or 'min', not 2");
  options.spatial_count = 4;
  REFUSED(argpeak_pool_shape(x, &options, &ndim, shape), ARGPEAK_VALUE_ERROR, "spatial_count is 4");
  REFUSED(argpeak_pool(x, NULL, pooled, NULL), ARGPEAK_VALUE_ERROR, "options is null");
}

/* Frees both, and gives the last coordinate of each peak as the digits of one number. */
static int64_t places_of(DLManagedTensor* values, DLManagedTensor* coordinates) {
  if (values == NULL || coordinates == NULL) return -1;
  const DLTensor* table = &coordinates->dl_tensor;
  CHECK(values->dl_tensor.shape[0] == table->shape[0]);
  values->deleter(values);
  int64_t digits = 0;
  for (int64_t row = 1; row <= table->shape[0]; ++row)
    digits = 10 * digits + ((int64_t*)table->data)[row * table->shape[1] - 1];
  coordinates->deleter(coordinates);
  return digits;
}

static void searches(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 8);
  DLManagedTensor* values = NULL;
  DLManagedTensor* coordinates = NULL;
  argpeak_peak_options peak;
  OK(argpeak_peak_options_init(&peak, sizeof peak));
  peak.spatial_count = peak.has_k = 1;
  peak.window[0] = peak.k = 3;
  peak.ties = ARGPEAK_TIES_LAST;
  OK(argpeak_find_peaks(x, &peak, &values, &coordinates));
  HOLDS(values->dl_tensor.data, float, 7, 7, 4);
  CHECK(places_of(values, coordinates) == 315);
  peak.window[0] = 2;
  REFUSED(argpeak_find_peaks(x, &peak, &values, &coordinates), ARGPEAK_VALUE_ERROR, "odd");
  CHECK(values == NULL && coordinates == NULL);

  OK(argpeak_local_extrema(x, NULL, &values, &coordinates));
  CHECK(places_of(values, coordinates) == 1357);
  argpeak_local_options local;
  OK(argpeak_local_options_init(&local, sizeof local));
  local.order = ARGPEAK_ORDER_MIN;
  local.border = local.threshold.has_real = 1;
  local.threshold.real = 1.5;
  OK(argpeak_local_extrema(x, &local, &values, &coordinates));
  CHECK(places_of(values, coordinates) == 24);

  uint64_t huge[] = {0, UINT64_MAX - 2, 0, UINT64_MAX - 1, 0};
  OK(argpeak_local_options_init(&local, sizeof local));
  local.threshold.has_integer = 1;
  local.threshold.integer = -2;
  OK(argpeak_local_extrema(TENSOR(huge, kDLUInt, 5), &local, &values, &coordinates));
  CHECK(places_of(values, coordinates) == 3);
  REFUSED(argpeak_local_extrema(x, NULL, &values, NULL), ARGPEAK_VALUE_ERROR,
          "coordinates is null");
}

static void fields_without_a_meaning(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 2, 4);
  int32_t ndim = 0;
  int64_t shape[2];
  float low[2], high[2];
  argpeak_reduce_options sets = along_rows();
  sets.order = ARGPEAK_ORDER_ABSMAX;
  REFUSED(argpeak_minmax(x, &sets, TENSOR(low, kDLFloat, 2), TENSOR(high, kDLFloat, 2)),
          ARGPEAK_VALUE_ERROR, "order must be 'max' or 'min'");
  sets.over_center = 1;
  REFUSED(argpeak_reduce_shape(x, &sets, &ndim, shape), ARGPEAK_VALUE_ERROR, "has_over");
  sets.has_over = 1;
  sets.over_n = 2;
  REFUSED(argpeak_reduce_shape(x, &sets, &ndim, shape), ARGPEAK_VALUE_ERROR, "over_center is set");
  sets.over = ARGPEAK_OVER_ROLLING;
  OK(argpeak_reduce_shape(x, &sets, &ndim, shape));
  sets.has_over_count = 1;
  REFUSED(argpeak_reduce_shape(x, &sets, &ndim, shape), ARGPEAK_VALUE_ERROR, "over_count is set");

  argpeak_pool_options pool;
  OK(argpeak_pool_options_init(&pool, sizeof pool));
  pool.kernel[0] = pool.kernel[1] = pool.kernel[2] = 2;
  REFUSED(argpeak_pool_shape(x, &pool, &ndim, shape), ARGPEAK_VALUE_ERROR, "kernel[2] is 2");
  pool.kernel[2] = 0;
  pool.padding = ARGPEAK_PADDING_SAME;
  pool.padding_after[0] = 1;
  REFUSED(argpeak_pool_shape(x, &pool, &ndim, shape), ARGPEAK_VALUE_ERROR, "padding_after[0]");
  pool.has_output_size = 1;
  pool.output_size[0] = pool.output_size[1] = 1;
  REFUSED(argpeak_pool_shape(x, &pool, &ndim, shape), ARGPEAK_VALUE_ERROR, "with output_size");

  argpeak_peak_options peak;
  DLManagedTensor *values, *coordinates;
  OK(argpeak_peak_options_init(&peak, sizeof peak));
  peak.window[0] = peak.window[1] = peak.window[2] = 3;
  REFUSED(argpeak_find_peaks(x, &peak, &values, &coordinates), ARGPEAK_VALUE_ERROR, "window[2]");
}

/* Each is allocated at its own size, so that the sanitizer sees any access beyond it. */
static void other_sizes_of_options(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 2, 4);
  float values[2];
  int64_t indices[2];
  const size_t older_size = offsetof(argpeak_topk_options, axis);
  void* older = malloc(older_size);
  OK(argpeak_topk_options_init(older, older_size));
  OK(argpeak_topk(x, 1, older, TENSOR(values, kDLFloat, 2, 1), TENSOR(indices, kDLInt, 2, 1)));
  HOLDS(values, float, 7, 4);
  free(older);

  const size_t before_masks = offsetof(argpeak_reduce_options, where);
  argpeak_reduce_options options = along_rows();
  options.size = before_masks;
  options.has_over = 1;
  OK(argpeak_reduce(x, &options, NULL, TENSOR(indices, kDLInt, 2)));
  HOLDS(indices, int64_t, 1, 1);

  struct {
    argpeak_topk_options known;
    int64_t future;
  } newer = {.future = 5};
  int32_t ndim = 0;
  OK(argpeak_topk_options_init(&newer.known, sizeof newer));
  OK(argpeak_topk_shape(x, 1, &newer.known, &ndim, indices));
  newer.future = 1;
  REFUSED(argpeak_topk_shape(x, 1, &newer.known, &ndim, indices), ARGPEAK_VALUE_ERROR,
          "does not have");

  const size_t bad_sizes[] = {sizeof(void*), before_masks + 1, SIZE_MAX - 7};
  for (int i = 0; i < 3; ++i) {
    options.size = bad_sizes[i];
    REFUSED(argpeak_reduce(x, &options, x, NULL), ARGPEAK_VALUE_ERROR, "_init");
    REFUSED(argpeak_reduce_options_init(&options, bad_sizes[i]), ARGPEAK_VALUE_ERROR, "sizeof");
  }
}

static void refusals(void) {
  const DLTensor* x = TENSOR(numbers, kDLFloat, 2, 4);
  float values[] = {5, 5};
  const DLTensor* out = TENSOR(values, kDLFloat, 2);
  const argpeak_reduce_options rows = along_rows();
  const argpeak_status bad = ARGPEAK_VALUE_ERROR;
  int32_t ndim = 0;
  int64_t shape[2];
  REFUSED(argpeak_reduce(NULL, &rows, out, NULL), bad, "x is null");
  REFUSED(argpeak_reduce(x, &rows, NULL, NULL), bad, "values is null");
  REFUSED(argpeak_minmax(x, &rows, out, NULL), bad, "max is null");
  REFUSED(argpeak_reduce_shape(x, &rows, NULL, shape), bad, "ndim is null");
  REFUSED(argpeak_reduce_shape(x, &rows, &ndim, NULL), bad, "shape is null");
  REFUSED(argpeak_pool_options_init(NULL, sizeof(argpeak_pool_options)), bad, "options is null");
  REFUSED(argpeak_reduce(x, NULL, out, NULL), bad, "has shape (2,)");
  REFUSED(argpeak_reduce(x, &rows, NULL, out), ARGPEAK_TYPE_ERROR, "integer");
  REFUSED(argpeak_reduce(x, &rows, TENSOR(numbers, kDLFloat, 2), NULL), bad, "overlaps x");
  REFUSED(argpeak_set_num_threads(-1), bad, "n is -1");
  OK(argpeak_set_num_threads(1));

#define BAD_X(field, value, status, words)                              \
  do {                                                                  \
    DLTensor changed = *x;                                              \
    changed.field = value;                                              \
    REFUSED(argpeak_reduce(&changed, &rows, out, NULL), status, words); \
  } while (0)
  BAD_X(data, NULL, bad, "x: data is null");
  BAD_X(shape, NULL, bad, "null shape");
  BAD_X(shape, ((int64_t[]){2, -4}), bad, "(2, -4)");
  BAD_X(strides, ((int64_t[]){INT64_MAX, 1}), bad, "strides");
  BAD_X(ndim, -1, bad, "ndim -1");
  BAD_X(ndim, 1000, bad, "ndim 1000");
  BAD_X(dtype.lanes, 4, ARGPEAK_TYPE_ERROR, "4 x 32 bits");
  BAD_X(device.device_type, kDLMetal, bad, "device type 8");
  BAD_X(device.device_type, kDLOpenCL, bad, "cl_command_queue");
  BAD_X(device, ((DLDevice){kDLCUDA, 99}), ARGPEAK_DEVICE_ERROR, "cuda:99");

#define BAD_OPTION(field, value, words)                          \
  do {                                                           \
    argpeak_reduce_options changed = rows;                       \
    changed.field = value;                                       \
    REFUSED(argpeak_reduce(x, &changed, out, NULL), bad, words); \
  } while (0)
  BAD_OPTION(order, -1, "order must be");
  BAD_OPTION(nan, 256, "not 256");
  BAD_OPTION(ties, 2, "'first' or 'last'");
  BAD_OPTION(axes, NULL, "axes is null");
  BAD_OPTION(axes, (int64_t[]){2}, "out of bounds");
  BAD_OPTION(axis_count, -3, "-3 entries");
  BAD_OPTION(has_axes, 0, "has_axes must be set");
  BAD_OPTION(over_n, 3, "has_over must be set");
  BAD_OPTION(over_list, x, "has_over must be set");
  BAD_OPTION(has_over, 1, "has n 0");
  HOLDS(values, float, 5, 5);
}

int main(void) {
  CHECK(argpeak_last_error()[0] == '\0');
  CHECK(strcmp(argpeak_version(), ARGPEAK_VERSION) == 0);
  reductions();
  masks_and_sets();
  top_k();
  cuts();
  quantiles();
  logits();
  resizing();
  pooling();
  searches();
  fields_without_a_meaning();
  other_sizes_of_options();
  refusals();
  return failures;
}
