// A program holds the public structs at the sizes that it was compiled with. If one changes after a
// release, so must the soname: raise the version's second number, and record the new sizes here.
#include <gmock/gmock.h>

#include <string_view>

#include "argpeak/argpeak.h"

namespace argpeak::test {
namespace {

TEST(Abi, TheSonameChangesWithThePublicStructs) {
#if !defined(__linux__) || !defined(__x86_64__)
  GTEST_SKIP() << "the sizes are recorded for Linux on x86-64";
#endif
  EXPECT_TRUE(std::string_view(ARGPEAK_VERSION).starts_with("0.3."));
  const std::array sizes{sizeof(View),        sizeof(Queue),         sizeof(Device),
                         sizeof(Over),        sizeof(ReduceOptions), sizeof(PoolOptions),
                         sizeof(TopKOptions), sizeof(PeakOptions),   sizeof(LocalOptions)};
  EXPECT_THAT(sizes, testing::ElementsAre(1112, 16, 8, 2232, 3904, 2672, 3392, 64, 640));
}

}  // namespace
}  // namespace argpeak::test
