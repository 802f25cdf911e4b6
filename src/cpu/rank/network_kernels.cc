// The kernels that sort many short sets at once. network_kernels.h gives the contract of each.
//
// A "set" is the elements that are ranked against each other, and its "members" are those elements.
// A "key" is an integer that is larger for a better element (core/key.h). A "tile" is a matrix of
// keys. Each of its columns, or "lanes", holds one set, and row r holds member r of every set. So
// one vector instruction does the same step for many sets.
#include "cpu/rank/network_kernels.h"

#include <algorithm>
#include <cassert>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/network_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Fills the tile with the keys of the given elements. For a type that can hold a NaN, it also
/// counts each lane's keys above `watched` in `counts`.
template <typename Key>
void encode_members(const KeyRule& rule, const MemberRows& given, const LaneKeys& given_tile,
                    std::int64_t watched, std::byte* counts) {
  using T = typename Key::T;
  // Only types that can hold a NaN need the counts. Besides floats, that includes 64-bit integers,
  // because dates and durations are stored as int64, and their NaT ("not a time") acts as a NaN.
  constexpr bool kMayHaveNans = Key::kKind == KeyKind::floating || sizeof(T) == 8;
  const Key key(rule);
  const MemberRows elements = given;
  const LaneKeys tile = given_tile;
  const std::int64_t bytes = tile.lanes * kWidth<T>;
  for (std::int64_t at = 0; kMayHaveNans && at < bytes; at += kVectorBytes<T>)
    store_vector<T>(splat<T>(0), counts + at);
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const std::byte* const from = elements.first + elements.offsets[row];
    std::byte* const to = tile.row(row);
#pragma GCC unroll 1
    for (std::int64_t at = 0; at < bytes; at += kVectorBytes<T>) {
      prefetch<2>(from, at + 2 * bytes);
      const Vector<T> keys = key.capped(key.encode(load_vector_before<T>(from + at, elements.end)));
      store_vector<T>(keys, to + at);
      if constexpr (kMayHaveNans) {
        // A true comparison is -1 in its lane, so subtracting it adds 1 to the lane's count.
        const Vector<T> is_watched = hn::VecFromMask(Tag<T>(), hn::Gt(keys, splat<T>(watched)));
        store_vector<T>(hn::Sub(load_vector<T>(counts + at), is_watched), counts + at);
      }
    }
  }
}

template <typename T>
void sort_lanes(const LaneKeys& tile, std::span<const Exchange> network) {
  assert(tile.lanes * kWidth<T> <= tile.pitch);
  std::byte* const end = tile.keys + tile.lanes * kWidth<T>;
  for (std::byte* strip = tile.keys; strip < end; strip += kVectorsAbreast * kVectorBytes<T>) {
    for (const Exchange exchange : network) {
      std::byte* const lows = strip + exchange.low;
      std::byte* const highs = strip + exchange.high;
#pragma GCC unroll 4
      for (std::int64_t at = 0; at < kVectorsAbreast * kVectorBytes<T>; at += kVectorBytes<T>) {
        const Vector<T> a = load_vector<T>(lows + at);
        const Vector<T> b = load_vector<T>(highs + at);
        store_vector<T>(smaller_lanes(a, b), lows + at);
        store_vector<T>(larger_lanes(a, b), highs + at);
      }
    }
  }
}

