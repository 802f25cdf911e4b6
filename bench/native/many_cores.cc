// Simulates many cores on one. The tasks of each parallel step run one after another, and only the
// longest of them is counted. So this shows what the serial parts of a call allow. Real cores also
// share the memory's bandwidth and take time to start, and neither is simulated.
#include <argpeak/argpeak.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
#include <vector>

namespace {

using namespace argpeak;
using Clock = std::chrono::steady_clock;

/// The time of the tasks that real cores would have run beside a longer one.
Clock::duration overlapped;

void run_in_turn(int count, const std::function<void(int)>& task) {
  std::vector<Clock::time_point> ends{Clock::now()};
  Clock::duration longest{};
  for (int i = 0; i < count; ++i) {
    task(i);
    ends.push_back(Clock::now());
    longest = std::max(longest, ends[i + 1] - ends[i]);
  }
  overlapped += ends.back() - ends.front() - longest;
}

double milliseconds_on(int cores, const std::function<void()>& call) {
  set_num_threads(cores);
  Clock::duration least = Clock::duration::max();
  for (int repeat = 0; repeat < 9; ++repeat) {
    overlapped = {};
    const Clock::time_point start = Clock::now();
    call();
    least = std::min(least, Clock::now() - start - overlapped);
  }
  return std::chrono::duration<double, std::milli>(least).count();
}

void report(const char* name, const std::function<void()>& call) {
  const double alone = milliseconds_on(1, call);
  std::printf("| %s | %.1f | %.1f | %.1f |\n", name, alone, alone / milliseconds_on(16, call),
              alone / milliseconds_on(64, call));
}

}  // namespace

int main() {
  set_parallel_for(run_in_turn);
  std::minstd_rand random(7);  // NOLINT(bugprone-random-generator-seed): runs must be comparable.
  std::normal_distribution<float> normal;
  std::vector<float> numbers(30'000'000);
  std::generate(numbers.begin(), numbers.end(), [&] { return normal(random); });
  std::vector<std::int64_t> labels(8'000'000);
  std::generate(labels.begin(), labels.end(), [&] { return random() % 1000; });
  const View all(numbers.data(), numbers.size());
  const View series(numbers.data(), labels.size());
  const View frames(numbers.data(), {30, 1000, 1000});
  const Labels groups{View(labels.data(), labels.size()), 1000};

  std::puts("| Call on 30 million float32 | ms on one core | Gain on 16 | Gain on 64 |");
  std::puts("|---|---:|---:|---:|");
  report("`argmax`", [&] { argmax(all); });
  report("`topk`, k = 100", [&] { topk(all, 100); });
  report("`topk`, k = 10,000", [&] { topk(all, 10'000); });
  report("`kth`", [&] { kth(all, all.size() / 3); });
  report("`topk_mask`", [&] { topk_mask(all, all.size() / 3); });
  report("`median`", [&] { median(all); });
  report("`quantile`, three q", [&] { quantile(all, {0.1, 0.5, 0.9}); });
  report("`median` of 30 frames", [&] { median(frames, {.axes = 0}); });
  report("`topk` of 1,000 groups, on 8 million", [&] { topk(series, 3, {.over = groups}); });
  report("`median` of 1,000 groups, on 8 million", [&] { median(series, {.over = groups}); });
  report("`Running` max, on 8 million", [&] { max(series, {.over = Running{}}); });
}
