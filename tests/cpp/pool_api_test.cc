#include <numeric>
#include <vector>

#include "support/fixtures.h"

namespace argpeak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::int64_t kHuge = std::int64_t{1} << 50;

TEST(Pool, ReadsLikePython) {
  const std::vector<float> image{1, 5, 2, 0, 3, 4, 8, 8};
  const View x(image.data(), {1, 1, 2, 4});
  const auto [values, indices] = max_pool_with_indices(x, {.kernel = 2});
  EXPECT_THAT(contents<float>(values), ElementsAre(5, 8));
  EXPECT_THAT(contents<std::int64_t>(indices), ElementsAre(1, 6));
  EXPECT_THAT(contents<float>(max_unpool(values, indices, {2, 4}, {.kernel = {2, 2}})),
              ElementsAre(0, 5, 0, 0, 0, 0, 8, 0));
  EXPECT_THAT(contents<float>(min_pool(x, {.kernel = {2}})), ElementsAre(1, 0, 3, 8));
  EXPECT_THAT(contents<float>(adaptive_max_pool(x, {1, 3})), ElementsAre(5, 8, 8));
}

TEST(Pool, SpellingsOfPadding) {
  const auto shape = [](const Padding& padding) {
    return pooled_shape({8, 8}, {.kernel = {3, 3}, .stride = 1, .padding = padding});
  };
  EXPECT_EQ(shape(1), Dims(8, 8));
  EXPECT_EQ(shape({1, 2}), Dims(8, 10));
  EXPECT_EQ(shape({{1, 2}, {0, 1}}), Dims(9, 7));
  EXPECT_EQ(shape(Padding::valid()), Dims(6, 6));
  EXPECT_EQ(shape(Padding::same()), Dims(8, 8));
  EXPECT_EQ(pooled_shape({8}, {.kernel = {3}, .stride = 1, .padding = {{1, 2}}}), Dims(9));
}

TEST(Pool, ResultsFollowTheMemoryFormat) {
  const std::vector<float> pixels(2 * 4 * 4 * 3);
  const View nchw(pixels.data(), {2, 3, 4, 4}, {192, 4, 48, 12});
  const auto [values, indices] = max_pool_with_indices(nchw, {.kernel = 2});
  EXPECT_EQ(values.strides(), Dims(48, 4, 24, 12));
  EXPECT_EQ(indices.strides(), Dims(96, 8, 48, 24));
  EXPECT_EQ(max_unpool(values, indices, 4, {.kernel = 2}).strides(), nchw.strides());
}

TEST(Pool, HugeWindowsOnASmallInputCostNothing) {
  const std::vector<std::int16_t> row{3, 9, 4};
  const View x(row.data(), {3});
  const auto pool = [&](const PoolOptions& options) {
    return contents<std::int64_t>(max_pool_with_indices(x, options).indices);
  };
  EXPECT_THAT(pool({.kernel = kHuge, .stride = 1, .padding = Padding::same()}),
              ElementsAre(1, 1, 1));
  EXPECT_THAT(pool({.kernel = kHuge, .padding = kHuge}), ElementsAre(-1, 1));
  EXPECT_THAT(pool({.kernel = 2, .stride = 1, .padding = {{kHuge, 0}}, .dilation = kHuge}),
              ElementsAre(0, 1, 2));
  EXPECT_THAT(
      pool({.kernel = kHuge + 1, .stride = 2, .padding = kHuge / 2, .index = Index::window}),
      ElementsAre(kHuge / 2 + 1, kHuge / 2 - 1));
  EXPECT_THAT(pool({.kernel = 1, .stride = INT64_MAX, .dilation = INT64_MAX, .ceil_mode = true}),
              ElementsAre(0));
}

TEST(Pool, AnEmptyInputCanHaveWindows) {
  const View x(static_cast<const float*>(nullptr), {0});
  const PoolOptions options{.kernel = 2, .padding = 1};
  const auto [values, indices] = max_pool_with_indices(x, options);
  EXPECT_THAT(contents<std::int64_t>(indices), ElementsAre(-1));
  EXPECT_EQ(max_unpool(values, indices, 0, options).size(), 0);
}

TEST(Pool, RefusesBadGeometry) {
  const auto message = [](const Dims& shape, const PoolOptions& options) {
    return refusal<ValueError>([&] { pooled_shape(shape, options); });
  };
  EXPECT_THAT(message({3, 4, 4}, {.kernel = 2}),
              HasSubstr("ambiguous at rank 3: write (2,) for one"));
  EXPECT_THAT(message({4}, {}), HasSubstr("must have 1 to 3 entries"));
  EXPECT_THAT(message({4, 4}, {.kernel = {2, 5}}),
              HasSubstr("axis 1, of length 4 with padding (0, 0), kernel 5"));
  EXPECT_THAT(message({4, 4}, {.kernel = {2, 2}, .stride = {1}}), HasSubstr("stride is (1,)"));
  EXPECT_THAT(message({4}, {.kernel = 2, .padding = -1}),
              HasSubstr("padding is -1, but must be at least 0"));
  EXPECT_THAT(message({4}, {.kernel = 2, .dilation = 0}), HasSubstr("dilation is 0"));
  EXPECT_THAT(message({4}, {.kernel = kHuge, .dilation = kHuge}), HasSubstr("less than 2^62"));
  EXPECT_THAT(message({4, 4}, {.kernel = {1, 1}, .padding = kHuge}), HasSubstr("too large"));
  EXPECT_THAT(message({4, 4}, {.kernel = {2, 2}, .layout = Layout::channels_last}),
              HasSubstr("at least 3 axes"));
}

TEST(Pool, AByteNumbers256TapsUnlessOneCanBeMissing) {
  std::vector<float> row(256);
  std::iota(row.begin(), row.end(), 0.0F);
  const View x(row.data(), {256});
  PoolOptions options{.kernel = 256, .index = Index::window, .index_dtype = DType::uint8};
  const auto [values, indices] = max_pool_with_indices(x, options);
  EXPECT_THAT(contents<std::uint8_t>(indices), ElementsAre(255));
  EXPECT_EQ(contents<float>(max_unpool(values, indices, 256, options)).back(), 255);
  options.padding = 256;
  EXPECT_THAT(refusal<ValueError>([&] { max_pool_with_indices(x, options); }),
              HasSubstr("up to 254"));
}

TEST(Unpool, ABadIndexIsRefusedBeforeAnyWrite) {
  const std::vector<float> values{1, 2};
  std::vector<float> out(8, 7);
  for (const std::int64_t bad :
       {std::int64_t{1}, std::int64_t{-2}, std::int64_t{8}, INT64_MAX, INT64_MIN}) {
    const std::vector<std::int64_t> indices{0, bad};
    const auto call = [&] {
      max_unpool(View(values.data(), {1, 2}), View(indices.data(), {1, 2}), {2, 4},
                 MutableView(out.data(), {2, 4}), {.kernel = {2, 2}});
    };
    EXPECT_THAT(refusal<ValueError>(call),
                HasSubstr(std::to_string(bad) + " for the window that starts at (0, 2)"));
  }
  EXPECT_THAT(out, testing::Each(7));
}

}  // namespace
}  // namespace argpeak::test
