// Writes a call's results. Kernels find each "winner" (a chosen element) as a position and a "key",
// which is an integer that is largest for the best element (core/key.h). ResultWriter turns arrays
// of keys into values, and arrays of positions into indices, in the output's types.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/arithmetic.h"
#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// A list of positions or indices. Entry i is base + factor * data[i], where `data` holds unsigned
/// integers of `width` bytes.
struct Positions {
  std::int64_t operator[](std::int64_t i) const {
    return base + factor * core::load_index(static_cast<const std::byte*>(data) + i * width, width,
                                            width == 8);
  }
  Positions scaled(std::int64_t start, std::int64_t sign) const {
    return {data, width, start + sign * base, sign * factor};
  }

  const void* data;
  std::int64_t width;
  std::int64_t base;
  std::int64_t factor;
};

/// Where to write results: `width` bytes each, `step` bytes apart. `first` is null if these results
/// are not wanted.
struct Slots {
  void store(std::int64_t i, std::int64_t bits) const {
    if (first != nullptr) core::store_index(first + i * step, width, bits);
  }

  /// Reads result i back as an unsigned number.
  std::int64_t load(std::int64_t i) const {
    return core::load_index(first + i * step, width, false);
  }

  template <typename T>
  void store_each(const T* items, std::int64_t count) const {
    if (step == sizeof(T)) return void(std::memcpy(first, items, count * sizeof(T)));
    for (std::int64_t i = 0; i < count; ++i) core::store(first + i * step, items[i]);
  }

  std::byte* first;
  std::int64_t width;
  std::int64_t step;
};

inline Slots slots_of(const core::Buffers& buffers, std::size_t output, const core::Offsets& first,
                      const core::Offsets& step) {
  const core::Buffer& buffer = buffers.outputs[output];
  return {buffer.data() + first.output[output], buffer.width, step.output[output]};
}

/// A test that picks the keys which are below `lowest`, above `highest`, or equal to `also`.
struct KeyTest {
  std::int64_t lowest;
  std::int64_t highest;
  std::int64_t also;
};

/// The kernels for keys of one width.
struct WriterKernels {
  void (*write_values)(const core::KeyRule& rule, core::KeyKind kind, const void* keys,
                       std::int64_t lift, std::int64_t count, const Slots& values);
  void (*write_indices)(const Positions& positions, std::int64_t count, const Slots& indices);
  /// Sets bit i of the bit array `marks` if the test picks key i, and clears it otherwise. `keys`
  /// is read in whole SIMD vectors, and so a little past `count`.
  void (*mark)(const void* keys, std::int64_t count, const KeyTest& test, std::uint64_t* marks);
};

class ResultWriter {
 public:
  /// The keys may be wider than the elements. They are read in whole vectors, so every array of
  /// them needs one vector of spare room at its end.
  ResultWriter(const core::KeyRule& rule, Target target, std::int64_t key_width);

  /// Decodes the keys and writes them as values. `lift` is subtracted from each key first, for
  /// callers that have added an offset to the rule's keys.
  void write_values(const void* keys, std::int64_t count, const Slots& values,
                    std::int64_t lift = 0) const {
    kernels_.write_values(rule_, rule_.kind, keys, lift, count, values);
  }

  /// Writes values for a kernel that has compared floats directly (FloatKey in key-inl.h). Its keys
  /// are the floats themselves, with the sign flipped for min. Decoding an integer key undoes just
  /// such a flip, so the decoder for integers is used.
  void write_plain_floats(const void* keys, std::int64_t count, const Slots& values) const {
    kernels_.write_values(rule_, core::KeyKind::integer, keys, 0, count, values);
  }

  /// Writes positions[i] as index i. Only the sign of positions.factor is used, so the factor must
  /// be 1 or -1, unless all the positions are 0.
  void write_indices(const Positions& positions, std::int64_t count, const Slots& indices) const {
    kernels_.write_indices(positions, count, indices);
  }

  /// Corrects the results that a key alone cannot give. Call it after write_values() and
  /// write_indices(). If NaNs are omitted and a result had only NaNs to choose from, its index
  /// becomes -1. If a winner is a zero or a NaN, its value is read again from the input, because a
  /// key does not keep a zero's sign or a NaN's payload. element_of(i) gives the address of winner
  /// i in the input, or null if there is no winner.
  template <typename ElementOf>
  void write_exceptions(const void* keys, std::int64_t count, const Slots& values,
                        const Slots& indices, const ElementOf& element_of) const {
    const bool has_floats = values.first != nullptr && rule_.kind == core::KeyKind::floating;
    if (!has_floats && !rule_.omits_nan) return;
    const KeyTest test{rule_.lowest, rule_.highest, has_floats ? rule_.bias : rule_.lowest - 1};
    for_each_key(keys, count, test, [&](std::int64_t i) {
      const auto* key = static_cast<const std::byte*>(keys) + i * key_width_;
      if (core::load_index(key, key_width_, true) < rule_.lowest) return indices.store(i, -1);
      if (const std::byte* element = element_of(i))
        values.store(i, core::result_of(rule_, core::load_index(element, rule_.width, true)));
    });
  }

  /// Calls visit(i) for each key that the test picks.
  template <typename Visit>
  void for_each_key(const void* keys, std::int64_t count, const KeyTest& test,
                    const Visit& visit) const {
    std::array<std::uint64_t, 16> marks;
    for (std::int64_t done = 0; done < count; done += 64 * std::ssize(marks)) {
      const std::int64_t batch = std::min<std::int64_t>(count - done, 64 * std::ssize(marks));
      kernels_.mark(static_cast<const std::byte*>(keys) + done * key_width_, batch, test,
                    marks.data());
      for (std::int64_t word = 0; word * 64 < batch; ++word) {
        for (std::uint64_t left = marks[word]; left != 0; left &= left - 1)
          visit(done + word * 64 + std::countr_zero(left));
      }
    }
  }

 private:
  const core::KeyRule& rule_;
  std::int64_t key_width_;
  const WriterKernels& kernels_;
};

}  // namespace argpeak::cpu
