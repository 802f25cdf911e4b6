// Macros for the spellings in which OpenCL C 1.2 and CUDA differ, so that one source serves both.
//
// The build defines FAMILY, which picks the kernels, WIDTH, which is the size of an element in
// bytes, and INT_BITS, which is the width of sizes and offsets. An item is one GPU thread, and a
// group (a CUDA block) has at most MOST_ITEMS items. For OpenCL, the host also defines MOST_ITEMS
// and HAS_DOUBLE to suit the device.

#ifdef __CUDACC__

typedef long long i64;
typedef unsigned long long u64;
#define JOINED(name, family, width, bits) name##_##family##_##width##_##bits
#define IN_PROGRAM(name, family, width, bits) JOINED(name, family, width, bits)
#define KERNEL(name) extern "C" __global__ void IN_PROGRAM(name, FAMILY, WIDTH, INT_BITS)
#define FUNCTION static __device__ __forceinline__
#define PARAMETERS(type) const __grid_constant__ type
#define GLOBAL
#define SHARED __shared__
#define SHARED_POINTER
#define HAS_DOUBLE 1
#define MOST_ITEMS 256
#define WARP 32
#define local_id() ((int)threadIdx.x)
#define group_size() ((int)blockDim.x)
#define group_id() ((int)blockIdx.x)
#define sync_group() __syncthreads()
#define from_higher_lane(value, distance) __shfl_down_sync(0xFFFFFFFF, value, distance)
#define atomic_inc(counter) atomicAdd(counter, 1U)
#define mul_hi __umulhi
#define unfused_product __fmul_rn
#define unfused_double_product __dmul_rn
#define as_float __uint_as_float
#define as_uint __float_as_uint
#define as_double __longlong_as_double
#define as_long __double_as_longlong

#ifdef __CUDA_ARCH__
/// Returns address + count * stride, in a form that compiles to one instruction. Written in plain C
/// it takes up to six, because the compiler widens both factors to 64 bits, and recomputes
/// `address` from the terms that made it. The empty asm statement hides those terms from the
/// compiler.
template <typename T>
FUNCTION T* stepped(T* address, int count, int stride) {
  i64 product;
  asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(count), "r"(stride));
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address + product;
}

FUNCTION float from_half(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

FUNCTION unsigned short to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif

#else

typedef long i64;
typedef ulong u64;
#define KERNEL(name) __kernel void name
#define FUNCTION static inline __attribute__((always_inline))
#define PARAMETERS(type) const type
#define GLOBAL __global
#define SHARED __local
#define SHARED_POINTER __local
#if HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
// WARP is how many items can read each other's registers with shuffle instructions. OpenCL 1.2 has
// no shuffles, so items that combine their results always do so through local memory.
#define WARP 1
#define local_id() ((int)get_local_id(0))
#define group_size() ((int)get_local_size(0))
#define group_id() ((int)get_group_id(0))
#define sync_group() barrier(CLK_LOCAL_MEM_FENCE)
#define from_higher_lane(value, distance) (value)
#pragma OPENCL FP_CONTRACT OFF
#define unfused_product(a, b) ((a) * (b))
#define unfused_double_product unfused_product
#define stepped(address, count, stride) ((address) + (count) * (stride))

FUNCTION float from_half(unsigned short bits) { return vload_half(0, (const half*)&bits); }

FUNCTION unsigned short to_half(float value) {
  unsigned short bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
}

#endif
