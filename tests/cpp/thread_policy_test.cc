// When a caller takes threads, on a made-up clock.
#include "cpu/threads/policy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>

namespace argpeak::test {
namespace {

class ThreadPolicy : public testing::Test {
 protected:
  /// Of `calls`, each `pause` after the last, how many take threads. Each of those saves `saved`.
  int threaded(int calls, double bytes, double pause, double saved) {
    int count = 0;
    for (int i = 0; i < calls; ++i) {
      now_ += pause;
      const bool takes_threads = policy_.allows_threads(bytes, now_, [&] {
        ++questions;
        return are_spinning;
      });
      now_ += bytes / 2e10 - (takes_threads ? saved : 0);
      if (takes_threads) policy_.record(std::max(saved, 0.0), std::max(-saved, 0.0), now_);
      count += takes_threads ? 1 : 0;
    }
    return count;
  }

  std::optional<bool> are_spinning = false;
  int questions = 0;

 private:
  cpu::ThreadPolicy policy_;
  double now_ = 100;
};

TEST_F(ThreadPolicy, OnlyALargeJobWakesThreads) {
  EXPECT_EQ(threaded(100, 1e6, 0.02, -1e-4), 0);
  EXPECT_LE(questions, 4);
  EXPECT_EQ(threaded(100, 2e7, 0.02, 4e-4), 100);
}

TEST_F(ThreadPolicy, AHotLoopWakesThemOnce) { EXPECT_EQ(threaded(100, 1e6, 1e-6, 2e-5), 95); }

TEST_F(ThreadPolicy, ThreadsThatAnotherLibraryKeepsAwakeAreTaken) {
  are_spinning = true;
  EXPECT_EQ(threaded(100, 1e6, 0.02, 2e-5), 100);
  EXPECT_EQ(threaded(100, 2e5, 0.02, 2e-6), 0);
}

TEST_F(ThreadPolicy, UnknownThreadsAreTriedInTheEnd) {
  are_spinning = std::nullopt;
  EXPECT_EQ(threaded(30, 1e6, 0.02, 0), 0);
  EXPECT_EQ(threaded(30, 1e6, 0.02, 0), 1);
}

TEST_F(ThreadPolicy, LostTimeSlicesCostASmallShareOfARun) {
  constexpr double kSlice = 4e-3;
  const int tries = threaded(20'000, 1e6, 0, -kSlice);
  EXPECT_LT(tries * kSlice, 0.1 * 20'000 * 1e6 / 2e10);
  EXPECT_GT(threaded(20'000, 1e6, 0, 2e-5), 15'000);
}

TEST_F(ThreadPolicy, SavingsRideOutOneLostSlice) {
  threaded(1000, 1e6, 0, 2e-5);
  threaded(1, 1e6, 0, -4e-3);
  EXPECT_EQ(threaded(100, 1e6, 0, 2e-5), 100);
}

}  // namespace
}  // namespace argpeak::test
