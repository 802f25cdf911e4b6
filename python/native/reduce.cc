// The Python binding of the reductions: max, argmin, minmax and so on. The struct Reduce holds the
// arguments of one call, and options() maps the Python arguments' names to its fields. Usually the
// C++ library first makes a "plan", which says how to loop over the axes of the input x. A single
// row can skip that step, and is passed as a "run": an address, a length and a stride.
#include <algorithm>
#include <cstring>

#include "call.h"

namespace argpeak::python {
namespace {

using core::Returns;

struct Reduce : CallOf<Reduce>, ReduceOptions, core::InputFlags {
  Reduce() : CallOf(Returns::values) {}

  static std::vector<Option> options() {
    return {option<&Reduce::input>("x", is_plain_array),
            option<&Reduce::order>("order"),
            option<&Reduce::returns>("returns"),
            option<&Reduce::gives_pair>("return_indices"),
            option<&Reduce::axes>("axis"),
            option<&Reduce::keepdims>("keepdims"),
            option<&Reduce::where>("where", is_plain_array),
            option<&Reduce::over>("over", is_plain_over),
            option<&Reduce::nan>("nan"),
            option<&Reduce::ties>("ties"),
            option<&Reduce::index_dtype>("index_dtype"),
            option<&Reduce::is_time>("is_time"),
            option<&Reduce::where_hides>("where_hides")};
  }

  void run() {
    if (!run_without_plan())
      run_request(core::ReduceRequest{&input.view(), order, returns, *this, *this});
  }

  Order order = Order::max;

 private:
  /// Tries the shortcut for reducing a single row, and returns false if it does not apply. For a
  /// short row, or when this code is not in the cache, making a plan takes longer than reading the
  /// elements.
  bool run_without_plan() {
    const std::optional<api::Run> one = as_one_run();
    if (!one || !api::suits_reduce_run(*one, returns)) return false;
    std::optional<api::RunResults> found;
    const auto reduce = [&] { found = api::reduce_run(*one, order, returns); };
    one->length < kElementsWorthTheGil ? reduce() : run_without_gil(false, std::cref(reduce));
    if (!found) return false;
    for (std::size_t i = 0; i < core::output_count(returns); ++i) {
      const bool is_index = core::holds_indices(returns, i);
      add_result(is_index ? DType::int64 : core::value_dtype(one->dtype, order), (*found)[i]);
    }
    return true;
  }

  /// Describes x as a run, if the call qualifies for the shortcut. x must be a single row on the
  /// CPU that is reduced to one result, and options such as `nan`, `ties` and `out` must have their
  /// defaults. A `where` mask is allowed if it is one contiguous row of bools.
  std::optional<api::Run> as_one_run() const {
    const View& x = input.view();
    const bool has_defaults = over.index() == 0 && nan == Nan::propagate && ties == Ties::first &&
                              !index_dtype && !device && !is_time && !where_hides && !keepdims &&
                              !outputs.are_given();
    if (!has_defaults || !is_one_row(x, x.size())) return std::nullopt;
    const auto last = static_cast<std::int64_t>(x.rank()) - 1;
    if (!axes.is_all() && axes.listed() != Dims(-1) && axes.listed() != Dims(last))
      return std::nullopt;
    if (where && !(is_one_row(*where, x.size()) && where->rank() <= x.rank() &&
                   where->dtype() == DType::boolean && where->strides().back() == 1))
      return std::nullopt;
    return api::Run{x.data(), x.dtype(), x.size(), x.strides().back(),
                    where ? where->data() : nullptr};
  }

  static bool is_one_row(const View& view, std::int64_t length) {
    return view.memory().queue.is_host() && view.rank() > 0 && view.size() == length &&
           view.shape().back() == length;
  }

  void add_result(DType dtype, std::int64_t bits) {
    Dims shape = axes.is_all() ? Dims() : input.view().shape();
    if (!shape.empty()) shape.pop_back();
    if (shape.empty() && is_ndarray(input.array))
      return outputs.add(new_scalar(dtype, &bits, input.array));
    if (is_ndarray(input.array)) {
      const nb::object array = new_ndarray(dtype, shape, {}, input.array);
      std::memcpy(view_of_ndarray("out", array, true).data(), &bits, size_of(dtype));
      return outputs.add(array);
    }
    const Tensor result(dtype, shape);
    std::memcpy(result.data(), &bits, size_of(dtype));
    outputs.add(result, input);
  }
};

}  // namespace

std::vector<Operation> reductions() { return {Reduce::operation("reduce")}; }

}  // namespace argpeak::python
