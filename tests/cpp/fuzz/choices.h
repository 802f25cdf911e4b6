// A fuzzer's bytes as the arguments of a call, and the checks on its results.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/samples.h"

namespace argpeak::test {

/// A small input can ask for billions of results, such as 5,000 empty groups in each of its rows.
/// Calls with more results than this are skipped, since the references could not hold or finish
/// them.
inline constexpr std::int64_t kMostResults = 60'000;

/// Past the end of the bytes, every choice is its lowest.
class Choices {
 public:
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes), random_(next(2)) {}

  std::int64_t between(std::int64_t low, std::int64_t high);
  bool one_in(int n) { return between(1, n) == n; }
  template <typename Enum>
  Enum up_to(Enum last) {
    return static_cast<Enum>(between(0, static_cast<std::int64_t>(last)));
  }
  /// Within 2 of a power of two below 2^bits, wrapping round at 64.
  std::int64_t huge(int bits);

  Random& random() { return random_; }

  /// At most a few thousand elements, and sometimes none.
  Dims shape(std::int64_t rank);
  /// Its strides may overlap and need not be multiples of anything.
  Guarded input(const Dims& shape);

  struct Output {
    DType dtype;
    Dims shape;
  };
  using Call = std::function<void(const std::vector<MutableView>& outputs)>;
  /// Of a type that holds indices below `count`, and -1.
  Output indices(const Dims& shape, std::int64_t count);
  void expect_same(const std::vector<Output>& outputs, const Call& reference, const Call& call);

 private:
  Bits next(int bytes);

  std::span<const std::uint8_t> bytes_;
  /// Draws the values and the outputs' layouts.
  Random random_;
};

/// Multiplies the lengths in a double, which cannot overflow. A length of 0 counts as 1.
double size_of_shape(const Dims& shape);

void require(bool holds, const std::string& otherwise);

template <typename Call>
bool is_refused(const Call& call) {
  try {
    call();
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

void fuzz_reduction(Choices& choose);
void fuzz_sets(Choices& choose);
void fuzz_topk(Choices& choose);
void fuzz_cuts(Choices& choose);
void fuzz_quantiles(Choices& choose);
void fuzz_sampling(Choices& choose);
void fuzz_most_likely(Choices& choose);
void fuzz_resizing(Choices& choose);
void fuzz_peaks(Choices& choose);
void fuzz_local_extrema(Choices& choose);
void fuzz_pooling(Choices& choose);
void fuzz_c_api(Choices& choose);
void fuzz_extreme_sizes(Choices& choose);

}  // namespace argpeak::test
