#include "support/reference.h"

#include <cstring>

namespace argpeak::test {
namespace {

std::int64_t offset_of(const View& view, const Dims& at) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < at.size(); ++axis) offset += at[axis] * view.strides()[axis];
  return offset;
}

/// A number as a sign and a size. A float's size is its other bits, which grow with its magnitude.
struct Number {
  bool is_nan;
  bool is_negative;
  Bits size;
};

Number number_of(Bits bits, DType dtype, const Format& format) {
  if (dtype == DType::boolean) return {false, false, bits != 0 ? 1U : 0U};
  const bool is_negative = format.is_signed && (bits & format.sign) != 0;
  if (format.exponent == 0)
    return {false, is_negative, is_negative ? (0 - bits) & format.all : bits};
  const Bits size = bits & ~format.sign;
  return {size > format.exponent, is_negative, size};
}

bool is_below(const Number& a, const Number& b, bool zeros_differ) {
  if (a.size == 0 && b.size == 0 && !zeros_differ) return false;
  if (a.is_negative != b.is_negative) return a.is_negative;
  return a.is_negative ? a.size > b.size : a.size < b.size;
}

bool beats(const Number& a, const Number& b, Order order, bool zeros_differ) {
  if (a.is_nan || b.is_nan) return !b.is_nan;
  switch (order) {
    case Order::max:
      return is_below(b, a, zeros_differ);
    case Order::min:
      return is_below(a, b, zeros_differ);
    case Order::absmax:
      return a.size > b.size;
    default:
      return a.size < b.size;
  }
}

}  // namespace

Format::Format(DType dtype)
    : all(~Bits{0} >> (64 - 8 * size_of(dtype))),
      sign(all / 2 + 1),
      is_signed(magnitude_of(dtype) != dtype) {
  int mantissa_bits = 0;
  if (dtype == DType::float16) mantissa_bits = 10;
  if (dtype == DType::bfloat16) mantissa_bits = 7;
  if (dtype == DType::float32) mantissa_bits = 23;
  if (dtype == DType::float64) mantissa_bits = 52;
  if (mantissa_bits == 0) return;
  is_signed = true;
  exponent = (sign - 1) >> mantissa_bits << mantissa_bits;
  quiet = Bits{1} << (mantissa_bits - 1);
}

bool advance(Dims& at, const Dims& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (++at[axis] < shape[axis]) return true;
    at[axis] = 0;
  }
  return false;
}

Dims origin_of(const Dims& shape) {
  Dims origin = shape;
  for (std::int64_t& coordinate : origin) coordinate = 0;
  return origin;
}

Bits read(const View& view, const Dims& at) {
  Bits bits = 0;
  std::memcpy(&bits, static_cast<const char*>(view.data()) + offset_of(view, at),
              size_of(view.dtype()));
  return bits;
}

void write(const MutableView& view, const Dims& at, Bits bits) {
  std::memcpy(static_cast<char*>(view.data()) + offset_of(view, at), &bits, size_of(view.dtype()));
}

bool is_better(Bits a, Bits b, DType dtype, Order order) {
  const Format format(dtype);
  return beats(number_of(a, dtype, format), number_of(b, dtype, format), order, false);
}

Winner pick(const std::vector<Bits>& set, DType dtype, Order order, Nan nan, Ties ties) {
  const Format format(dtype);
  const Bits plain_nan = format.exponent | format.quiet;
  const bool reports_size =
      order == Order::absmax || order == Order::absmin || dtype == DType::boolean;
  Winner winner{-1, plain_nan, plain_nan};
  Number best{};
  Number best_alone{};
  for (std::size_t i = 0; i < set.size(); ++i) {
    const Number number = number_of(set[i], dtype, format);
    if (number.is_nan && nan == Nan::omit) continue;
    const Bits value = reports_size ? number.size : set[i];
    const bool is_first = winner.index < 0;
    if (is_first || beats(number, best_alone, order, true)) {
      best_alone = number;
      winner.value_alone = number.is_nan ? plain_nan : value;
    }
    if (is_first || (ties == Ties::first ? beats(number, best, order, false)
                                         : !beats(best, number, order, false))) {
      best = number;
      winner.index = static_cast<std::int64_t>(i);
      winner.value_with_index = value;
    }
  }
  return winner;
}

void reduce(const View& x, Order order, const ReduceOptions& options, const MutableView* values,
            const MutableView* indices) {
  const auto rank = static_cast<std::int64_t>(x.rank());
  std::vector<bool> is_reduced(x.rank(), options.axes.is_all());
  for (const std::int64_t axis : options.axes.listed()) is_reduced[(axis + rank) % rank] = true;
  Dims kept_shape = x.shape();
  Dims set_shape = x.shape();
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    (is_reduced[axis] ? kept_shape : set_shape)[axis] = 1;
  }

  const Dims& out_shape = (values != nullptr ? values : indices)->shape();
  Dims out_at = origin_of(out_shape);
  Dims kept_at = origin_of(kept_shape);
  std::vector<Bits> set;
  do {
    const View members(static_cast<const char*>(x.data()) + offset_of(x, kept_at), x.dtype(),
                       set_shape, x.strides());
    set.clear();
    Dims at = origin_of(set_shape);
    do {
      set.push_back(read(members, at));
    } while (advance(at, set_shape));

    const Winner winner = pick(set, x.dtype(), order, options.nan, options.ties);
    if (indices != nullptr) write(*indices, out_at, static_cast<Bits>(winner.index));
    if (values != nullptr) {
      write(*values, out_at, indices != nullptr ? winner.value_with_index : winner.value_alone);
    }
    advance(out_at, out_shape);
  } while (advance(kept_at, kept_shape));
}

}  // namespace argpeak::test
