// Top-k and peaks on known values, and what they refuse.
#include <cmath>
#include <vector>

#include "support/fixtures.h"

namespace argpeak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<float> kScores{3, -9, NAN, 7, 3, 1};
View scores() { return {kScores.data(), 6}; }

TEST(TopK, FollowsTheOrderAndTheRules) {
  const auto indices = [](const TopKOptions& options) {
    const ValuesAndIndices best = topk(scores(), 6, options);
    return contents<std::int64_t>(best.indices);
  };
  EXPECT_THAT(indices({}), ElementsAre(2, 3, 0, 4, 5, 1));
  EXPECT_THAT(indices({.nan = Nan::omit, .ties = Ties::last}), ElementsAre(3, 4, 0, 5, 1, -1));
  const ValuesAndIndices largest = topk(scores(), 2, {.order = Order::absmax, .nan = Nan::omit});
  EXPECT_THAT(contents<float>(largest.values), ElementsAre(9, 7));
}

TEST(TopK, NothingIsAnEmptyResult) {
  EXPECT_EQ(topk(scores(), 0).values.shape(), Dims(0));
  EXPECT_EQ(topk(View(kScores.data(), {0, 6}), 2).indices.shape(), Dims(0, 2));
}

TEST(TopK, RefusesWhatItCannotGive) {
  EXPECT_THAT(refusal<ValueError>([] { topk(scores(), 7); }), HasSubstr("from 0 to 6"));
  EXPECT_THAT(refusal<ValueError>([] { topk(scores(), -1); }), HasSubstr("k is -1"));
  EXPECT_THAT(refusal<AxisError>([] { topk(scores(), 1, {.axis = 1}); }), HasSubstr("axis 1"));
}

TEST(FindPeaks, GivesValuesAndCoordinatesBestFirst) {
  const Peaks peaks = find_peaks(scores(), 3);
  EXPECT_THAT(contents<float>(peaks.values), ElementsAre(7, 3));
  EXPECT_THAT(contents<std::int64_t>(peaks.coordinates), ElementsAre(3, 0));
  EXPECT_EQ(find_peaks(scores(), INT64_MAX, {.k = INT64_MAX}).values.size(), 1);
  EXPECT_EQ(find_peaks(scores(), 3, {.threshold = 7.5}).coordinates.shape(), Dims(0, 1));
  EXPECT_EQ(find_peaks(View(kScores.data(), {4, 0}), {3, 3}).coordinates.shape(), Dims(0, 2));
}

TEST(FindPeaks, ComparesLargeIntegersExactly) {
  const std::vector<std::uint64_t> large{UINT64_MAX - 1, 0, UINT64_MAX};
  EXPECT_EQ(find_peaks(View(large.data(), 3), 3, {.threshold = UINT64_MAX}).values.size(), 1);
}

TEST(FindPeaks, RefusesWhatHasNoMeaning) {
  EXPECT_THAT(refusal<ValueError>([] { find_peaks(scores(), 4); }), HasSubstr("must be odd"));
  EXPECT_THAT(refusal<ValueError>([] { find_peaks(scores(), {3, 3}); }), HasSubstr("2 axes"));
  EXPECT_THAT(refusal<ValueError>([] { find_peaks(scores(), 3, {.k = -1}); }), HasSubstr("k is"));
  EXPECT_THAT(refusal<ValueError>([] { find_peaks(scores(), 3, {.threshold = NAN}); }),
              HasSubstr("threshold is NaN"));
}

}  // namespace
}  // namespace argpeak::test
