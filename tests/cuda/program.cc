// One program of the kernels, compiled as CUDA C++ would be, but for the CPU.
#include <algorithm>
#include <bit>
#include <cstring>

#include "core/half.h"
#include "grid.h"

// NOLINTBEGIN(bugprone-*, modernize-*, performance-*, readability-*, misc-*): the kernels are C.
#define __CUDACC__
#define __global__
#define __device__
#define __forceinline__ inline
#define __grid_constant__
#define __shared__ static
#define threadIdx stand_in::thread_index
#define blockIdx stand_in::block_index
#define blockDim stand_in::block_size
#define __syncthreads stand_in::wait_at_barrier
#define __shfl_down_sync(mask, value, distance) \
  static_cast<decltype(value)>(stand_in::shuffle_down(value, distance))
#define __umulhi(a, b) static_cast<unsigned>(std::uint64_t{a} * (b) >> 32)
#define __fmul_rn(a, b) ((a) * (b))
#define __dmul_rn __fmul_rn
#define __uint_as_float std::bit_cast<float>
#define __float_as_uint std::bit_cast<unsigned>
#define __longlong_as_double std::bit_cast<double>
#define __double_as_longlong std::bit_cast<long long>
#define atomicAdd(counter, one) ((*(counter) += (one)) - (one))
#define stepped(address, count, stride) ((address) + std::int64_t{count} * (stride))
#define from_half(bits) static_cast<float>(std::bit_cast<argpeak::core::Float16>(bits))
#define to_half(value) argpeak::core::Float16(value).bits

using std::max;
using std::min;

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

#include "gpu/kernels/program.cl"

#if FAMILY == FAMILY_REDUCE || FAMILY == FAMILY_REDUCE_BOTH
using Parameters = ReduceParameters;
#elif FAMILY == FAMILY_POOL || FAMILY == FAMILY_UNPOOL
using Parameters = PoolParameters;
#elif FAMILY == FAMILY_TOPK
using Parameters = TopKParameters;
#elif FAMILY == FAMILY_RESIZE
using Parameters = ResizeParameters;
#endif

extern "C" const stand_in::Program IN_PROGRAM(program, FAMILY, WIDTH, INT_BITS){
    sizeof(Parameters), [](void* kernel, const void* parameters, void* const* buffers) {
      reinterpret_cast<void (*)(Parameters, void*, void*, void*, void*, void*, void*)>(kernel)(
          *static_cast<const Parameters*>(parameters), buffers[0], buffers[1], buffers[2],
          buffers[3], buffers[4], buffers[5]);
    }};
// NOLINTEND(bugprone-*, modernize-*, performance-*, readability-*, misc-*)
