// The machinery that parses a call. Each operation derives a struct from CallOf, with a field for
// each option, and lists those options in a table. A row of the table says how to convert a Python
// argument into its field.
//
// There are two kinds of caller. A user's call comes here directly if this module can read all its
// arguments, such as NumPy arrays. Any other goes through the "adapters": Python code that converts
// the arrays of other libraries, and then calls this module with a dict.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "arguments.h"
#include "outputs.h"

namespace argpeak::python {

/// The fields that the calls of all operations have. Each operation derives a struct from it and
/// adds its options.
struct Call {
  explicit Call(core::Returns results) : returns(results) {}

  nb::handle pair_type() const {
    return core::side_count(returns) == 2 ? classes().min_max : classes().values_and_indices;
  }

  template <typename Request>
  void run_request(const Request& request) {
    outputs.run(request, input, allocate);
  }

  Input input;
  core::Returns returns;
  bool gives_pair = false;
  Outputs outputs;
  /// A Python function that allocates with the input's own array library, or null. It is used for
  /// results and scratch memory on a GPU.
  nb::handle allocate;
};

struct Option {
  const char* name;
  void (*read)(const char* name, nb::handle value, Call& call);
  /// Tells whether a user's value can be read here without an adapter in Python. It is null if
  /// every value of this option can.
  bool (*is_plain)(nb::handle value);
};

struct Given {
  const Option* option;
  PyObject* value;
};

/// Who makes a call. Python's adapters always get a tuple of the results, and an exception for a
/// bad argument. A user gets the results in the form that the manual describes. If a user's
/// argument cannot be read, the call returns null, so that the adapters can try it or explain the
/// mistake.
enum class Caller : std::uint8_t { adapters, user };

struct Operation {
  /// Finds the option called `wanted`, and throws TypeError if the operation has none.
  const Option& option(std::string_view wanted) const;

  const char* name;
  std::vector<Option> options;
  nb::object (*call)(std::span<const Given> given, Caller caller);
};

/// Each of these lists a group of related operations. They are defined in reduce.cc, pool.cc,
/// select.cc, probabilities.cc and resize.cc.
std::vector<Operation> reductions();
std::vector<Operation> poolings();
std::vector<Operation> selections();
std::vector<Operation> probabilities();
std::vector<Operation> resizings();

/// The base class of the struct `Own` that holds one operation's arguments. `Own` must have a
/// static options(), which returns its table of options, and a run(), which does the work.
template <typename Own>
struct CallOf : Call {
  using Call::Call;

  template <auto kField>
  static Option option(const char* name, bool (*is_plain)(nb::handle) = nullptr) {
    const auto read = [](const char* own_name, nb::handle value, Call& call) {
      convert(own_name, value, static_cast<Own&>(call).*kField);
    };
    return {name, read, is_plain};
  }

  static Operation operation(const char* name) {
    std::vector<Option> options = Own::options();
    options.push_back(option<&Own::device>("device", is_none));
    options.push_back(option<&Call::outputs>("out", are_plain_outputs));
    options.push_back(option<&Call::allocate>("allocate"));
    return {name, options, call};
  }

 private:
  static nb::object call(std::span<const Given> given, Caller caller) {
    Own own;
    try {
      for (const auto& [row, value] : given) row->read(row->name, value, own);
      if (own.gives_pair) own.returns = core::Returns::values_and_indices;
      own.outputs.expect(core::output_count(own.returns));
    } catch (const std::invalid_argument&) {
      if (caller == Caller::user) return {};
      throw;
    }
    own.run();
    return caller == Caller::user ? own.outputs.for_user(own.pair_type()) : own.outputs.as_tuple();
  }
};

}  // namespace argpeak::python
