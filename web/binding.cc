// The C functions that the WebAssembly module exports, which package/argpeak.d.ts declares for
// TypeScript. JavaScript writes a call's arguments into memory as an array of doubles (the
// request), and calls argpeak_perform(). It then reads where the results are from argpeak_reply(),
// or an error's message from argpeak_text().
#include <emscripten/emscripten.h>

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>

#include "describer.h"
#include "operations.h"

namespace argpeak::web {
namespace {

enum class Status : std::uint8_t { done, type_error, value_error, device_error, out_of_memory };

Status failure(Status status, const char* message) {
  text = message;
  return status;
}

}  // namespace

extern "C" {

EMSCRIPTEN_KEEPALIVE const double* argpeak_reply() { return reply.data(); }
EMSCRIPTEN_KEEPALIVE const char* argpeak_text() { return text.c_str(); }
EMSCRIPTEN_KEEPALIVE void argpeak_release(const Tensor* handle) { delete handle; }

/// Lists the back ends, the element types and each operation's arguments as JSON, which JavaScript
/// then fetches with argpeak_text(). `Description` in package/native.ts gives the JSON's form.
EMSCRIPTEN_KEEPALIVE void argpeak_describe() {
  text = core::message(R"({"backends":)", json_array_of(core::kNames<Backend>), R"(,"types":[)");
  for (const detail::TypeInfo& type : detail::kTypes) {
    append_item(text, core::message(R"({"name":")", type.name, R"(","width":)", type.width,
                                    R"(,"typeClass":)", static_cast<int>(type.type_class), "}"));
  }
  text += R"(],"operations":{)";
  for (const Operation& operation : operations())
    append_item(text, core::message("\"", operation.name, "\":", operation.describe()));
  text += "}}";
}

EMSCRIPTEN_KEEPALIVE Status argpeak_perform(std::size_t operation, const double* request,
                                            bool need_handles) {
  try {
    Results results(need_handles);
    operations()[operation].perform(request, results);
    results.write_reply();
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
