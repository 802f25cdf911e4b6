// Sizes past 32 bits. Untouched pages all map to one page of zeros, so this needs little memory.
#include <array>

#include "support/fixtures.h"
#include "support/pages.h"

namespace argpeak::test {
namespace {

using testing::ElementsAre;

class Large : public CpuTest {
 protected:
  static constexpr std::int64_t kSize = (std::int64_t{1} << 32) + (1 << 20);

  std::uint8_t* data() const { return reinterpret_cast<std::uint8_t*>(pages_.get()); }

 private:
  std::shared_ptr<std::byte> pages_ = guarded_pages(kSize);
};

TEST_F(Large, ReductionsCountPast32Bits) {
  constexpr std::int64_t kPlace = kSize - 13;
  data()[kPlace] = 1;
  const View flat(data(), {kSize});
  EXPECT_EQ(*argmax(flat).data<std::int64_t>(), kPlace);
  EXPECT_THAT(contents<std::int64_t>(argmax(View(data(), {kSize / 2, 2}), {.axes = 0})),
              ElementsAre(0, kPlace / 2));
  EXPECT_THROW(argmax(flat, {.index_dtype = DType::uint32}), ValueError);
}

TEST_F(Large, SetsAndMasksCountPast32Bits) {
  constexpr std::int64_t kPlace = kSize - 13;
  data()[kPlace] = 1;
  const View flat(data(), {kSize});
  const std::array<std::int64_t, 3> bounds{kSize - 5000, kSize - 20, kSize};
  EXPECT_THAT(contents<std::int64_t>(argmax(flat, {.over = Offsets{View(bounds.data(), 3)}})),
              ElementsAre(kSize - 5000, kPlace));
  EXPECT_EQ(*argmin(flat, {.where = View(data(), DType::boolean, kSize)}).data<std::int64_t>(),
            kPlace);
}

}  // namespace
}  // namespace argpeak::test
