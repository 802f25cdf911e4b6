// The reductions' C++ interface: results, defaults and refusals.
#include <array>
#include <limits>
#include <numeric>
#include <vector>

#include "support/fixtures.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace argpeak::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array<std::int16_t, 6> kValues = {4, -32768, 9, 9, 0, -7};

View matrix() { return {kValues.data(), {2, 3}}; }

template <typename T>
constexpr bool kAcceptsEmptyBraces = requires(void (*function)(T)) { function({}); };
static_assert(!kAcceptsEmptyBraces<Axes> && kAcceptsEmptyBraces<Dims>);

TEST(Reduce, ReturnsNewTensors) {
  EXPECT_THAT(contents<std::int16_t>(max(matrix(), {.axes = {1}})), ElementsAre(9, 9));
  EXPECT_THAT(contents<std::int64_t>(argmin(matrix(), {.axes = 0})), ElementsAre(0, 0, 1));
  EXPECT_THAT(contents<std::int64_t>(argmax(matrix(), {.ties = Ties::last})), ElementsAre(3));

  const auto [magnitudes, places] =
      absmax_with_indices(matrix(), {.axes = {-1}, .index_dtype = DType::uint8});
  EXPECT_THAT(contents<std::uint16_t>(magnitudes), ElementsAre(32768, 9));
  EXPECT_THAT(contents<std::uint8_t>(places), ElementsAre(1, 0));

  const MinMax range = minmax(matrix());
  EXPECT_EQ(range.min.rank(), 0U);
  EXPECT_EQ(*range.min.data<std::int16_t>(), -32768);
  EXPECT_EQ(*range.max.data<std::int16_t>(), 9);
  EXPECT_EQ(*argminmax(matrix()).max.data<std::int64_t>(), 2);
}

TEST(Reduce, GivesShapesWithoutRunning) {
  EXPECT_EQ(reduced_shape({2, 3, 4}), Dims());
  EXPECT_EQ(reduced_shape({2, 3, 4}, {.keepdims = true}), Dims(1, 1, 1));
  EXPECT_EQ(reduced_shape({2, 3, 4}, {.axes = {-1, 0}}), Dims(3));
  EXPECT_EQ(reduced_shape({2, 3}, {.axes = Axes::none()}), Dims(2, 3));
  EXPECT_EQ(reduced_shape({2, 3}, {.axes = std::vector<int>()}), Dims(2, 3));
}

TEST(Reduce, AnEmptyKeptAxisGivesAnEmptyResult) {
  EXPECT_EQ(argmax(View(nullptr, DType::float32, {0, 3}), {.axes = 1}).shape(), Dims(0));
}

TEST(Reduce, TakesTheHighestRank) {
  std::vector<int> shape(kMaxRank, 1);
  shape.front() = 2;
  shape.back() = 3;
  EXPECT_THAT(contents<std::int64_t>(argmax(View(kValues.data(), shape), {.axes = -1})),
              ElementsAre(2, 0));
}

TEST(Reduce, AHugeBroadcastAxisCostsNothing) {
  const View repeated(kValues.data(), {std::int64_t{1} << 50, 3}, {0, 2});
  EXPECT_EQ(*argmax(repeated, {.ties = Ties::last}).data<std::int64_t>(),
            (std::int64_t{3} << 50) - 1);
}

TEST(Reduce, RefusesBadAxes) {
  EXPECT_EQ(refusal<AxisError>([] { max(matrix(), {.axes = 2}); }),
            "axis 2 is out of bounds for x of rank 2: it must be from -2 to 1");
  EXPECT_EQ(refusal<ValueError>([] { max(matrix(), {.axes = {0, -2}}); }),
            "axis (0, -2) repeats axis 0: each may appear once");
  EXPECT_EQ(refusal<std::invalid_argument>([] { max(View(nullptr, DType::int8, {2, 0})); }),
            "x has shape (2, 0), so axis 1 is empty: a reduced axis needs at least one element");
}

