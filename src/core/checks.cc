// The argument checks that every operation shares, and their error messages. checks.h says what
// each function requires.
#include "core/checks.h"

#include "argpeak/errors.h"
#include "core/arithmetic.h"
#include "core/choices.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/message.h"

namespace argpeak::core {

const char* output_name(Outputs outputs, std::size_t i) {
  if (outputs.size() == 1) return "out";
  return i == 0 ? "out[0]" : "out[1]";
}

void check_rules(Nan nan, Ties ties) {
  check_choice("nan", nan);
  check_choice("ties", ties);
}

void fail_choice(const char* argument, std::span<const char* const> names, std::string_view given) {
  std::string allowed;
  for (const char* name : names)
    allowed += message(allowed.empty() ? "'" : name == names.back() ? " or '" : ", '", name, "'");
  fail<ValueError>(argument, " must be ", allowed, ", not ", given);
}

std::size_t checked_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (rank == 0) fail<AxisError>("axis ", axis, " is out of bounds: x has no axes");
  if (axis < -count || axis >= count) {
    fail<AxisError>("axis ", axis, " is out of bounds for x of rank ", rank, ": it must be from ",
                    -count, " to ", count - 1);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::int64_t checked_k(std::int64_t k, std::int64_t least, std::int64_t length,
                       std::optional<std::size_t> axis) {
  if (k < least || k > length) {
    fail<ValueError>("k is ", k, ", but must be from ", least, " to ", length,
                     axis ? message(", the length of axis ", *axis) : ", the size of x");
  }
  return k;
}

void check_index_dtype(const char* argument, DType dtype, std::int64_t largest,
                       bool may_be_missing) {
  if (!is_integer(dtype)) {
    fail<TypeError>(argument, " is ", dtype, ", but indices need an integer type");
  }
  const bool is_signed = is_signed_integer(dtype);
  const bool reserves_all_ones = may_be_missing && !is_signed;
  const auto ones = static_cast<std::uint64_t>(all_ones(size_of(dtype)));
  const std::uint64_t limit = (is_signed ? ones / 2 : ones) - (reserves_all_ones ? 1 : 0);
  if (largest > 0 && static_cast<std::uint64_t>(largest) > limit) {
    fail<ValueError>(argument, " is ", dtype, ", which holds indices up to ", limit,
                     reserves_all_ones ? " beside the mark for no winner" : "",
                     ", but they can reach ", largest, ": use a wider type");
  }
}

void check_device(const std::optional<Device>& device, const View& x) {
  const Queue& queue = x.memory().queue;
  if (device && !queue.is_host() && *device != queue.device()) {
    fail<ValueError>("device is '", device->name(), "', but the input is on '",
                     queue.device().name(),
                     "': leave device out, or move the input with to_device()");
  }
}

void check_is_with(const View& x, const char* name, const View& view) {
  const Queue& own = view.memory().queue;
  const Queue& wanted = x.memory().queue;
  if (own.device() != wanted.device()) {
    fail<ValueError>(name, " is on '", own.device().name(), "', but must be with the input, on '",
                     wanted.device().name(), "'");
  }
  if (own.handle() != wanted.handle())
    fail<ValueError>(name, " must be on the same queue or stream as the input");
}

Dims Results::strides(const View& x, std::size_t result) const {
  return follow_input ? strides_like(x, shape, size_of(dtypes[result])) : Dims();
}

void Results::add_indices(const View& x, std::optional<DType> requested, std::int64_t largest,
                          bool may_be_missing, Outputs outputs) {
  if (!requested && outputs.empty()) return add_values(x, DType::int64, outputs);
  const DType dtype = requested ? *requested : outputs[count]->dtype();
  check_index_dtype(requested ? "index_dtype" : output_name(outputs, count), dtype, largest,
                    may_be_missing);
  add_values(x, dtype, outputs);
}

void Results::add_values(const View& x, DType dtype, Outputs outputs) {
  count_elements(shape, size_of(dtype));
  const std::size_t i = count++;
  dtypes[i] = dtype;
  if (outputs.empty()) return;
  const char* name = output_name(outputs, i);
  const MutableView& out = *outputs[i];
  check_is_with(x, name, out);
  if (out.shape() != shape) {
    fail<ValueError>(name, " has shape ", out.shape(), ", but the result has shape ", shape);
  }
  if (out.dtype() != dtype) {
    fail<TypeError>(name, " has dtype ", out.dtype(), ", but the result has dtype ", dtype);
  }
  if (may_overlap_itself(out)) {
    fail<ValueError>(name, " has strides ", out.strides(),
                     ", so its elements overlap each other: each needs memory of its own");
  }
  if (i == 1 && may_overlap(out, *outputs[0])) {
    fail<ValueError>("out[1] overlaps out[0]: each needs memory of its own");
  }
}

void check_apart(Outputs outputs, const char* input_name, const View& input) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (may_overlap(*outputs[i], input)) {
      fail<ValueError>(output_name(outputs, i), " overlaps ", input_name,
                       ": it needs memory of its own");
    }
  }
}

}  // namespace argpeak::core
