// Cuts each set after its k-th best. A set that fits the cache is staged as keys. In a longer one a
// random sample brackets the k-th, so that one pass settles all but the few inside the bracket.
#include <atomic>
#include <deque>
#include <numeric>
#include <random>

#include "cpu/threads/threads.h"
#include "cpu/topk/cutter.h"
#include "cpu/topk/job.h"
#include "cpu/topk/topk.h"

namespace argpeak::cpu {
namespace {

using core::CutPlan;
using core::CutResult;
using core::SetForm;

std::atomic<std::optional<CutMethod>> forced;

/// So many keys, and the quickselect's two lists, stay in the second-level cache.
constexpr std::int64_t kMostStaged = 1 << 16;

bool is_staged(std::int64_t size) {
  return size == 0 || (size <= kMostStaged && forced.load() != CutMethod::bracketed);
}

/// The sets of a line. Labels are sorted into lists once, for all lines.
class SetList {
 public:
  explicit SetList(const CutPlan& plan)
      : plan_(plan), length_(core::iteration_count(plan.elements)) {
    if (plan.form != SetForm::labels) return;
    // Labels are read once, since they may change meanwhile.
    std::vector<std::int64_t> labels(length_);
    plan.list.read(0, length_, labels.data());
    starts_.resize(plan.set_count + 2);
    const auto is_in_a_set = [&](std::int64_t label) {
      return label >= 0 && label < plan.set_count;
    };
    for (const std::int64_t label : labels) {
      if (is_in_a_set(label)) ++starts_[label + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    members_.resize(starts_.back());
    for (std::int64_t i = 0; i < length_; ++i) {
      if (is_in_a_set(labels[i])) members_[starts_[labels[i] + 1]++] = i;
    }
  }

  Set at(const core::Offsets& line, std::int64_t number) const {
    Set set{line.moved(plan_.set_step, number), {}, members_.data()};
    if (plan_.form == SetForm::labels) {
      set.members = {starts_[number], starts_[number + 1]};
    } else if (plan_.form == SetForm::offsets) {
      std::array<std::int64_t, 2> bounds;
      plan_.list.read(number, 2, bounds.data());
      const std::int64_t begin = std::clamp<std::int64_t>(bounds[0], 0, length_);
      set.members = {begin, std::clamp(bounds[1], begin, length_)};
    } else {
      const std::int64_t begin = number * plan_.block_length;
      set.members = {begin, std::min(begin + plan_.block_length, length_)};
    }
    return set;
  }

 private:
  const CutPlan& plan_;
  std::int64_t length_;
  std::vector<std::int64_t> starts_;
  std::vector<std::int64_t> members_;
};

/// The threads that work on one set at a time.
template <typename K>
class CutTeam {
 public:
  CutTeam(const CutPlan& plan, int workers, Target target) : plan_(plan) {
    for (int i = 0; i < workers; ++i) cutters_.emplace_back(plan, target);
  }

  /// The same set in each of some neighbouring lines.
  void cut(Set set, const core::Loop& lines) {
    const bool reads_together = lines.length > 1 && is_staged(set.size()) && set.size() > 0;
    const std::int64_t pitch = is_staged(set.size()) ? staging_pitch(set.size()) : 0;
    auto* keys = reinterpret_cast<K*>(staged_.at_least(lines.length * pitch * sizeof(K)));
    if (reads_together) cutters_[0].reader.read_lines(set, lines, keys, pitch);
    for (std::int64_t i = 0; i < lines.length; ++i, keys += pitch, set.line.add(lines.step, 1)) {
      if (!reads_together && pitch != 0) cutters_[0].reader.read(set, {0, set.size()}, keys);
      pitch != 0 ? cut_staged(set, keys) : cut_bracketed(set);
    }
  }

 private:
  using Limits = std::numeric_limits<K>;

  /// Omitted NaNs are never kept.
  Cutoff<K> settled(Cutoff<K> cut) const {
    return cut.key < plan_.key->lowest ? Cutoff<K>{static_cast<K>(plan_.key->lowest - 1), 0} : cut;
  }

  /// A kth that needs no index is known from its key, unless several elements have that key.
  bool writes_from_key(const Set& set, const Cutoff<K>& cut) {
    const core::KeyRule& rule = *plan_.key;
    const bool is_shared =
        rule.kind == core::KeyKind::floating && (cut.key == rule.bias || cut.key > rule.highest);
    if (plan_.result != CutResult::kth || plan_.output_count() == 2 || is_shared ||
        cut.equals == 0 || cut.key == cutters_[0].reader.masked_key)
      return false;
    cutters_[0].write_value(set, cut.key);
    return true;
  }

  void cut_staged(const Set& set, const K* keys) {
    const std::int64_t k = std::min(plan_.k, set.size());
    const Cutoff<K> cut =
        k == 0 ? Cutoff<K>{Limits::max(), 0}
               : settled(cutters_[0].cut_of({keys, static_cast<std::size_t>(set.size())}, k));
    if (writes_from_key(set, cut)) return;
    cutters_[0].keep(set, {0, set.size()}, cut, keys);
    cutters_[0].write(set);
  }

  void cut_bracketed(const Set& set) {
    const std::int64_t k = std::min(plan_.k, set.size());
    std::optional<Cutoff<K>> found;
    if (k == 0) found = Cutoff<K>{Limits::max(), 0};
    // Three deviations miss once in 400 times. Enough of them take in every key.
    for (double deviations = 3; !found; deviations *= 3) found = try_bracket(set, k, deviations);
    const Cutoff<K> cut = settled(*found);
    if (writes_from_key(set, cut)) return;

    // The tallies cannot tell hidden members from their equals.
    const bool is_alone = plan_.mask.handle != nullptr && cut.key == cutters_[0].reader.masked_key;
    const int workers = is_alone ? 1 : static_cast<int>(cutters_.size());
    const auto in_tie_order = [&](int i) {
      return plan_.ties == Ties::first ? i : workers - 1 - i;
    };
    std::vector<std::int64_t> shares(workers);
    std::int64_t left = cut.equals;
    for (int i = 0; i < workers; ++i) {
      const int worker = in_tie_order(i);
      left -= shares[worker] =
          i + 1 == workers ? left : std::min(left, equals_in(cutters_[worker].tally, cut.key));
    }
    const bool is_nearly_marked =
        cutters_[0].marks_in_place(set) && !is_alone && low_ < cut.key && cut.key < high_;
    for_each_share(workers, set.size(), [&](int worker, Range members) {
      const Cutoff<K> own{cut.key, shares[worker]};
      is_nearly_marked ? cutters_[worker].mark_between(set, own)
                       : cutters_[worker].keep(set, members, own);
    });
    for (int i = 1; i < workers; ++i) cutters_[in_tie_order(0)].absorb(cutters_[in_tie_order(i)]);
    cutters_[in_tie_order(0)].write(set);
  }

  std::int64_t equals_in(const Tally<K>& tally, K key) const {
    if (key == high_ || key == low_) return key == high_ ? tally.at_high : tally.at_low;
    return std::count(tally.between.begin(), tally.between.end(), key);
  }

  std::optional<Cutoff<K>> try_bracket(const Set& set, std::int64_t k, double deviations) {
    choose_bracket(set, k, deviations);
    for_each_share(static_cast<int>(cutters_.size()), set.size(), [&](int worker, Range members) {
      cutters_[worker].count_around(set, members, low_, high_);
    });
    Tally<K> all;
    for (const Cutter<K>& cutter : cutters_) {
      all.above += cutter.tally.above;
      all.at_high += cutter.tally.at_high;
      all.at_low += cutter.tally.at_low;
      all.between.insert(all.between.end(), cutter.tally.between.begin(),
                         cutter.tally.between.end());
    }
    k -= all.above;
    if (k <= 0) return std::nullopt;
    if (k <= all.at_high) return Cutoff<K>{high_, k};
    k -= all.at_high;
    const std::size_t between = all.between.size();
    all.between.resize(between + kSpareKeys);
    if (k <= static_cast<std::int64_t>(between))
      return cutters_[0].cut_of({all.between.data(), between}, k);
    k -= static_cast<std::int64_t>(between);
    if (k <= all.at_low) return Cutoff<K>{low_, k};
    return std::nullopt;
  }

  /// A larger sample costs more than the keys that it would keep out of the bracket.
  void choose_bracket(const Set& set, std::int64_t k, double deviations) {
    const auto size = static_cast<double>(set.size());
    const double share = static_cast<double>(k) / size;
    const double variance = share * (1 - share);
    const double count = 64 + std::floor(std::cbrt(size * size * variance) / 2.5);
    std::vector<K> sample(static_cast<std::size_t>(count) + kSpareKeys);
    const std::span<K> keys(sample.data(), static_cast<std::size_t>(count));
    const SetReader<K>& reader = cutters_[0].reader;
    std::uniform_int_distribution<std::int64_t> any_member(0, set.size() - 1);
    for (K& key : keys) key = reader.key_at(reader.at(set, any_member(random_)));

    const double margin = deviations * (1 + std::sqrt(count * variance));
    // A sieve compares keys at the elements' own width.
    const K highest = Limits::max() >> 8 * (sizeof(K) - plan_.key->width);
    const auto key_ranked = [&](double rank) {
      if (rank < 1 || rank > count) return rank < 1 ? highest : ~highest;
      return cutters_[0].cut_of(keys, static_cast<std::int64_t>(rank)).key;
    };
    high_ = key_ranked(count * share - margin);
    low_ = key_ranked(count * share + margin);
  }

  const CutPlan& plan_;
  std::deque<Cutter<K>> cutters_;
  GrowingScratch staged_;
  std::mt19937_64 random_{reinterpret_cast<std::uintptr_t>(this)};
  K low_ = 0;
  K high_ = 0;
};

/// For the elements that are in no set.
void clear_mask(const CutPlan& plan) {
  core::Odometer line(plan.lines, plan.origin, 0);
  for (std::int64_t left = core::iteration_count(plan.lines); left > 0; --left, line.advance()) {
    const Slots truths = slots_of(plan, 0, line.offsets(), plan.elements[0].step);
    for (std::int64_t i = 0; i < plan.elements[0].length; ++i) truths.first[i * truths.step] = {};
  }
}

template <typename K>
void cut_sets(const CutPlan& plan) {
  if (plan.result == CutResult::mask && plan.form != SetForm::blocks) clear_mask(plan);
  const SetList sets(plan);
  const Target target = active_target();
  const std::int64_t length = core::iteration_count(plan.elements);
  const std::int64_t lines = core::iteration_count(plan.lines);
  const std::int64_t total = lines * plan.set_count;
  const int workers = worker_count(8 * static_cast<double>(lines) * static_cast<double>(length) +
                                   1024 * static_cast<double>(total));
  const bool is_strided = !plan.lines.empty() && plan.form != SetForm::labels &&
                          plan.lines[0].step.input < std::abs(plan.elements[0].step.input);
  const std::int64_t batch = is_strided ? rows_to_stage(plan.block_length, plan.input.width) : 1;

  // Sets are numbered over the batches of lines, then along the axis, then within a batch.
  core::Loops batches = plan.lines;
  if (batches.empty()) batches.push_back({1, {}});
  const core::Loop across = batches[0];
  batches[0] = {core::divide_up(across.length, batch),
                across.step.times(across.length > batch ? batch : 0)};
  const auto run_share = [&](int team_size, Range share) {
    const auto team = std::make_unique<CutTeam<K>>(plan, team_size, target);
    core::Odometer line(batches, plan.origin, share.begin / plan.set_count);
    for (std::int64_t left = share.size(), set = share.begin % plan.set_count; left > 0; --left) {
      team->cut(sets.at(line.offsets(), set),
                {std::min(batch, across.length - line.counter(0) * batch), across.step});
      if (++set < plan.set_count) continue;
      set = 0;
      line.advance();
    }
  };
  const std::int64_t items = core::iteration_count(batches) * plan.set_count;
  if (items == 0) return;
  if (items < 2 * workers && !is_staged(length / plan.set_count))
    return run_share(workers, {0, items});
  for_each_share(static_cast<int>(std::min<std::int64_t>(workers, items)), items,
                 [&](int, Range share) { run_share(1, share); });
}

}  // namespace

void force_cut_method(std::optional<CutMethod> method) { forced = method; }

void run(const CutPlan& plan) {
  if (forced.load().value_or(CutMethod::short_sets) == CutMethod::short_sets &&
      short_sets_accept(plan))
    return mark_short_sets(plan);
  plan.input.width == 8 ? cut_sets<std::int64_t>(plan) : cut_sets<std::int32_t>(plan);
}

}  // namespace argpeak::cpu
