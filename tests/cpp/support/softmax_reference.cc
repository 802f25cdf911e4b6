#include "support/softmax_reference.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <sstream>

#include "core/weight.h"
#include "support/select_reference.h"

namespace argpeak::test {
namespace {

/// The exponent is found in float32, unless the logits or an extreme temperature need float64.
std::int64_t weight_of(double logit, double best, DType dtype, double temperature) {
  const double scale = std::numbers::log2e / temperature;
  const bool is_wide = dtype == DType::float64 || temperature < 0x1p-100 || temperature > 0x1p100;
  const double exponent =
      is_wide ? (logit - best) * scale
              : (static_cast<float>(logit) - static_cast<float>(best)) * static_cast<float>(scale);
  return static_cast<std::int64_t>(argpeak_weight(static_cast<float>(std::max(exponent, -99.0))));
}

bool has_nan(const std::vector<double>& logits) {
  return std::any_of(logits.begin(), logits.end(), [](double x) { return std::isnan(x); });
}

/// An array has an entry for each set of logits of rank 3.
double setting_at(const Setting& setting, const Dims& at, double absent) {
  const View* const array = setting.array();
  if (array == nullptr) return setting.number().value_or(absent);
  return static_cast<double>(number_in(read(*array, {at[0], at[2]}), array->dtype()));
}

/// The index that is drawn from the set at those coordinates, or -1 if none can be.
std::int64_t draw_by_sorting(const View& x, const Dims& at, const SampleOptions& options,
                             double uniform) {
  const std::vector<double> logits = logits_at(x, at, 1, options.where);
  const double temperature = setting_at(options.temperature, at, 1);
  const double top_k = setting_at(options.top_k, at, 0);
  const double top_p = setting_at(options.top_p, at, 1);
  const double min_p = setting_at(options.min_p, at, 0);
  if (has_nan(logits)) return -1;
  std::vector<std::int64_t> ranked(logits.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](std::int64_t a, std::int64_t b) { return logits[a] > logits[b]; });
  const double best = logits[ranked[0]];
  if (std::isinf(best)) return -1;
  if (temperature == 0) return ranked[0];

  if (top_k > 0) ranked.resize(std::min(ranked.size(), static_cast<std::size_t>(top_k)));
  std::vector<std::int64_t> running;
  running.reserve(ranked.size());
  for (const std::int64_t index : ranked) {
    running.push_back((running.empty() ? 0 : running.back()) +
                      weight_of(logits[index], best, x.dtype(), temperature));
  }
  if (top_p < 1) {
    const auto wanted =
        static_cast<std::int64_t>(std::ceil(top_p * static_cast<double>(running.back())));
    while (running.size() > 1 && running[running.size() - 2] >= wanted) running.pop_back();
  }
  const auto is_too_light = [&](double logit) {
    return min_p == 1 ? logit < best : std::exp((logit - best) / temperature) < min_p;
  };
  while (is_too_light(logits[ranked[running.size() - 1]])) running.pop_back();

  const std::int64_t target = std::min(
      running.back() - 1, static_cast<std::int64_t>(uniform * static_cast<double>(running.back())));
  return ranked[std::upper_bound(running.begin(), running.end(), target) - running.begin()];
}

}  // namespace

std::vector<double> logits_at(const View& x, Dims at, std::size_t axis,
                              const std::optional<View>& where) {
  std::vector<double> logits;
  for (at[axis] = 0; at[axis] < x.shape()[axis]; ++at[axis]) {
    const auto logit = static_cast<double>(number_in(read(x, at), x.dtype()));
    logits.push_back(is_allowed(where, at) ? logit : -HUGE_VAL);
  }
  return logits;
}

bool sample_by_sorting(const View& x, const View& uniform, const SampleOptions& options,
                       const MutableView& indices) {
  bool are_all_drawn = true;
  Dims set = origin_of(indices.shape());
  do {
    const std::int64_t index =
        draw_by_sorting(x, {set[0], 0, set[1]}, options,
                        static_cast<double>(number_in(read(uniform, set), uniform.dtype())));
    write(indices, set, index);
    are_all_drawn &= index >= 0;
  } while (advance(set, indices.shape()));
  return are_all_drawn;
}

std::string wrong_probability(const View& x, const LikelyOptions& options,
                              const View& probabilities, const View& indices) {
  Dims at = origin_of(x.shape());
  do {
    const std::vector<double> set = logits_at(x, at, 1, options.where);
    const double best = *std::max_element(set.begin(), set.end());
    const double temperature = setting_at(options.temperature, at, 1);
    double total = 0;
    for (const double logit : set) total += std::exp((logit - best) / temperature);
    for (Dims place = at; place[1] < probabilities.shape()[1]; ++place[1]) {
      const Bits index = read(indices, place);
      const Bits bits = read(probabilities, place);
      const long double stored = number_in(bits, DType::float32);
      const long double found = options.log ? std::exp(stored) : stored;
      const bool is_padding =
          index >= set.size() || !is_allowed(options.where, {at[0], index, at[2]});
      const double expected = is_padding ? 0 : std::exp((set[index] - best) / temperature) / total;
      const bool is_right = is_padding ? found == 0
                            : has_nan(set) || std::isinf(best)
                                ? bits == Format(DType::float32).plain_nan
                                : std::abs(found - expected) <= 2e-5 * expected + 1e-15;
      if (is_right) continue;
      std::ostringstream text;
      text << "index " << index << " has the probability " << found << ", not " << expected;
      return text.str();
    }
  } while (advance(at, Dims(x.shape()[0], 1, x.shape()[2])));
  return "";
}

void ranks_by_sorting(const View& x, const View& indices, const std::optional<View>& where,
                      const MutableView& ranks) {
  const Tensor sorted(DType::int64, x.shape());
  sort_and_cut(x, {.axis = 1, .where = where}, Tensor(x.dtype(), x.shape()), sorted);
  Dims at = origin_of(indices.shape());
  do {
    const Bits index = read(indices, at);
    const auto length = static_cast<Bits>(x.shape()[1]);
    Bits rank = 0;
    while (rank < length && read(sorted, {at[0], rank, at[2]}) != index) ++rank;
    write(ranks, at, rank < length && index < length ? rank : UINT64_MAX);
  } while (advance(at, indices.shape()));
}

}  // namespace argpeak::test
