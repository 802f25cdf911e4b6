// Under a mask, top-k selects among blended elements. This fixes the places that masked values may
// hold.
#include "core/arithmetic.h"
#include "core/odometer.h"
#include "cpu/keys/mask.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/job.h"

namespace argpeak::cpu {
namespace {

class MaskedTies {
 public:
  explicit MaskedTies(const TopKJob& job)
      : job_(job), masked_key_(core::key_of(job.rule, masked_value_of(job.rule))) {}

  void fix(const core::Offsets& row) const {
    std::int64_t place = job_.k;
    while (place > 0 && !is_sure(row, place - 1)) --place;
    // The rest of those that compete all tie with the masked value, unless it is an omitted NaN.
    const std::int64_t length = job_.rule.omits_nan ? 0 : job_.along.length;
    const std::int64_t step = job_.along.step.mask;
    for (std::int64_t n = 0; n < length && place < job_.k; ++n) {
      const std::int64_t position = job_.first_wins ? n : length - 1 - n;
      if (!job_.mask.allows(row.mask + position * step)) continue;
      core::Offsets at = row;
      at.add(job_.along.step, position);
      if (core::key_of(job_.rule, element(at)) == masked_key_)
        write(row, place++, core::result_of(job_.rule, element(at)), at.ordinal);
    }
    for (; place < job_.k; ++place) write(row, place, job_.rule.nothing, -1);
  }

 private:
  std::int64_t element(const core::Offsets& at) const {
    return core::load_index(job_.input.data() + at.input, job_.rule.width, true);
  }

  bool is_sure(const core::Offsets& row, std::int64_t place) const {
    const std::int64_t index = slots_of(job_, 1, row, job_.place_step).load(place);
    if (index < 0 || index >= job_.along.length) return false;
    core::Offsets at = row;
    at.add(job_.along.step, (index - row.ordinal) * job_.along.step.ordinal);
    return job_.mask.allows(at.mask) &&
           (job_.rule.omits_nan || core::key_of(job_.rule, element(at)) != masked_key_);
  }

  void write(const core::Offsets& row, std::int64_t place, std::int64_t value,
             std::int64_t index) const {
    slots_of(job_, 0, row, job_.place_step).store(place, value);
    slots_of(job_, 1, row, job_.place_step).store(place, index);
  }

  const TopKJob& job_;
  std::int64_t masked_key_;
};

}  // namespace

void fix_masked_ties(const TopKJob& job) {
  const MaskedTies ties(job);
  const std::int64_t rows = core::iteration_count(job.rows);
  for_each_share(worker_count(256.0 * static_cast<double>(rows)), rows, [&](int, Range share) {
    core::Odometer row(job.rows, job.origin, share.begin);
    for (std::int64_t left = share.size(); left > 0; --left, row.advance()) ties.fix(row.offsets());
  });
}

}  // namespace argpeak::cpu
