// Jobs from the models that run on phones. Under instruction_counter.c, each prints its name, its
// number of elements and the instructions that one warm call took.
#include <argpeak/argpeak.h>
#include <sched.h>

#include <bit>
#include <cstdio>
#include <functional>
#include <random>
#include <vector>

namespace {

using namespace argpeak;

void count(const char* name, const View& x, const std::function<void(const View&)>& call,
           std::int64_t elements = 0) {
  call(x);
  std::printf("%s\t%lld\t", name, static_cast<long long>(elements != 0 ? elements : x.size()));
  std::fflush(stdout);
  // The counter prints what lies between each pair of these system calls.
  sched_yield();
  call(x);
  sched_yield();
}

/// It cuts off the fraction, and only handles float16's normal range.
std::uint16_t to_float16(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number);
  const std::uint32_t exponent = bits >> 23 & 0xFF;
  if (exponent <= 112) return 0;
  return (bits >> 16 & 0x8000) | (exponent - 112) << 10 | (bits >> 13 & 0x3FF);
}

}  // namespace

int main() {
  set_num_threads(1);
  std::minstd_rand random(7);  // NOLINT(bugprone-random-generator-seed): counts must repeat.
  std::normal_distribution<float> logit(0, 3);
  std::vector<float> singles;
  std::vector<std::uint16_t> halves;
  std::vector<std::uint8_t> bytes;
  for (int i = 0; i < 400'000; ++i) {
    singles.push_back(logit(random));
    halves.push_back(to_float16(singles.back()));
    bytes.push_back(static_cast<std::uint8_t>(random() >> 8));
  }
  const auto single = [&](const Dims& shape) { return View(singles.data(), shape); };
  const auto half = [&](const Dims& shape) { return View(halves.data(), DType::float16, shape); };
  const auto byte = [&](const Dims& shape) { return View(bytes.data(), shape); };

  const auto along = [](std::int64_t axis, DType indices) {
    return [=](const View& x) { argmax(x, {.axes = axis, .index_dtype = indices}); };
  };
  count("argmax of 151,936 logits", single({151'936}), along(0, DType::int64));
  count("the same in float16", half({151'936}), along(0, DType::int64));
  count("argmax of rows of 1,000", single({128, 1000}), along(1, DType::int64));
  count("argmax of 19 classes, channels last", single({120, 160, 19}), along(2, DType::uint8));
  count("argmax of 19 classes, channels first", single({19, 120, 160}), along(0, DType::uint8));
  count("the same in uint8", byte({19, 120, 160}), along(0, DType::uint8));
  count("absmax of blocks of 32", single({9000, 32}),
        [](const View& x) { absmax(x, {.axes = 1}); });

  PoolOptions stem{.kernel = 3, .stride = 2, .padding = 1};
  const auto pool = [&](const View& x) { max_pool(x, stem); };
  count("pool 2x2", single({1, 24, 96, 96}), [](const View& x) { max_pool(x, {.kernel = 2}); });
  count("pool 3x3/2", single({1, 24, 96, 96}), pool);
  stem.layout = Layout::channels_last;
  count("the same, channels last", single({1, 64, 64, 64}), pool);
  count("the same in uint8", byte({1, 64, 64, 64}), pool);

  const double uniform = 0.4;
  const auto draw = [&](const View& x) {
    sample(x, View(&uniform, {}), {.top_k = 50, .top_p = 0.9});
  };
  count("top 5 of rows of 1,000", single({128, 1000}), [](const View& x) { topk(x, 5); });
  count("sample of 151,936 logits", single({151'936}), draw);
  count("the same in float16", half({151'936}), draw);
  count(
      "argmax_resized, 19 classes", single({19, 30, 40}),
      [](const View& x) { argmax_resized(x, {240, 320}, {.index_dtype = DType::uint8}); },
      std::int64_t{19} * 240 * 320);
}
