// Lists with one entry for each axis of an array, such as a shape or strides. Their entries are
// stored in the object itself, so they never allocate memory.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include "argpeak/export.h"

namespace argpeak {

inline constexpr std::size_t kMaxRank = 64;

namespace detail {

[[noreturn]] ARGPEAK_API void throw_rank_too_high();

template <typename Range>
concept IntegerRange =
    std::integral<std::remove_cvref_t<decltype(*std::begin(std::declval<const Range&>()))>>;

/// A list of up to kMaxRank items of a trivial type. Only the items in use are initialised and
/// copied, so a short list is cheap despite its capacity.
template <typename T>
class AxisList {
 public:
  using value_type = T;
  using const_iterator = const T*;

  AxisList() {}  // NOLINT(modernize-use-equals-default): "= default" would zero every item.
  AxisList(const AxisList& other) { *this = other; }
  AxisList& operator=(const AxisList& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    std::copy_n(other.items_.begin(), size_, items_.begin());
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_.data(); }
  const T* data() const { return items_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](std::size_t i) { return items_[i]; }
  const T& operator[](std::size_t i) const { return items_[i]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }

  void push_back(const T& item) {
    if (size_ == kMaxRank) throw_rank_too_high();
    items_[size_++] = item;
  }
  void pop_back() { --size_; }

 private:
  std::size_t size_ = 0;
  std::array<T, kMaxRank> items_;
};

}  // namespace detail

/// Holds an array's shape or its strides. Make one from integers, as in `{2, 3}`, or from any
/// container of integers.
class Dims : public detail::AxisList<std::int64_t> {
 public:
  Dims() {}  // NOLINT(modernize-use-equals-default): "= default" would zero every item.

  template <std::integral First, std::integral... Rest>
  Dims(First first, Rest... rest) {
    push_back(static_cast<std::int64_t>(first));
    (push_back(static_cast<std::int64_t>(rest)), ...);
  }

  template <detail::IntegerRange Range>
  Dims(const Range& entries) {
    for (const auto entry : entries) push_back(static_cast<std::int64_t>(entry));
  }

  friend bool operator==(const Dims& a, const Dims& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
};

}  // namespace argpeak
