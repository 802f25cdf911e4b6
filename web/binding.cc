// The WebAssembly module's entry point. It asks JavaScript for each field of a request by name, and
// gets a list of numbers, as package/spelling.ts makes them.
#include <emscripten/emscripten.h>

#include <array>
#include <cstdint>
#include <new>
#include <optional>
#include <string>

#include "api/devices.h"
#include "api/run.h"
#include "argpeak/argpeak.h"
#include "core/message.h"

// Returns 0 for a field that was left out. Names are literals, so each is decoded once.
// clang-format off
EM_JS(int, argpeak_fetch, (const char* name, double* numbers), {
  const field = Module.request[Module.names[name] || (Module.names[name] = UTF8ToString(name))];
  if (field) HEAPF64.set(field, numbers / 8);
  return field ? 1 : 0;
});
// clang-format on

namespace argpeak {
namespace {

enum class Command : std::uint8_t { reduce, pool, to_device, release, devices, describe, types };
enum class Status : std::uint8_t { done, type_error, value_error, device_error, out_of_memory };

/// One field at a time, and then the results.
std::array<double, 1024> numbers;
std::size_t place = 0;
/// The last error's message, or the last command's answer.
std::string text;

std::int64_t next() { return static_cast<std::int64_t>(numbers[place++]); }

template <typename T>
void take(T& field) {
  if constexpr (std::is_pointer_v<T>) {
    field = reinterpret_cast<T>(next());  // NOLINT(performance-no-int-to-ptr)
  } else {
    field = static_cast<T>(next());
  }
}

template <typename T>
T taken(T field = {}) {
  take(field);
  return field;
}

template <>
void take(Dims& field) {
  for (std::int64_t left = next(); left > 0; --left) field.push_back(next());
}
void take(Flag& field) { field = taken<bool>(); }
void take(Axes& field) { field = taken<Dims>(); }
void take(PerAxis& field) { field = taken<bool>() ? PerAxis(next()) : PerAxis(taken<Dims>()); }
void take(Device& field) { field = {taken<Backend>(), taken<int>()}; }

void take(Padding& field) {
  const auto form = taken<Padding::Form>();
  if (form != Padding::Form::listed) {
    field = form == Padding::Form::same ? Padding::same() : Padding::same_lower();
  } else if (taken<bool>()) {
    field = next();
  } else {
    const auto before = taken<Dims>();
    field = Padding::listed(before, taken<Dims>());
  }
}

template <typename T>
void take(std::optional<T>& field) {
  take(field.emplace());
}

/// A field that was left out keeps its default.
template <typename T>
void read(const char* name, T& field) {
  place = 0;
  if (argpeak_fetch(name, numbers.data()) != 0) take(field);
}

template <typename T>
T get(const char* name) {
  T field{};
  read(name, field);
  return field;
}

View input() {
  if (const auto* tensor = get<const Tensor*>("handle")) return *tensor;
  return {get<const void*>("address"), get<DType>("dtype"), get<Dims>("shape"),
          get<Dims>("strides")};
}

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

/// JavaScript's results are always in C order.
template <typename Request>
void run(const Request& request) {
  const core::Results results = check(request, {});
  std::array<std::optional<Tensor>, 2> tensors;
  std::array<const MutableView*, 2> outputs{};
  for (std::size_t i = 0; i < results.count; ++i)
    outputs[i] = &tensors[i].emplace(request.x->memory().queue, results.dtypes[i], results.shape);
  api::run(request, {outputs.data(), results.count});
  place = 0;
  for (std::size_t i = 0; i < results.count; ++i) reply(*tensors[i]);
}

void reduce(const View& x) {
  ReduceOptions options;
  read("axis", options.axes);
  read("keepdims", options.keepdims);
  read_rules(options);
  run(core::ReduceRequest{.x = &x,
                          .order = get<Order>("order"),
                          .returns = get<core::Returns>("returns"),
                          .options = options});
}

void pool(const View& x) {
  PoolOptions options;
  read("kernel", options.kernel);
  read("stride", options.stride);
  read("padding", options.padding);
  read("dilation", options.dilation);
  read("ceilMode", options.ceil_mode);
  read("layout", options.layout);
  read("index", options.index);
  read_rules(options);
  run(core::PoolRequest{.x = &x,
                        .order = get<Order>("order"),
                        .with_indices = get<bool>("returnIndices"),
                        .options = options});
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
      return reduce(input());
    case Command::pool:
      return pool(input());
    case Command::to_device:
      return copy_to_device(input());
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
  }
}
}

}  // namespace argpeak
