// Which method the common reductions and selections get.
#include "core/requests.h"
#include "support/fixtures.h"

namespace argpeak::test {
namespace {

class ReduceMethods : public CpuTest {
 protected:
  /// It is the same on every instruction set that has vectors.
  template <typename Method, typename Request>
  static void expect_for(Method method, const Request& request) {
    const core::Results results = check(request, {});
    const Tensor first(results.dtypes[0], results.shape);
    const Tensor second(results.dtypes[1], results.shape);
    for (const std::string_view name : instruction_sets()) {
      set_instruction_set(name);
      const auto plan = core::plan(request, std::array<const MutableView*, 2>{&first, &second});
      EXPECT_TRUE(name == "scalar" || cpu::method_for(plan) == method)
          << name << " " << testing::PrintToString(request.x->shape());
    }
  }

  static void expect(cpu::ReduceMethod method, const Dims& shape, const Axes& axes,
                     DType dtype = DType::float32) {
    const Tensor x(dtype, shape);
    expect_for(method, core::ReduceRequest{
                           &x, Order::max, core::Returns::values_and_indices, {.axes = axes}});
  }

  static void expect(cpu::TopKMethod method, const Dims& shape, std::int64_t k, std::int64_t axis) {
    const Tensor x(DType::float32, shape);
    expect_for(method, core::TopKRequest{&x, k, {.axis = axis}});
  }
};

TEST_F(ReduceMethods, CommonReductions) {
  using enum cpu::ReduceMethod;
  expect(rows, {1, 151936}, 1);
  expect(rows, {32, 128, 28, 28}, {0, 2, 3});
  expect(medium_rows, {4096, 112}, 1);
  expect(short_rows, {50000, 10}, 1);
  expect(columns, {1, 21, 128, 128}, 1);
  expect(columns, {50000, 2}, 1);
  expect(matrices, {2000, 6, 10}, 1);
  expect(matrices, {200, 426, 2}, 1, DType::int16);
}

TEST_F(ReduceMethods, CommonSelections) {
  using enum cpu::TopKMethod;
  expect(rows, {1, 151936}, 50, 1);
  expect(rows, {4096, 1000}, 50, 1);
  expect(screened, {4096, 1000}, 5, 1);
  expect(screened, {4096, 256}, 8, 1);
  expect(lanes, {4096, 64}, 8, 1);
  expect(lanes, {1000, 256}, 5, 0);
  expect(reduction, {4096, 1000}, 1, 1);
}

}  // namespace
}  // namespace argpeak::test
