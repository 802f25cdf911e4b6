// Decides where each call runs. A request holds a call's checked arguments, and plan() turns it
// into loops over memory (see core/requests.h). The plan then goes to the CPU's kernels, or to the
// driver behind a device's queue. "The host" means the CPU and its memory, and "a device" a GPU.
#include "api/run.h"

#include "api/devices.h"
#include "cpu/extrema/extrema.h"
#include "cpu/keys/random.h"
#include "cpu/peaks/peaks.h"
#include "cpu/pool/pool.h"
#include "cpu/rank/rank.h"
#include "cpu/reduce/one_run.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/scan.h"
#include "cpu/resize/resize.h"
#include "cpu/sets/sets.h"
#include "cpu/softmax/softmax.h"
#include "cpu/threads/team.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/topk.h"
#include "cpu/unpool/unpool.h"
#include "device/driver.h"

namespace argpeak::api {
namespace {

/// Gives the queue that runs a request. That is the input's own queue, unless the input is on the
/// host and the options name a device.
template <typename Request>
Queue queue_for(const Request& request) {
  const Queue& own = request.x->memory().queue;
  return own.is_host() && request.options.device ? Queue(*request.options.device) : own;
}

/// Runs a request on a device although its arrays are in host memory. It copies the inputs to the
/// device, runs the plan there, and copies the results back.
template <typename Request>
void send(Request request, core::Outputs outputs, const Queue& queue) {
  const Tensor x = to_device(*request.x, queue);
  request.x = &x;
  std::optional<Tensor> other;
  if constexpr (requires { request.indices; })
    request.indices = &other.emplace(to_device(*request.indices, queue));
  if constexpr (requires { request.where; }) {
    if (request.where != nullptr) request.where = &other.emplace(to_device(*request.where, queue));
  }
  std::array<std::optional<Tensor>, 2> results;
  std::array<const MutableView*, 2> views{};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const MutableView& out = *outputs[i];
    views[i] = &results[i].emplace(queue, out.dtype(), out.shape(),
                                   core::strides_like(out, out.shape(), size_of(out.dtype())));
  }
  queue.driver().run(plan(request, {views.data(), outputs.size()}));
  for (std::size_t i = 0; i < outputs.size(); ++i) copy(*views[i], *outputs[i]);
}

template <typename Request>
void dispatch(const Request& request, core::Outputs outputs) {
  const Queue queue = queue_for(request);
  if (outputs[0]->size() == 0) return;
  if (queue.is_host()) return cpu::run(plan(request, outputs));
  if (request.x->memory().queue.is_host()) return send(request, outputs, queue);
  queue.driver().run(plan(request, outputs));
}

/// For the operations that only the CPU has: throws if the input or the option `device` names any
/// other device. It compares Device values and does not open a Queue, so that a program which calls
/// only these operations does not have to link the GPU back ends.
template <typename Request>
void require_host(const Request& request, const char* name) {
  const Device device = request.options.device.value_or(request.x->memory().queue.device());
  if (device != Device()) device::fail_for_lack_of(name, device);
}

template <typename Request>
void run_on_host(const Request& request, core::Outputs outputs, const char* name) {
  require_host(request, name);
  if (outputs[0]->size() != 0) cpu::run(plan(request, outputs));
}

template <typename Request>
Peaks search(const Request& request, const char* name) {
  const auto planned = plan(request);
  require_host(request, name);
  return cpu::run(planned);
}

/// Whether reduce_run() can use the SIMD search, cpu::find_in_row(). That search finds indices, and
/// needs adjacent elements, enough of them to fill the widest vector whatever their type.
bool fills_vectors(const Run& run, core::Returns returns) {
  return core::has_indices(returns) &&
         run.stride == static_cast<std::int64_t>(size_of(run.dtype)) &&
         run.length >= cpu::kMaxVectorBytes;
}

}  // namespace

void run(const core::ReduceRequest& request, core::Outputs outputs) {
  if (request.where == nullptr && !request.has_sets()) return dispatch(request, outputs);
  if (request.where == nullptr && queue_for(request).is_host())
    return dispatch(core::SetRequest{request}, outputs);
  // From here on, the call has a `where` mask, or has `over` and runs on a device. In both cases
  // minmax and argminmax take two passes, one for the minimum (side 0) and one for the maximum
  // (side 1). With a mask, the kernels replace each masked element by a value that always loses,
  // and no value loses both contests. With `over`, a device's kernels find only one of the two at a
  // time.
  const bool is_both = core::side_count(request.returns) == 2;
  for (std::size_t side = 0; side < core::side_count(request.returns); ++side) {
    core::SetRequest one{request};
    if (side == 1) one.order = Order::max;
    if (is_both)
      one.returns =
          core::has_indices(request.returns) ? core::Returns::indices : core::Returns::values;
    const core::Outputs own = is_both ? outputs.subspan(side, 1) : outputs;
    request.has_sets() ? dispatch(one, own) : dispatch<core::ReduceRequest>(one, own);
  }
}

