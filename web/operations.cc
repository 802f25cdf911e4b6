// The operations that the JavaScript package offers. Each struct here is one kind of call. Its
// bind() lists the arguments under their JavaScript names, and its run() calls the library with
// them.
//
// bind() serves two purposes. Given a Describer, it tells JavaScript which arguments exist, when
// the package loads. Given a Reader, it fills the struct's members with the arguments of one call.
#include "operations.h"

#include <emscripten/emscripten.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

#include "api/devices.h"
#include "core/layout.h"
#include "describer.h"
#include "reader.h"

// clang-format off
EM_JS(double, argpeak_random, (), { return Math.random(); });
// clang-format on

namespace argpeak::web {
namespace {

using core::Returns;

void bind_rules(auto& call, auto& options, Results& results) {
  call.option("nan", options.nan);
  call.option("ties", options.ties);
  call.option("indexDtype", options.index_dtype);
  call.option("device", options.device);
  call.option("out", results);
}

void bind_window(auto& call, PoolOptions& options) {
  call.required("kernel", options.kernel);
  call.option("stride", options.stride);
  call.option("padding", options.padding);
  call.option("dilation", options.dilation);
  call.option("ceilMode", options.ceil_mode);
}

void bind_logit_options(auto& call, auto& options, Results& results) {
  call.option("axis", options.axis);
  call.option("temperature", options.temperature);
  call.option("where", options.where, "mask");
  call.option("indexDtype", options.index_dtype);
  call.option("device", options.device);
  call.option("out", results);
}

struct Reduce {
  void bind(auto& call, Results& results) {
    call.positional("x", x);
    call.option("axis", options.axes);
    call.option("keepdims", options.keepdims);
    call.option("where", options.where, "mask");
    call.option("over", options.over);
    if (returns == Returns::values) call.option("returnIndices", with_indices);
    bind_rules(call, options, results);
  }

  void run(Results& results) const {
    const core::ReduceRequest request{
        &*x, order, with_indices ? Returns::values_and_indices : returns, options};
    const core::Outputs outputs = results.outputs_for(request);
    if (!run_without_plan(request.returns, outputs)) api::run(request, outputs);
  }

  /// A shortcut for a single short row with default options, such as a classifier's output. There,
  /// building the library's general plan of loops would take longer than scanning the elements.
  /// Returns false, having written nothing, if the call needs the general path.
  bool run_without_plan(Returns wanted, core::Outputs outputs) const {
    constexpr std::int64_t kLongestRow = 16384;
    const bool has_defaults = !options.where && options.over.index() == 0 && !options.device &&
                              options.nan == Nan::propagate && options.ties == Ties::first;
    const bool is_one_row = x->rank() > 0 && x->shape().back() == x->size() &&
                            x->size() <= kLongestRow && outputs[0]->size() == 1;
    if (!has_defaults || !is_one_row || !x->memory().queue.is_host()) return false;
    const api::Run row{x->data(), x->dtype(), x->size(), x->strides().back(), nullptr};
    if (!api::suits_reduce_run(row, wanted)) return false;
    const std::optional<api::RunResults> found = api::reduce_run(row, order, wanted);
    // Each result lies in an int64, and a value occupies its first bytes. An index fills all 8, but
    // WebAssembly is little-endian, so the first bytes also give the index in any narrower type.
    for (std::size_t i = 0; found && i < outputs.size(); ++i)
      std::memcpy(outputs[i]->data(), &(*found)[i], size_of(outputs[i]->dtype()));
    return found.has_value();
  }

  Order order;
  Returns returns;
  std::optional<View> x;
  bool with_indices;
  ReduceOptions options;
};

enum class Windows : std::uint8_t { sliding, adaptive };

struct Pool {
  void bind(auto& call, Results& results) {
    call.positional("x", x);
    if (windows == Windows::sliding) bind_window(call, options);
    if (windows == Windows::adaptive) call.required("outputSize", output_size);
    call.option("layout", options.layout);
    call.option("index", options.index);
    call.option("returnIndices", with_indices);
    bind_rules(call, options, results);
  }

