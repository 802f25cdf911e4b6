// Plans the GPU launches of argmax_resized, which resizes class scores by linear interpolation and
// gives the best class at each position. For each output position along an axis, the host computes
// which two input elements are mixed and with what weight, and sends that as a table. The kernel
// does not compute this itself, because the arithmetic needs float64, which a device may lack.
#include <algorithm>
#include <vector>

#include "argpeak/errors.h"
#include "core/half.h"
#include "core/odometer.h"
#include "gpu/pieces.h"

namespace argpeak::gpu {
namespace {

/// A launch covers at most this many output positions along each axis. With three axes and 16 bytes
/// for each position, its table then stays under kScratchBytes (1 MiB).
constexpr std::int64_t kMostOutputs = 16384;

i64 reading_of(DType dtype) {
  if (dtype == DType::boolean) return kAsTruth;
  if (dtype == DType::float16 || dtype == DType::float8_e5m2) return kAsHalf;
  if (core::is_float(dtype)) return kAsOtherFloat;
  return core::is_signed_integer(dtype) ? kAsSigned : kAsUnsigned;
}

void add_places(const core::ResizeAxis& axis, core::Range outputs, bool is_wide,
                std::vector<std::int64_t>& table) {
  for (std::int64_t i = outputs.begin; i < outputs.end; ++i) {
    const auto [first, weight] = axis.blend_of<double>(i);
    table.push_back(first);
    table.push_back(is_wide ? core::bits_as<std::int64_t>(weight)
                            : core::bits_as<std::int32_t>(static_cast<float>(weight)));
  }
}

/// Launches the kernel for one block of the output, of up to kMostOutputs positions along each
/// axis. block.counter(i) is the block's number along an axis, where i = 0 is the last axis.
void run_block(Launcher& launcher, const core::ResizePlan& plan, const core::Odometer& block) {
  ResizeParameters p{};
  p.classes = {divisor_of(plan.classes.length), plan.classes.step.input, plan.classes.step.ordinal};
  p.reading = reading_of(plan.input.dtype);
  p.omits_nan = plan.nan == Nan::omit ? 1 : 0;
  p.index_width = plan.outputs[0].width;
  Whole whole{plan, plan.origin, plan.batch, {}, 0};
  whole.within.push_back(plan.classes);
  std::vector<std::int64_t> table;
  std::int64_t outputs = 1;
  for (std::size_t i = 0; i < plan.axes.size(); ++i) {
    const core::ResizeAxis& axis = plan.axes[2 - i];
    const std::int64_t begin = block.counter(i) * kMostOutputs;
    const core::Range own{begin, std::min(begin + kMostOutputs, axis.outputs)};
    add_places(axis, own, plan.input.width == 8, table);
    p.axes[i] = {divisor_of(own.size()), offsets_of(axis.step)};
    whole.origin.output[0] += begin * axis.step.output[0];
    whole.within.push_back({axis.whole_length, {axis.step.input}});
    whole.within.push_back({own.size(), {0, axis.step.output}});
    outputs *= own.size();
  }
  const std::shared_ptr<void> places = launcher.buffer_with(table);
  for_each_piece(launcher, whole, [&](const Piece& piece) {
    const Program program{FAMILY_RESIZE, static_cast<int>(plan.input.width), piece.bits};
    const int group_size = launcher.limits(program).group_size;
    p.grid = piece.grid;
    set_loops(p.grid, piece.batch);
    p.items = outputs * core::iteration_count(piece.batch);
    launcher.launch_groups({"argmax_resized", program}, core::divide_up(p.items, group_size),
                           group_size, p, handles_of(plan, nullptr, places.get()));
  });
}

}  // namespace

void Launcher::run(const core::ResizePlan& plan) {
  if (plan.input.width == 8 && !limits().has_float64) lacks("resizing of float64");
  core::Loops blocks;
  for (std::size_t i = plan.axes.size(); i-- > 0;)
    blocks.push_back({core::divide_up(plan.axes[i].outputs, kMostOutputs), {}});
  core::Odometer block(blocks, {}, 0);
  for (std::int64_t left = core::iteration_count(blocks); left > 0; --left, block.advance())
    run_block(*this, plan, block);
}

}  // namespace argpeak::gpu
