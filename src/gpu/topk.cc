// Plans the launches of top-k. With a small k, a short row goes to a single item (topk_alone). Any
// other row goes to a group (topk_in_groups). If rows are few and long, they are cut into parts,
// and a second launch selects among the parts' winners. If k is too large for local memory, the
// chosen elements are sorted afterwards, by a series of launches of topk_sort.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "argpeak/errors.h"
#include "core/message.h"
#include "gpu/pieces.h"

namespace argpeak::gpu {
namespace {

using core::divide_up;

/// With fewer elements for each item, a group would spend most of its time searching its histogram.
constexpr std::int64_t kElementsPerItem = 16;

class Selection {
 public:
  Selection(Launcher& launcher, const core::TopKPlan& plan, const Piece& piece)
      : launcher_(launcher),
        plan_(plan),
        program_{FAMILY_TOPK, plan.key->width, piece.bits},
        limits_(launcher.limits(program_)),
        rows_(core::iteration_count(piece.batch)),
        length_(plan.along.length),
        is_strided_(!piece.batch.empty() &&
                    piece.batch[0].step.input < std::abs(plan.along.step.input)) {
    p_.grid = piece.grid;
    set_loops(p_.grid, piece.batch);
    p_.key = encoding_of(*plan.key);
    p_.reporting = reporting_of(*plan.key, plan, true);
    p_.reporting.index_of_ordinal_zero = piece.origin.ordinal;
    p_.reporting.index_direction = plan.along.step.ordinal;
    p_.rows = divisor_of(rows_);
    p_.k = divisor_of(plan.k);
    p_.along = {divisor_of(length_), plan.along.step.input, 1};
    p_.place = offsets_of(plan.place_step);
    p_.mask = mask_of(plan, piece.origin, piece.batch);
    p_.mask_step = plan.along.step.mask;
    p_.candidates = length_;
    p_.ordinal_bytes = floor_log2(length_ - 1) / 8 + 1;
  }

  void run() {
    if (suits_items()) return launch_items("topk_alone", rows_);
    const std::int64_t shortlist = limits_.most_items * kShortlistPerItem;
    const bool sorts_later = plan_.k > shortlist;
    const std::int64_t room = sorts_later ? 0 : shortlist;
    // The second launch has parts * k candidates. That should be no more than the length of a part,
    // which limits the parts to sqrt(length / k).
    const std::int64_t list_bytes = rows_ * plan_.k * program_.bits / 8;
    const std::int64_t most_bytes = std::max(kScratchBytes, sorts_later ? rows_ * length_ / 4 : 0);
    const std::int64_t parts = std::min({limits_.busy_items / limits_.group_size / rows_,
                                         length_ / (kElementsPerItem * limits_.group_size),
                                         static_cast<std::int64_t>(std::sqrt(length_ / plan_.k)),
                                         most_bytes / list_bytes});
    const std::shared_ptr<void> lists =
        parts >= 4 ? launcher_.scratch(parts * list_bytes) : nullptr;
    if (lists != nullptr) {
      select(parts, room, lists.get());
      p_.reads_list = 1;
      p_.candidates = p_.parts * plan_.k;
    }
    select(1, room, lists.get());
    if (sorts_later) sort();
  }

 private:
  /// Whether one item should take a whole row. It reads the row again for every kListInRegisters
  /// results, so k must be small. And the rows must be short, or many enough to keep the device
  /// busy.
  bool suits_items() const {
    constexpr std::int64_t kShortRow = 128;
    const bool are_many = rows_ >= limits_.busy_items / 16;
    return plan_.k <= 4 * kListInRegisters &&
           (length_ <= kShortRow || (are_many && (is_strided_ || limits_.runs_items_in_turn)));
  }

  void select(std::int64_t parts, std::int64_t shortlist, void* lists) {
    p_.part_length = divide_up(p_.candidates, parts);
    p_.parts = divide_up(p_.candidates, p_.part_length);
    // A CPU always gets the same size of group, because its driver would compile the kernel again
    // for each new one.
    const auto wanted =
        std::max<std::int64_t>({p_.part_length / kElementsPerItem, 2 * plan_.k, 32});
    const int group_size =
        limits_.runs_items_in_turn
            ? limits_.group_size
            : 1 << floor_log2(std::min<std::int64_t>(wanted, limits_.group_size));
    p_.room = std::min<std::int64_t>(std::max<std::int64_t>(2 * plan_.k, group_size), shortlist);
    launcher_.launch_groups({"topk_in_groups", program_}, rows_ * p_.parts, group_size, p_,
                            handles_of(plan_, lists));
  }

  /// Sorts the k chosen elements with a bitonic network, in one launch for each step. Each merge
  /// first compares mirrored places of its two halves. Every step then moves the better element
  /// towards place 0, so k need not be padded to a power of two.
  void sort() {
    for (std::int64_t half = 1; half < plan_.k; half *= 2) {
      for (std::int64_t distance = half; distance > 0; distance /= 2) {
        p_.partner_bits = distance == half ? 2 * half - 1 : distance;
        launch_items("topk_sort", rows_ * plan_.k);
      }
    }
    p_.partner_bits = 0;
    launch_items("topk_sort", rows_ * plan_.k);
  }

  void launch_items(const char* name, std::int64_t count) {
    launcher_.launch_groups({name, program_}, divide_up(count, limits_.group_size),
                            limits_.group_size, p_, handles_of(plan_));
  }

  Launcher& launcher_;
  const core::TopKPlan& plan_;
  Program program_;
  Limits limits_;
  std::int64_t rows_;
  std::int64_t length_;
  bool is_strided_;
  TopKParameters p_{};
};

}  // namespace

void Launcher::run(const core::TopKPlan& given) {
  // The histogram in local memory has 32-bit counts.
  if (given.along.length > UINT32_MAX) {
    core::fail<DeviceError>("on a device, topk's axis must be shorter than 2^32, not ",
                            given.along.length);
  }
  core::TopKPlan plan = given;
  if ((plan.along.step.ordinal < 0) != (plan.ties == Ties::last)) {
    plan.origin.add(plan.along.step, plan.along.length - 1);
    plan.along.step = plan.along.step.times(-1);
  }
  Whole whole{plan, plan.origin, plan.rows, {}, 0};
  whole.within.push_back(plan.along);
  whole.within.push_back({plan.k, plan.place_step});
  for_each_piece(*this, whole, [&](const Piece& piece) { Selection(*this, plan, piece).run(); });
}

}  // namespace argpeak::gpu
