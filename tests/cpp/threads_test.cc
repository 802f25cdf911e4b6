// Thread and instruction-set controls, concurrent callers and forks.
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#include "support/fixtures.h"
#include "support/samples.h"

namespace argpeak::test {
namespace {

using testing::HasSubstr;

class Threads : public CpuTest {
 protected:
  static constexpr std::int64_t kPlace = 777'777;

  Threads() { x_[kPlace] = 1; }
  std::int64_t find_peak() const {
    return *argmax(View(x_.data(), {x_.size()})).data<std::int64_t>();
  }

 private:
  std::vector<float> x_ = std::vector<float>(1 << 20);
};

TEST_F(Threads, InstructionSetsCanBeForced) {
  for (const std::string_view name : instruction_sets()) {
    set_instruction_set(name);
    EXPECT_EQ(get_instruction_set(), name);
  }
  EXPECT_THAT(refusal<ValueError>([] { set_instruction_set("mmx"); }),
              HasSubstr("name is 'mmx', but this machine runs '"));
}

TEST_F(Threads, TheHostsLoopGetsAsManyTasksAsThreads) {
  int tasks = 0;
  set_parallel_for([&](int count, const std::function<void(int)>& task) {
    tasks += count;
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) threads.emplace_back(task, i);
    for (std::thread& thread : threads) thread.join();
  });
  set_num_threads(5);
  EXPECT_EQ(get_num_threads(), 5);
  EXPECT_EQ(find_peak(), kPlace);
  EXPECT_EQ(tasks, 5);
  EXPECT_THROW(set_num_threads(-1), ValueError);
}

TEST_F(Threads, AnExceptionInAnyWorkerReachesTheCaller) {
  for (const int workers : {2, 5}) {
    use_workers(workers);
    for (int failing = 0; failing < workers; ++failing) {
      const auto task = [&](int worker) {
        if (worker == failing) throw std::length_error("in a worker");
      };
      EXPECT_EQ(refusal<std::length_error>([&] { cpu::run_in_parallel(workers, task); }),
                "in a worker");
    }
  }
}

TEST_F(Threads, TopKSearchesAgainIfItsSampledThresholdIsTooHigh) {
  // The sample sees only high values. They are replaced before the threads search the row.
  constexpr std::int64_t kCount = 2000;
  std::vector<float> x(1 << 22, 9);
  use_workers(4);
  int batches = 0;
  set_parallel_for([&](int tasks, const std::function<void(int)>& task) {
    for (int i = 0; i < tasks; ++i) task(i);
    if (++batches == 1) std::iota(x.begin(), x.end(), -static_cast<float>(x.size()));
  });
  const Tensor indices = topk(View(x.data(), {x.size()}), kCount).indices;
  EXPECT_EQ(batches, 3);
  for (std::int64_t place = 0; place < kCount; ++place)
    ASSERT_EQ(indices.data<std::int64_t>()[place], std::ssize(x) - 1 - place);
}

TEST_F(Threads, TopKWithASampledThresholdEqualsThatOfOneThread) {
  Random random(7);
  std::vector<std::int32_t> x(1'500'001);
  for (const std::int64_t values : {1, 50, 1 << 30}) {
    for (std::int32_t& one : x) one = static_cast<std::int32_t>(random.between(1, values));
    for (const Ties ties : {Ties::first, Ties::last}) {
      const auto best_on = [&](int workers) {
        use_workers(workers);
        const Tensor indices = topk(View(x.data(), {x.size()}), 1000, {.ties = ties}).indices;
        return std::vector(indices.data<std::int64_t>(), indices.data<std::int64_t>() + 1000);
      };
      EXPECT_EQ(best_on(7), best_on(1));
    }
  }
}

TEST_F(Threads, LabelsThatChangeWhileTheyAreSortedStayWithinTheirMemory) {
  const std::vector<float> x(10'000, 3);
  std::vector<std::int32_t> labels(x.size(), 0);
  labels.back() = 1;
  use_workers(4);
  // The labels change once the sort has counted them, which it does in the batch of tasks that
  // follows the check's search for the largest label.
  int batches = 0;
  set_parallel_for([&](int tasks, const std::function<void(int)>& task) {
    for (int i = 0; i < tasks; ++i) task(i);
    if (++batches == 2) std::fill(labels.begin(), labels.end(), 1);
  });
  const Tensor medians(DType::float32, {2});
  median(View(x.data(), {x.size()}), medians,
         {.over = Labels{View(labels.data(), {labels.size()}), 2}});
  EXPECT_THAT(std::span(medians.data<float>(), 2), testing::ElementsAre(3, 3));
}

TEST_F(Threads, CallersMayRunTogether) {
  std::atomic<int> right{0};
  std::vector<std::thread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([&, caller] {
      for (int i = 0; i < 10; ++i) {
        set_num_threads(caller);
        right += find_peak() == kPlace ? 1 : 0;
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(right, 40);
}

TEST_F(Threads, EveryBuildUsesTheCores) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "there is one core";
  set_num_threads(2);
  std::array<std::thread::id, 2> threads;
  cpu::run_in_parallel(2, [&](int worker) { threads[worker] = std::this_thread::get_id(); });
  EXPECT_NE(threads[0], threads[1]);
}

#ifndef _WIN32
TEST_F(Threads, AForkedChildDoesNotHang) {
  set_num_threads(2);
  ASSERT_EQ(find_peak(), kPlace);
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(find_peak() == kPlace ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}
#endif

}  // namespace
}  // namespace argpeak::test
