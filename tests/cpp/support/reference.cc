#include "support/reference.h"

#include <algorithm>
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
  return {format.is_nan(bits), is_negative, size};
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

Bits value_of_nothing(DType dtype, Order order) {
  const Format format(dtype);
  if (format.exponent != 0) return format.plain_nan;
  if (dtype == DType::boolean) return order == Order::min || order == Order::absmin ? 1 : 0;
  if (order >= Order::absmax) return order == Order::absmax ? 0 : format.all;
  const Bits lowest = format.is_signed ? format.sign : 0;
  return order == Order::max ? lowest : (lowest - 1) & format.all;
}

std::int64_t integer_at(const View& list, std::int64_t place) {
  const Format format(list.dtype());
  const Bits bits = read(list, place);
  return static_cast<std::int64_t>(format.is_signed ? (bits ^ format.sign) - format.sign : bits);
}

/// One set's elements that compete, and their indices.
struct Contest {
  void enter(const View& x, const ReduceOptions& options, const Dims& at, std::int64_t index) {
    if (!is_allowed(options.where, at)) return;
    elements.push_back(read(x, at));
    indices.push_back(index);
  }

  std::vector<Bits> elements;
  std::vector<std::int64_t> indices;
};

}  // namespace

Format::Format(DType dtype)
    : all(~Bits{0} >> (64 - 8 * size_of(dtype))),
      sign(all / 2 + 1),
      is_signed(magnitude_of(dtype) != dtype) {
  int mantissa_bits = 0;
  if (dtype == DType::float8_e5m2) mantissa_bits = 2;
  if (dtype == DType::float8_e4m3fn) mantissa_bits = 3;
  if (dtype == DType::float16) mantissa_bits = 10;
  if (dtype == DType::bfloat16) mantissa_bits = 7;
  if (dtype == DType::float32) mantissa_bits = 23;
  if (dtype == DType::float64) mantissa_bits = 52;
  if (mantissa_bits == 0) return;
  is_signed = true;
  exponent = (sign - 1) >> mantissa_bits << mantissa_bits;
  quiet = Bits{1} << (mantissa_bits - 1);
  highest = dtype == DType::float8_e4m3fn ? 0x7E : exponent;
  plain_nan = dtype == DType::float8_e4m3fn ? 0x7F : exponent | quiet;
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
  const Bits plain_nan = format.plain_nan;
  const bool reports_size =
      order == Order::absmax || order == Order::absmin || dtype == DType::boolean;
  const Bits nothing = value_of_nothing(dtype, order);
  Winner winner{-1, nothing, nothing};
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

Bits worst_result(DType dtype, Order order) {
  const Format format(dtype);
  if (format.exponent == 0) return pick({}, dtype, order, Nan::propagate, Ties::first).value_alone;
  if (order == Order::absmax) return 0;
  return format.highest | (order == Order::max ? format.sign : 0);
}

bool is_allowed(const std::optional<View>& where, const Dims& at) {
  if (!where) return true;
  Dims own = where->shape();
  for (std::size_t i = 0; i < own.size(); ++i)
    own[i] = own[i] == 1 ? 0 : at[at.size() - own.size() + i];
  return read(*where, own) != 0;
}

std::vector<std::vector<std::int64_t>> members_of(const Over& over, std::int64_t length) {
  std::vector<std::vector<std::int64_t>> sets;
  const auto add = [&](std::int64_t begin, std::int64_t end) {
    sets.emplace_back();
    for (std::int64_t i = std::max<std::int64_t>(begin, 0); i < std::min(end, length); ++i)
      sets.back().push_back(i);
  };
  if (const auto* form = std::get_if<Blocks>(&over)) {
    const std::int64_t n = std::min(form->n, length);
    for (std::int64_t i = 0; i < length; i += n) add(i, i + n);
  } else if (const auto* offsets = std::get_if<Offsets>(&over)) {
    for (std::int64_t i = 1; i < offsets->bounds.size(); ++i)
      add(integer_at(offsets->bounds, i - 1), integer_at(offsets->bounds, i));
  } else if (const auto* labels = std::get_if<Labels>(&over)) {
    sets.resize(labels->count.value_or(0));
    for (std::int64_t i = 0; i < length; ++i) {
      const std::int64_t label = integer_at(labels->labels, i);
      if (label >= std::ssize(sets)) sets.resize(label + 1);
      if (label >= 0) sets[label].push_back(i);
    }
  } else if (const auto* ranges = std::get_if<Ranges>(&over)) {
    for (std::int64_t i = 0; i < ranges->starts.size(); ++i)
      add(integer_at(ranges->starts, i), integer_at(ranges->stops, i));
  } else if (const auto* rolling = std::get_if<Rolling>(&over)) {
    const std::int64_t n = rolling->n;
    for (std::int64_t i = 0; i < length; ++i)
      rolling->center ? add(i - n / 2, i + (n - 1) / 2 + 1) : add(i - n + 1, i + 1);
  } else {
    for (std::int64_t i = 0; i < length; ++i) add(0, i + 1);
  }
  return sets;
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
  const bool has_sets = options.over.index() != 0;
  const auto cut = std::find(is_reduced.begin(), is_reduced.end(), true) - is_reduced.begin();
  std::vector<std::vector<std::int64_t>> sets;
  if (has_sets) {
    sets = members_of(options.over, x.shape()[cut]);
    kept_shape[cut] = std::ssize(sets);
  }

  const Dims& out_shape = (values != nullptr ? values : indices)->shape();
  Dims out_at = origin_of(out_shape);
  Dims kept_at = origin_of(kept_shape);
  Contest contest;
  do {
    contest.elements.clear();
    contest.indices.clear();
    Dims at = kept_at;
    if (has_sets) {
      for (const std::int64_t position : sets[kept_at[cut]])
        contest.enter(x, options, at, at[cut] = position);
    } else {
      Dims within = origin_of(set_shape);
      std::int64_t index = 0;
      do {
        for (std::size_t axis = 0; axis < x.rank(); ++axis) at[axis] = kept_at[axis] + within[axis];
        contest.enter(x, options, at, index++);
      } while (advance(within, set_shape));
    }

    const Winner winner = pick(contest.elements, x.dtype(), order, options.nan, options.ties);
    if (indices != nullptr)
      write(*indices, out_at, winner.index < 0 ? ~Bits{0} : contest.indices[winner.index]);
    if (values != nullptr) {
      write(*values, out_at, indices != nullptr ? winner.value_with_index : winner.value_alone);
    }
    advance(out_at, out_shape);
  } while (advance(kept_at, kept_shape));
}

}  // namespace argpeak::test
