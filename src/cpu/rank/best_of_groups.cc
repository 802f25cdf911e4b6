// The few best of each labelled group, in one pass and without sorting the labels. Each group has a
// short sorted list, and a bar that a key must reach to enter it. Once the lists are full, one
// comparison with its group's bar drops nearly every element.
#include "cpu/rank/best_of_groups.h"

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "cpu/keys/writer.h"
#include "cpu/rank/set_reader.h"
#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

using core::CutPlan;
using core::CutResult;

/// The lists of all groups, for the part of a line that one thread has seen.
template <typename K>
class alignas(kCacheLine) GroupLists {
 public:
  GroupLists(const CutPlan& plan, Target target)
      : plan_(plan),
        reader_(plan, target),
        bars_(memory_.list<K>(plan.set_count).data()),
        sizes_(memory_.list<std::uint8_t>(plan.set_count).data()),
        entries_(memory_.list<Entry>(plan.set_count * plan.k).data()) {}

  void gather(const Set& line, Range positions) {
    std::fill_n(bars_, plan_.set_count, static_cast<K>(plan_.key->lowest));
    std::fill_n(sizes_, plan_.set_count, 0);
    const auto group_count = static_cast<std::uint64_t>(plan_.set_count);
    const K* const bars = bars_;
    for (std::int64_t first = positions.begin; first < positions.end; first += kPiece) {
      const std::int64_t count = std::min(kPiece, positions.end - first);
      reader_.read(line, {first, first + count}, keys_.data());
      plan_.list.read(first, count, labels_.data());
      for (std::int64_t i = 0; i < count; ++i) {
        // A negative label, which is in no group, becomes a huge one here.
        const auto group = static_cast<std::uint64_t>(labels_[i]);
        if (group >= group_count || keys_[i] < bars[group]) [[likely]]
          continue;
        if (keys_[i] != reader_.masked_key || reader_.allows(reader_.at(line, first + i)))
          insert(labels_[i], {keys_[i], first + i});
      }
    }
  }

  /// The other's positions all come after those that this one has seen.
  void absorb(const GroupLists& other, Range groups) {
    for (std::int64_t group = groups.begin; group < groups.end; ++group) {
      const Entry* const theirs = other.entries_ + group * plan_.k;
      for (int i = 0; i < other.sizes_[group] && theirs[i].key >= bars_[group]; ++i)
        insert(group, theirs[i]);
    }
  }

  void write(const Set& line, Range groups) {
    for (std::int64_t group = groups.begin; group < groups.end; ++group) {
      const std::span<Entry> list(entries_ + group * plan_.k, sizes_[group]);
      plan_.result == CutResult::mask
          ? mark(line, list)
          : write_list(line, line.line.moved(plan_.set_step, group), list);
    }
  }

 private:
  static constexpr std::int64_t kPiece = KeyReader<K>::kLongestRow;

  struct Entry {
    K key;
    std::int64_t index;
  };

  bool beats(const Entry& a, const Entry& b) const {
    return a.key != b.key ? a.key > b.key : (a.index < b.index) == (plan_.ties == Ties::first);
  }

  void insert(std::int64_t group, const Entry& entry) {
    Entry* const list = entries_ + group * plan_.k;
    const std::int64_t last = plan_.k - 1;
    if (sizes_[group] == plan_.k && !beats(entry, list[last])) return;
    std::int64_t place = sizes_[group] == plan_.k ? last : sizes_[group]++;
    for (; place > 0 && beats(entry, list[place - 1]); --place) list[place] = list[place - 1];
    list[place] = entry;
    if (sizes_[group] < plan_.k) return;
    // Later equals of the list's last key cannot enter if the first of equals wins.
    const bool keeps_equals_out =
        plan_.ties == Ties::first && list[last].key < std::numeric_limits<K>::max();
    bars_[group] = list[last].key + (keeps_equals_out ? 1 : 0);
  }

  void mark(const Set& line, std::span<const Entry> list) const {
    for (const Entry& entry : list)
      plan_.outputs[0].data()[reader_.at(line, entry.index).output[0]] = std::byte{1};
  }

