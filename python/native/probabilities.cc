// The Python bindings of most_likely, log_probabilities and sample. Each struct holds the arguments
// of one call. Its options() maps the Python arguments' names to its fields, and its run() passes
// them to the C++ library.
#include <nanobind/stl/vector.h>

#include "argpeak/errors.h"
#include "call.h"
#include "tensors.h"

namespace argpeak::python {
namespace {

using core::Returns;

struct MostLikely : CallOf<MostLikely>, LikelyOptions, core::InputFlags {
  MostLikely() : CallOf(Returns::values_and_indices) {}

  static nb::handle pair_type() { return classes().probabilities_and_indices; }

  static std::vector<Option> options() {
    return {option<&MostLikely::input>("logits", is_plain_array),
            option<&MostLikely::axis>("axis"),
            option<&MostLikely::k>("k"),
            option<&MostLikely::temperature>("temperature", is_plain_setting),
            option<&MostLikely::log>("log"),
            option<&MostLikely::where>("where", is_plain_array),
            option<&MostLikely::ties>("ties"),
            option<&MostLikely::index_dtype>("index_dtype"),
            option<&MostLikely::where_hides>("where_hides")};
  }

  void run() { run_request(core::LikelyRequest{&input.view(), *this, *this}); }
};

struct LogProbabilities : CallOf<LogProbabilities>, LogProbabilityOptions, core::InputFlags {
  LogProbabilities() : CallOf(Returns::values) {}

  static nb::handle pair_type() { return classes().values_and_ranks; }

  static std::vector<Option> options() {
    return {option<&LogProbabilities::input>("logits", is_plain_array),
            option<&LogProbabilities::indices>("indices", is_plain_array),
            option<&LogProbabilities::axis>("axis"),
            option<&LogProbabilities::temperature>("temperature", is_plain_setting),
            option<&LogProbabilities::where>("where", is_plain_array),
            option<&LogProbabilities::gives_pair>("return_ranks"),
            option<&LogProbabilities::index_dtype>("index_dtype"),
            option<&LogProbabilities::where_hides>("where_hides")};
  }

  void run() {
    run_request(
        core::LogProbabilityRequest{&input.view(), &indices.view(), gives_pair, *this, *this});
  }

  Input indices;
};

struct Sample : CallOf<Sample>, SampleOptions, core::InputFlags {
  Sample() : CallOf(Returns::indices) {}

  static std::vector<Option> options() {
    return {option<&Sample::input>("logits", is_plain_array),
            option<&Sample::axis>("axis"),
            option<&Sample::temperature>("temperature", is_plain_setting),
            option<&Sample::top_k>("top_k", is_plain_setting),
            option<&Sample::top_p>("top_p", is_plain_setting),
            option<&Sample::min_p>("min_p", is_plain_setting),
            option<&Sample::where>("where", is_plain_array),
            option<&Sample::rng>("rng"),
            option<&Sample::uniform>("uniform", is_plain_array),
            option<&Sample::check>("check"),
            option<&Sample::index_dtype>("index_dtype"),
            option<&Sample::where_hides>("where_hides"),
            option<&Sample::is_exported_tensor>("is_exported_tensor")};
  }

  void run() {
    if (uniform && rng.is_valid()) throw ValueError("rng and uniform are both given: pass one");
    core::SampleRequest request{&input.view(), nullptr, *this, *this};
    nb::object drawn;
    if (!uniform) {
      const Dims shape = core::check(request, outputs.views()).shape;
      drawn = classes().draw_uniform(std::vector(shape.begin(), shape.end()),
                                     rng.is_valid() ? rng : nb::handle(Py_None),
                                     is_exported_tensor || is_tensor(input.array));
    }
    const View numbers = uniform ? *uniform : view_of("uniform", drawn);
    request.uniform = &numbers;
    run_request(request);
  }

  nb::handle rng;
  std::optional<View> uniform;
  bool is_exported_tensor = false;
};

}  // namespace

std::vector<Operation> probabilities() {
  return {MostLikely::operation("most_likely"), LogProbabilities::operation("log_probabilities"),
          Sample::operation("sample")};
}

}  // namespace argpeak::python
