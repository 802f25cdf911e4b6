// The elements method of pooling, which compares one element at a time, with no vectors. It accepts
// any job. It visits only the elements that a window really covers, so it suits windows that are
// widely dilated or mostly padding. pool.cc also calls it, whichever method was chosen, to write
// the results of the windows that lie wholly in the padding.
//
// A tap is one position within a window, so a 3 x 3 window has 9 taps. A key is an integer made
// from an element so that the better element has the larger key (core/key.h).
#include <limits>

#include "core/dtype.h"
#include "cpu/pool/job.h"

namespace argpeak::cpu {
namespace {

/// Pools one window, and stores its value and index. A window that lies wholly in the padding gets
/// the worst possible value, such as -inf for max pooling, and the index -1.
template <typename T>
void pool_one(const PoolJob& job, const core::Offsets& at, const Spatial<core::Taps>& taps) {
  auto value = static_cast<T>(job.key->worst);
  std::int64_t index = -1;
  if (!taps[kZ].empty() && !taps[kY].empty() && !taps[kX].empty()) {
    const core::ScalarKey<T> key(*job.key);
    const core::SpatialAxis& x = job.axes[kX];
    const std::int64_t count = taps[kX].end - taps[kX].begin;
    const std::int64_t stride = count > 1 ? x.dilation * x.input_stride : 0;
    const bool prefers_last = job.ties == Ties::last;
    T best = std::numeric_limits<T>::min();
    Spatial<std::int64_t> winner{taps[kZ].begin, taps[kY].begin, taps[kX].begin};
    for (std::int64_t z = taps[kZ].begin; z < taps[kZ].end; ++z) {
      for (std::int64_t y = taps[kY].begin; y < taps[kY].end; ++y) {
        const std::byte* row =
            job.input.data() + at_tap(job, at, taps, {z, y, taps[kX].begin}).input;
        T row_best = std::numeric_limits<T>::min();
        std::int64_t row_winner = 0;
        for (std::int64_t i = 0; i < count; ++i) {
          const T candidate = key.encode(job.key->kind, core::load<T>(row + i * stride));
          row_winner =
              (prefers_last ? candidate >= row_best : candidate > row_best) ? i : row_winner;
          row_best = std::max(row_best, candidate);
        }
        if (prefers_last ? row_best >= best : row_best > best) {
          best = row_best;
          winner = {z, y, taps[kX].begin + row_winner};
        }
      }
    }
    const core::Offsets found = at_tap(job, at, taps, winner);
    if (!key.is_omitted(best)) index = found.ordinal;
    value = job.key->zeros_tie
                ? key.result(job.key->kind, core::load<T>(job.input.data() + found.input))
                : key.decode(job.key->kind, best);
  }
  core::store(job.outputs[0].data() + at.output[0], value);
  if (job.index_width() != 0)
    core::store_index(job.outputs[1].data() + at.output[1], job.index_width(), index);
}

}  // namespace

void pool_elements(const PoolJob& job) {
  // workers() measures work in bytes read from memory. Comparing one element takes about as long as
  // reading a cache line, so each element of a window is counted as that many bytes.
  const int workers = job.workers(job.window_elements() * kCacheLine);
  core::with_width(job.input.width, [&](auto zero) {
    for_each_window(job, job.windows, workers,
                    [&](const core::Offsets& at, const Spatial<core::Taps>& taps) {
                      pool_one<decltype(zero)>(job, at, taps);
                    });
  });
}

}  // namespace argpeak::cpu
