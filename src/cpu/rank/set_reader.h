// Reads the elements of a set as keys, for one thread.
//
// A set is the elements that are ranked against each other: a row, a block, or all that have one
// label. Its elements are its "members". A line is one row along the chosen axis, and holds one or
// several sets. A key is an integer that is larger for a better element (core/key.h).
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/cut_plan.h"
#include "core/odometer.h"
#include "cpu/keys/reader.h"

namespace argpeak::cpu {

/// Says where one set lies. Its members are numbered from 0, in the order of their indices.
struct Set {
  /// For the input, the `where` mask and topk_mask's result, this is the start of the set's line.
  /// For results with one entry or list for each set, it is the place of this set's.
  core::Offsets line;
  /// If `listed` is null, the members have the indices in this range. Otherwise they are scattered,
  /// and their indices are listed[members.begin] to listed[members.end - 1].
  core::Range members;
  const std::int64_t* listed = nullptr;

  std::int64_t size() const { return members.size(); }
  std::int64_t index_of(std::int64_t member) const {
    return listed != nullptr ? listed[members.begin + member] : members.begin + member;
  }
};

/// Says which members of a set are among its k best: all whose keys are above `key`, and `equals`
/// of those that have exactly that key. The tie rule chooses those.
template <typename K>
struct Cutoff {
  K key;
  std::int64_t equals;
};

/// Tells whether the type has a NaN or a NaT, and the call lets it beat every number.
inline bool propagates_nan(const core::KeyRule& rule) {
  return rule.plain_nan != 0 && !rule.omits_nan;
}

/// Gives the key that separates NaNs from numbers, so that counting the keys above it tells how
/// many NaNs a set has. If NaNs propagate, the keys above it are the NaNs. If they are omitted, the
/// keys above it are the numbers.
inline std::int64_t watched_key_of(const core::KeyRule& rule) {
  if (rule.omits_nan) return rule.lowest - 1;
  return propagates_nan(rule) ? core::key_of(rule, rule.plain_nan) - 1 : rule.highest;
}

template <typename K>
class SetReader {
 public:
  SetReader(const core::CutPlan& plan, Target target)
      : masked_key(static_cast<K>(masked_key_of(*plan.key))),
        watched_key(static_cast<K>(watched_key_of(*plan.key))),
        plan_(plan),
        reader_(plan, *plan.key, target) {}

  core::Offsets at(const Set& set, std::int64_t member) const {
    if (plan_.elements.size() == 1) return set.line.moved(step(), set.index_of(member));
    return core::Odometer(plan_.elements, set.line, set.index_of(member)).offsets();
  }

  bool allows(const core::Offsets& element) const {
    return plan_.mask.handle == nullptr || plan_.mask.allows(element.mask);
  }

  std::int64_t bits_at(const core::Offsets& element) const {
    return core::load_index(plan_.input.data() + element.input, plan_.input.width, true);
  }

  K key_at(const core::Offsets& element) const {
    return allows(element) ? static_cast<K>(core::key_of(*plan_.key, bits_at(element)))
                           : masked_key;
  }

  /// Divides these members into runs, in which each member lies one step() after the one before.
  /// Calls visit(first, count, done) for each run, where `first` locates its first member, `count`
  /// is its length, and `done` is the number of members in the earlier runs.
  template <typename Visit>
  void for_each_run(const Set& set, core::Range members, const Visit& visit) const {
    const std::int64_t length = plan_.elements[0].length;
    for (std::int64_t next = members.begin, count = 1; next < members.end; next += count) {
      count = set.listed == nullptr ? members.end - next : 1;
      while (next + count < members.end && set.index_of(next + count) == set.index_of(next) + count)
        ++count;
      if (plan_.elements.size() > 1) count = std::min(count, length - next % length);
      visit(at(set, next), count, next - members.begin);
    }
  }

  /// Divides these members into pieces that a kernel can take in one call, and calls visit(piece)
  /// with the range of each.
  template <typename Visit>
  void for_each_piece(core::Range members, const Visit& visit) const {
    const std::int64_t length = plan_.elements[0].length;
    for (std::int64_t next = members.begin, count = 0; next < members.end; next += count) {
      count = std::min(members.end - next, KeyReader<K>::kLongestRow);
      if (plan_.elements.size() > 1) count = std::min(count, length - next % length);
      visit(core::Range{next, next + count});
    }
  }

  void read(const Set& set, core::Range members, K* keys) {
    for_each_piece(members, [&](core::Range piece) {
      K* const to = keys + (piece.begin - members.begin);
      if (set.listed != nullptr)
        return reader_.read_scattered(set.line, step(), indices_of(set, piece), to);
      reader_.read(at(set, piece.begin), {piece.size(), step()}, {1, {}}, to, 0);
    });
  }

  /// Reads the same set in each of several neighbouring lines. The keys from line i start at keys +
  /// i * pitch.
  void read_lines(const Set& set, const core::Loop& lines, K* keys, std::int64_t pitch) {
    for_each_run(set, {0, set.size()},
                 [&](const core::Offsets& first, std::int64_t count, std::int64_t done) {
                   reader_.read_rows(first, {count, step()}, lines, keys + done, pitch);
                 });
  }

  /// Counts and lists the keys of one piece from for_each_piece(), as Sieve in keys/encode.h
  /// describes. Returns how many it has listed.
  std::int64_t sift(const Set& set, core::Range piece, Sieve<K> sieve) {
    sieve.watched = watched_key;
    if (set.listed != nullptr)
      return reader_.sift_scattered(set.line, step(), indices_of(set, piece), sieve);
    return reader_.sift(at(set, piece.begin), {piece.size(), step()}, sieve);
  }

  const core::Offsets& step() const { return plan_.elements[0].step; }

  /// The members that the `where` mask hides are read as this key.
  const K masked_key;
  const K watched_key;

 private:
  static std::span<const std::int64_t> indices_of(const Set& set, core::Range piece) {
    return {set.listed + set.members.begin + piece.begin, static_cast<std::size_t>(piece.size())};
  }

  const core::CutPlan& plan_;
  KeyReader<K> reader_;
};

}  // namespace argpeak::cpu
