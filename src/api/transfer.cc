// Copies tensors between the host (the CPU's memory) and devices (GPUs), and shares device memory
// between queues. A driver copies only a contiguous range of bytes, so a copy that changes the
// strides goes through a temporary tensor on the host.
#include <utility>

#include "api/devices.h"
#include "core/arithmetic.h"
#include "core/layout.h"
#include "core/loops.h"
#include "core/odometer.h"
#include "device/driver.h"

namespace argpeak {
namespace {

void copy_on_host(const View& from, const MutableView& to) {
  core::Loops loops;
  core::Offsets origin{};
  for (std::size_t axis = 0; axis < from.rank(); ++axis) {
    if (from.shape()[axis] > 1)
      loops.push_back(core::forwards(
          {from.shape()[axis], {from.strides()[axis], {to.strides()[axis], 0}, 0}}, origin));
  }
  core::sort_and_merge(loops);
  core::Loop run{1, {}};
  if (!loops.empty()) run = {std::exchange(loops[0].length, 1), loops[0].step};

  core::Odometer runs(loops, origin, 0);
  core::with_width(size_of(from.dtype()), [&](auto zero) {
    for (std::int64_t left = core::iteration_count(loops); left > 0; --left, runs.advance()) {
      const std::byte* source = static_cast<const std::byte*>(from.data()) + runs.offsets().input;
      std::byte* target = static_cast<std::byte*>(to.data()) + runs.offsets().output[0];
      for (std::int64_t i = 0; i < run.length; ++i) {
        core::store(target + i * run.step.output[0],
                    core::load<decltype(zero)>(source + i * run.step.input));
      }
    }
  });
}

/// Tells whether both views have the same strides and no gaps, so that one plain copy of the bytes
/// converts one to the other.
bool are_alike(const View& a, const View& b) {
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (a.shape()[axis] > 1 && a.strides()[axis] != b.strides()[axis]) return false;
  }
  return core::is_dense(a);
}

}  // namespace

void api::copy(const View& from, const MutableView& to) {
  if (from.size() == 0) return;
  const Queue& source = from.memory().queue;
  const Queue& target = to.memory().queue;
  const std::int64_t bytes = from.size() * size_of(from.dtype());
  if (source.is_host() && target.is_host()) {
    copy_on_host(from, to);
  } else if (source.is_host() && are_alike(from, to)) {
    target.driver().upload(from.data(), to.memory(), bytes);
  } else if (source.is_host()) {
    const Tensor staged(to.dtype(), to.shape(), to.strides());
    copy_on_host(from, staged);
    target.driver().upload(staged.data(), to.memory(), bytes);
  } else if (target.is_host() && are_alike(from, to)) {
    source.driver().download(from.memory(), to.data(), bytes);
  } else {
    const core::Extent extent = core::extent_of(from);
    const Tensor staged(DType::uint8, extent.end - extent.begin);
    source.driver().download({source, from.memory().buffer, from.memory().offset + extent.begin},
                             staged.data(), staged.size());
    copy(View(staged.data<std::uint8_t>() - extent.begin, from.dtype(), from.shape(),
              from.strides()),
         to);
  }
}

void api::lend(const Tensor& tensor, void* handle) {
  const DeviceMemory& memory = tensor.memory();
  if (!memory.queue.is_host()) memory.queue.driver().lend(memory.buffer, handle);
}

void api::lend_scratch(const Queue& queue, const std::function<void*(std::int64_t)>& allocate) {
  queue.driver().borrow_scratch(allocate(device::kScratchBytes));
}

Tensor to_device(const View& x, const Queue& queue) {
  Tensor result(queue, x.dtype(), x.shape(), core::strides_like(x, x.shape(), size_of(x.dtype())));
  api::copy(x, result);
  return result;
}

Tensor to_host(const View& x) { return to_device(x, {}); }

}  // namespace argpeak
