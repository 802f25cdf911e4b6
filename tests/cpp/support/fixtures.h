// What several test files need: settings that are restored, and checks of errors and contents.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "argpeak/argpeak.h"
#include "cpu/threads.h"

namespace argpeak::test {

/// Tests may change any CPU setting.
class CpuTest : public testing::Test {
 protected:
  void TearDown() override {
    set_instruction_set(instruction_sets().front());
    set_num_threads(0);
    set_parallel_for({});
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