void run(const core::PoolRequest& request, core::Outputs outputs) { dispatch(request, outputs); }

void run(const core::UnpoolRequest& request, core::Outputs outputs) {
  // An index that lies outside its window is an error. The CPU's kernels check for that as they
  // run. A device's kernels skip such indices instead, because reporting them would force the
  // caller to wait for the device. So if the CPU's kernels will not run, and the indices are in
  // host memory, they are checked here.
  const bool runs_here = queue_for(request).is_host() && outputs[0]->size() != 0;
  if (!runs_here && request.indices->memory().queue.is_host() && request.indices->size() != 0)
    cpu::check_indices(plan(request, outputs));
  dispatch(request, outputs);
}

void run(const core::TopKRequest& request, core::Outputs outputs) {
  const bool has_sets = request.options.over.index() != 0;
  if (request.options.sorted && !has_sets) return dispatch(request, outputs);
  require_host(request, has_sets ? "topk with over" : "unsorted topk");
  if (outputs[0]->size() == 0) return;
  if (has_sets) return cpu::run_in_groups(plan_as_cut(request, outputs));
  cpu::run_unsorted(plan(request, outputs), plan_as_cut(request, outputs));
}

void run(const core::KthRequest& request, core::Outputs outputs) {
  run_on_host(request, outputs, "kth");
}

void run(const core::TopKMaskRequest& request, core::Outputs outputs) {
  run_on_host(request, outputs, "topk_mask");
}

void run(const core::QuantileRequest& request, core::Outputs outputs) {
  run_on_host(request, outputs, "median and quantile");
}

void run(const core::LikelyRequest& request, core::Outputs outputs) {
  run_on_host(request, outputs, "most_likely");
}

void run(const core::LogProbabilityRequest& request, core::Outputs outputs) {
  run_on_host(request, outputs, "log_probabilities");
}

void run(const core::SampleRequest& request, core::Outputs outputs) {
  run_on_host(request, outputs, "sample");
}

void run(const core::ResizeRequest& request, core::Outputs outputs) {
  if (request.with_probabilities) require_host(request, "argmax_resized with probabilities");
  dispatch(request, outputs);
}

void run(const core::ThresholdRequest& request, core::Outputs outputs) {
  run_on_host(request, outputs, "threshold_resized");
}

Peaks run(const core::PeakRequest& request) { return search(request, "find_peaks"); }
Peaks run(const core::LocalRequest& request) { return search(request, "local maxima and minima"); }

void measure_peaks(const core::PeakMeasures& job) { cpu::measure_peaks(job); }

bool suits_reduce_run(const Run& run, core::Returns returns) {
  // A run of up to this many bytes is always reduced on the calling thread, because making a plan
  // and starting more threads would cost as much time as they save.
  constexpr std::int64_t kBytesAlwaysAlone = 8 * cpu::kBytesPerWorker;
  if (!fills_vectors(run, returns))
    return run.length > 0 && run.length <= cpu::kSmallLength && run.where == nullptr;
  if (run.where != nullptr &&
      (!cpu::has_masked_kernels(run.dtype) || core::side_count(returns) == 2))
    return false;
  const std::int64_t bytes = run.length * run.stride;
  return bytes <= kBytesAlwaysAlone || cpu::worker_count(static_cast<double>(bytes)) == 1;
}

std::optional<RunResults> reduce_run(const Run& run, Order order, core::Returns returns) {
  const auto* elements = static_cast<const std::byte*>(run.data);
  const bool is_alone = !core::has_indices(returns);
  const std::size_t sides = core::side_count(returns);
  const std::array rules{&core::key_rule(run.dtype, order, Nan::propagate, !is_alone),
                         &core::key_rule(run.dtype, Order::max, Nan::propagate, !is_alone)};
  RunResults values{};
  RunResults indices{};
  const auto value = [&](std::size_t side) { return reinterpret_cast<std::byte*>(&values[side]); };
  if (fills_vectors(run, returns)) {
    indices = cpu::find_in_row(elements, run.length, {rules.data(), sides},
                               static_cast<const std::byte*>(run.where));
    if (indices[0] < 0) return std::nullopt;
    cpu::pick_small({elements + indices[0] * run.stride, 1, 0}, *rules[0], Ties::first, value(0),
                    false);
  } else {
    for (std::size_t side = 0; side < sides; ++side) {
      indices[side] = cpu::pick_small({elements, run.length, run.stride}, *rules[side], Ties::first,
                                      value(side), is_alone);
    }
  }
  if (returns == core::Returns::values_and_indices) return RunResults{values[0], indices[0]};
  return is_alone ? values : indices;
}

void seed_random(std::uint64_t seed) { cpu::random_seed() = seed; }
const char* thread_pool() { return cpu::name_of_team(); }
void work_alone(bool alone) { cpu::work_alone(alone); }

}  // namespace argpeak::api
