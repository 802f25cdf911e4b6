// A tile of short sets that are sorted together, one set in each lane. A sorting network has no
// branches, so every lane can take the same steps.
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

/// The network that sorts `size` rows, lowest first, at least in the rows that are wanted.
class SortingNetwork {
 public:
  explicit SortingNetwork(std::int64_t largest_size);

  void build(std::int64_t size, std::int64_t pitch, std::vector<bool>& is_wanted);
  std::span<const Exchange> exchanges() const { return exchanges_; }

 private:
  std::vector<Exchange> exchanges_;
};

class SetTile {
 public:
  /// All memory is allocated here.
  SetTile(const core::CutPlan& plan, std::int64_t largest_size, Target target);

  /// The most lanes that a tile of sets up to that size has.
  static std::int64_t lanes_for(const core::CutPlan& plan, std::int64_t largest_size,
                                Target target);

  /// Later tiles hold sets with the members of this one.
  void aim_at(const Set& set);
  /// Reads the sets that start at `first` and follow along that loop.
  void load(const core::Offsets& first, const core::Loop& sets);
  /// Sorts the keys. With `keeps_unsorted`, locate() may follow.
  void sort(const SortingNetwork& network, bool keeps_unsorted);

  /// Answers the query for every lane. The members that the mask hides are never taken: where too
  /// few compete, member_of() gives -1.
  void locate(const std::byte* wanted, std::int64_t k, std::int64_t first_above, bool marks);
  std::int64_t member_of(std::int64_t lane) const { return members_[lane]; }
  /// After locate() with `marks`, a row of 1 for the kept and 0 for the others, at the keys' width.
  const std::byte* kept_row(std::int64_t member) const { return sorted_.row(member); }

  std::int64_t size() const { return unsorted_.rows; }
  std::int64_t pitch() const { return unsorted_.pitch; }
  const std::byte* sorted_row(std::int64_t rank) const { return sorted_.row(rank); }
  /// Where a member lies, from the start of its set's line.
  const core::Offsets& offsets_of(std::int64_t member) const { return member_offsets_[member]; }

  /// For each lane, how many members compete, or 0 if a NaN spoils the set. Those that compete are
  /// the last rows once the tile is sorted. It is null if all compete in every lane.
  const std::int32_t* count_competing();
  /// Whether each lane's set has a NaN that propagates.
  bool has_nan(std::int64_t lane) const;
  /// The first member that is such a NaN. The unsorted keys must have been kept.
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
  /// The members' offsets in the input, in a transposition's output, and in a tile.
  std::vector<std::int64_t> in_input_;
  std::vector<std::int64_t> in_vectors_;
  std::vector<std::int64_t> in_tile_;
  bool are_members_adjacent_ = false;
  core::Offsets first_{};
  core::Loop sets_{};
};

/// One thread's work on tiles.
class TileWorker {
 public:
  virtual ~TileWorker() = default;
  /// Later tiles hold sets with the members of this one, which is not empty.
  virtual void aim_at(const Set& set) = 0;
  /// `first` is the start of the first set's line in the input, and that set's place in a result
  /// with one entry for each set. Its ordinal is added to the members' indices.
  virtual void take(const core::Offsets& first, const core::Loop& sets) = 0;
  virtual void take_empty(const core::Offsets& first, const core::Loop& sets) = 0;
};

/// Whether the sets are short and many enough for a network to beat a quickselect in each.
bool suits_tiles(const core::CutPlan& plan, const SetWalk& sets);

/// Every worker is made before before_writing(), and before any work.
void for_each_tile(const core::CutPlan& plan, const SetWalk& sets,
                   const std::function<std::unique_ptr<TileWorker>(Target)>& make_worker,
                   const std::function<void()>& before_writing);

}  // namespace argpeak::cpu
