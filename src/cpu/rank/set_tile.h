// Sorts many short sets together, with one set in each vector lane. It uses a sorting network: a
// fixed sequence of compare-and-swap steps ("exchanges"), which is the same for every lane.
//
// A "line" is one row of the input along the chosen axis. A "set" is the elements that are ranked
// against each other: a whole line, or a part of it. A set's elements are its "members", numbered
// from 0. A "key" is an integer that is larger for a better element (core/key.h). A "tile" is a
// matrix of keys, in which each column, or "lane", holds one set, and row r holds member r of every
// set. A member "competes" unless it is an omitted NaN or the `where` mask hides it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "cpu/keys/masked_ties.h"
#include "cpu/rank/network_kernels.h"
#include "cpu/rank/set_walk.h"
#include "cpu/simd/scratch.h"

namespace argpeak::cpu {

/// The list of exchanges that sorts each lane of a tile, with the lowest key in row 0.
class SortingNetwork {
 public:
  explicit SortingNetwork(std::int64_t largest_size);

  /// Makes the network for `size` rows that are `pitch` bytes apart. Only the rows r for which
  /// is_wanted[r] is true are sure to get their sorted keys, which saves exchanges. The call
  /// overwrites `is_wanted`.
  void build(std::int64_t size, std::int64_t pitch, std::vector<bool>& is_wanted);
  std::span<const Exchange> exchanges() const { return exchanges_; }

 private:
  std::vector<Exchange> exchanges_;
};

class SetTile {
 public:
  /// Allocates all the memory for tiles of sets with up to `largest_size` members.
  SetTile(const core::CutPlan& plan, std::int64_t largest_size, Target target);

  /// How many sets one tile has room for, if the sets have up to `largest_size` members.
  static std::int64_t lanes_for(const core::CutPlan& plan, std::int64_t largest_size,
                                Target target);

  /// Records how many members `set` has, and where each lies relative to the start of its line. All
  /// the sets that load() reads afterwards must have that same layout.
  void aim_at(const Set& set);
  /// Fills the tile with the keys of sets.length sets. Lane 0 takes the set whose member offsets
  /// count from `first`, and each further lane takes the set one sets.step further on.
  void load(const core::Offsets& first, const core::Loop& sets);
  /// Sorts the keys of each lane. With `keeps_unsorted` it sorts a copy, so that locate() and
  /// first_nan(), which need the members in their original order, can still be called.
  void sort(const SortingNetwork& network, bool keeps_unsorted);

  /// Finds in each lane the member whose key is that lane's entry in `wanted`, for member_of() to
  /// return. `k` and `first_above` choose among equal keys, as KeyQuery in network_kernels.h
  /// describes. A member that does not compete is never chosen, so member_of() gives -1 if too few
  /// compete. With `marks`, the sorted keys are overwritten with the flags that kept_row() returns.
  void locate(const std::byte* wanted, std::int64_t k, std::int64_t first_above, bool marks);
  std::int64_t member_of(std::int64_t lane) const { return members_[lane]; }
  /// After locate() with `marks`, gives a flag for each lane: 1 if this member is among the k best
  /// of that lane's set, and otherwise 0. Each flag is an integer as wide as a key.
  const std::byte* kept_row(std::int64_t member) const { return sorted_.row(member); }

  std::int64_t size() const { return unsorted_.rows; }
  std::int64_t pitch() const { return unsorted_.pitch; }
  const std::byte* sorted_row(std::int64_t rank) const { return sorted_.row(rank); }
  /// The offsets of a member in each buffer, relative to the start of its set's line.
  const core::Offsets& offsets_of(std::int64_t member) const { return member_offsets_[member]; }

  /// Returns an array that says for each lane how many members compete, with 0 for a set that has a
  /// propagated NaN. Returns null instead if every lane's count is the full size(). Members that do
  /// not compete have the lowest keys, so after sort() the n that compete are in the last n rows.
  const std::int32_t* count_competing();
  /// Whether NaNs propagate and the set in this lane has one.
  bool has_nan(std::int64_t lane) const;
  /// The number of the first member in this lane that is a propagated NaN, or -1 if there is none.
  /// If sort() has been called, it must have been with `keeps_unsorted`.
  std::int64_t first_nan(std::int64_t lane) const;

  const std::int64_t masked_key;
  const std::int64_t watched_key;

 private:
  void load_transposed(std::int64_t first_lane);
  void load_by_members(std::int64_t first_lane);
  void encode(const MemberRows& elements, std::int64_t first_lane, std::int64_t lanes);
  std::int64_t locate_among_real(std::int64_t lane, std::int64_t k, bool marks);

  const core::CutPlan& plan_;
  const core::KeyRule& rule_;
  MaskedTies masked_ties_;
  std::int64_t width_;
  std::int64_t vector_lanes_;
  NetworkKernels kernels_;
  PackKernel pack_;
  Transposes transposes_;
  std::optional<Blender> blender_;
  Arena memory_;
  LaneKeys unsorted_{};
  LaneKeys sorted_{};
  std::byte* copy_;
  std::byte* gathered_;
  std::byte* watched_counts_;
  std::byte* narrow_members_;
  std::vector<std::int32_t> competing_;
  std::vector<std::int32_t> members_;
  std::vector<core::Offsets> member_offsets_;
  /// The byte offset of each member in three layouts: in the input, in a transposed copy whose rows
  /// are one vector long, and in a tile, whose rows are pitch() bytes long.
  std::vector<std::int64_t> in_input_;
  std::vector<std::int64_t> in_vectors_;
  std::vector<std::int64_t> in_tile_;
  bool are_members_adjacent_ = false;
  core::Offsets first_{};
  core::Loop sets_{};
};

/// What one thread does with each tile of sets. for_each_tile() calls it. There is one
/// implementation for kth and topk_mask (tile_cutter.h), and one for quantiles (tile_quantiles.h).
class TileWorker {
 public:
  virtual ~TileWorker() = default;
  /// Announces that the sets in the following calls of take() have the same size and member offsets
  /// as `set`. `set` is not empty.
  virtual void aim_at(const Set& set) = 0;
  /// Computes and writes the results of one tile, which has sets.length sets that are sets.step
  /// apart. `first` holds the offsets for the first of those sets. In the input, offsets_of(member)
  /// is added to it to reach a member. In an output with results for each set, it is where that
  /// set's results go. A member's index in its line is first.ordinal plus
  /// offsets_of(member).ordinal.
  virtual void take(const core::Offsets& first, const core::Loop& sets) = 0;
  /// Like take(), for sets that have no members.
  virtual void take_empty(const core::Offsets& first, const core::Loop& sets) = 0;
};

/// Whether the sets are short enough, and numerous enough, that sorting them in tiles is quicker
/// than a quickselect in each set.
bool suits_tiles(const core::CutPlan& plan, const SetWalk& sets);

/// Shares all the sets among threads, a tile at a time. It first makes a worker for each thread,
/// then calls before_writing(), and only then starts the work. Workers allocate their memory when
/// they are made, so if memory runs out, the outputs are untouched.
void for_each_tile(const core::CutPlan& plan, const SetWalk& sets,
                   const std::function<std::unique_ptr<TileWorker>(Target)>& make_worker,
                   const std::function<void()>& before_writing);

}  // namespace argpeak::cpu