  void run(Results& results) const {
    results.fill(core::PoolRequest{&*x, order, with_indices, options,
                                   output_size ? &*output_size : nullptr});
  }

  Order order;
  Windows windows;
  std::optional<View> x;
  std::optional<PerAxis> output_size;
  bool with_indices;
  PoolOptions options;
};

struct Unpool {
  void bind(auto& call, Results& results) {
    call.positional("values", values);
    call.positional("indices", indices);
    call.required("inputSize", input_size);
    bind_window(call, options);
    call.option("layout", options.layout);
    call.option("index", options.index);
    call.option("device", options.device);
    call.option("out", results);
  }

  void run(Results& results) const {
    results.fill(core::UnpoolRequest{.x = &*values,
                                     .indices = &*indices,
                                     .input_size = input_size,
                                     .overlap = core::Overlap::keep_last,
                                     .options = options,
                                     .is_result_new = !results.are_callers()});
  }

  std::optional<View> values;
  std::optional<View> indices;
  PerAxis input_size;
  PoolOptions options;
};

struct TopK {
  void bind(auto& call, Results& results) {
    call.positional("x", x);
    call.required("k", k);
    call.option("axis", options.axis);
    call.option("order", options.order);
    call.option("sorted", options.sorted);
    call.option("where", options.where, "mask");
    call.option("over", options.over);
    bind_rules(call, options, results);
  }

  void run(Results& results) const { results.fill(core::TopKRequest{&*x, k, options}); }

  std::optional<View> x;
  std::int64_t k;
  TopKOptions options;
};

struct Kth {
  void bind(auto& call, Results& results) {
    call.positional("x", x);
    call.required("k", k);
    call.option("axis", options.axes);
    call.option("order", options.order);
    call.option("keepdims", options.keepdims);
    call.option("where", options.where, "mask");
    call.option("returnIndices", with_indices);
    bind_rules(call, options, results);
  }

  void run(Results& results) const {
    results.fill(core::KthRequest{&*x, k, with_indices, options});
  }

  std::optional<View> x;
  std::int64_t k;
  bool with_indices;
  KthOptions options;
};

struct TopKMask {
  void bind(auto& call, Results& results) {
    call.positional("x", x);
    call.required("k", k);
    call.option("axis", options.axes);
    call.option("order", options.order);
    call.option("where", options.where, "mask");
    call.option("over", options.over);
    call.option("nan", options.nan);
    call.option("ties", options.ties);
    call.option("device", options.device);
    call.option("out", results);
  }

  void run(Results& results) const { results.fill(core::TopKMaskRequest{&*x, k, options}); }

  std::optional<View> x;
  std::int64_t k;
  TopKMaskOptions options;
};

struct Quantile {
  void bind(auto& call, Results& results) {
    call.positional("x", x);
    if (!is_median) call.required("q", q);
    call.option("axis", options.axes);
    call.option("method", options.method);
    call.option("keepdims", options.keepdims);
    call.option("where", options.where, "mask");
    call.option("over", options.over);
    call.option("returnIndices", with_indices);
    bind_rules(call, options, results);
  }

  void run(Results& results) const {
    results.fill(core::QuantileRequest{&*x, q, with_indices, options});
  }

  bool is_median;
  std::optional<View> x;
  Quantiles q = 0.5;
  bool with_indices;
  QuantileOptions options;
};

struct MostLikely {
  void bind(auto& call, Results& results) {
    call.positional("logits", logits);
    call.option("k", options.k);
    call.option("log", options.log);
    call.option("ties", options.ties);
    bind_logit_options(call, options, results);
  }

  void run(Results& results) const { results.fill(core::LikelyRequest{&*logits, options}); }

  std::optional<View> logits;
  LikelyOptions options;
};

struct LogProbabilities {
  void bind(auto& call, Results& results) {
    call.positional("logits", logits);
    call.positional("indices", indices, "integers");
    call.option("returnRanks", with_ranks);
    bind_logit_options(call, options, results);
  }

