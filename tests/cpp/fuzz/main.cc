// The libFuzzer entry: the first bytes choose the settings and the operation.
#include <array>

#include "cpu/keys/random.h"
#include "cpu/threads/threads.h"
#include "fuzz/choices.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace argpeak;
  test::Choices choose({data, size});

  cpu::random_seed() = size;
  const auto sets = instruction_sets();
  set_instruction_set(sets[choose.between(0, std::ssize(sets) - 1)]);
  // Shares run one after another, so that coverage repeats.
  set_parallel_for([](int tasks, const std::function<void(int)>& task) {
    while (tasks-- > 0) task(tasks);
  });
  cpu::set_bytes_per_worker(1);
  set_num_threads(choose.one_in(2) ? static_cast<int>(choose.between(2, 9)) : 1);

  constexpr std::array kOperations = {
      test::fuzz_reduction,     test::fuzz_reduction,   test::fuzz_pooling,
      test::fuzz_pooling,       test::fuzz_topk,        test::fuzz_peaks,
      test::fuzz_extreme_sizes, test::fuzz_sets,        test::fuzz_local_extrema,
      test::fuzz_c_api,         test::fuzz_cuts,        test::fuzz_quantiles,
      test::fuzz_sampling,      test::fuzz_most_likely, test::fuzz_resizing};
  kOperations[choose.between(0, kOperations.size() - 1)](choose);
  return 0;
}
