// The reduction kernels by access pattern and element width, for tuning. Sizes are in bytes.
#include <argpeak/argpeak.h>
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>

namespace {

using argpeak::DType;

/// Small positive and negative numbers in every type.
argpeak::Tensor random_tensor(DType dtype, const argpeak::Dims& shape) {
  argpeak::Tensor tensor(dtype, shape);
  std::minstd_rand random(1);
  std::generate_n(static_cast<std::uint8_t*>(tensor.data()), tensor.size() * size_of(dtype),
                  [&] { return static_cast<std::uint8_t>(random() >> 8 & 0xBF); });
  return tensor;
}

/// A matrix with rows of range(0) elements and range(1) bytes in all, reduced along `axis`.
void matrix(benchmark::State& state, DType dtype, int axis, bool with_indices) {
  const std::int64_t length = state.range(0);
  const argpeak::Tensor x =
      random_tensor(dtype, {state.range(1) / size_of(dtype) / length, length});
  const argpeak::ReduceOptions options{.axes = axis};
  const argpeak::Tensor out(with_indices ? DType::int64 : dtype, reduced_shape(x.shape(), options));
  for ([[maybe_unused]] auto iteration : state) {
    with_indices ? argmax(x, out, options) : max(x, out, options);
  }
  const std::int64_t bytes = x.size() * size_of(dtype) + out.size() * size_of(out.dtype());
  state.SetBytesProcessed(state.iterations() * bytes);
}

[[maybe_unused]] const bool is_registered = [] {
  for (const bool with_indices : {true, false}) {
    for (const int axis : {1, 0}) {
      for (const DType dtype : {DType::uint8, DType::bfloat16, DType::float32, DType::float64}) {
        const std::string name = std::string(with_indices ? "argmax/" : "max/")
                                     .append(axis == 1 ? "rows/" : "columns/")
                                     .append(name_of(dtype));
        benchmark::RegisterBenchmark(name.c_str(), matrix, dtype, axis, with_indices)
            ->ArgsProduct({{2,  3,  4,   5,   8,   10,  16,  21,  32,  33,   48,   64,
                            80, 96, 128, 160, 200, 256, 300, 512, 768, 1000, 2048, 4096},
                           {1 << 20, 1 << 23, 1 << 28}})
            ->UseRealTime();
      }
    }
  }
  return true;
}();

}  // namespace
