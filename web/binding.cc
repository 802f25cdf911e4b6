// The WebAssembly module's entry point: it fills in a request, runs it and lists the results.
#include <emscripten/emscripten.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>
#include <optional>
#include <string>

#include "api/devices.h"
#include "api/run.h"
#include "argpeak/argpeak.h"
#include "core/message.h"
#include "fields.h"

// Returns 0 for a field that was left out. Names are literals, so each is decoded once.
// clang-format off
EM_JS(int, argpeak_fetch, (const char* name, double* numbers), {
  const field = Module.request[Module.names[name] || (Module.names[name] = UTF8ToString(name))];
  if (!field) return 0;
  for (let i = 0; i < field.length; ++i) HEAPF64[(numbers >> 3) + i] = field[i];
  return 1;
});
EM_JS(double, argpeak_random, (), { return Math.random(); });
// clang-format on

namespace argpeak::web {

bool fetch(const char* name) {
  place = 0;
  return argpeak_fetch(name, numbers.data()) != 0;
}

namespace {

enum class Command : std::uint8_t {
  reduce,
  pool,
  unpool,
  topk,
  kth,
  topk_mask,
  most_likely,
  sample,
  argmax_resized,
  find_peaks,
  local_extrema,
  to_device,
  release,
  devices,
  describe,
  types
};
enum class Status : std::uint8_t { done, type_error, value_error, device_error, out_of_memory };

/// The last error's message, or the last command's answer.
std::string text;

template <typename Options>
void read_rules(Options& options) {
  read("nan", options.nan);
  read("ties", options.ties);
  read("indexDtype", options.index_dtype);
  read("device", options.device);
}

/// The receiver releases the tensor.
void reply(const Tensor& tensor) {
  const auto write = [](auto number) { numbers[place++] = static_cast<double>(number); };
  write(reinterpret_cast<std::uintptr_t>(new Tensor(tensor)));
  write(reinterpret_cast<std::uintptr_t>(tensor.data()));
  write(tensor.memory().queue.device().backend());
  write(tensor.dtype());
  write(tensor.rank());
  for (const std::int64_t length : tensor.shape()) write(length);
}

/// Into the caller's outputs, or new ones, which are always in C order.
template <typename Request>
void run(const Request& request) {
  std::array<std::optional<MutableView>, 2> given;
  std::array<const MutableView*, 2> outputs{};
  std::size_t count = 0;
  for (; count < given.size() && fetch(count == 0 ? "out" : "secondOut"); ++count)
    outputs[count] = &given[count].emplace(taken_view());
  const core::Results results = check(request, {outputs.data(), count});
  std::array<std::optional<Tensor>, 2> tensors;
  for (std::size_t i = count; i < results.count; ++i)
    outputs[i] = &tensors[i].emplace(request.x->memory().queue, results.dtypes[i], results.shape);
  api::run(request, {outputs.data(), results.count});
  place = 0;
  for (std::size_t i = count; i < results.count; ++i) reply(*tensors[i]);
}

template <typename Request>
void search(Request request) {
  read("indexDtype", request.index_dtype);
  const Peaks peaks = api::run(request);
  place = 0;
  reply(peaks.values);
  reply(peaks.coordinates);
}

/// Its field has the form's place in Over, and then that form's numbers.
Over over() {
  if (!fetch("over")) return {};
  const std::int64_t form = next();
  const bool flag = taken<bool>();
  const std::int64_t number = next();
  if (form == 1) return Blocks{number};
  if (form == 2) return Offsets{get_view("overList")};
  if (form == 3) return Labels{get_view("overList"), flag ? std::optional(number) : std::nullopt};
  if (form == 4) return Rolling{number, flag};
  if (form == 5) return Running{};
  return Ranges{get_view("overList"), get_view("overStops")};
}

void reduce(const View& x) {
  ReduceOptions options;
  read("axis", options.axes);
  read("keepdims", options.keepdims);
  read_rules(options);
  read("where", options.where);
  options.over = over();
  run(core::ReduceRequest{.x = &x,
                          .order = get<Order>("order"),
                          .returns = get<core::Returns>("returns"),
                          .options = options});
}

PoolOptions pool_options() {
  PoolOptions options;
  read("kernel", options.kernel);
  read("stride", options.stride);
  read("padding", options.padding);
  read("dilation", options.dilation);
  read("ceilMode", options.ceil_mode);
  read("layout", options.layout);
  read("index", options.index);
  read_rules(options);
  return options;
}

void pool(const View& x) {
  const auto output_size = get<std::optional<PerAxis>>("outputSize");
  run(core::PoolRequest{.x = &x,
                        .order = get<Order>("order"),
                        .with_indices = get<bool>("returnIndices"),
                        .options = pool_options(),
                        .output_size = output_size ? &*output_size : nullptr});
}

void unpool(const View& values) {
  const View indices = get_view("indices");
  run(core::UnpoolRequest{.x = &values,
                          .indices = &indices,
                          .input_size = get<PerAxis>("inputSize"),
                          .overlap = core::Overlap::keep_last,
                          .options = pool_options(),
                          .is_result_new = !fetch("out")});
}

void select_top(const View& x) {
  TopKOptions options;
  read("axis", options.axis);
  read("order", options.order);
  read_rules(options);
  read("where", options.where);
  read("sorted", options.sorted);
  options.over = over();
  run(core::TopKRequest{&x, get<std::int64_t>("k"), options});
}

void select_kth(const View& x) {
  KthOptions options;
  read("axis", options.axes);
  read("order", options.order);
  read("keepdims", options.keepdims);
  read_rules(options);
  read("where", options.where);
  run(core::KthRequest{&x, get<std::int64_t>("k"), get<bool>("returnIndices"), options});
}

void mark_top(const View& x) {
  TopKMaskOptions options{.over = over()};
  read("axis", options.axes);
  read("order", options.order);
  read("nan", options.nan);
  read("ties", options.ties);
  read("device", options.device);
  read("where", options.where);
  run(core::TopKMaskRequest{&x, get<std::int64_t>("k"), options});
}

template <typename Options>
void read_logit_options(Options& options) {
  read("axis", options.axis);
  read("temperature", options.temperature);
  read("where", options.where);
  read("indexDtype", options.index_dtype);
  read("device", options.device);
}

void find_likely(const View& logits) {
  LikelyOptions options;
  read_logit_options(options);
  read("k", options.k);
  read("log", options.log);
  read("ties", options.ties);
  run(core::LikelyRequest{&logits, options});
}

/// JavaScript's list of uniform numbers is flat, or left to be drawn here.
void draw(const View& logits) {
  SampleOptions options;
  read_logit_options(options);
  read("topK", options.top_k);
  read("topP", options.top_p);
  read("minP", options.min_p);
  const Tensor drawn(DType::float64,
                     check(core::SampleRequest{&logits, nullptr, options}, {}).shape);
  View uniform = get<std::optional<View>>("uniform").value_or(drawn);
  if (uniform.data() == drawn.data()) {
    std::generate_n(drawn.data<double>(), drawn.size(), argpeak_random);
  } else if (uniform.rank() == 1 && uniform.size() == drawn.size() && uniform.data() != nullptr &&
             uniform.strides()[0] == static_cast<std::int64_t>(size_of(uniform.dtype()))) {
    uniform = View(uniform.data(), uniform.dtype(), drawn.shape());
  }
  run(core::SampleRequest{&logits, &uniform, options});
}

void resize(const View& x) {
  ResizeOptions options;
  read("layout", options.layout);
  read("alignCorners", options.align_corners);
  read_rules(options);
  run(core::ResizeRequest{&x, get<PerAxis>("size"), get<bool>("returnProbabilities"), options});
}

void search_peaks(const View& x) {
  PeakOptions options;
  read("threshold", options.threshold);
  read("k", options.k);
  read("per", options.per);
  read("layout", options.layout);
  read("ties", options.ties);
  read("device", options.device);
  search(core::PeakRequest{&x, get<PerAxis>("window"), options});
}

void search_locally(const View& x) {
  LocalOptions options;
  read("axis", options.axes);
  read("threshold", options.threshold);
  read("distance", options.distance);
  read("prominence", options.prominence);
  read("border", options.border);
  read("k", options.k);
  read("device", options.device);
  search(core::LocalRequest{&x, get<Order>("order"), options});
}

void copy_to_device(const View& x) {
  const Tensor copy(Queue(get<Device>("device")), x.dtype(), x.shape());
  api::copy(x, copy);
  place = 0;
  reply(copy);
}

void perform(Command command) {
  text.clear();
  switch (command) {
    case Command::reduce:
      return reduce(get_view("x"));
    case Command::pool:
      return pool(get_view("x"));
    case Command::unpool:
      return unpool(get_view("x"));
    case Command::topk:
      return select_top(get_view("x"));
    case Command::kth:
      return select_kth(get_view("x"));
    case Command::topk_mask:
      return mark_top(get_view("x"));
    case Command::most_likely:
      return find_likely(get_view("x"));
    case Command::sample:
      return draw(get_view("x"));
    case Command::argmax_resized:
      return resize(get_view("x"));
    case Command::find_peaks:
      return search_peaks(get_view("x"));
    case Command::local_extrema:
      return search_locally(get_view("x"));
    case Command::to_device:
      return copy_to_device(get_view("x"));
    case Command::release:
      delete get<Tensor*>("handle");
      return;
    case Command::devices:
      for (const Device& device : devices()) text += (text.empty() ? "" : " ") + device.name();
      return;
    case Command::types:
      for (const detail::TypeInfo& type : detail::kTypes)
        text += core::message(text.empty() ? "" : " ", type.name, ",", type.width, ",",
                              static_cast<int>(type.type_class));
      return;
    case Command::describe:
      const Queue queue(get<Device>("device"));
      text = queue.is_host() ? "WebAssembly SIMD" : queue.description();
  }
}

Status failure(Status status, const char* message) {
  text = message;
  return status;
}

}  // namespace

extern "C" {

EMSCRIPTEN_KEEPALIVE double* argpeak_numbers() { return numbers.data(); }
EMSCRIPTEN_KEEPALIVE const char* argpeak_text() { return text.c_str(); }

EMSCRIPTEN_KEEPALIVE Status argpeak_perform(Command command) {
  try {
    perform(command);
    return Status::done;
  } catch (const TypeError& error) {
    return failure(Status::type_error, error.what());
  } catch (const std::invalid_argument& error) {
    return failure(Status::value_error, error.what());
  } catch (const std::runtime_error& error) {
    return failure(Status::device_error, error.what());
  } catch (const std::bad_alloc&) {
    return Status::out_of_memory;
  } catch (const std::length_error&) {
    return Status::out_of_memory;
  }
}
}

}  // namespace argpeak::web
