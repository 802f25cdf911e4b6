// topk_mask over many very short sets, such as the blocks of four weights of which 2:4 sparsity
// keeps the best two. A "set" is the elements that are ranked against each other, and its "members"
// are those elements.
//
// Each member counts the members of its set that beat it, and is marked true if fewer than k do.
// That takes size - 1 comparisons for each member, but works on the sets as they lie in memory. So
// for sets of a few members it is quicker than a sorting network, which must first transpose them.
#include "cpu/rank/short_sets.h"

#include <tuple>
#include <vector>

#include "core/odometer.h"
#include "cpu/keys/reader.h"
#include "cpu/keys/writer.h"
#include "cpu/rank/cut_kernels.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

/// Reads the `where` mask along one row: -1 for each element that it allows, and 0 for the others.
template <typename K>
void read_allowed(const core::Mask& mask, const core::Offsets& first, const core::Loop& row,
                  K* allowed) {
  const std::byte* const truths = mask.data() + first.mask;
  const auto [length, step, hides] = std::tuple{row.length, row.step.mask, mask.hides};
  for (std::int64_t i = 0; i < length; ++i)
    allowed[i] = (truths[i * step] != std::byte{}) != hides ? -1 : 0;
}

/// Writes the result for every set that the loops `sets` reach from `origin`. `members` is the loop
/// along one set. Up to `most` sets are read at a time, in one of two layouts. If each set starts
/// where the previous one ends (`is_one_run`), they are read as a single row, set after set.
/// Otherwise row r holds member r of each set, and the rows are `most` keys apart.
template <typename K>
void mark_sets(const core::CutPlan& plan, const core::Loop& members, const core::Loops& sets,
               const core::Offsets& origin) {
  // The number of sets read at a time in the second layout. It spreads the cost of a kernel call
  // over many vectors, and keeps all the rows small enough for a near cache.
  constexpr std::int64_t kSetsInARow = 256;
  // worker_count() chooses the number of threads from a job's size in bytes. Ranking one element is
  // counted as reading this many bytes.
  constexpr double kBytesPerElement = 8;
  const std::int64_t size = members.length;
  const bool is_one_run = sets[0].step == members.step.times(size);
  const std::int64_t most = is_one_run ? KeyReader<K>::kLongestRow / size : kSetsInARow;
  const Target target = active_target();
  const CutKernels<K> kernels = cut_kernels<K>(target);
  const auto least = static_cast<K>(plan.key->lowest);
  // The kernel's rank for a member is minus the number that beat it, so the k best are above -k.
  const auto cut = static_cast<K>(-std::min(plan.k, size));
  const std::int64_t total = core::iteration_count(sets);
  for_each_share(
      worker_count(kBytesPerElement * static_cast<double>(total * size)), total,
      [&](int, Range share) {
        KeyReader<K> reader(plan, *plan.key, target);
        const std::int64_t room = most * size + kSpareKeys;
        // The kernel loads entries before and after `keys` and `allowed`, so each has a gap of
        // `room` entries on both sides.
        std::vector<K> memory(8 * room);
        K* const keys = &memory[room];
        K* const places = &memory[3 * room];
        K* const ranks = &memory[4 * room];
        K* const allowed = plan.mask.handle != nullptr ? &memory[6 * room] : nullptr;
        std::vector<std::byte> truths(room);
        for (std::int64_t i = 0; i < most * size; ++i)
          places[i] = static_cast<K>(is_one_run ? i % size : i / most);

        for (std::int64_t next = share.begin, count = 0; next < share.end; next += count) {
          const core::Odometer set(sets, origin, next);
          count = std::min({most, share.end - next, sets[0].length - set.counter(0)});
          const core::Loop row =
              is_one_run ? core::Loop{count * size, members.step} : core::Loop{count, sets[0].step};
          const core::Loop rows = is_one_run ? core::Loop{1, {}} : members;
          reader.read_across(set.offsets(), row, rows, keys, most);
          for (std::int64_t r = 0; allowed != nullptr && r < rows.length; ++r)
            read_allowed(plan.mask, set.offsets().moved(rows.step, r), row, allowed + r * most);
          for (std::int64_t r = 0; r < rows.length; ++r) {
            kernels.rank({keys + r * most, places + r * most,
                          allowed != nullptr ? allowed + r * most : nullptr, row.length,
                          is_one_run ? 1 : most, size},
                         plan.ties == Ties::first, least, ranks);
            const Slots slots = slots_of(plan, 0, set.offsets().moved(rows.step, r), row.step);
            kernels.mark_above(ranks, row.length, cut,
                               slots.step == 1 ? slots.first : truths.data());
            if (slots.step != 1) slots.store_each(truths.data(), row.length);
          }
        }
      });
}

}  // namespace

bool short_sets_accept(const core::CutPlan& plan) {
  // The comparisons for each member grow with the set's size, so longer sets go to other methods.
  constexpr std::int64_t kLongest = 32;
  return plan.result == core::CutResult::mask && plan.form == core::SetForm::blocks &&
         plan.block_length <= kLongest && plan.elements.size() == 1;
}

void mark_short_sets(const core::CutPlan& plan) {
  const auto& [length, step] = plan.elements[0];
  const auto mark = [&, step = step](std::int64_t first, std::int64_t count, std::int64_t size) {
    if (count == 0 || size == 0) return;
    core::Loops sets = plan.lines;
    core::Offsets origin = plan.origin.moved(step, first);
    if (count > 1 || sets.empty())
      sets.push_back(core::forwards({count, step.times(size)}, origin));
    core::sort_and_merge(sets);
    (plan.input.width == 8 ? mark_sets<std::int64_t> : mark_sets<std::int32_t>)(plan, {size, step},
                                                                                sets, origin);
  };
  // First do the full-length blocks of each line, and then the shorter last block, if there is one.
  mark(0, length / plan.block_length, plan.block_length);
  mark(length - length % plan.block_length, 1, length % plan.block_length);
}

}  // namespace argpeak::cpu
