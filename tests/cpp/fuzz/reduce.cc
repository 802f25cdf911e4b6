// Reductions and top-k: any shape, strides and axes, valid or not.
#include <algorithm>
#include <array>

#include "fuzz/choices.h"
#include "support/select_reference.h"

namespace argpeak::test {
namespace {

using One = void (*)(const View&, const MutableView&, const ReduceOptions&);
using Two = void (*)(const View&, const MutableView&, const MutableView&, const ReduceOptions&);
constexpr std::array<One, 4> kValues = {max, min, absmax, absmin};
constexpr std::array<One, 4> kIndices = {argmax, argmin, argabsmax, argabsmin};
constexpr std::array<Two, 4> kBoth = {max_with_indices, min_with_indices, absmax_with_indices,
                                      absmin_with_indices};

DType value_dtype(const View& x, Order order) {
  return order >= Order::absmax ? magnitude_of(x.dtype()) : x.dtype();
}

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

  const Order order = choose.up_to(Order::absmin);
  const auto which = static_cast<std::size_t>(order);
  const Choices::Output values{value_dtype(x, order), *shape};
  const Choices::Output indices = choose.indices(*shape, x.size() > 0 ? x.size() : 1 << 30);
  switch (choose.between(0, 4)) {
    case 0:
      return choose.expect_same(
          {values}, [&](const auto& out) { reduce(x, order, options, &out[0], nullptr); },
          [&](const auto& out) { kValues[which](x, out[0], options); });
    case 1:
      return choose.expect_same(
          {indices}, [&](const auto& out) { reduce(x, order, options, nullptr, &out[0]); },
          [&](const auto& out) { kIndices[which](x, out[0], options); });
    case 2:
      return choose.expect_same(
          {values, indices}, [&](const auto& out) { reduce(x, order, options, &out[0], &out[1]); },
          [&](const auto& out) { kBoth[which](x, out[0], out[1], options); });
    case 3:
      return choose.expect_same(
          {{x.dtype(), *shape}, {x.dtype(), *shape}},
          [&](const auto& out) {
            reduce(x, Order::min, options, &out[0], nullptr);
            reduce(x, Order::max, options, &out[1], nullptr);
          },
          [&](const auto& out) { minmax(x, out[0], out[1], options); });
    default:
      return choose.expect_same(
          {indices, indices},
          [&](const auto& out) {
            reduce(x, Order::min, options, nullptr, &out[0]);
            reduce(x, Order::max, options, nullptr, &out[1]);
          },
          [&](const auto& out) { argminmax(x, out[0], out[1], options); });
  }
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

  Dims shape = x.shape();
  shape[options.axis] = k;
  choose.expect_same(
      {{value_dtype(x, options.order), shape}, choose.indices(shape, length)},
      [&](const auto& out) { sort_and_cut(x, options, out[0], out[1]); },
      [&](const auto& out) { topk(x, k, out[0], out[1], options); });
}

}  // namespace argpeak::test