  void run(Results& results) const {
    results.fill(core::LogProbabilityRequest{&*logits, &*indices, with_ranks, options});
  }

  std::optional<View> logits;
  std::optional<View> indices;
  bool with_ranks;
  LogProbabilityOptions options;
};

struct Sample {
  void bind(auto& call, Results& results) {
    call.positional("logits", logits);
    call.option("topK", options.top_k);
    call.option("topP", options.top_p);
    call.option("minP", options.min_p);
    call.option("uniform", uniform, "reals");
    call.option("check", options.check);
    bind_logit_options(call, options, results);
  }

  void run(Results& results) const {
    const Dims shape = check(core::SampleRequest{&*logits, nullptr, options}, {}).shape;
    const View numbers = uniform ? unflattened(*uniform, shape) : drawn(shape);
    results.fill(core::SampleRequest{&*logits, &numbers, options});
  }

  static View drawn(const Dims& shape) {
    const Tensor numbers(DType::float64, shape);
    std::generate_n(numbers.data<double>(), numbers.size(), argpeak_random);
    return numbers;
  }

  /// Gives `list` the result's shape, if it is flat, contiguous and has one number for each result.
  /// Otherwise returns it unchanged. This lets the caller pass `uniform` as a plain JavaScript
  /// array, which cannot carry a shape.
  static View unflattened(const View& list, const Dims& shape) {
    const bool fits = list.rank() == 1 && list.data() != nullptr &&
                      list.size() == core::count_elements(shape, 1) &&
                      list.strides()[0] == static_cast<std::int64_t>(size_of(list.dtype()));
    return fits ? View(list.data(), list.dtype(), shape) : list;
  }

  std::optional<View> logits;
  std::optional<View> uniform;
  SampleOptions options;
};

struct ArgmaxResized {
  void bind(auto& call, Results& results) {
    call.positional("x", x);
    call.required("size", size);
    call.option("layout", options.layout);
    call.option("alignCorners", options.align_corners);
    call.option("box", options.box);
    call.option("returnProbabilities", with_probabilities);
    bind_rules(call, options, results);
  }

  void run(Results& results) const {
    results.fill(core::ResizeRequest{&*x, size, with_probabilities, options});
  }

  std::optional<View> x;
  PerAxis size;
  bool with_probabilities;
  ResizeOptions options;
};

struct ThresholdResized {
  void bind(auto& call, Results& results) {
    call.positional("x", x);
    call.required("size", size);
    call.option("threshold", threshold);
    call.option("box", options.box);
    call.option("within", options.within, "rectangles");
    call.option("alignCorners", options.align_corners);
    call.option("device", options.device);
    call.option("out", results);
  }

  void run(Results& results) const {
    results.fill(core::ThresholdRequest{&*x, size, threshold, options});
  }

  std::optional<View> x;
  PerAxis size;
  double threshold;
  ThresholdOptions options;
};

void search(const auto& request, Results& results) {
  const Peaks peaks = api::run(request);
  results.add(peaks.values);
  results.add(peaks.coordinates);
}

struct FindPeaks {
  void bind(auto& call, Results& /*results*/) {
    call.positional("x", x);
    call.required("window", window);
    call.option("threshold", options.threshold);
    call.option("k", options.k);
    call.option("per", options.per);
    call.option("layout", options.layout);
    call.option("ties", options.ties);
    call.option("indexDtype", index_dtype);
    call.option("device", options.device);
  }

  void run(Results& results) const {
    search(core::PeakRequest{&*x, window, options, index_dtype}, results);
  }

  std::optional<View> x;
  PerAxis window;
  DType index_dtype = DType::int64;
  PeakOptions options;
};

struct LocalExtrema {
  void bind(auto& call, Results& /*results*/) {
    call.positional("x", x);
    call.option("axis", options.axes);
    call.option("threshold", options.threshold);
    call.option("distance", options.distance);
    call.option("prominence", options.prominence);
    call.option("border", options.border);
    call.option("k", options.k);
    call.option("indexDtype", index_dtype);
    call.option("device", options.device);
  }

