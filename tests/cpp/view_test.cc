#include <array>
#include <set>
#include <vector>

#include "core/layout.h"
#include "support/fixtures.h"
#include "support/samples.h"

namespace argpeak::test {
namespace {

using testing::HasSubstr;

constexpr std::int64_t kHuge = std::int64_t{1} << 62;
constexpr float kElement = 0;

TEST(View, DefaultsToCOrderInBytes) {
  const View view(&kElement, {2, 3, 4});
  EXPECT_EQ(view.strides(), Dims(48, 16, 4));
  EXPECT_EQ(view.dtype(), DType::float32);
  EXPECT_EQ(view.size(), 24);
}

TEST(View, RefusesImpossibleLayouts) {
  const auto message = [](const Dims& shape, const Dims& strides) {
    return refusal<ValueError>([&] { return View(&kElement, shape, strides); });
  };
  EXPECT_EQ(message({2, -1}, {}), "shape (2, -1) has a negative length");
  EXPECT_EQ(message({2, 3}, {4}), "strides (4,) need one entry for each axis of shape (2, 3)");
  EXPECT_THAT(message({kHuge}, {0}), HasSubstr("is too large"));
  EXPECT_THAT(message({3}, {kHuge}), HasSubstr("are too large"));
  EXPECT_THAT(message({2, 2}, {kHuge, -kHuge}), HasSubstr("are too large"));
  EXPECT_THAT(refusal<ValueError>([] { return View(nullptr, DType::int8, {1}); }),
              HasSubstr("null"));
  EXPECT_THAT(refusal<ValueError>([] { return Dims(std::vector<int>(65)); }),
              HasSubstr("at most 64"));
}

TEST(View, TypedAccessChecksTheType) {
  EXPECT_EQ(refusal<TypeError>([] { return View(&kElement, {1}).data<int>(); }),
            "the view holds float32, not int32");
}

TEST(Tensor, IsAlignedAndSharedByCopies) {
  auto original = std::make_unique<Tensor>(DType::int32, Dims(5));
  original->data<int>()[4] = 7;
  const Tensor copy = *original;
  original.reset();
  EXPECT_EQ(copy.data<int>()[4], 7);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(copy.data()) % 64, 0U);
}

TEST(Tensor, LivesAsLongAsAViewOfIt) {
  const std::array<float, 8> input{1, 5, 2, 7, 3, 0, 9, 4};
  View x(input.data(), {8});
  for (int i = 0; i < 2; ++i) x = max_pool(x, {.kernel = 2});
  const MutableView out = Tensor(DType::float32, 2);
  max_pool(x, out, {.kernel = 1});
  EXPECT_THAT(contents<float>(x), testing::ElementsAre(7, 9));
  EXPECT_THAT(contents<float>(out), testing::ElementsAre(7, 9));
}

TEST(Types, UnknownOnesAreRefused) {
  const auto unknown = static_cast<DType>(200);
  EXPECT_THAT(refusal<TypeError>([&] { return Tensor(unknown, 3); }), HasSubstr("dtype is 200"));
  EXPECT_THAT(refusal<TypeError>([&] { argmax(View(&kElement, {1}), {.index_dtype = unknown}); }),
              HasSubstr("index_dtype"));
  EXPECT_THROW(Device(static_cast<const char*>(nullptr)), ValueError);
}

/// Every byte of every element, as an address.
std::multiset<const char*> bytes_of(const View& view) {
  std::multiset<const char*> bytes;
  for (std::int64_t i = 0; i < view.shape()[0]; ++i) {
    for (std::int64_t j = 0; j < view.shape()[1]; ++j) {
      const std::int64_t offset = i * view.strides()[0] + j * view.strides()[1];
      for (std::int64_t k = 0; k < size_of(view.dtype()); ++k) {
        bytes.insert(static_cast<const char*>(view.data()) + offset + k);
      }
    }
  }
  return bytes;
}

TEST(Overlap, IsNeverMissed) {
  Random random(1);
  const std::array<char, 512> memory{};
  const auto any_view = [&] {
    return View(&memory[random.between(240, 270)], random.among({DType::int8, DType::int16}),
                {random.between(1, 3), random.between(1, 3)},
                {8 * random.between(-4, 4), random.between(-8, 8)});
  };
  for (int i = 0; i < 20000; ++i) {
    const View a = any_view();
    const View b = any_view();
    const std::multiset<const char*> in_a = bytes_of(a);
    const std::multiset<const char*> in_b = bytes_of(b);
    for (const char* byte : in_a) {
      ASSERT_TRUE(!in_b.contains(byte) || core::may_overlap(a, b)) << describe(a) << describe(b);
      ASSERT_TRUE(in_a.count(byte) == 1 || core::may_overlap_itself(a)) << describe(a);
    }
  }
}

}  // namespace
}  // namespace argpeak::test
