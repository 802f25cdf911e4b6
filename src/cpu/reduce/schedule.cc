// Works out a reduction's Schedule: how its loops are cut into pieces for the kernel, and how the
// pieces are shared among the threads ("workers"). A "lane" is one of the sequences that the kernel
// scans side by side. schedule.h explains boxes, tiles, chunks and slabs.
#include "cpu/reduce/schedule.h"

#include <numeric>

#include "core/arithmetic.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

using core::divide_up;

/// If each thread has at least this many pieces of work, one piece more or less matters little.
/// With fewer, the pieces should divide evenly among the threads, or some threads would stand idle
/// for much of the time.
constexpr std::int64_t kEvenPiecesPerWorker = 8;

double bytes_touched(const core::ReducePlan& plan) {
  const std::int64_t input = iteration_count(plan.reduced);
  const std::int64_t output = plan.outputs[0].width + plan.outputs[1].width;
  return static_cast<double>(iteration_count(plan.kept)) *
         (static_cast<double>(input) * plan.keys[0]->width + static_cast<double>(output));
}

/// Adjusts the number of pieces that a loop is cut into. The other loops repeat this one `others`
/// times, so there are pieces * others units of work, to be dealt to `shares` threads. Returns
/// `pieces` rounded up so that each thread gets equally many, or unchanged if each already gets
/// kEvenPiecesPerWorker or more. For example, 3 pieces with others = 1 and 4 shares become 4.
std::int64_t evened(std::int64_t pieces, std::int64_t others, std::int64_t shares) {
  if (shares == 1 || others >= divide_up(kEvenPiecesPerWorker * shares, pieces)) return pieces;
  return core::round_up(pieces, shares / std::gcd(others, shares));
}

/// Cuts a loop of `length` iterations, which the lanes run along, and returns the length of a
/// piece. The result is about `most` or less. Unless it is the whole loop, it is a multiple of
/// `granule`, so that the lanes fill whole vectors. If the loop is long enough, the number of
/// pieces is adjusted by evened() to divide evenly among the workers.
std::int64_t piece_of_lanes(std::int64_t length, std::int64_t most, std::int64_t granule,
                            std::int64_t others, int workers) {
  std::int64_t pieces = divide_up(length, most);
  const std::int64_t even = evened(pieces, others, workers);
  if (length >= even * granule * (length % even == 0 ? 1 : kEvenPiecesPerWorker)) pieces = even;
  return pieces == 1 ? length
                     : std::min(core::round_up(divide_up(length, pieces), granule), length);
}

void add_pieces(Cut& cut, core::Loops& walk) {
  if (cut.piece == cut.loop.length) return;
  cut.place = walk.size();
  walk.push_back({divide_up(cut.loop.length, cut.piece), cut.loop.step.times(cut.piece)});
}

}  // namespace

Schedule::Schedule(const core::ReducePlan& plan, Target target)
    : workers(worker_count(bytes_touched(plan))) {
  const core::Loops loops = all_loops(plan);
  const Choice choice = choose(plan, loops, target);
  method = choice.method;
  is_packed = choice.is_packed;
  is_blended = choice.is_blended;
  if (!choice.steps.empty()) steps.loop = loops[choice.steps.begin];
  for (std::size_t i = choice.lanes.begin; i < choice.lanes.end; ++i) box.push_back(loops[i]);
  lane_loops = box.size();
  lane_stride = box.empty() ? 0 : box[0].step.input;
  if (!choice.slabs.empty()) {
    slab_lanes = iteration_count(box);
    slab_stride = loops[choice.slabs.begin].step.input;
  }
  for (std::size_t i = choice.slabs.begin; i < choice.slabs.end; ++i) box.push_back(loops[i]);

  std::int64_t tile_count = 1;
  std::int64_t chunk_count = 1;
  const auto is_walked = [&](std::size_t i) {
    return !choice.steps.has(i) && !choice.lanes.has(i) && !choice.slabs.has(i);
  };
  for (std::size_t i = 0; i < loops.size(); ++i) {
    if (is_walked(i)) (is_kept(loops[i]) ? tile_count : chunk_count) *= loops[i].length;
  }

  if (!box.empty()) {
    outermost.loop = box.back();
    box.back().length = 1;
    inner_lanes = iteration_count(box);
    const std::int64_t granule =
        method == ReduceMethod::rows || slab_lanes != 0
            ? 1
            : divide_up(vector_lanes(target, plan.keys[0]->width), inner_lanes);
    outermost.piece = piece_of_lanes(
        outermost.loop.length, std::max<std::int64_t>(choice.capacity / inner_lanes, 1), granule,
        tile_count * (is_kept(outermost.loop) ? 1 : chunk_count), workers);
    box.back().length = outermost.piece;
    (is_kept(outermost.loop) ? tile_count : chunk_count) *=
        divide_up(outermost.loop.length, outermost.piece);
  }

  if (workers > 1 && tile_count < kEvenPiecesPerWorker * workers) {
    parts = std::min<std::int64_t>(workers / std::gcd<std::int64_t>(tile_count, workers),
                                   divide_up(kEvenPiecesPerWorker * workers, tile_count));
  }
  const std::int64_t most = most_steps(plan, choice, lanes());
  const std::int64_t pieces = divide_up(steps.loop.length, most);
  steps.piece =
      divide_up(steps.loop.length, most == INT64_MAX ? 1 : evened(pieces, chunk_count, parts));

  const std::size_t last = (choice.slabs.empty() ? choice.lanes.end : choice.slabs.end) - 1;
  for (std::size_t i = 0; i < loops.size(); ++i) {
    core::Loops& walk = is_kept(loops[i]) ? tiles : chunks;
    if (is_walked(i)) walk.push_back(loops[i]);
    if (choice.steps.has(i)) add_pieces(steps, walk);
    if (!box.empty() && i == last) add_pieces(outermost, walk);
  }
  parts = std::min(parts, iteration_count(chunks));
  if (tile_count < workers)
    workers = static_cast<int>(std::min<std::int64_t>(workers, tile_count * parts));
}

}  // namespace argpeak::cpu