  void write_list(const Set& line, const core::Offsets& results, std::span<Entry> list) const {
    if (plan_.result == CutResult::index_order) {
      std::sort(list.begin(), list.end(),
                [](const Entry& a, const Entry& b) { return a.index < b.index; });
    }
    const Slots values = slots_of(plan_, 0, results, plan_.place_step);
    const Slots indices = slots_of(plan_, 1, results, plan_.place_step);
    for (std::int64_t place = 0; place < plan_.k; ++place) {
      const std::int64_t index = place < std::ssize(list) ? list[place].index : -1;
      indices.store(place, index);
      values.store(
          place, index < 0 ? plan_.key->nothing
                           : core::result_of(*plan_.key, reader_.bits_at(reader_.at(line, index))));
    }
  }

  const CutPlan& plan_;
  SetReader<K> reader_;
  Arena memory_;
  K* bars_;
  std::uint8_t* sizes_;
  Entry* entries_;
  std::array<K, kPiece + kSpareKeys> keys_;
  std::array<std::int64_t, kPiece> labels_;
};

template <typename K>
void find_as(const CutPlan& plan, const std::function<void()>& before_writing) {
  // An element and its label cost about as much as reading so many bytes.
  constexpr double kBytesPerElement = 16;
  const std::int64_t length = plan.elements[0].length;
  const std::int64_t lines = core::iteration_count(plan.lines);
  const int most = worker_count(kBytesPerElement * static_cast<double>(lines * length));
  // A part of a line must be much longer than its lists, or filling those would be most of its
  // work.
  constexpr std::int64_t kElementsForEachEntry = 32;
  const std::int64_t parts =
      std::clamp<std::int64_t>(length / (plan.set_count * plan.k) / kElementsForEachEntry, 1, most);
  const auto workers = static_cast<int>(std::max(parts, std::min<std::int64_t>(lines, most)));
  std::deque<GroupLists<K>> lists;
  for (int i = 0; i < workers; ++i) lists.emplace_back(plan, active_target());
  before_writing();

  const auto line_at = [&](std::int64_t number) {
    return Set{core::Odometer(plan.lines, plan.origin, number).offsets(), {0, length}};
  };
  if (lines >= parts) {
    return for_each_share(workers, lines, [&](int worker, Range share) {
      for (std::int64_t number = share.begin; number < share.end; ++number) {
        lists[worker].gather(line_at(number), {0, length});
        lists[worker].write(line_at(number), {0, plan.set_count});
      }
    });
  }
  for (std::int64_t number = 0; number < lines; ++number) {
    const Set line = line_at(number);
    for_each_share(workers, length,
                   [&](int part, Range share) { lists[part].gather(line, share); });
    for_each_share(workers, plan.set_count, [&](int, Range groups) {
      for (int part = 1; part < workers; ++part) lists[0].absorb(lists[part], groups);
      lists[0].write(line, groups);
    });
  }
}

}  // namespace

bool suits_group_lists(const CutPlan& plan) {
  // On rising data every element is inserted, which costs up to k steps.
  constexpr std::int64_t kLongestList = 32;
  // The lists may take so many entries, or else one for each element of a line.
  constexpr std::int64_t kAlwaysAffordable = 1 << 16;
  const core::Loop& along = plan.elements[0];
  const bool are_lines_nearer =
      !plan.lines.empty() && plan.lines[0].step.input * kLongestList < std::abs(along.step.input);
  return plan.form == core::SetForm::labels && plan.k >= 1 && plan.k <= kLongestList &&
         plan.set_count > 0 && !are_lines_nearer &&
         plan.set_count * plan.k <= std::max(along.length, kAlwaysAffordable);
}

void find_best_of_groups(const CutPlan& plan, const std::function<void()>& before_writing) {
  plan.input.width == 8 ? find_as<std::int64_t>(plan, before_writing)
                        : find_as<std::int32_t>(plan, before_writing);
}

}  // namespace argpeak::cpu
