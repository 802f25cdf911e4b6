// The CPU's sample(). A "set" is one row of logits, and drawing a "token" from it means choosing
// one of its indices at random, by the softmax probabilities. Each set may have its own
// temperature, top_k, top_p and min_p. sampler.h does the drawing, and this file shares the sets
// among threads.
//
// The tokens are written only once all are drawn, so that a call that throws for a bad set leaves
// its output untouched.
#include <algorithm>
#include <memory>
#include <vector>

#include "argpeak/errors.h"
#include "core/message.h"
#include "core/odometer.h"
#include "cpu/softmax/sampler.h"
#include "cpu/softmax/softmax.h"
#include "cpu/threads/threads.h"
#include "system/float_unit.h"

namespace argpeak::cpu {
namespace {

DrawSettings settings_of(const core::SamplePlan& plan, std::int64_t ordinal) {
  const double temperature = plan.temperature.of(ordinal);
  const double top_p = plan.top_p.of(ordinal);
  // Either of these asks for the best logit, which is the same as a top_k of 1.
  if (temperature == 0 || top_p == 0) return {1, 1, 1, 0};
  const double top_k = plan.top_k.of(ordinal);
  const bool keeps_all = top_k <= 0 || top_k >= static_cast<double>(plan.along.length);
  return {temperature, keeps_all ? plan.along.length : static_cast<std::int64_t>(top_k), top_p,
          plan.min_p.of(ordinal)};
}

void draw_share(const core::SamplePlan& plan, Target target, Range share, std::int64_t* drawn) {
  const system::FloatUnit unit;
  // A set is computed in float or in double, depending on the input's type and the set's
  // temperature. Each of the two samplers is allocated only when a set first needs it.
  std::unique_ptr<Sampler<float>> in_singles;
  std::unique_ptr<Sampler<double>> in_doubles;
  core::Odometer set(plan.sets, plan.origin, share.begin);
  for (std::int64_t left = share.size(); left > 0; --left, set.advance()) {
    const DrawSettings settings = settings_of(plan, set.offsets().ordinal);
    // The caller supplies a random number for each set. It was checked to lie in [0, 1), but
    // another thread may have written to the caller's array since. So a number outside that range
    // is replaced with 0 here.
    const double given = core::load_uniform(plan.uniform, set.offsets().output[1]);
    const double uniform = given >= 0 && given < 1 ? given : 0;
    const auto draw = [&]<typename Real>(std::unique_ptr<Sampler<Real>>& sampler) {
      if (sampler == nullptr) sampler = std::make_unique<Sampler<Real>>(plan, target);
      return sampler->draw(set.offsets(), settings, uniform);
    };
    drawn[set.offsets().ordinal] =
        needs_doubles(plan.input.dtype, settings.temperature) ? draw(in_doubles) : draw(in_singles);
  }
}

[[noreturn]] void fail_set(const core::SamplePlan& plan, std::int64_t set, std::int64_t fault) {
  std::string index;
  for (std::size_t axis = plan.shape.size(); axis-- > 0;) {
    index = core::message(axis == 0 ? "" : ", ",
                          axis == plan.axis ? ":" : core::message(set % plan.shape[axis]), index);
    if (axis != plan.axis) set /= plan.shape[axis];
  }
  const char* found = fault == kHasNan              ? "NaN"
                      : fault == kHasInfinity       ? "+inf"
                      : plan.mask.handle == nullptr ? "nothing above -inf"
                                                    : "nothing above -inf that where allows";
  core::fail<ValueError>(
      "logits[", index, "] has ", found,
      ", so no index can be drawn from it. With check turned off, such a row gives -1");
}

}  // namespace

void run(const core::SamplePlan& plan) {
  const std::int64_t sets = core::iteration_count(plan.sets);
  const Target target = active_target();
  std::vector<std::int64_t> drawn(static_cast<std::size_t>(sets));
  // worker_count() chooses the number of threads from a job's size in bytes. Handling one logit
  // takes about as long as reading kBytesPerLogit bytes, and the fixed work for each set about as
  // long as reading kBytesPerSet bytes.
  constexpr double kBytesPerLogit = 8;
  constexpr double kBytesPerSet = 8192;
  const double set_work = kBytesPerLogit * static_cast<double>(plan.along.length) + kBytesPerSet;
  const auto workers = static_cast<int>(
      std::min<std::int64_t>(worker_count(set_work * static_cast<double>(sets)), sets));
  for_each_share(workers, sets,
                 [&](int, Range share) { draw_share(plan, target, share, drawn.data()); });

  for (std::int64_t set = 0; plan.checks && set < sets; ++set) {
    if (drawn[set] < 0) fail_set(plan, set, drawn[set]);
  }
  core::Odometer set(plan.sets, plan.origin, 0);
  for (std::int64_t left = sets; left > 0; --left, set.advance()) {
    core::store_index(plan.outputs[0].data() + set.offsets().output[0], plan.outputs[0].width,
                      std::max<std::int64_t>(drawn[set.offsets().ordinal], -1));
  }
}

}  // namespace argpeak::cpu
