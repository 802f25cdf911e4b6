// Finds the k best elements of each labelled group, for a small k, in one pass and without sorting
// the labels. A "line" is one row of the input along the chosen axis. Each position in a line has a
// label, and the elements of a line that share a label form a "group". Elements are compared by
// their "keys", which are integers that are larger for better elements (core/key.h).
//
// Each group has a sorted list of its best elements so far, and a "bar": the lowest key that may
// still enter that list. Once the lists are full, nearly every element is dropped after one
// comparison with its group's bar.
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

/// One thread's lists and bars, with one of each for every group. They hold the best elements from
/// the part of a line that this thread has read.
template <typename K>
class alignas(kCacheLine) GroupLists {
 public:
  GroupLists(const CutPlan& plan, Target target)
      : plan_(plan),
        reader_(plan, target),
        bars_(memory_.list<K>(plan.set_count).data()),
        sizes_(memory_.list<std::uint8_t>(plan.set_count).data()),
        entries_(memory_.list<Entry>(plan.set_count * plan.k).data()) {}

  /// Empties the lists, and fills them with the best elements at these positions of the line.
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
        // A negative label means that the element is in no group. The cast to unsigned makes such a
        // label huge, so the one test against group_count rejects it too.
        const auto group = static_cast<std::uint64_t>(labels_[i]);
        if (group >= group_count || keys_[i] < bars[group]) [[likely]]
          continue;
        // An element that the `where` mask hides is read as masked_key. A real element may have
        // that key too, so in this one case the mask itself must be looked up.
        if (keys_[i] != reader_.masked_key || reader_.allows(reader_.at(line, first + i)))
          insert(labels_[i], {keys_[i], first + i});
      }
    }
  }

  /// Merges another thread's lists for these groups into this thread's lists. `other` must have
  /// read a later part of the line than this object has, because a bar may already shut out equal
  /// keys on the grounds that they come later (see insert()).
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
    // The list is full, so its worst key sets the bar. If ties go to the first element, a later
    // element with that same key would lose, so the bar is set one higher. That is skipped for the
    // largest possible key, where adding 1 would overflow.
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
  // worker_count() chooses the number of threads from a job's size in bytes. Handling one element
  // and its label takes about as long as reading this many bytes.
  constexpr double kBytesPerElement = 16;
  const std::int64_t length = plan.elements[0].length;
  const std::int64_t lines = core::iteration_count(plan.lines);
  const int most = worker_count(kBytesPerElement * static_cast<double>(lines * length));
  // A line may be split into parts for several threads. Each thread fills its own lists from empty,
  // and filling is slow because the bars drop nothing until then. So a part must have at least this
  // many elements for each of the set_count * k entries in the lists.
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
  // With enough lines, each thread takes whole lines. Otherwise all threads share each line, and
  // their lists are merged into those of the first thread.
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
  // The largest k that this method accepts. In the worst case, an input that keeps rising, every
  // element enters its group's sorted list, and each insertion moves up to k entries.
  constexpr std::int64_t kLongestList = 32;
  // The lists of all groups have set_count * k entries in total. To bound their memory, that total
  // may not exceed the length of a line, except that up to this many entries are always allowed.
  constexpr std::int64_t kAlwaysAffordable = 1 << 16;
  // This method reads one line at a time, which wastes most of each cache line if the lines are
  // interleaved, like the columns of a matrix. It declines the job if a line's elements are more
  // than this many times further apart in memory than neighbouring lines are.
  constexpr std::int64_t kMostStrideRatio = 32;
  const core::Loop& along = plan.elements[0];
  const bool are_lines_nearer = !plan.lines.empty() && plan.lines[0].step.input * kMostStrideRatio <
                                                           std::abs(along.step.input);
  return plan.form == core::SetForm::labels && plan.k >= 1 && plan.k <= kLongestList &&
         plan.set_count > 0 && !are_lines_nearer &&
         plan.set_count * plan.k <= std::max(along.length, kAlwaysAffordable);
}

void find_best_of_groups(const CutPlan& plan, const std::function<void()>& before_writing) {
  plan.input.width == 8 ? find_as<std::int64_t>(plan, before_writing)
                        : find_as<std::int32_t>(plan, before_writing);
}

}  // namespace argpeak::cpu
