// Plans the GPU launches of top-k, which finds the k best elements of each row. An item is one GPU
// thread, and a group is the items that share local memory. kernels/topk.cl has the kernels.
//
// With a small k, a short row goes to a single item (topk_alone). Most other rows go to a group
// (topk_in_groups), which finds a threshold with histograms, and ranks a shortlist of the elements
// that reach the threshold in local memory. If rows are few and long, they are cut into parts, and
// a second launch selects among the parts' k best. If k is too large for local memory, the chosen
// elements are sorted afterwards, by a series of launches of topk_sort.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "argpeak/errors.h"
#include "core/message.h"
#include "gpu/pieces.h"

namespace argpeak::gpu {
namespace {

using core::divide_up;

/// The number of elements that each item of a group should have at least. With fewer, the group
/// would spend most of its time clearing and searching its histogram, rather than reading elements.
constexpr std::int64_t kElementsPerItem = 16;
/// Cutting rows into parts needs scratch memory and a second launch. With fewer parts than this,
/// the gain is not expected to cover that cost.
constexpr std::int64_t kFewestParts = 4;
/// A group of fewer items would leave some of a CUDA warp idle.
constexpr std::int64_t kSmallestGroup = 32;
/// topk_alone reads its whole row once for every kListInRegisters results. It is used only if that
/// makes at most this many readings.
constexpr std::int64_t kMostReadings = 4;
/// With one item for each row, the device counts as busy enough if it gets 1 / kBusyDivisor of the
/// items that would fill it.
constexpr std::int64_t kBusyDivisor = 16;
/// If k is too large for local memory, the parts' lists are long. They may then exceed
/// kScratchBytes, up to one byte for this many input elements, which is still less than the input.
constexpr std::int64_t kElementsPerScratchByte = 4;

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
    // If a row is cut into parts, each part lists its k best, and one group then selects among
    // those parts * k elements. That group should have no more work than a part, which has length /
    // parts elements. So there are at most sqrt(length / k) parts.
    const std::int64_t list_bytes = rows_ * plan_.k * program_.bits / 8;
    const std::int64_t most_bytes =
        std::max(kScratchBytes, sorts_later ? rows_ * length_ / kElementsPerScratchByte : 0);
    const std::int64_t parts = std::min({limits_.busy_items / limits_.group_size / rows_,
                                         length_ / (kElementsPerItem * limits_.group_size),
                                         static_cast<std::int64_t>(std::sqrt(length_ / plan_.k)),
                                         most_bytes / list_bytes});
    const std::shared_ptr<void> lists =
        parts >= kFewestParts ? launcher_.scratch(parts * list_bytes) : nullptr;
    if (lists != nullptr) {
      select(parts, room, lists.get());
      p_.reads_list = 1;
      p_.candidates = p_.parts * plan_.k;
    }
    select(1, room, lists.get());
    if (sorts_later) sort();
  }

 private:
  /// Whether to give each row to a single item (topk_alone) rather than to a group. k must be
  /// small, because the item reads the row again for every kListInRegisters results. The rows must
  /// also be too short to occupy a group, or else be many and suit one item each. They do if
  /// neighbouring rows are closer in memory than a row's own elements, or if the device is a CPU.
  bool suits_items() const {
    constexpr std::int64_t kShortRow = 128;
    const bool are_many = rows_ >= limits_.busy_items / kBusyDivisor;
    return plan_.k <= kMostReadings * kListInRegisters &&
           (length_ <= kShortRow || (are_many && (is_strided_ || limits_.runs_items_in_turn)));
  }

  void select(std::int64_t parts, std::int64_t shortlist, void* lists) {
    p_.part_length = divide_up(p_.candidates, parts);
    p_.parts = divide_up(p_.candidates, p_.part_length);
    // On a GPU, the group's size follows the amount of work. An OpenCL device that is a CPU always
    // gets the same size, because its driver would compile the kernel again for each new size.
    const auto wanted =
        std::max<std::int64_t>({p_.part_length / kElementsPerItem, 2 * plan_.k, kSmallestGroup});
    const int group_size =
        limits_.runs_items_in_turn
            ? limits_.group_size
            : 1 << floor_log2(std::min<std::int64_t>(wanted, limits_.group_size));
    p_.room = std::min<std::int64_t>(std::max<std::int64_t>(2 * plan_.k, group_size), shortlist);
    launcher_.launch_groups({"topk_in_groups", program_}, rows_ * p_.parts, group_size, p_,
                            handles_of(plan_, lists));
  }

  /// Sorts each row's k chosen elements with a bitonic network, in one launch for each step. A step
  /// compares result i with result i ^ partner_bits. The first step of each merge pairs the two
  /// halves in mirror order: 0 with 7, 1 with 6, and so on. In this form of the network every
  /// comparison moves the better element to the lower position. So a comparison with a position
  /// beyond k can be skipped, and k need not be padded to a power of two.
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
  // topk_in_groups counts a row's elements in a histogram of 32-bit integers, which a longer row
  // could overflow.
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