TEST(Reduce, RefusesIndexTypesThatCannotHoldEveryIndex) {
  const std::vector<float> zeros(257);
  const auto with = [&](std::int64_t length, DType dtype, Nan nan) {
    return [&zeros, length, dtype, nan] {
      argmax(View(zeros.data(), {length}), {.nan = nan, .index_dtype = dtype});
    };
  };
  EXPECT_NO_THROW(with(256, DType::uint8, Nan::propagate)());
  EXPECT_NO_THROW(with(255, DType::uint8, Nan::omit)());
  EXPECT_NO_THROW(with(128, DType::int8, Nan::omit)());
  EXPECT_EQ(refusal<ValueError>(with(257, DType::uint8, Nan::propagate)),
            "index_dtype is uint8, which holds indices up to 255, but they can reach 256: use a "
            "wider type");
  EXPECT_THAT(refusal<ValueError>(with(256, DType::uint8, Nan::omit)), HasSubstr("up to 254"));
  EXPECT_THAT(refusal<ValueError>(with(129, DType::int8, Nan::propagate)), HasSubstr("up to 127"));
  EXPECT_EQ(refusal<TypeError>(with(4, DType::float32, Nan::propagate)),
            "index_dtype is float32, but indices need an integer type");
}

TEST(Reduce, RefusesBadOutputsBeforeWriting) {
  std::array<std::int16_t, 4> memory{};
  const MutableView two(memory.data(), {2});
  const ReduceOptions rows{.axes = 1};
  EXPECT_EQ(refusal<ValueError>([&] { max(matrix(), MutableView(memory.data(), {3}), rows); }),
            "out has shape (3,), but the result has shape (2,)");
  EXPECT_EQ(refusal<TypeError>([&] { absmax(matrix(), two, rows); }),
            "out has dtype int16, but the result has dtype uint16");
  EXPECT_EQ(
      refusal<TypeError>([&] { argmax(matrix(), two, {.axes = 1, .index_dtype = DType::int32}); }),
      "out has dtype int16, but the result has dtype int32");
  EXPECT_EQ(refusal<ValueError>([&] { minmax(matrix(), two, MutableView(&memory[1], {2}), rows); }),
            "out[1] overlaps out[0]: each needs memory of its own");
  EXPECT_THAT(
      refusal<ValueError>([&] { max(matrix(), MutableView(memory.data(), {2}, {0}), rows); }),
      HasSubstr("its elements overlap each other"));
  EXPECT_EQ(refusal<ValueError>([&] { max(View(memory.data(), {2, 2}), two, rows); }),
            "out overlaps x: it needs memory of its own");
  EXPECT_THAT(memory, Each(0));
}

TEST(Reduce, WritesBesideItsInputInOneTable) {
  std::array<int, 8> table = {3, 8, 0, 0, 5, 1, 0, 0};
  minmax(View(table.data(), {2, 2}, {16, 4}), MutableView(&table[2], {2}, {16}),
         MutableView(&table[3], {2}, {16}), {.axes = 1});
  EXPECT_THAT(table, ElementsAre(3, 8, 3, 8, 5, 1, 1, 5));
}

// Spellings that would compile to something other than they seem to say.
template <typename T>
constexpr bool kTakesBareAxes = requires(const View& x, T axis) { max(x, {axis, axis}); };
static_assert(!kTakesBareAxes<int>);

TEST(Reduce, SeesSubnormalsUnderFlushToZero) {
  std::vector<float> x(1000);
  x[617] = std::numeric_limits<float>::denorm_min();
  const FlushingSubnormals flushing;
  EXPECT_EQ(*argmax(View(x.data(), {x.size()})).data<std::int64_t>(), 617);
}

TEST(Reduce, KeepsTheCallersInvalidFlag) {
  std::vector<float> x(1000);
  for (const bool was_raised : {false, true}) {
    x[617] = was_raised ? 1 : std::numeric_limits<float>::quiet_NaN();
    was_raised ? std::feraiseexcept(FE_INVALID) : std::feclearexcept(FE_INVALID);
    EXPECT_EQ(*argmax(View(x.data(), {x.size()})).data<std::int64_t>(), 617);
    EXPECT_EQ(std::fetestexcept(FE_INVALID) != 0, was_raised);
  }
}

#ifdef __x86_64__
TEST(Reduce, NeitherTrapsNorChangesTheFloatUnit) {
  std::vector<float> x(1000);
  x[617] = std::numeric_limits<float>::quiet_NaN();
  const unsigned saved = _mm_getcsr();
  const unsigned trapping = _MM_MASK_MASK & ~_MM_MASK_INVALID;
  _mm_setcsr(trapping);
  const Tensor index = argmax(View(x.data(), {x.size()}));
  const unsigned after = _mm_getcsr() & ~_MM_EXCEPT_INEXACT;
  _mm_setcsr(saved);
  EXPECT_EQ(*index.data<std::int64_t>(), 617);
  EXPECT_EQ(after, trapping);
}
#endif

}  // namespace
}  // namespace argpeak::test
