#include "grid.h"

#include <cuda.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <utility>
#include <vector>

namespace stand_in {
namespace {

using boost::context::fiber;

constexpr unsigned kWarp = 32;
constexpr std::size_t kStackBytes = std::size_t{64} * 1024;

enum class State : std::uint8_t { ended, at_barrier, at_shuffle };

struct Thread {
  State state = State::ended;
  fiber rest;
  std::uint64_t value = 0;
  unsigned distance = 0;
};

class Block {
 public:
  /// Every second block runs backwards, so that a missing barrier shows in one order or the other.
  Block(unsigned threads, bool is_backwards) : threads_(threads), is_backwards_(is_backwards) {}

  void run(const std::function<void()>& kernel) {
    static auto& stacks = *new boost::context::pooled_fixedsize_stack(kStackBytes);
    // A fiber goes on with the next thread until one has to wait.
    for (unsigned started = 0; started < threads_.size();) {
      keep(fiber(std::allocator_arg, stacks, [&](fiber&& caller) {
             scheduler_ = std::move(caller);
             while (started < threads_.size()) {
               thread_index.x = in_order(started++);
               kernel();
             }
             return std::move(scheduler_);
           }).resume());
    }
    for (;;) {
      for (std::size_t first = 0; first < threads_.size(); first += kWarp) run_shuffles(first);
      const auto waiting = count(0, threads_.size(), State::at_barrier);
      if (waiting == 0) return;
      if (waiting != threads_.size())
        throw Fault(CUDA_ERROR_LAUNCH_FAILED, "only some threads of a block reach a barrier");
      for (unsigned i = 0; i < threads_.size(); ++i) resume(in_order(i));
    }
  }

  Thread& own() { return threads_[thread_index.x]; }
  void wait(State state) {
    own().state = state;
    fiber caller = std::move(scheduler_).resume();
    scheduler_ = std::move(caller);
  }

 private:
  unsigned in_order(unsigned i) const {
    return is_backwards_ ? static_cast<unsigned>(threads_.size()) - 1 - i : i;
  }

  std::size_t count(std::size_t first, std::size_t most, State state) const {
    const Thread* start = &threads_[first];
    return std::count_if(start, start + std::min(most, threads_.size() - first),
                         [&](const Thread& thread) { return thread.state == state; });
  }

  void keep(fiber rest) { own().rest = std::move(rest); }

  void resume(std::size_t thread) {
    thread_index.x = static_cast<unsigned>(thread);
    own().state = State::ended;
    keep(fiber(std::move(own().rest)).resume());
  }

  void run_shuffles(std::size_t first) {
    while (const std::size_t lanes = count(first, kWarp, State::at_shuffle)) {
      if (lanes != kWarp)
        throw Fault(CUDA_ERROR_LAUNCH_FAILED, "only some lanes of a warp reach a shuffle");
      for (std::size_t lane = 0; lane < kWarp; ++lane) {
        Thread& thread = threads_[first + lane];
        if (lane + thread.distance < kWarp) thread.value = (&thread)[thread.distance].value;
      }
      for (std::size_t lane = 0; lane < kWarp; ++lane) resume(first + lane);
    }
  }

  fiber scheduler_;
  std::vector<Thread> threads_;
  bool is_backwards_;
};

Block* running = nullptr;

}  // namespace

void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
  block_size.x = threads;
  for (block_index.x = blocks; block_index.x-- > 0;) {
    Block block(threads, block_index.x % 2 == 1);
    running = &block;
    block.run(kernel);
    running = nullptr;
  }
}

void wait_at_barrier() { running->wait(State::at_barrier); }

std::uint64_t shuffle_down(std::uint64_t value, unsigned distance) {
  running->own().value = value;
  running->own().distance = distance;
  running->wait(State::at_shuffle);
  return running->own().value;
}

}  // namespace stand_in
