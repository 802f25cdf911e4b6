// Runs one call on every back end, and compares all bytes with the reference's.
#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "support/fixtures.h"
#include "support/forms.h"
#include "support/samples.h"

namespace argpeak::test {

using Call = std::function<void(const Views& inputs, const Views& outputs)>;

/// Each suite runs on every back end, and is skipped on one that has no device.
class Conformance : public OnDevice<CpuTest>,
                    public testing::WithParamInterface<std::tuple<Backend, DType>> {
 protected:
  void SetUp() override;
  void TearDown() override;
  static DType dtype() { return std::get<DType>(GetParam()); }
  /// Devices take a sample of the cases, because a launch costs far more than a call.
  bool skips_case();
  bool can_unpool() const { return queue.device().backend() != Backend::gl; }
  bool can_add() const;
  bool can_mask() const { return queue.device().backend() != Backend::gl; }

  struct Output {
    DType dtype;
    Dims shape;
    Placement placement;
  };

  /// In C order, or sometimes in any layout.
  Output output(DType dtype, const Dims& shape);
  DType index_dtype_for(std::int64_t count);

  /// On the CPU, `call` runs `methods` times on each instruction set.
  void expect_same(const std::vector<const Guarded*>& inputs, const std::vector<Output>& outputs,
                   const Call& reference, const Call& call, int methods = 1);
  /// Which of expect_same()'s `methods` the CPU is to use in this call.
  int method = 0;

  /// Each with its own number of workers.
  void on_each_instruction_set(const std::function<void()>& check);

  /// A length within 1 of a power of two, or of three times one.
  std::int64_t near_boundary(int low_power, int high_power) {
    return (random.among<std::int64_t>({1, 1, 3}) << between(low_power, high_power)) +
           between(-1, 1);
  }
  std::int64_t between(std::int64_t low, std::int64_t high) { return random.between(low, high); }
  bool sometimes() { return random.one_in(3); }

  // --gtest_random_seed explores other cases.
  Random random{static_cast<std::uint64_t>(dtype()) + 100ULL * GTEST_FLAG_GET(random_seed)};

 private:
  void run_on_device(const std::vector<const Guarded*>& inputs, const std::vector<Guarded>& outputs,
                     const Call& call);

  void pose_as_another_gpu();
  void pose_as_another_gl();

  int one_case_in_ = 1;
  int cases_run_ = 0;
};

std::string name_of_case(const testing::TestParamInfo<std::tuple<Backend, DType>>& test);

#define ARGPEAK_CONFORMANCE_SUITE(suite)                                                           \
  INSTANTIATE_TEST_SUITE_P(                                                                        \
      , suite,                                                                                     \
      testing::Combine(testing::Values(Backend::cpu, Backend::opencl, Backend::cuda, Backend::gl), \
                       testing::ValuesIn(kDTypes)),                                                \
      name_of_case)

}  // namespace argpeak::test
