// What several test files need: settings that are restored, and checks of errors and contents.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cfenv>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "argpeak/argpeak.h"
#include "cpu/pool/pool.h"
#include "cpu/rank/rank.h"
#include "cpu/reduce/reduce.h"
#include "cpu/softmax/softmax.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/topk.h"
#include "cpu/unpool/unpool.h"

namespace argpeak::test {

/// Tests may change any CPU setting.
class CpuTest : public testing::Test {
 protected:
  void TearDown() override {
    set_instruction_set(instruction_sets().front());
    set_num_threads(0);
    set_parallel_for({});
    cpu::force_method(std::nullopt);
    cpu::force_reduce_method(std::nullopt);
    cpu::force_topk_method(std::nullopt);
    cpu::force_likely_method(std::nullopt);
    cpu::force_rank_method(std::nullopt);
    cpu::force_unpool_method(std::nullopt);
    cpu::set_bytes_per_worker(cpu::kBytesPerWorker);
  }

  /// Splits even the smallest job. Beyond two, the shares run one after another, backwards, which
  /// tests the same arithmetic without crowding the cores.
  static void use_workers(int count) {
    cpu::set_bytes_per_worker(1);
    set_num_threads(count);
    const ParallelFor backwards = [](int tasks, const std::function<void(int)>& task) {
      while (tasks-- > 0) task(tasks);
    };
    set_parallel_for(count > 2 ? backwards : ParallelFor());
  }
};

/// While it lives, the thread flushes subnormals to zero, as a program built for fast math does.
/// On Arm, every NaN that arithmetic gives also loses its payload.
class FlushingSubnormals {
 public:
  explicit FlushingSubnormals([[maybe_unused]] bool flushes = true) {
    std::fegetenv(&before_);
#if defined(__x86_64__)
    constexpr unsigned kFlushToZeroAndDenormalsAreZero = 0x8040;
    if (flushes) __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushToZeroAndDenormalsAreZero);
#elif defined(__aarch64__)
    constexpr std::uint64_t kFlushToZeroAndDefaultNan = 3 << 24;
    if (flushes) asm volatile("msr fpcr, %0" : : "r"(kFlushToZeroAndDefaultNan));
#endif
  }
  ~FlushingSubnormals() { std::fesetenv(&before_); }
  FlushingSubnormals(const FlushingSubnormals&) = delete;
  FlushingSubnormals& operator=(const FlushingSubnormals&) = delete;

 private:
  std::fenv_t before_{};
};

/// ARGPEAK_TEST_DEVICES names those whose absence is a failure, as in "opencl:0 cuda:0".
inline bool is_required(const Device& device) {
  const char* required = std::getenv("ARGPEAK_TEST_DEVICES");
  return required != nullptr &&
         std::string_view(required).find(device.name()) != std::string_view::npos;
}

inline std::string name_of_backend(Backend backend) {
  const std::string device = Device(backend).name();
  return device.substr(0, device.find(':'));
}

/// Opens the back end's first device, or skips the test.
template <typename Base>
class OnDevice : public Base {
 protected:
  void open(Backend backend) {
    try {
      queue = Device(backend);
    } catch (const DeviceError& error) {
      if (is_required(backend)) throw;
      GTEST_SKIP() << error.what();
    }
  }

  Queue queue;
};

template <typename T>
std::vector<T> contents(const View& dense) {
  return {dense.data<T>(), dense.data<T>() + dense.size()};
}

/// The message of the Error that `call` throws.
template <typename Error, typename Call>
std::string refusal(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace argpeak::test