  void run(Results& results) const {
    search(core::LocalRequest{&*x, order, options, index_dtype}, results);
  }

  Order order;
  std::optional<View> x;
  DType index_dtype = DType::int64;
  LocalOptions options;
};

struct ToDevice {
  void bind(auto& call, Results& /*results*/) {
    call.positional("x", x);
    call.positional("device", device);
  }

  void run(Results& results) const {
    const Tensor copy(Queue(device), x->dtype(), x->shape());
    api::copy(*x, copy);
    results.add(copy);
  }

  std::optional<View> x;
  Device device;
};

struct ListDevices {
  void bind(auto& /*call*/, Results& /*results*/) {}

  static void run(Results& /*results*/) {
    text.clear();
    for (const Device& device : devices()) text += (text.empty() ? "" : " ") + device.name();
  }
};

struct DescribeDevice {
  void bind(auto& call, Results& /*results*/) { call.positional("device", device); }

  void run(Results& /*results*/) const {
    const Queue queue(device);
    text = queue.is_host() ? "WebAssembly SIMD" : queue.description();
  }

  Device device;
};

// describe() and perform() are not inlined, to keep the module small. Operations that use the same
// struct, such as max and argmax, then share one copy of each.
template <typename Call>
[[gnu::noinline]] std::string describe(auto... settings) {
  Describer describer;
  Results unused(false);
  Call{settings...}.bind(describer, unused);
  return describer.json();
}

template <typename Call>
[[gnu::noinline]] void perform(const double* request, Results& results, auto... settings) {
  Call call{settings...};
  Reader reader(request);
  call.bind(reader, results);
  call.run(results);
}

/// Makes a row of the table of operations. kSettings initialise the first members of the struct
/// Call, and hold what the operation's name implies: "argmax" has Order::max and Returns::indices.
template <typename Call, auto... kSettings>
constexpr Operation operation(const char* name) {
  return {name, [] { return describe<Call>(kSettings...); },
          [](const double* request, Results& results) {
            perform<Call>(request, results, kSettings...);
          }};
}

constexpr std::array kOperations{
    operation<Reduce, Order::max, Returns::values>("max"),
    operation<Reduce, Order::min, Returns::values>("min"),
    operation<Reduce, Order::absmax, Returns::values>("absmax"),
    operation<Reduce, Order::absmin, Returns::values>("absmin"),
    operation<Reduce, Order::max, Returns::indices>("argmax"),
    operation<Reduce, Order::min, Returns::indices>("argmin"),
    operation<Reduce, Order::absmax, Returns::indices>("argabsmax"),
    operation<Reduce, Order::absmin, Returns::indices>("argabsmin"),
    operation<Reduce, Order::min, Returns::both_values>("minmax"),
    operation<Reduce, Order::min, Returns::both_indices>("argminmax"),
    operation<Pool, Order::max, Windows::sliding>("maxPool"),
    operation<Pool, Order::min, Windows::sliding>("minPool"),
    operation<Pool, Order::max, Windows::adaptive>("adaptiveMaxPool"),
    operation<Unpool>("maxUnpool"),
    operation<TopK>("topk"),
    operation<Kth>("kth"),
    operation<TopKMask>("topkMask"),
    operation<Quantile, true>("median"),
    operation<Quantile, false>("quantile"),
    operation<MostLikely>("mostLikely"),
    operation<LogProbabilities>("logProbabilities"),
    operation<Sample>("sample"),
    operation<ArgmaxResized>("argmaxResized"),
    operation<ThresholdResized>("thresholdResized"),
    operation<FindPeaks>("findPeaks"),
    operation<LocalExtrema, Order::max>("localMaxima"),
    operation<LocalExtrema, Order::min>("localMinima"),
    operation<ToDevice>("toDevice"),
    operation<ListDevices>("devices"),
    operation<DescribeDevice>("describeDevice"),
};

}  // namespace

std::span<const Operation> operations() { return kOperations; }

}  // namespace argpeak::web
