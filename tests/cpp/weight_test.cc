// The definition of a weight is accurate, and the tokens and bits that follow from it never change.
#include "core/weight.h"

#include <bit>
#include <cmath>

#include "support/fixtures.h"

namespace argpeak::test {
namespace {

TEST(Weight, IsAWholeNumberNearThePowerOfTwo) {
  EXPECT_EQ(argpeak_weight(0), 0x1p44F);
  EXPECT_EQ(argpeak_weight(-3), 0x1p41F);
  EXPECT_EQ(argpeak_weight(-HUGE_VALF), 0);
  for (int step = 0; step < 60'000; ++step) {
    const float exponent = static_cast<float>(step) / -1001;
    const double exact = std::exp2(double{exponent} + ARGPEAK_WEIGHT_BITS);
    const float weight = argpeak_weight(exponent);
    ASSERT_EQ(weight, std::floor(weight));
    ASSERT_NEAR(weight, exact, 0.5 + 2e-7 * exact) << exponent;
  }
}

struct Pinned {
  double temperature;
  std::int64_t top_k;
  double top_p;
  double min_p;
  double uniform;
  std::int64_t token;
  std::uint32_t probability;
  std::uint32_t log_probability;
};

using PinnedResults = CpuTest;

TEST_F(PinnedResults, HoldOnEveryInstructionSet) {
  std::vector<float> logits(5000);
  for (int i = 0; i < std::ssize(logits); ++i) logits[i] = static_cast<float>(i * i % 4099) / 256;
  const View row(logits.data(), std::ssize(logits));
  const std::vector<Pinned> cases{
#include "../cases/pinned_draws.inc"
  };
  for (const std::string_view name : instruction_sets()) {
    set_instruction_set(name);
    for (const Pinned& one : cases) {
      const SampleOptions options{.temperature = one.temperature,
                                  .top_k = one.top_k,
                                  .top_p = one.top_p,
                                  .min_p = one.min_p};
      EXPECT_EQ(*sample(row, View(&one.uniform, {}), options).data<std::int64_t>(), one.token);
      for (const bool log : {false, true}) {
        const auto found = most_likely(row, {.k = 300, .temperature = one.temperature, .log = log});
        EXPECT_EQ(std::bit_cast<std::uint32_t>(found.probabilities.data<float>()[299]),
                  log ? one.log_probability : one.probability);
      }
    }
  }
}

}  // namespace
}  // namespace argpeak::test
