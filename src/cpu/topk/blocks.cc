// Top-k within each block of consecutive elements along an axis.
//
// The blocks of full length are treated as the rows of a plain top-k. That gives indices that count
// from the start of each block, so each block's start is then added to them. A shorter last block
// is left to run(CutPlan), the general method for any division of an axis.
#include <array>

#include "core/odometer.h"
#include "cpu/keys/writer.h"
#include "cpu/rank/rank.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/job.h"
#include "cpu/topk/topk.h"

namespace argpeak::cpu {
namespace {

/// Adds each block's start to that block's indices in the output, so that they count along the
/// whole axis. An index of -1, which means that there is no element, stays. The last loop in
/// `blocks` leads from one block to the next, and the caller has set its step.ordinal to the length
/// of a block. The other loops run over the tensor's other axes.
void add_block_starts(const core::CutPlan& plan, core::Loops blocks, const core::Offsets& origin) {
  core::Offsets first = origin;
  first.ordinal = 0;
  const core::Loop across = blocks.back();
  blocks.pop_back();
  const std::int64_t lines = core::iteration_count(blocks);
  // Each index, of up to 8 bytes, is read and then written.
  constexpr double kBytesPerIndex = 16;
  const double bytes = kBytesPerIndex * static_cast<double>(lines * across.length * plan.k);
  for_each_share(worker_count(bytes), lines * across.length, [&](int, Range share) {
    core::with_width(plan.outputs[1].width, [&, k = plan.k,
                                             step = plan.place_step.output[1]](auto zero) {
      using Index = decltype(zero);
      for (std::int64_t next = share.begin; next < share.end;) {
        const core::Offsets line = core::Odometer(blocks, first, next / across.length).offsets();
        const std::int64_t begin = next % across.length;
        const std::int64_t end = std::min(across.length, begin + share.end - next);
        std::byte* const indices = plan.outputs[1].data() + line.output[1];
        for (std::int64_t block = begin; block < end; ++block) {
          for (std::int64_t place = 0; place < k; ++place) {
            std::byte* const at = indices + block * across.step.output[1] + place * step;
            const auto own = core::load<Index>(at);
            core::store(at, static_cast<Index>(own == -1 ? -1 : own + block * across.step.ordinal));
          }
        }
        next += end - begin;
      }
    });
  });
}

}  // namespace

void run_in_groups(const core::CutPlan& plan) {
  const auto [length, step] = plan.elements[0];
  const std::int64_t size = plan.block_length;
  if (plan.form != core::SetForm::blocks || plan.k > size ||
      forced_rank_method() > RankMethod::special ||
      (plan.result == core::CutResult::index_order && !is_sorting_twice_quicker(plan.k, size)))
    return run(plan);

  const std::int64_t whole = length / size;
  core::Loop blocks{whole, plan.set_step.moved(step, size)};
  core::TopKPlan rows{plan, plan.key, plan.ties, plan.k};
  rows.origin = plan.origin;
  rows.place_step = plan.place_step;
  rows.rows = plan.lines;
  if (whole > 1) rows.rows.push_back(core::forwards(blocks, rows.origin));
  core::sort_and_merge(rows.rows);
  rows.along = core::forwards({size, {step.input, {}, 1, step.mask}}, rows.origin);
  plan.result == core::CutResult::index_order ? run_then_order_by_index(rows) : run(rows);

  core::Loops all_blocks = plan.lines;
  blocks.step.ordinal = size;
  all_blocks.push_back(blocks);
  add_block_starts(plan, all_blocks, plan.origin);

  if (whole == plan.set_count) return;
  const std::array bounds{whole * size, length};
  core::CutPlan last = plan;
  last.form = core::SetForm::offsets;
  last.set_count = 1;
  last.list = {reinterpret_cast<const std::byte*>(bounds.data()), DType::int64, 8, 2};
  last.origin.add(plan.set_step, whole);
  run(last);
}

}  // namespace argpeak::cpu
