/* The C API on a caller's OpenCL buffer and queue. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "check.h"

static cl_device_id first_device(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  cl_device_id device = NULL;
  clGetPlatformIDs(16, platforms, &count);
  for (cl_uint i = 0; i < count && i < 16 && device == NULL; ++i)
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  return device;
}

static DLTensor part_of(cl_mem buffer, uint64_t first, int64_t* length) {
  return (DLTensor){buffer, {kDLOpenCL, 0}, 1, {kDLInt, 32, 1}, length, NULL, 4 * first};
}

int main(void) {
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  int32_t numbers[12] = {2, 7, 5, 0};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
  int64_t two = 2;
  int64_t four = 4;
  const DLTensor x = part_of(buffer, 0, &four);
  const DLTensor values = part_of(buffer, 4, &two);
  const DLTensor indices = part_of(buffer, 6, &two);
  const DLTensor restored = part_of(buffer, 8, &four);
  const DLTensor beyond = part_of(buffer, 11, &two);

  argpeak_pool_options pool;
  OK(argpeak_pool_options_init(&pool, sizeof pool));
  pool.queue = queue;
  pool.spatial_count = 1;
  pool.kernel[0] = 2;
  OK(argpeak_pool(&x, &pool, &values, &indices));
  OK(argpeak_unpool(&values, &indices, &four, &pool, &restored));
  REFUSED(argpeak_pool(&x, &pool, &beyond, NULL), ARGPEAK_VALUE_ERROR, "its buffer has 48");
  REFUSED(argpeak_pool(&x, &pool, TENSOR(numbers, kDLInt, 2), NULL), ARGPEAK_VALUE_ERROR,
          "with the input");

  argpeak_topk_options top;
  OK(argpeak_topk_options_init(&top, sizeof top));
  top.queue = queue;
  top.order = ARGPEAK_ORDER_MIN;
  OK(argpeak_topk(&x, 2, &top, &values, &indices));

  argpeak_reduce_options blocks;
  OK(argpeak_reduce_options_init(&blocks, sizeof blocks));
  blocks.queue = queue;
  blocks.has_over = 1;
  blocks.over_n = 3;
  OK(argpeak_reduce(&x, &blocks, &values, NULL));

  DLManagedTensor* found[2];
  REFUSED(argpeak_local_extrema(&x, NULL, found, found + 1), ARGPEAK_DEVICE_ERROR, "on the host");

  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
  HOLDS(numbers + 4, int32_t, 7, 0, 3, 0, 0, 7, 5, 0);
  return failures;
}
