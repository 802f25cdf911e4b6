// Three kinds of temporary memory for the CPU kernels: a buffer of a fixed size, a buffer that
// grows, and an arena of many lists that are freed together.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/arithmetic.h"
#include "cpu/simd/targets.h"
#include "system/system.h"

namespace argpeak::cpu {

/// A buffer of uninitialised bytes, aligned to a cache line. A small one lies inside this object,
/// and so needs no allocation.
class Scratch {
 public:
  explicit Scratch(std::int64_t bytes) {
    auto room = static_cast<std::size_t>(bytes + kCacheLine);
    if (room <= local_.size()) {
      data_ = local_.data();
      return;
    }
    heap_.reset(new std::byte[room]);
    void* start = heap_.get();
    data_ = static_cast<std::byte*>(std::align(kCacheLine, room - kCacheLine, start, room));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::byte* data() const { return data_; }

 private:
  alignas(kCacheLine) std::array<std::byte, 4096> local_;
  std::unique_ptr<std::byte[]> heap_;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it.
  std::byte* data_;
};

/// A buffer that grows on demand, aligned to a cache line. It starts as zeros, and is all zeros
/// again after it has grown.
class GrowingScratch {
 public:
  std::byte* at_least(std::int64_t bytes) {
    auto room = static_cast<std::size_t>(bytes + kCacheLine);
    if (room > size_) {
      memory_.reset();
      size_ = 0;
      memory_.reset(new std::byte[room]());  // NOLINT(modernize-make-unique)
      size_ = room;
      void* start = memory_.get();
      data_ = static_cast<std::byte*>(std::align(kCacheLine, room - kCacheLine, start, room));
    }
    return data_;
  }

  void clear() { std::fill_n(memory_.get(), size_, std::byte{}); }

 private:
  // This is not a std::vector, because under Emscripten a vector zeroes its memory one byte at a
  // time, which would take a quarter of a small top-k call.
  std::unique_ptr<std::byte[]> memory_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t size_ = 0;
  std::byte* data_ = nullptr;
};

/// Allocates uninitialised lists of trivial items, and frees them all together when it is
/// destroyed.
class Arena {
 public:
  template <typename T>
  std::span<T> list(std::int64_t count) {
    const std::int64_t bytes = core::round_up(count * std::int64_t{sizeof(T)}, 8);
    if (bytes > left_) {
      left_ = std::max(bytes, kChunkBytes);
      next_ = chunks_.emplace_back(new std::byte[static_cast<std::size_t>(left_)]).get();
    }
    left_ -= bytes;
    return {reinterpret_cast<T*>(std::exchange(next_, next_ + bytes)),
            static_cast<std::size_t>(count)};
  }

  /// Does what list() does, but the list starts at a cache line.
  template <typename T>
  std::span<T> aligned_list(std::int64_t count) {
    const std::span<T> room = list<T>(count + kCacheLine / std::int64_t{sizeof(T)});
    const std::size_t excess = -reinterpret_cast<std::uintptr_t>(room.data()) % kCacheLine;
    return room.subspan(excess / sizeof(T), static_cast<std::size_t>(count));
  }

  /// Allocates an aligned list that may take megabytes. It gets a block of its own from
  /// system::allocate_block(), which is meant for large memory of which most will be written.
  template <typename T>
  std::span<T> long_list(std::int64_t count) {
    const auto size = static_cast<std::size_t>(count);
    void* const start = blocks_.emplace_back(system::allocate_block(size * sizeof(T))).get();
    return {static_cast<T*>(start), size};
  }

  template <typename T>
  T* zeros(std::int64_t count) {
    const std::span<T> items = aligned_list<T>(count);
    std::fill(items.begin(), items.end(), T{});
    return items.data();
  }

 private:
  static constexpr std::int64_t kChunkBytes = 16384;

  std::vector<std::unique_ptr<std::byte[]>> chunks_;  // NOLINT(modernize-avoid-c-arrays)
  std::vector<std::shared_ptr<void>> blocks_;
  std::byte* next_ = nullptr;
  std::int64_t left_ = 0;
};

}  // namespace argpeak::cpu
