// Runs one call on every back end, and compares all bytes with the reference's.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/fixtures.h"
#include "support/samples.h"

namespace argpeak::test {

using Views = std::vector<MutableView>;
using Call = std::function<void(const Views& inputs, const Views& outputs)>;

class Conformance : public CpuTest, public testing::WithParamInterface<DType> {
 protected:
  struct Output {
    DType dtype;
    Dims shape;
    Placement placement;
  };

  /// In C order, or sometimes in any layout.
  Output output(DType dtype, const Dims& shape);
  DType index_dtype_for(std::int64_t count);

  void expect_same(const std::vector<const Guarded*>& inputs, const std::vector<Output>& outputs,
                   const Call& reference, const Call& call);

  /// A length within 1 of a power of two, or of three times one.
  std::int64_t near_boundary(int low_power, int high_power) {
    return (random.among<std::int64_t>({1, 1, 3}) << between(low_power, high_power)) +
           between(-1, 1);
  }
  std::int64_t between(std::int64_t low, std::int64_t high) { return random.between(low, high); }
  bool sometimes() { return random.one_in(3); }

  // --gtest_random_seed explores other cases.
  Random random{static_cast<std::uint64_t>(GetParam()) + 100ULL * GTEST_FLAG_GET(random_seed)};
};

#define ARGPEAK_FOR_EVERY_DTYPE(suite)                          \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(kDTypes), \
                           [](const auto& test) { return std::string(name_of(test.param)); })

}  // namespace argpeak::test
