// Masks and sets as a C++ caller writes them, and what is refused.
#include <array>

#include "support/fixtures.h"

namespace argpeak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array<std::int8_t, 5> kElements{3, -128, 7, 7, -128};
constexpr std::array<bool, 5> kAllowed{false, true, false, false, true};

std::vector<std::int64_t> winners(const ReduceOptions& options) {
  return contents<std::int64_t>(argmax(View(kElements.data(), 5), options));
}

TEST(Sets, TheWorstValueWinsWhereItAloneCompetes) {
  const View where(kAllowed.data(), 5);
  EXPECT_THAT(winners({.where = where}), ElementsAre(1));
  EXPECT_THAT(winners({.where = where, .over = Blocks{2}}), ElementsAre(1, -1, 4));
  const auto [values, indices] = topk(View(kElements.data(), 5), 3, {.where = where});
  EXPECT_THAT(contents<std::int8_t>(values), ElementsAre(-128, -128, -128));
  EXPECT_THAT(contents<std::int64_t>(indices), ElementsAre(1, 4, -1));
}

TEST(Sets, EachForm) {
  const std::array bounds{0, 2, 2, 5};
  const std::array labels{2, 0, -1, 2, 0};
  EXPECT_THAT(winners({.over = Offsets{View(bounds.data(), 4)}}), ElementsAre(0, -1, 2));
  EXPECT_THAT(winners({.over = Labels{View(labels.data(), 5), 4}}), ElementsAre(1, -1, 3, -1));
  EXPECT_THAT(winners({.over = Rolling{2}}), ElementsAre(0, 0, 2, 2, 3));
  EXPECT_THAT(winners({.over = Rolling{3, true}}), ElementsAre(0, 2, 2, 2, 3));
  EXPECT_THAT(winners({.ties = Ties::last, .over = Running{}}), ElementsAre(0, 0, 2, 3, 3));
  EXPECT_EQ(reduced_shape({4, 70}, {.axes = 1, .over = Blocks{32}}), Dims(4, 3));
}

TEST(Sets, RefusalsLeaveTheOutputAlone) {
  std::array<std::int64_t, 2> out{9, 9};
  const auto problem = [&](const ReduceOptions& options) {
    return refusal<std::invalid_argument>(
        [&] { argmax(View(kElements.data(), 5), MutableView(out.data(), 2), options); });
  };
  const std::array falling{0, 4, 3};
  const std::array labels{0, 1, 0, 1, 2};
  EXPECT_THAT(problem({.over = Offsets{View(falling.data(), 3)}}), HasSubstr("bounds[2] is 3"));
  EXPECT_THAT(problem({.over = Labels{View(labels.data(), 5), 2}}), HasSubstr("labels[4] is 2"));
  EXPECT_THAT(problem({.over = Labels{View(labels.data(), 4)}}), HasSubstr("has 4 entries"));
  EXPECT_THAT(problem({.over = Rolling{0}}), HasSubstr("at least 1"));
  EXPECT_THAT(problem({.where = View(kAllowed.data(), 4), .over = Blocks{3}}),
              HasSubstr("does not broadcast"));
  EXPECT_THAT(problem({.where = View(labels.data(), 5), .over = Blocks{3}}), HasSubstr("bool"));
  EXPECT_THAT(out, ElementsAre(9, 9));
}

}  // namespace
}  // namespace argpeak::test
