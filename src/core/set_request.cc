// Checks and plans a reduction with `over`, an argument that divides one axis into "sets" of
// elements and asks for a result for each set. `over` has one of five "forms": Blocks (pieces of
// equal length), Offsets (pieces between given bounds), Labels (a set number for each position),
// Ranges (given starts and stops) or Rolling (a window at each position). A "list" is one of the
// integer arrays that a form carries, such as the bounds or the labels.
#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <string_view>

#include "argpeak/errors.h"
#include "core/arithmetic.h"
#include "core/message.h"
#include "core/requests.h"

namespace argpeak::core {
namespace {

std::int64_t checked_length(const char* form, std::int64_t n) {
  if (n < 1) fail<ValueError>(form, " has n ", n, ", but must be at least 1");
  return n;
}

struct TooManySets : std::bad_alloc {
  const char* what() const noexcept override {
    return "labels or count ask for more sets than memory holds. Number the groups from 0, as "
           "np.unique(ids, return_inverse=True) does";
  }
};

void check_list(const char* name, const View& list) {
  if (!is_integer(list.dtype())) {
    fail<TypeError>(name, " has dtype ", list.dtype(), ", but must hold integers",
                    name == std::string_view("labels") ? "; pd.factorize numbers other keys" : "");
  }
  if (list.rank() != 1) fail<ValueError>(name, " has shape ", list.shape(), ", but must be 1-D");
  if (!list.memory().queue.is_host()) {
    fail<ValueError>(name, " is on '", list.memory().queue.device().name(),
                     "', but must be on the host, where it is checked");
  }
}

/// Checks that the positions in a list never decrease, and are from 0 to `length`. If `floors` is
/// given, each must also be at least its entry there, as a range's stop must be at least its start.
void check_positions(const char* name, const View& list, std::int64_t length,
                     const View* floors = nullptr) {
  // The lists are widened to int64 this many entries at a time, in small buffers on the stack.
  constexpr std::int64_t kBatch = 256;
  std::array<std::int64_t, kBatch> positions;
  std::array<std::int64_t, kBatch> least{};
  std::int64_t last = 0;
  for (std::int64_t first = 0; first < list.size(); first += kBatch) {
    const std::int64_t count = std::min(kBatch, list.size() - first);
    list_of(list).read(first, count, positions.data());
    if (floors != nullptr) list_of(*floors).read(first, count, least.data());
    for (std::int64_t i = 0; i < count; last = positions[i++]) {
      if (positions[i] >= last && positions[i] >= least[i] && positions[i] <= length) continue;
      fail<ValueError>(name, "[", first + i, "] is ", positions[i], ", but must be from ",
                       std::max(last, least[i]), " to ", length, ": ", name,
                       " never fall, and lie within the axis",
                       floors != nullptr ? " and from their starts on" : "");
    }
  }
}

std::int64_t count_of(const argpeak::Offsets& form, std::int64_t length) {
  check_list("bounds", form.bounds);
  check_positions("bounds", form.bounds, length);
  if (form.bounds.size() == 0) throw ValueError("bounds is empty, but m sets need m + 1 bounds");
  return form.bounds.size() - 1;
}

std::int64_t count_of(const Ranges& form, std::int64_t length) {
  check_list("starts", form.starts);
  check_list("stops", form.stops);
  if (form.starts.size() != form.stops.size()) {
    fail<ValueError>("starts has ", form.starts.size(), " entries and stops ", form.stops.size(),
                     ", but each set needs one of each");
  }
  check_positions("starts", form.starts, length);
  check_positions("stops", form.stops, length, &form.starts);
  return form.starts.size();
}

std::int64_t count_of(const Labels& form, std::int64_t length, LabelCheck when) {
  if (form.labels.rank() == 1 && form.labels.size() != length) {
    fail<ValueError>("labels has ", form.labels.size(),
                     " entries, but must have one for each of the ", length,
                     " positions along the axis");
  }
  if (form.count.value_or(0) < 0)
    fail<ValueError>("count is ", form.count.value_or(0), ", but must be at least 0");
  check_list("labels", form.labels);
  std::int64_t largest = -1;
  if (length > 0 && when == LabelCheck::now) {
    // Find the largest label with the library's own argmax, which uses vectors and threads. A plain
    // loop would take longer than the reduction that follows.
    std::int64_t place = 0;
    argmax(form.labels, MutableView(&place, {}));
    list_of(form.labels).read(place, 1, &largest);
    if (form.count && largest >= *form.count) refuse_labels_from(*form.count, list_of(form.labels));
  }
  // No machine has memory for the results of this many sets. A label so large is probably a raw
  // identifier, such as a hash, so the error tells the caller how to renumber the labels from 0.
  constexpr std::int64_t kTooManySets = std::int64_t{1} << 44;
  if (form.count.value_or(largest) >= kTooManySets) throw TooManySets();
  return form.count.value_or(std::max<std::int64_t>(largest + 1, 0));
}

}  // namespace

IntegerList list_of(const View& list) {
  return {static_cast<const std::byte*>(list.data()), list.dtype(), list.strides()[0], list.size()};
}

void refuse_labels_from(std::int64_t count, const IntegerList& labels) {
  for (std::int64_t place = 0, label = 0; place < labels.size; ++place) {
    labels.read(place, 1, &label);
    if (label >= count)
      fail<ValueError>("labels[", place, "] is ", label, ", but must be below count, ", count);
  }
}

LabelCheck label_check_for(const ReduceRequest& request) {
  const auto* form = std::get_if<Labels>(&request.options.over);
  if (form == nullptr || request.where != nullptr || side_count(request.returns) == 2)
    return LabelCheck::now;
  const std::int64_t count = form->count.value_or(0);
  const bool is_one_line = request.x->size() == form->labels.size();
  return is_one_line && count > 0 && count <= form->labels.size() ? LabelCheck::while_running
                                                                  : LabelCheck::now;
}

void IntegerList::read(std::int64_t first, std::int64_t count, std::int64_t* integers) const {
  const auto read_as = [&, from = data + first * stride, step = stride](auto zero) {
    using T = decltype(zero);
    const auto widened = [](T own) {
      const auto integer = static_cast<std::int64_t>(own);
      return std::is_same_v<T, std::uint64_t> && integer < 0 ? INT64_MAX : integer;
    };
    constexpr std::int64_t kWidth = sizeof(T);
    // If the list's entries are adjacent in memory, they are converted to int64 kBatch at a time,
    // which lets the compiler use vectors. Each batch also prefetches the entry kAhead places
    // further on, so that a long list does not wait for memory.
    constexpr std::int64_t kBatch = 8;
    constexpr std::int64_t kAhead = 1024;
    std::int64_t i = 0;
    for (; step == kWidth && i + kBatch <= count; i += kBatch) {
      __builtin_prefetch(from + (std::min(first + i + kAhead, size) - first) * kWidth);
      std::array<T, kBatch> batch;
      std::memcpy(batch.data(), from + i * kWidth, sizeof(batch));
#pragma GCC unroll 8
      for (std::int64_t j = 0; j < kBatch; ++j) integers[i + j] = widened(batch[j]);
    }
    for (; i < count; ++i) integers[i] = widened(load<T>(from + i * step));
  };
  with_width(size_of(dtype), [&](auto zero) {
    is_signed_integer(dtype) ? read_as(zero) : read_as(std::make_unsigned_t<decltype(zero)>{});
  });
}

std::size_t axis_of_sets(std::size_t rank, const Axes& axes) {
  if (axes.is_all() ? rank != 1 : axes.listed().size() != 1)
    fail<ValueError>("over cuts one axis, so axis must name one of x's ", rank);
  return axes.is_all() ? 0 : checked_axis(axes.listed()[0], rank);
}

std::int64_t count_sets(const Over& over, std::int64_t length, LabelCheck when) {
  if (const auto* form = std::get_if<Blocks>(&over))
    return divide_up(length, checked_length("Blocks", form->n));
  if (const auto* form = std::get_if<argpeak::Offsets>(&over)) return count_of(*form, length);
  if (const auto* form = std::get_if<Labels>(&over)) return count_of(*form, length, when);
  if (const auto* form = std::get_if<Ranges>(&over)) return count_of(*form, length);
  if (const auto* form = std::get_if<Rolling>(&over)) checked_length("Rolling", form->n);
  return length;
}

const View* list_in(const Over& over) {
  if (const auto* form = std::get_if<argpeak::Offsets>(&over)) return &form->bounds;
  if (const auto* form = std::get_if<Ranges>(&over)) return &form->starts;
  const auto* form = std::get_if<Labels>(&over);
  return form != nullptr ? &form->labels : nullptr;
}

SetPlan plan(const SetRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const ReduceOptions& options = request.options;
  const std::size_t cut = axis_of_sets(x.rank(), options.axes);
  SetPlan plan{request.input().buffers(outputs),
               request.returns,
               &request.input().key(request.order, options.nan, has_indices(request.returns)),
               options.ties,
               static_cast<SetForm>(options.over.index()),
               outputs[0]->shape()[cut]};
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    // If x has no elements, its strides have not been checked and may be anything. The loop then
    // gets steps of 0 instead.
    Loop loop = x.size() != 0 ? request.input().loop_along(axis) : Loop{x.shape()[axis], {}};
    Offsets& results = axis == cut ? plan.set_step : loop.step;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      results.output[i] = outputs[i]->strides()[axis];
    if (axis == cut) plan.along = loop.length > 1 ? loop : Loop{loop.length, {}};
    if (axis != cut && loop.length > 1) plan.lines.push_back(forwards(loop, plan.origin));
  }
  sort_and_merge(plan.lines);
  if (plan.set_count == 1) plan.set_step = {};

  if (const View* list = list_in(options.over)) plan.list = list_of(*list);
  plan.checks_labels = label_check_for(request) == LabelCheck::while_running;
  if (const auto* form = std::get_if<Ranges>(&options.over)) plan.stops = list_of(form->stops);
  if (side_count(request.returns) == 2)
    plan.opposite_key = &request.input().key(Order::max, options.nan, has_indices(request.returns));
  if (const auto* form = std::get_if<Blocks>(&options.over))
    plan.length = std::min(form->n, plan.along.length);
  if (const auto* form = std::get_if<Rolling>(&options.over)) {
    const std::int64_t after = form->center ? (form->n - 1) / 2 : 0;
    // A rolling window covers `before` elements before its own position and `after` elements after
    // it. No element is more than the axis length - 1 away, so each side is limited to that. The
    // results are the same, and a huge n cannot make plan.length huge.
    plan.before = std::min(form->n - 1 - after, plan.along.length - 1);
    plan.length = plan.before + 1 + std::min(after, plan.along.length - 1);
  }
  return plan;
}

}  // namespace argpeak::core
