#include <argpeak/argpeak.h>

#include <cstdint>
#include <iostream>
#include <optional>
#include <vector>

namespace {

using namespace argpeak;

int failures = 0;

template <typename T>
void expect(const View& result, const std::vector<T>& wanted, int line = __builtin_LINE()) {
  if (std::vector<T>(result.data<T>(), result.data<T>() + result.size()) == wanted) return;
  std::cerr << "wrong at line " << line << "\n";
  ++failures;
}

static_assert(static_cast<int>(DType::boolean) == 0 && static_cast<int>(DType::int64) == 4 &&
              static_cast<int>(DType::uint8) == 5 && static_cast<int>(DType::float16) == 9 &&
              static_cast<int>(DType::bfloat16) == 10 && static_cast<int>(DType::float64) == 12);
static_assert(size_of(DType::bfloat16) == 2 && magnitude_of(DType::int16) == DType::uint16 &&
              dtype_of<unsigned>() == DType::uint32 && dtype_of<float>() == DType::float32);

}  // namespace

int main() {
  using Floats = std::vector<float>;
  using Longs = std::vector<std::int64_t>;
  using Ints = std::vector<std::int32_t>;
  const Floats data{1, 7, -9, 7, 0, 4, 2, 3};
  const View x(data.data(), {8});
  const View rows(data.data(), DType::float32, {2, 4}, {16, 4});
  const Device cpu("cpu");

  expect(argmax(rows, {1, true, Nan::omit, Ties::last, DType::int32, cpu}), Ints{3, 1});
  expect(absmax(rows, {.axes = {0, 1}}), Floats{9});
  const auto [least, most] = minmax(rows, {Axes::all()});
  expect(least, Floats{-9});
  expect(most, Floats{7});
  Longs places(4);
  const MutableView out(places.data(), reduced_shape(rows.shape(), {0}));
  argmin(rows, out, {0});
  expect(out, Longs{1, 1, 0, 1});

  expect(max_pool(x, {3, 2}), Floats{7, 7, 4});
  expect(min_pool(x, {2, 3, Padding::same()}), Floats{1, 0, 2});
  const PoolOptions window{3,
                           2,
                           1,
                           1,
                           false,
                           Layout::channels_first,
                           Index::plane,
                           Nan::propagate,
                           Ties::last,
                           DType::int32,
                           cpu};
  const auto [values, indices] = max_pool_with_indices(x, window);
  expect(indices, Ints{1, 3, 3, 5});
  expect(max_unpool(values, indices, 8, window), Floats{0, 7, 0, 7, 0, 4, 0, 0});
  expect(max_pool_backward(values, indices, 8, window), Floats{0, 7, 0, 14, 0, 4, 0, 0});
  const AdaptivePoolOptions adaptive{Layout::channels_first, Index::plane, Nan::omit, Ties::first,
                                     DType::int64,           cpu};
  const ValuesAndIndices thirds = adaptive_max_pool_with_indices(x, 3, adaptive);
  expect(adaptive_max_pool_backward(thirds.values, thirds.indices, 8),
         Floats{0, 7, 0, 7, 0, 4, 0, 0});

  const ValuesAndIndices best =
      topk(x, 2, {0, Order::absmax, Nan::omit, Ties::last, DType::int32, cpu});
  expect(best.indices, Ints{2, 3});
  const Peaks peaks =
      find_peaks(x, 3, {3.5, 2, Per::plane, Layout::channels_first, Ties::first, cpu});
  expect(peaks.coordinates, Longs{1, 3});

  set_num_threads(get_num_threads());
  set_instruction_set(instruction_sets().back());
  const Tensor copy = to_device(x, Queue(devices().front()));
  const auto [queue, buffer, offset] = copy.memory();
  queue.wait();
  const Tensor back = to_host(copy);
  expect(back, data);
  try {
    max(x, {.axes = 1});
    ++failures;
  } catch (const AxisError& error) {
    std::cout << name_of(x.dtype()) << " " << error.what() << "\n";
  }
  return failures;
}
