// Checks and copies a sampling setting, such as the temperature, which the caller gives as one
// number or as an array with a number for each row of logits. The code calls a row of logits a set.
// per_set.h describes the classes.
#include "core/per_set.h"

#include <cmath>
#include <optional>

#include "argpeak/errors.h"
#include "core/doubles.h"
#include "core/dtype.h"
#include "core/message.h"

namespace argpeak::core {
namespace {

void check_value(double value, const SettingRule& rule, const Dims& shape, std::int64_t position) {
  if (value >= rule.least && value <= rule.most && (!rule.is_whole || value == std::floor(value)))
    return;
  fail<ValueError>(rule.name, subscript_of(shape, position), " is ", value, ", but must be ",
                   rule.allowed);
}

/// Broadcasts a setting's array, of shape `shape`, against the result's shape. For each axis of
/// `shapes.sets`, it returns how many entries of the array (in C order) one step along that axis
/// skips, which is 0 where the array is broadcast. Returns nothing if the array does not broadcast,
/// or if it would give one row several values.
std::optional<Dims> steps_when_broadcast(const Dims& shape, const SettingShapes& shapes) {
  const std::size_t result_rank = shapes.sets.size() + (shapes.result_has_axis ? 1 : 0);
  if (shape.size() > result_rank) return std::nullopt;
  Dims steps = shapes.sets;
  std::fill(steps.begin(), steps.end(), 0);
  std::int64_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    const std::size_t in_result = axis + result_rank - shape.size();
    if (shapes.result_has_axis && in_result == shapes.axis) return std::nullopt;
    const std::size_t in_sets = in_result - (shapes.result_has_axis && in_result > shapes.axis);
    if (shape[axis] != shapes.sets[in_sets]) return std::nullopt;
    steps[in_sets] = step;
    step *= shape[axis];
  }
  return steps;
}

}  // namespace

SetLayout::SetLayout(const Dims& sets, const Dims& strides) {
  for (std::size_t axis = sets.size(); axis-- > 0;) {
    if (sets[axis] > 1) append_merging(loops_, {sets[axis], {strides[axis]}});
  }
}

SetValues::SetValues(const Setting& setting, const SettingRule& rule, const SettingShapes& shapes)
    : common_(setting.number().value_or(rule.absent)) {
  const View* const array = setting.array();
  if (array == nullptr) {
    check_value(common_, rule, {}, 0);
    return;
  }
  if (!array->memory().queue.is_host()) fail<ValueError>(rule.name, " must be on the host");
  if (array->dtype() == DType::boolean)
    fail<TypeError>(rule.name, " has dtype bool, but must hold numbers");
  std::optional<Dims> steps = steps_when_broadcast(array->shape(), shapes);
  // A result with k entries for each row has one more axis than `shapes.sets`. The array may be
  // shaped for either: for a result of shape (batch, k), both (batch, 1) and (batch) are accepted.
  // The second is what sample() takes, so that one array can serve both calls.
  const std::optional<Dims> by_sets = steps_when_broadcast(array->shape(), {shapes.sets, false, 0});
  if (steps && by_sets && *steps != *by_sets) {
    fail<ValueError>(rule.name, " has shape ", array->shape(),
                     ", which is ambiguous: it could follow the axes of the rows or of the result. "
                     "Give it one number for each row of logits: shape ",
                     shapes.sets);
  }
  if (!steps) steps = by_sets;
  if (!steps) {
    fail<ValueError>(rule.name, " has shape ", array->shape(),
                     ", but must be one number, or have one for each row of logits: shape ",
                     shapes.sets);
  }
  layout_ = SetLayout(shapes.sets, *steps);
  entries_.resize(array->size());
  const Loops loops = loops_over(*array);
  Odometer each(loops, {}, 0);
  for (std::int64_t i = 0; i < array->size(); ++i, each.advance()) {
    const std::byte* const entry =
        static_cast<const std::byte*>(array->data()) + each.offsets().input;
    read_doubles(array->dtype(), entry, 0, 1, &entries_[i]);
    check_value(entries_[i], rule, array->shape(), i);
  }
}

std::string subscript_of(const Dims& shape, std::int64_t flat_position) {
  std::string text;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    text = message(axis == 0 ? "[" : ", ", flat_position % shape[axis], text);
    flat_position /= shape[axis];
  }
  return shape.empty() ? text : text + "]";
}

Loops loops_over(const View& array) {
  Loops loops;
  for (std::size_t axis = array.rank(); axis-- > 0;)
    loops.push_back({array.shape()[axis], {array.strides()[axis]}});
  return loops;
}

}  // namespace argpeak::core
