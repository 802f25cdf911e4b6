// The WebAssembly module's entry point. Arguments and results cross as a list of numbers, in the
// order that package/index.ts writes and reads them.
#include <emscripten/emscripten.h>

#include <array>
#include <cstdint>
#include <new>
#include <optional>
#include <string>

#include "api/run.h"
#include "api/transfer.h"
#include "argpeak/argpeak.h"

namespace argpeak {
namespace {

enum class Command : std::uint8_t { reduce, pool, to_device, release, devices, describe };
enum class Status : std::uint8_t { done, type_error, value_error, device_error, out_of_memory };

std::array<double, 1024> numbers;
/// The last error's message, or the last command's answer.
std::string text;

class Message {
 public:
  template <typename T = std::int64_t>
  T next() {
    return static_cast<T>(static_cast<std::int64_t>(numbers[read_++]));
  }

  template <typename T>
  T* pointer() {
    return reinterpret_cast<T*>(next<std::uintptr_t>());  // NOLINT(performance-no-int-to-ptr)
  }

  Dims list() {
    Dims entries;
    for (std::int64_t left = next(); left > 0; --left) entries.push_back(next());
    return entries;
  }

  PerAxis per_axis() { return next<bool>() ? PerAxis(next()) : PerAxis(list()); }

  std::optional<Device> device() {
    if (!next<bool>()) return std::nullopt;
    return Device{next<Backend>(), next<int>()};
  }

  View view() {
    if (next<bool>()) return *pointer<const Tensor>();
    return {pointer<const void>(), next<DType>(), list(), list()};
  }

  template <typename Options>
  void read_rules(Options& options) {
    options.nan = next<Nan>();
    options.ties = next<Ties>();
    if (next<bool>()) options.index_dtype = next<DType>();
    options.device = device();
  }

  /// The receiver releases the tensor.
  void reply(const Tensor& tensor) {
    const Device where = tensor.memory().queue.device();
    write(reinterpret_cast<std::uintptr_t>(new Tensor(tensor)));
    write(reinterpret_cast<std::uintptr_t>(tensor.data()));
    write(static_cast<std::int64_t>(where.backend()));
    write(static_cast<std::int64_t>(tensor.dtype()));
    write(static_cast<std::int64_t>(tensor.rank()));
    for (const std::int64_t length : tensor.shape()) write(length);
  }

 private:
  void write(std::int64_t number) { numbers[written_++] = static_cast<double>(number); }

  std::size_t read_ = 0;
  std::size_t written_ = 0;
};

/// JavaScript's results are always in C order.
template <typename Operation>
void run(const Operation& operation, Message& message) {
  std::array<std::optional<Tensor>, 2> results;
  std::array<const MutableView*, 2> outputs{};
  for (std::size_t i = 0; i < operation.output_count(); ++i) {
    outputs[i] = &results[i].emplace(operation.input().memory().queue, operation.dtype(i),
                                     operation.shape());
  }
  api::run(operation, {outputs.data(), operation.output_count()});
  for (const std::optional<Tensor>& result : results) {
    if (result) message.reply(*result);
  }
}

void reduce(Message& message) {
  const View x = message.view();
  const auto order = message.next<Order>();
  const auto returns = message.next<core::Returns>();
  ReduceOptions options{.axes = message.next<bool>() ? Axes(message.list()) : Axes::all(),
                        .keepdims = message.next<bool>()};
  message.read_rules(options);
  run(core::Reduction(x, order, returns, options, {}), message);
}

Padding padding(Message& message) {
  const auto form = message.next<Padding::Form>();
  if (form == Padding::Form::same) return Padding::same();
  if (form == Padding::Form::same_lower) return Padding::same_lower();
  if (message.next<bool>()) return message.next();
  const Dims before = message.list();
  return Padding::listed(before, message.list());
}

void pool(Message& message) {
  const View x = message.view();
  const auto order = message.next<Order>();
  const bool with_indices = message.next<bool>();
  PoolOptions options{.kernel = message.per_axis(),
                      .stride = message.per_axis(),
                      .padding = padding(message),
                      .dilation = message.per_axis(),
                      .ceil_mode = message.next<bool>(),
                      .layout = message.next<Layout>(),
                      .index = message.next<Index>()};
  message.read_rules(options);
  run(core::Pooling(x, order, with_indices, options, {}), message);
}

void copy_to_device(Message& message) {
  const View x = message.view();
  const Tensor copy(Queue(message.device().value_or(Device())), x.dtype(), x.shape());
  api::copy(x, copy);
  message.reply(copy);
}

void perform(Command command) {
  Message message;
  switch (command) {
    case Command::reduce:
      return reduce(message);
    case Command::pool:
      return pool(message);
    case Command::to_device:
      return copy_to_device(message);
    case Command::release:
      delete message.pointer<Tensor>();
      return;
    case Command::devices:
      text.clear();
      for (const Device& device : devices()) text += (text.empty() ? "" : " ") + device.name();
      return;
    case Command::describe:
      const Queue queue(message.device().value_or(Device()));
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
