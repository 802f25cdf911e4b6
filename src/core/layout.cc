// Works out where a view's elements lie in memory, and whether two views overlap. A View is an
// array with a shape and with strides in bytes, which may be negative or zero. Its extent is the
// range of bytes from its lowest element to its highest.
#include "core/layout.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "argpeak/errors.h"
#include "core/message.h"

namespace argpeak::core {
namespace {

/// Describes a view as a run of bytes that repeats, and returns the run's length. The run spans one
/// element and the axes whose strides are below `threshold`. Each other axis repeats the run, so
/// `period` is replaced by its greatest common divisor with that axis's stride. For example, the
/// first two columns of a float32 matrix with 10 columns, at the threshold 40, are a run of 8 bytes
/// with the period 40.
std::uint64_t run_below(const View& view, std::int64_t threshold, std::uint64_t& period) {
  std::int64_t run = size_of(view.dtype());
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.shape()[axis] == 1) continue;
    const std::int64_t stride = std::abs(view.strides()[axis]);
    if (stride < threshold) {
      run += stride * (view.shape()[axis] - 1);
    } else {
      period = std::gcd(period, static_cast<std::uint64_t>(stride));
    }
  }
  return static_cast<std::uint64_t>(run);
}

std::uint64_t address_of(const View& view, std::int64_t offset) {
  const DeviceMemory& memory = view.memory();
  const void* base = memory.queue.is_host() ? view.data() : memory.buffer;
  return reinterpret_cast<std::uintptr_t>(base) +
         static_cast<std::uint64_t>(memory.offset + offset);
}

}  // namespace

std::int64_t count_elements(const Dims& shape, std::int64_t width) {
  std::int64_t count = 1;
  std::int64_t bytes = width;
  for (const std::int64_t length : shape) {
    if (length < 0) fail<ValueError>("shape ", shape, " has a negative length");
    // An axis of length 0 counts as 1 in this overflow test, as in NumPy. An empty array still has
    // strides, which are products of its other lengths, and those products must not overflow.
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes)) {
      fail<ValueError>("shape ", shape, " is too large: its size in bytes must be below 2^63");
    }
    count *= length;
  }
  return count;
}

Dims strides_like(const View& model, const Dims& shape, std::int64_t width) {
  // The model's axes are sorted by stride, to find their order in memory. An axis of length 1 or of
  // stride 0 says nothing about that order, so it is left out of the sort and keeps its place.
  Dims moving;
  Dims order;
  for (std::size_t axis = 0; axis < model.rank(); ++axis) {
    order.push_back(static_cast<std::int64_t>(axis));
    if (model.size() != 0 && model.shape()[axis] > 1 && model.strides()[axis] != 0)
      moving.push_back(order.back());
  }
  Dims sorted = moving;
  std::sort(sorted.begin(), sorted.end(), [&](std::int64_t a, std::int64_t b) {
    return std::pair(std::abs(model.strides()[a]), b) > std::pair(std::abs(model.strides()[b]), a);
  });
  for (std::size_t i = 0; i < moving.size(); ++i) order[moving[i]] = sorted[i];

  Dims strides = shape;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = width;
    width *= std::max<std::int64_t>(shape[order[i]], 1);
  }
  return strides;
}

Extent extent_of(const View& view) {
  Extent extent{0, size_of(view.dtype())};
  std::int64_t span = 0;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    std::int64_t reach = 0;
    const bool too_far =
        __builtin_mul_overflow(view.strides()[axis], view.shape()[axis] - 1, &reach);
    std::int64_t& side = reach < 0 ? extent.begin : extent.end;
    if (too_far || __builtin_add_overflow(side, reach, &side) ||
        __builtin_sub_overflow(extent.end, extent.begin, &span)) {
      fail<ValueError>("strides ", view.strides(), " are too large for shape ", view.shape(),
                       ": the elements must span fewer than 2^63 bytes");
    }
  }
  return extent;
}

bool is_dense(const View& view) {
  const Extent extent = extent_of(view);
  return extent.begin == 0 && extent.end == view.size() * size_of(view.dtype()) &&
         !may_overlap_itself(view);
}

bool may_overlap(const View& a, const View& b) {
  // On OpenCL and OpenGL, `buffer` is a handle rather than an address, and views of different
  // buffers are taken not to overlap. On CUDA it is an address, so the ranges must be compared
  // below. On the host `buffer` is always null, so host views are compared below too.
  if (a.memory().buffer != b.memory().buffer &&
      a.memory().queue.device().backend() != Backend::cuda)
    return false;
  if (a.size() == 0 || b.size() == 0) return false;
  const Extent in_a = extent_of(a);
  const Extent in_b = extent_of(b);
  const std::uint64_t a_begin = address_of(a, in_a.begin);
  const std::uint64_t b_begin = address_of(b, in_b.begin);
  if (address_of(a, in_a.end) <= b_begin || address_of(b, in_b.end) <= a_begin) return false;

  // The byte ranges overlap, but the views may still interleave, as two columns of a matrix do. If
  // each view is a run of bytes that repeats with a common period, and the two runs occupy
  // different parts of that period, the views share no byte. Which axes form the run is not known,
  // so each stride is tried as the threshold for run_below().
  for (const View* view : {&a, &b}) {
    for (std::size_t axis = 0; axis < view->rank(); ++axis) {
      if (view->shape()[axis] == 1) continue;
      const std::int64_t threshold = std::abs(view->strides()[axis]);
      std::uint64_t period = 0;
      const std::uint64_t a_run = run_below(a, threshold, period);
      const std::uint64_t b_run = run_below(b, threshold, period);
      if (period == 0) continue;
      const std::uint64_t a_to_b = (b_begin % period + period - a_begin % period) % period;
      if (a_run <= a_to_b && a_to_b + b_run <= period) return false;
    }
  }
  return true;
}

bool may_overlap_itself(const View& view) {
  if (view.size() == 0) return false;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.shape()[axis] == 1) continue;
    const std::int64_t stride = std::abs(view.strides()[axis]);
    std::int64_t inner_bytes = size_of(view.dtype());
    for (std::size_t other = 0; other < view.rank(); ++other) {
      if (other == axis || view.shape()[other] == 1) continue;
      const std::int64_t other_stride = std::abs(view.strides()[other]);
      if (other_stride <= stride) inner_bytes += other_stride * (view.shape()[other] - 1);
    }
    if (stride < inner_bytes) return true;
  }
  return false;
}

}  // namespace argpeak::core
