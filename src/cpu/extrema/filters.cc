// The filters that drop local maxima by the options `border`, `distance` and `k`. The filter for
// `prominence` is in prominence.cc.
//
// A "field" is the line, plane or volume that is being searched (field.h). It has a bitmap with a
// bit set for each maximum, and a filter drops a maximum by clearing its bit. A "place" is the
// index of a bit. Maxima are compared by their "keys", which are integers that are larger for
// better elements (core/key.h).
#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "cpu/extrema/field.h"
#include "cpu/keys/encode.h"
#include "cpu/keys/shortlist.h"

namespace argpeak::cpu {
namespace {

/// Calls visit(place, key) for each maximum, in C order.
template <typename T, typename Visit>
void for_each_maximum(const Field& field, const Visit& visit) {
  const core::ScalarKey<T> keys(*field.plan.key);
  const core::KeyKind kind = field.plan.key->kind;
  const std::int64_t step = field.plan.field[2].step.input;
  field.for_each_row([&](std::int64_t z, std::int64_t y) {
    const std::int64_t row = field.row_at(z, y);
    const std::byte* elements = field.element(z, y, 0);
    field.maxima.for_each({row, row + field.width}, true, [&](std::int64_t place) {
      visit(place, WideKey<T>{keys.encode(kind, core::load<T>(elements + (place - row) * step))});
    });
  });
}

/// Keeps the maximum at `place`, and drops all others that are less than `distance` from it along
/// every axis, by clearing a box of bits around it. The maxima that are kept lie at least
/// `distance` apart, so each bit is in only a few such boxes. Clearing all the boxes therefore
/// takes time in proportion to the field's size, however large `distance` is.
void clear_around(Field& field, std::int64_t place) {
  const auto [z, y, x] = field.point_at(place);
  const std::int64_t reach = field.plan.distance - 1;
  const core::Range near{std::max<std::int64_t>(x - reach, 0),
                         std::min(x + reach + 1, field.width)};
  field.for_each_row_near(z, y, reach, [&](std::int64_t i, std::int64_t j) {
    field.maxima.clear({field.row_at(i, j) + near.begin, field.row_at(i, j) + near.end});
  });
  field.maxima.set(place);
}

/// The filter for `distance`. It goes through the field's `count` maxima from the best down, and
/// each one that has not been dropped yet drops those near it. That needs the maxima in sorted
/// order. To sort fewer, a large number of maxima is taken in three rounds: about the best 16th,
/// then the rest of the best quarter, then all others. Each round sorts only the maxima that
/// earlier rounds have left.
template <typename T>
void drop_near(Field& field, std::int64_t count, Target target) {
  using K = WideKey<T>;
  // The rounds' limits need only be rough, so they are estimated from up to this many maxima.
  constexpr std::int64_t kSample = 256;
  // Up to this many maxima are sorted in one round, since sampling them would save too little.
  constexpr std::int64_t kMostForOneRound = 16 * kSample;
  // The first two rounds end after the best 1/16 and the best 1/4 of the maxima. The first is small
  // because nothing has been dropped yet, so all its maxima must be sorted.
  constexpr std::size_t kFirstRoundDivisor = 16;
  constexpr std::size_t kSecondRoundDivisor = 4;
  // bars[r] is the lowest key that round r takes. The last round takes all keys that remain.
  std::vector<K> bars;
  if (count > kMostForOneRound) {
    std::vector<K> sample;
    const core::ScalarKey<T> keys(*field.plan.key);
    const std::int64_t end = field.places().end;
    const std::int64_t stride = core::divide_up(end, kSample);
    for (std::int64_t place = 0; (place = field.maxima.find({place, end}, true)) < end;
         place = std::min(place + stride, end)) {
      const auto [z, y, x] = field.point_at(place);
      sample.push_back(keys.encode(field.plan.key->kind, core::load<T>(field.element(z, y, x))));
    }
    std::sort(sample.begin(), sample.end(), std::greater());
    bars = {sample[sample.size() / kFirstRoundDivisor],
            sample[sample.size() / kSecondRoundDivisor]};
  }
  bars.push_back(std::numeric_limits<K>::min());

  Shortlist<K> list(target, count, true);
  list.reserve(count / std::ssize(bars), 1);
  for (std::size_t round = 0; round < bars.size(); ++round) {
    list.restart();
    for_each_maximum<T>(field, [&](std::int64_t place, K key) {
      if (key >= bars[round] && (round == 0 || key < bars[round - 1])) list.offer(key, place);
    });
    const Entries<K> best = list.sorted();
    for (std::int64_t i = 0; i < best.count; ++i) {
      if (field.maxima.has(best.ordinals[i])) clear_around(field, best.ordinals[i]);
    }
  }
}

}  // namespace

void drop_at_border(Field& field) {
  const std::int64_t border = field.plan.border;
  field.for_each_row([&](std::int64_t z, std::int64_t y) {
    const std::int64_t row = field.row_at(z, y);
    const bool is_all =
        field.is_outer({z, z + 1}, field.depth) || field.is_outer({y, y + 1}, field.height);
    field.maxima.clear({row, row + (is_all ? field.width : border)});
    field.maxima.clear({row + field.width - border, row + field.width});
  });
}

void drop_near_better(Field& field, Target target) {
  const std::int64_t count = field.maxima.count(field.places());
  if (count < 2) return;
  core::with_width(field.plan.input.width,
                   [&](auto zero) { drop_near<decltype(zero)>(field, count, target); });
}

void drop_beyond_k(Field& field, Target target) {
  if (field.maxima.count(field.places()) <= field.plan.k) return;
  core::with_width(field.plan.input.width, [&](auto zero) {
    using K = WideKey<decltype(zero)>;
    Shortlist<K> list(target, field.plan.k, true);
    for_each_maximum<decltype(zero)>(field, [&](std::int64_t place, K key) {
      if (key >= list.least()) list.offer(key, place);
    });
    const Entries<K> best = list.best();
    field.maxima.clear(field.places());
    for (std::int64_t i = 0; i < best.count; ++i) field.maxima.set(best.ordinals[i]);
  });
}

}  // namespace argpeak::cpu
