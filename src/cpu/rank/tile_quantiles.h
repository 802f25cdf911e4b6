// Quantiles of many short sets at once. A "set" is the elements whose quantiles are wanted, and its
// "members" are those elements. A member "competes" unless it is an omitted NaN or the `where` mask
// hides it. Members are compared by their "keys", which here are integers that rise with the values
// (core/key.h).
//
// The sets are loaded into a "tile" (set_tile.h): a matrix of keys with one set in each column, or
// "lane". A sorting network sorts every lane, with the lowest key in row 0. If all members compete,
// a quantile lies between the same two rows in every lane. Otherwise the sets have "gaps", and each
// lane's two rows depend on how many of its members compete.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/rank/quantile_writer.h"
#include "cpu/rank/set_tile.h"

namespace argpeak::cpu {

class TileQuantiles final : public TileWorker {
 public:
  TileQuantiles(const core::QuantilePlan& plan, std::int64_t largest_size, Target target)
      : plan_(plan),
        width_(plan.key->width),
        tile_(plan, largest_size, target),
        for_whole_sets_(largest_size),
        for_sets_with_gaps_(largest_size),
        writer_(plan, target, width_, tile_.pitch() / width_),
        is_wanted_(largest_size),
        rows_by_count_(largest_size + 1),
        lows_(tile_.pitch() + kMaxVectorBytes),
        highs_(lows_.size()),
        fractions_(tile_.pitch() / width_) {}

  void aim_at(const Set& set) override {
    tile_.aim_at(set);
    tabulated_q_ = -1;
    if (set.size() == std::exchange(network_size_, set.size())) return;
    std::fill(is_wanted_.begin(), is_wanted_.end(), false);
    std::int64_t lowest_wanted = set.size();
    for (const double q : plan_.quantiles) {
      const core::QuantilePlace place = plan_.place_of(q, set.size());
      is_wanted_[place.low] = true;
      is_wanted_[place.high] = true;
      lowest_wanted = std::min(lowest_wanted, place.low);
    }
    for_whole_sets_.build(set.size(), tile_.pitch(), is_wanted_);
    // Build a second network, for tiles with gaps. Members that do not compete sort into the first
    // rows, which can move a quantile to a later row but never to an earlier one. For example, the
    // median of 5 members is in row 2, but in row 3 if only 3 compete. So this network must sort
    // every row from `lowest_wanted` on.
    std::fill(is_wanted_.begin(), is_wanted_.end(), false);
    std::fill(is_wanted_.begin() + lowest_wanted, is_wanted_.end(), true);
    for_sets_with_gaps_.build(set.size(), tile_.pitch(), is_wanted_);
  }

  void take(const core::Offsets& first, const core::Loop& sets) override {
    tile_.load(first, sets);
    const std::int32_t* const competing = tile_.count_competing();
    const bool has_indices = plan_.output_count() == 2;
    tile_.sort(competing == nullptr ? for_whole_sets_ : for_sets_with_gaps_, has_indices);
    core::Offsets results = first;
    for (const double q : plan_.quantiles) {
      const std::byte* lows = lows_.data();
      const std::byte* highs = highs_.data();
      if (competing == nullptr) {
        const core::QuantilePlace place = plan_.place_of(q, tile_.size());
        lows = tile_.sorted_row(place.low);
        highs = tile_.sorted_row(place.high);
        std::fill_n(fractions_.begin(), sets.length, place.fraction);
      } else {
        gather(q, competing, sets.length);
      }
      writer_.write(lows, highs, fractions_.data(), sets.length,
                    slots_of(plan_, 0, results, sets.step));
      if (has_indices) write_indices(lows, competing, results, sets);
      results.add(plan_.place_step, 1);
    }
  }

