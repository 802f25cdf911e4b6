#include "api/run.h"

#include <array>
#include <optional>
#include <type_traits>

#include "api/transfer.h"
#include "core/layout.h"
#include "cpu/pool/pool.h"
#include "cpu/reduce/reduce.h"
#include "cpu/select/select.h"
#include "device/driver.h"

namespace argpeak::api {
namespace {

/// Sends an operation on host memory to a device, and brings its results back.
template <typename Operation>
void send(const Operation& given, core::Outputs outputs, const Queue& queue) {
  Operation operation = given;
  const Tensor input = to_device(given.input(), queue);
  operation.move_input(input);
  std::optional<Tensor> indices;
  if constexpr (std::is_same_v<Operation, core::Unpooling>) {
    operation.move_indices(indices.emplace(to_device(given.indices(), queue)));
  }
  std::array<std::optional<Tensor>, 2> results;
  std::array<const MutableView*, 2> views{};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const MutableView& out = *outputs[i];
    views[i] = &results[i].emplace(queue, out.dtype(), out.shape(),
                                   core::strides_like(out, out.shape(), size_of(out.dtype())));
  }
  queue.driver().run(operation, {views.data(), outputs.size()});
  for (std::size_t i = 0; i < outputs.size(); ++i) copy(*views[i], *outputs[i]);
}

template <typename Operation, typename OnHost>
void dispatch(const Operation& operation, core::Outputs outputs, const OnHost& on_host) {
  if (outputs[0]->size() == 0) return;
  const Queue& queue = operation.input().memory().queue;
  if (!queue.is_host()) return queue.driver().run(operation, outputs);
  if (!operation.destination().is_host()) return send(operation, outputs, operation.destination());
  on_host();
}

void require_host(const core::Operation& operation, const char* name) {
  for (const Queue* queue : {&operation.input().memory().queue, &operation.destination()}) {
    if (!queue->is_host()) device::fail_lacking(queue->device(), name);
  }
}

}  // namespace

Tensor new_output(const core::Operation& operation, std::size_t i) {
  return {operation.input().memory().queue, operation.dtype(i), operation.shape(),
          operation.strides(i)};
}

void run(const core::Reduction& reduction, core::Outputs outputs) {
  dispatch(reduction, outputs, [&] { cpu::reduce(reduction, outputs); });
}

void run(const core::Pooling& pooling, core::Outputs outputs) {
  dispatch(pooling, outputs, [&] { cpu::pool(pooling, outputs); });
}

void run(const core::Unpooling& unpooling, core::Outputs outputs) {
  // On a device, a check would force a wait, so bad indices are skipped there.
  if (unpooling.indices().memory().queue.is_host() && unpooling.indices().size() != 0)
    cpu::check_indices(unpooling, *outputs[0]);
  dispatch(unpooling, outputs, [&] { cpu::unpool(unpooling, *outputs[0]); });
}

void run(const core::TopK& topk, core::Outputs outputs) {
  require_host(topk, "topk");
  if (outputs[0]->size() != 0) cpu::topk(topk, outputs);
}

Peaks run(const core::PeakSearch& search) {
  require_host(search, "find_peaks");
  return cpu::find_peaks(search);
}

}  // namespace argpeak::api
