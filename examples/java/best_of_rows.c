/* Java lends a float[] to C only as a direct argument of a call, since the garbage collector may
 * move it at any other time. So this function, and not Java, puts the arrays into DLPack tensors.
 */
#include <argpeak/c.h>

argpeak_status best_of_rows(float* scores, int64_t rows, int64_t columns, int32_t* indices) {
  int64_t shape[] = {rows, columns};
  const DLTensor x = {scores, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0};
  const DLTensor best = {indices, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, shape, NULL, 0};
  const int64_t axis = 1;
  argpeak_reduce_options options;
  argpeak_reduce_options_init(&options, sizeof(options));
  options.has_axes = 1;
  options.axis_count = 1;
  options.axes = &axis;
  return argpeak_reduce(&x, &options, NULL, &best);
}