  void take_empty(const core::Offsets& first, const core::Loop& sets) override {
    for (std::int64_t lane = 0; lane < sets.length; ++lane)
      core::store_index(&lows_[lane * width_], width_, writer_.empty_key);
    std::fill(fractions_.begin(), fractions_.end(), QuantileWriter::kNoFraction);
    for (std::int64_t i = 0; i < std::ssize(plan_.quantiles); ++i) {
      const core::Offsets results = first.moved(plan_.place_step, i);
      writer_.write(lows_.data(), lows_.data(), fractions_.data(), sets.length,
                    slots_of(plan_, 0, results, sets.step));
      const Slots indices = slots_of(plan_, 1, results, sets.step);
      for (std::int64_t lane = 0; lane < sets.length; ++lane) indices.store(lane, -1);
    }
  }

 private:
  /// Where a quantile lies in the sorted tile: the byte offsets of the rows just below and just
  /// above it, and the fraction of the way from the lower row's value to the higher row's.
  struct SortedRows {
    std::int32_t low;
    std::int32_t high;
    double fraction;
  };

  void tabulate(double q) {
    rows_by_count_[0] = {0, 0, QuantileWriter::kNoFraction};
    for (std::int64_t count = 1; count <= tile_.size(); ++count) {
      const core::QuantilePlace place = plan_.place_of(q, count);
      const auto offset_of = [&](std::int64_t rank) {
        return static_cast<std::int32_t>((tile_.size() - count + rank) * tile_.pitch());
      };
      rows_by_count_[count] = {offset_of(place.low), offset_of(place.high), place.fraction};
    }
  }

  /// For a tile with gaps, copies each lane's two keys and fraction for the quantile q to lows_,
  /// highs_ and fractions_. competing[lane] is the number of members that compete in that lane.
  void gather(double q, const std::int32_t* competing, std::int64_t lanes) {
    if (q != std::exchange(tabulated_q_, q)) tabulate(q);
    core::with_width(width_, [&](auto zero) {
      using T = decltype(zero);
      const SortedRows* const table = rows_by_count_.data();
      const std::byte* const sorted = tile_.sorted_row(0);
      std::byte* const lows = lows_.data();
      std::byte* const highs = highs_.data();
      double* const fractions = fractions_.data();
      const auto empty_key = static_cast<T>(writer_.empty_key);
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        const std::int32_t count = competing[lane];
        const SortedRows rows = table[count];
        const std::int64_t at = lane * std::int64_t{sizeof(T)};
        const T low = core::load<T>(sorted + rows.low + at);
        core::store(lows + at, count == 0 ? empty_key : low);
        core::store(highs + at, core::load<T>(sorted + rows.high + at));
        fractions[lane] = rows.fraction;
      }
    });
  }

  void write_indices(const std::byte* keys, const std::int32_t* competing,
                     const core::Offsets& results, const core::Loop& sets) {
    tile_.locate(keys, 0, plan_.key->ceiling, false);
    const Slots indices = slots_of(plan_, 1, results, sets.step);
    for (std::int64_t lane = 0; lane < sets.length; ++lane) {
      std::int64_t member = tile_.member_of(lane);
      if (competing != nullptr && competing[lane] == 0)
        member = tile_.has_nan(lane) ? tile_.first_nan(lane) : -1;
      const std::int64_t start = results.ordinal + lane * sets.step.ordinal;
      indices.store(lane, member < 0 ? -1 : start + tile_.offsets_of(member).ordinal);
    }
  }

  const core::QuantilePlan& plan_;
  std::int64_t width_;
  SetTile tile_;
  SortingNetwork for_whole_sets_;
  SortingNetwork for_sets_with_gaps_;
  std::int64_t network_size_ = 0;
  QuantileWriter writer_;
  std::vector<bool> is_wanted_;
  /// Entry n says where the quantile `tabulated_q_` lies in a lane in which n members compete. The
  /// table saves working that out for every lane. `tabulated_q_` is -1 while the table is out of
  /// date.
  std::vector<SortedRows> rows_by_count_;
  double tabulated_q_ = -1;
  std::vector<std::byte> lows_;
  std::vector<std::byte> highs_;
  std::vector<double> fractions_;
};

}  // namespace argpeak::cpu
