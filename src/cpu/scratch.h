// Working memory for one call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/arithmetic.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

/// Lays buffers out one after another, each on cache lines of its own.
class ScratchLayout {
 public:
  /// Returns the buffer's offset.
  std::int64_t reserve(std::int64_t bytes) {
    const std::int64_t offset = size_;
    size_ += core::round_up(bytes, kCacheLine);
    return offset;
  }

  std::int64_t size() const { return size_; }

 private:
  std::int64_t size_ = 0;
};

/// Uninitialised, aligned bytes: on the stack when they are few.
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

}  // namespace argpeak::cpu