/// For each lane of an unsorted tile, finds the member that is the set's k-th best, given its key
/// `wanted`. If several members have that key, they are "taken" one by one, starting at the end of
/// the set that wins ties, until k members are accounted for. The last one taken is the answer.
template <typename T>
void locate_members(const KeyRule& rule, const LaneKeys& given_tile, const KeyQuery& given) {
  // A lane counts its set's members at the keys' width, which may be a single byte.
  assert(sizeof(T) > 1 || given_tile.rows <= UINT8_MAX);
  const Tag<T> d;
  const LaneKeys tile = given_tile;
  const KeyQuery query = given;
  const Vector<T> zero = splat<T>(0);
  const Vector<T> one = splat<T>(1);
  const Vector<T> lowest_number = splat<T>(rule.lowest);
  for (std::int64_t at = 0; at < tile.lanes * kWidth<T>; at += kVectorBytes<T>) {
    const Vector<T> wanted = load_vector<T>(query.wanted + at);
    // `left_to_take` is how many members with the wanted key are among the k best: k, less 1 for
    // each better key. If k is 0, just one is taken. A true comparison is -1 in its lane, so adding
    // it subtracts 1.
    Vector<T> left_to_take = splat<T>(std::max<std::int64_t>(query.k, 1));
    for (std::int64_t row = 0; query.k > 0 && row < tile.rows; ++row) {
      const auto is_better = hn::Gt(load_vector<T>(tile.row(row) + at), wanted);
      left_to_take = hn::Add(left_to_take, hn::VecFromMask(d, is_better));
    }
    left_to_take = hn::IfThenElse(hn::Gt(wanted, splat<T>(query.first_above)), one, left_to_take);

    Vector<T> last_taken = zero;
    for (std::int64_t turn = 0; turn < tile.rows; ++turn) {
      const std::int64_t row = query.first_wins ? turn : tile.rows - 1 - turn;
      const Vector<T> key = load_vector<T>(tile.row(row) + at);
      const auto takes = hn::AndNot(hn::Eq(left_to_take, zero), hn::Eq(key, wanted));
      left_to_take = hn::Add(left_to_take, hn::VecFromMask(d, takes));
      last_taken = hn::IfThenElse(takes, splat<T>(row), last_taken);
      if (query.kept == nullptr) continue;
      const auto is_omitted = hn::Gt(lowest_number, key);
      const auto is_kept = hn::AndNot(is_omitted, hn::Or(takes, hn::Gt(key, wanted)));
      store_vector<T>(hn::IfThenElseZero(is_kept, one), query.kept + row * tile.pitch + at);
    }
    store_vector<T>(last_taken, query.members + at);
  }
}

NetworkKernels select_network_kernels(const KeyRule& rule) {
  return with_key(rule, false, [](auto identity) -> NetworkKernels {
    using Key = typename decltype(identity)::type;
    if constexpr (Key::kOrdersAll)
      return {encode_members<Key>, sort_lanes<typename Key::T>, locate_members<typename Key::T>};
    return {};
  });
}

/// Interpolates quantiles: each result is low * (1 - fraction) + high * fraction. It is a plain
/// loop without branches, which the compiler vectorises.
template <typename Element, typename Result>
void mix_elements(const void* low_list, const void* high_list, const double* HWY_RESTRICT fractions,
                  std::int64_t count, void* result_list) {
  const auto* HWY_RESTRICT lows = static_cast<const Element*>(low_list);
  const auto* HWY_RESTRICT highs = static_cast<const Element*>(high_list);
  auto* HWY_RESTRICT results = static_cast<Result*>(result_list);
  for (std::int64_t i = 0; i < count; ++i) {
    const double low = lows[i];
    const double high = highs[i];
    double mixed = low * (1 - fractions[i]) + high * fractions[i];
    // Rounding errors can put `mixed` just outside the range from `low` to `high`, so clamp it.
    mixed = mixed < low ? low : mixed;
    mixed = mixed > high ? high : mixed;
    // Two equal ends give exactly that value, even an infinity, for which the formula may give NaN.
    // But a fraction of NaN marks a set that has no result, and must still give NaN.
    const bool is_low = (low == high) & (fractions[i] == fractions[i]);
    const auto result = static_cast<Result>(is_low ? low : mixed);
    // Replace any NaN with the standard quiet NaN, so that all machines give the same bits.
    // Processors differ in the sign and the payload of a NaN that arithmetic produces.
    results[i] = result == result ? result : std::numeric_limits<Result>::quiet_NaN();
  }
}

MixKernel select_mix_kernel(std::int64_t element_width, std::int64_t result_width) {
  if (element_width == 4) return mix_elements<float, float>;
  return result_width == 4 ? mix_elements<double, float> : mix_elements<double, double>;
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

NetworkKernels network_kernels(Target target, const core::KeyRule& rule) {
  return ARGPEAK_DISPATCH(target, select_network_kernels)(rule);
}

MixKernel mix_kernel(Target target, std::int64_t element_width, std::int64_t result_width) {
  return ARGPEAK_DISPATCH(target, select_mix_kernel)(element_width, result_width);
}

}  // namespace argpeak::cpu
#endif
