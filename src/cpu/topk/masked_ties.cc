// Corrects the results of a top-k under a `where` mask.
//
// The selection sees each hidden element as a "masked value" that beats no other. That value can
// tie with real elements, such as -inf, so the last of a row's k results may name hidden elements.
// Those results are replaced by the real elements that tie, and then by padding with the index -1.
#include "cpu/keys/masked_ties.h"

#include "core/arithmetic.h"
#include "core/odometer.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/job.h"

namespace argpeak::cpu {
namespace {

class RowCorrector {
 public:
  explicit RowCorrector(const TopKJob& job) : job_(job), ties_(job, job.rule) {}

  void correct(const core::Offsets& row) const {
    std::int64_t place = job_.k;
    while (place > 0 && !is_sure(row, place - 1)) --place;
    const auto offsets_of = [&](std::int64_t position) {
      return row.moved(job_.along.step, position);
    };
    const auto append = [&](std::int64_t, const core::Offsets& at) {
      write(row, place++, core::result_of(job_.rule, element(at)), at.ordinal);
    };
    if (ties_.are_possible())
      ties_.settle({0, job_.along.length}, job_.first_wins, job_.k - place, offsets_of, append);
    for (; place < job_.k; ++place) write(row, place, job_.rule.nothing, -1);
  }

 private:
  std::int64_t element(const core::Offsets& at) const {
    return core::load_index(job_.input.data() + at.input, job_.rule.width, true);
  }

  /// Tells whether result number `place` is certainly right: it names an element that is not hidden
  /// and does not tie with the masked value.
  bool is_sure(const core::Offsets& row, std::int64_t place) const {
    const std::int64_t index = slots_of(job_, 1, row, job_.place_step).load(place);
    if (index < 0 || index >= job_.along.length) return false;
    core::Offsets at = row;
    at.add(job_.along.step, (index - row.ordinal) * job_.along.step.ordinal);
    return job_.mask.allows(at.mask) && !ties_.involve(core::key_of(job_.rule, element(at)));
  }

  void write(const core::Offsets& row, std::int64_t place, std::int64_t value,
             std::int64_t index) const {
    slots_of(job_, 0, row, job_.place_step).store(place, value);
    slots_of(job_, 1, row, job_.place_step).store(place, index);
  }

  const TopKJob& job_;
  MaskedTies ties_;
};

}  // namespace

void fix_masked_ties(const TopKJob& job) {
  const RowCorrector corrector(job);
  const std::int64_t rows = core::iteration_count(job.rows);
  for_each_share(worker_count(kBytesPerResult * static_cast<double>(rows)), rows,
                 [&](int, Range share) {
                   core::Odometer row(job.rows, job.origin, share.begin);
                   for (std::int64_t left = share.size(); left > 0; --left, row.advance())
                     corrector.correct(row.offsets());
                 });
}

}  // namespace argpeak::cpu
