// One thread's access to the sets of a cut, whatever their form.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/cut_plan.h"
#include "core/odometer.h"
#include "cpu/keys/reader.h"

namespace argpeak::cpu {

/// Its members are numbered from 0, in the order of their indices.
struct Set {
  /// In the input and a mask, the start of its line. In other outputs, its own first result.
  core::Offsets line;
  /// The members' indices or, with `listed`, their places in that list of indices.
  core::Range members;
  const std::int64_t* listed = nullptr;

  std::int64_t size() const { return members.size(); }
  std::int64_t index_of(std::int64_t member) const {
    return listed != nullptr ? listed[members.begin + member] : members.begin + member;
  }
};

/// All members above `key` are kept, and so are the first `equals` members that have that key.
template <typename K>
struct Cutoff {
  K key;
  std::int64_t equals;
};

/// Whether the rule's type has a NaN or a NaT, and that beats every number.
inline bool propagates_nan(const core::KeyRule& rule) {
  return rule.plain_nan != 0 && !rule.omits_nan;
}

/// The members that a mask hides have this key. So may real elements of the worst value.
inline std::int64_t masked_key_of(const core::KeyRule& rule) {
  return core::key_of(rule, masked_value_of(rule));
}

/// If NaNs propagate, the keys above this are the NaNs. If they are omitted, the keys above it are
/// the members that compete.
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

  /// Calls visit(first, count, done) for each run of these members that step() leads along.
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

  void read(const Set& set, core::Range members, K* keys) {
    const auto read_run = [&](const core::Offsets& first, std::int64_t count, std::int64_t done) {
      if (count > 1) return reader_.read_rows(first, {count, step()}, {1, {}}, keys + done, 0);
      // The members of a group are scattered, so each would wait for memory unless fetched early.
      constexpr std::int64_t kMembersAhead = 32;
      if (set.listed != nullptr && done + kMembersAhead < members.size()) {
        const std::int64_t index = set.index_of(members.begin + done + kMembersAhead);
        __builtin_prefetch(plan_.input.data() + set.line.input + index * step().input);
      }
      keys[done] = key_at(first);
    };
    for_each_run(set, members, read_run);
  }

  /// Reads all of one set in each of several lines.
  void read_lines(const Set& set, const core::Loop& lines, K* keys, std::int64_t pitch) {
    for_each_run(set, {0, set.size()},
                 [&](const core::Offsets& first, std::int64_t count, std::int64_t done) {
                   reader_.read_rows(first, {count, step()}, lines, keys + done, pitch);
                 });
  }

  std::int64_t sift(const core::Offsets& first, std::int64_t count, Sieve<K> sieve) {
    sieve.watched = watched_key;
    if (count > 1 || sieve.truths != nullptr) return reader_.sift(first, {count, step()}, sieve);
    const K key = key_at(first);
    sieve.keys[0] = key;
    sieve.places[0] = 0;
    sieve.counts.above += key > sieve.high;
    sieve.counts.watched += key > watched_key;
    return key >= sieve.low && key <= sieve.high ? 1 : 0;
  }

  const core::Offsets& step() const { return plan_.elements[0].step; }

  const K masked_key;
  const K watched_key;

 private:
  const core::CutPlan& plan_;
  KeyReader<K> reader_;
};

}  // namespace argpeak::cpu
