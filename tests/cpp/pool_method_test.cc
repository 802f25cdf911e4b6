// Which method the common geometries get, and that exceptions cost only their own windows.
#include <vector>

#include "core/requests.h"
#include "support/fixtures.h"

namespace argpeak::test {
namespace {

using cpu::PoolMethod;
constexpr Layout kLast = Layout::channels_last;

class Methods : public CpuTest {
 protected:
  void SetUp() override {
    if (get_instruction_set() == "scalar") GTEST_SKIP() << "the choices are for vectors";
  }

  /// It is the same on every instruction set that has vectors.
  static void expect(PoolMethod method, const Dims& shape, const PoolOptions& options,
                     const PerAxis* output_size = nullptr, DType dtype = DType::float32) {
    const Tensor x(dtype, shape);
    const core::PoolRequest request{&x, Order::max, true, options, output_size};
    const core::Results results = check(request, {});
    const Tensor values(dtype, results.shape);
    const Tensor indices(DType::int64, results.shape);
    for (const std::string_view name : instruction_sets()) {
      set_instruction_set(name);
      const core::PoolPlan plan =
          core::plan(request, std::array<const MutableView*, 2>{&values, &indices});
      EXPECT_TRUE(name == "scalar" || cpu::method_for(plan) == method)
          << name << " " << testing::PrintToString(shape);
    }
  }
};

TEST_F(Methods, CommonGeometries) {
  const PerAxis seven{7, 7};
  expect(PoolMethod::unrolled, {4, 64, 112, 112}, {.kernel = 3, .stride = 2, .padding = 1});
  expect(PoolMethod::unrolled, {1, 80, 128, 128},
         {.kernel = 3, .stride = 1, .padding = Padding::same()});
  expect(PoolMethod::unrolled, {2, 16, 16000}, {.kernel = {4}});
  expect(PoolMethod::rows, {4, 64, 112, 112}, {.kernel = 3, .stride = 2}, nullptr, DType::bfloat16);
  expect(PoolMethod::rows, {480, 640, 3}, {.kernel = {2, 2}, .layout = kLast}, nullptr,
         DType::uint8);
  for (const DType dtype : {DType::float32, DType::bfloat16, DType::uint8})
    expect(PoolMethod::unrolled, {4, 112, 112, 64},
           {.kernel = 3, .stride = 2, .padding = 1, .layout = kLast}, nullptr, dtype);
  expect(PoolMethod::channels, {1, 20, 20, 256}, {.kernel = 5, .stride = 1, .layout = kLast});
  expect(PoolMethod::channels, {4, 19, 19, 64}, {.layout = kLast}, &seven);
  expect(PoolMethod::planes, {8, 256, 7, 7}, {.kernel = 3, .stride = 2});
  expect(PoolMethod::planes, {8, 512, 19, 19}, {}, &seven);
  expect(PoolMethod::columns, {1, 2, 400, 400}, {}, &seven);
  expect(PoolMethod::reduction, {8, 64, 28, 28}, {.kernel = 28});
  expect(PoolMethod::elements, {10}, {.kernel = 1'000'000, .stride = 300'000, .padding = 999'999});
}

TEST_F(Methods, AnEmptyOrPartialWindowChangesNothing) {
  for (const int padding : {999, 1000})
    expect(PoolMethod::rows, {100'000}, {.kernel = 1000, .stride = 1, .padding = {{padding, 0}}});
  for (const bool ceil_mode : {false, true})
    expect(PoolMethod::reduction, {64, 4000}, {.kernel = {128}, .ceil_mode = ceil_mode});
}

TEST_F(Methods, BackwardRunsInBandsWhateverTheWindow) {
  for (const int kernel : {3, 10'000}) {
    const PoolOptions options{.kernel = kernel, .stride = 1};
    const Tensor out(DType::float32, 100'000);
    const Tensor grad(DType::float32, pooled_shape(out.shape(), options));
    const Tensor indices(DType::int64, grad.shape());
    const core::UnpoolRequest request{&grad, &indices, 100'000, core::Overlap::add, options};
    EXPECT_EQ(cpu::method_for(plan(request, std::array<const MutableView*, 1>{&out})),
              cpu::UnpoolMethod::bands);
  }
}

TEST_F(Methods, BackwardGathersAdjacentChannelsUnderSmallWindows) {
  for (const int kernel : {2, 3, 7}) {
    const PoolOptions options{.kernel = kernel, .stride = kernel < 7 ? 2 : 1, .layout = kLast};
    const Tensor out(DType::bfloat16, {2, 56, 56, 64});
    const Tensor grad(out.dtype(), pooled_shape(out.shape(), options));
    const Tensor indices(DType::int32, grad.shape());
    const core::UnpoolRequest request{&grad, &indices, {56, 56}, core::Overlap::add, options};
    EXPECT_EQ(cpu::method_for(plan(request, std::array<const MutableView*, 1>{&out})),
              kernel < 7 ? cpu::UnpoolMethod::pixels : cpu::UnpoolMethod::bands);
  }
}

/// Every index of every type around a window is taken exactly if the scalar check takes it.
TEST_F(Methods, AllRefuseTheSameIndices) {
  int refused = 0;
  for (const Index form : {Index::plane, Index::sample, Index::window}) {
    for (const DType dtype :
         {DType::int8, DType::uint8, DType::uint16, DType::int32, DType::int64}) {
      // An index within a sample counts the channels too.
      const std::int64_t channels = form == Index::sample ? 3 : 19;
      const PoolOptions options{.kernel = {3, 2},
                                .stride = 2,
                                .padding = 1,
                                .dilation = {1, 2},
                                .layout = kLast,
                                .index = form,
                                .index_dtype = dtype};
      const std::vector<float> x(7 * 6 * channels);
      const ValuesAndIndices pooled =
          max_pool_with_indices(View(x.data(), {7, 6, channels}), options);
      const std::int64_t width = size_of(dtype);
      for (const std::int64_t window : {0, 13, 35}) {
        std::byte* place = static_cast<std::byte*>(pooled.indices.data()) + window * width;
        const std::int64_t own = core::load_index(place, width, true);
        for (std::int64_t n = -3; n < 135; ++n) {
          core::store_index(place, width, n < 132 ? n : own + (std::int64_t{1} << 16 * (n - 131)));
          std::array<std::string, 3> problems;
          for (const cpu::UnpoolMethod method :
               {cpu::UnpoolMethod::pixels, cpu::UnpoolMethod::bands, cpu::UnpoolMethod::boxes}) {
            cpu::force_unpool_method(method);
            problems[static_cast<std::size_t>(method)] = refusal<ValueError>(
                [&] { max_unpool(pooled.values, pooled.indices, {7, 6}, options); });
          }
          ASSERT_THAT(problems, testing::Each(problems.back()));
          refused += problems[0].starts_with("indices holds") ? 1 : 0;
        }
        core::store_index(place, width, own);
      }
    }
  }
  EXPECT_GT(refused, 5000);
}

}  // namespace
}  // namespace argpeak::test
