// Reductions and top-k: any shape, strides and axes, valid or not.
#include <algorithm>
#include <array>

#include "fuzz/choices.h"
#include "support/forms.h"
#include "support/select_reference.h"

namespace argpeak::test {
namespace {

/// The result's shape, or nothing if the axes must be refused.
std::optional<Dims> shape_after(const Dims& shape, const ReduceOptions& options) {
  const std::int64_t rank = std::ssize(shape);
  std::vector<bool> is_reduced(rank, options.axes.is_all());
  for (const std::int64_t axis : options.axes.listed()) {
    if (axis < -rank || axis >= rank || is_reduced[(axis + rank) % rank]) return std::nullopt;
    is_reduced[(axis + rank) % rank] = true;
  }
  Dims result;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (is_reduced[axis] && shape[axis] == 0) return std::nullopt;
    if (!is_reduced[axis] || options.keepdims) result.push_back(is_reduced[axis] ? 1 : shape[axis]);
  }
  return result;
}

std::int64_t any_axis(Choices& choose, std::int64_t rank) {
  return rank == 0 || choose.one_in(30) ? choose.huge(64) : choose.between(-rank, rank - 1);
}

void expect_any_form(Choices& choose, const View& x, ReduceOptions options, const Dims& shape) {
  std::optional<Guarded> mask;
  if (choose.one_in(3)) options.where = mask.emplace(any_mask(choose.random(), x.shape())).view();
  const Form form = choose.up_to(Form::argminmax);
  const Order order = form >= Form::minmax ? Order::max : choose.up_to(Order::absmin);
  const Choices::Output indices = choose.indices(shape, x.size() > 0 ? x.size() : 1 << 30);
  std::vector<Choices::Output> outputs;
  for (const bool is_index : which_hold_indices(form))
    outputs.push_back(is_index ? indices : Choices::Output{value_dtype(x.dtype(), order), shape});
  choose.expect_same(
      outputs, [&](const auto& out) { call_reference(form, order, x, out, options); },
      [&](const auto& out) { call(form, order, x, out, options); });
}

}  // namespace

void fuzz_reduction(Choices& choose) {
  const std::int64_t rank = choose.between(0, 6);
  const Guarded input = choose.input(choose.shape(rank));
  const View& x = input.view();
  Dims axes;
  for (std::int64_t i = choose.between(0, 3); i > 0; --i) axes.push_back(any_axis(choose, rank));
  const ReduceOptions options{choose.one_in(8) ? Axes::all() : Axes(axes), choose.one_in(2),
                              choose.up_to(Nan::omit), choose.up_to(Ties::last)};
  const std::optional<Dims> shape = shape_after(x.shape(), options);
  if (!shape) return require(is_refused([&] { argmax(x, options); }), "bad axes were accepted");
  expect_any_form(choose, x, options, *shape);
}

void fuzz_sets(Choices& choose) {
  const std::int64_t rank = choose.between(1, 4);
  const Guarded input = choose.input(choose.shape(rank));
  const View& x = input.view();
  const std::int64_t axis = choose.between(0, rank - 1);
  const std::int64_t length = x.shape()[axis];
  // The reference takes quadratic time on the last three forms.
  const auto form = static_cast<int>(choose.between(1, x.size() * length > 100'000 ? 3 : 6));
  const AnySets sets(choose.random(), form, length);
  ReduceOptions options{axis, choose.one_in(2), choose.up_to(Nan::omit), choose.up_to(Ties::last)};
  options.over = sets.over;
  if (choose.one_in(10)) {
    const std::int64_t bad = choose.huge(64);
    const std::array<std::int64_t, 2> bounds{0, bad};
    const std::vector<std::int64_t> labels(length, bad);
    options.over = form == 1 ? Over(Blocks{bad}) : Offsets{View(bounds.data(), 2)};
    if (form == 3) options.over = Labels{View(labels.data(), length), 7};
    const bool is_bad = form == 1   ? bad < 1
                        : form == 3 ? bad >= 7 && length > 0
                                    : bad < 0 || bad > length;
    return require(is_refused([&] { argmax(x, options); }) == is_bad, "sets were misjudged");
  }
  Dims shape = x.shape();
  shape[axis] = std::ssize(members_of(options.over, length));
  expect_any_form(choose, x, options, shape);
}

void fuzz_topk(Choices& choose) {
  const std::int64_t rank = choose.between(1, 4);
  const Guarded input = choose.input(choose.shape(rank));
  const View& x = input.view();
  TopKOptions options{any_axis(choose, rank), choose.up_to(Order::absmin), choose.up_to(Nan::omit),
                      choose.up_to(Ties::last)};
  if (options.axis < -rank || options.axis >= rank)
    return require(is_refused([&] { topk(x, 1, options); }), "a bad axis was accepted");
  options.axis = (options.axis + rank) % rank;
  const std::int64_t length = x.shape()[options.axis];
  const std::int64_t k =
      choose.one_in(8)
          ? choose.huge(64)
          : choose.between(0, std::min(length, std::int64_t{4} << choose.between(0, 12)));
  if (k < 0 || k > length)
    return require(is_refused([&] { topk(x, k, options); }), "a bad k was accepted");

  std::optional<Guarded> mask;
  if (choose.one_in(3)) options.where = mask.emplace(any_mask(choose.random(), x.shape())).view();
  Dims shape = x.shape();
  shape[options.axis] = k;
  choose.expect_same(
      {{value_dtype(x.dtype(), options.order), shape}, choose.indices(shape, length)},
      [&](const auto& out) { sort_and_cut(x, options, out[0], out[1]); },
      [&](const auto& out) { topk(x, k, out[0], out[1], options); });
}

}  // namespace argpeak::test
