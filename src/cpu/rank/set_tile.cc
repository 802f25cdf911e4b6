// Loads short sets into tiles, sorts them, and shares the tiles among threads. set_tile.h gives the
// contract of each public function.
//
// A "line" is one row of the input along the chosen axis. A "set" is the elements that are ranked
// against each other: a whole line, or a part of it that `over` gives as Blocks, Offsets or Labels.
// A set's elements are its "members". A "tile" is a matrix of their keys (core/key.h), in which
// each column, or "lane", holds one set, and row r holds member r of every set. A member is
// "hidden" if the `where` mask excludes it, and "competes" unless it is hidden or an omitted NaN.
#include "cpu/rank/set_tile.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "cpu/rank/rank.h"
#include "system/float_unit.h"

namespace argpeak::cpu {
namespace {

/// A tile of very short sets gets enough lanes to take about this many bytes. The fixed cost of
/// calling the kernels for a tile is then small beside the work that they do.
constexpr std::int64_t kSmallTileBytes = 8192;
/// The most lanes in a tile. It bounds the arrays that have an entry for each lane, which
/// kSmallTileBytes does not count.
constexpr std::int64_t kMostLanes = 512;
/// The kernel that transposes sets into lanes reads at least this many bytes of each set, even of a
/// shorter set. So the input must be readable that far, and the kernel's output needs spare rows.
constexpr std::int64_t kTransposedBytes = 16;

}  // namespace

SortingNetwork::SortingNetwork(std::int64_t largest_size) {
  const auto levels = std::bit_width(static_cast<std::size_t>(largest_size));
  exchanges_.reserve(largest_size * levels * (levels + 1) / 4 + 1);
}

void SortingNetwork::build(std::int64_t size, std::int64_t pitch, std::vector<bool>& is_wanted) {
  // This is Batcher's odd-even merge sort, which merges sorted runs of length 1, then 2, 4 and so
  // on. An "exchange" compares two rows and swaps the keys that are out of order. The loops
  // generate the exchanges from last to first, so that needless ones can be left out: an exchange
  // is kept only if one of its rows is wanted, and then both its rows are wanted from all earlier
  // exchanges.
  exchanges_.clear();
  const auto longest_run = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(size));
  for (std::int64_t run = longest_run; run > 0; run /= 2) {
    for (std::int64_t apart = 1; apart <= run; apart *= 2) {
      for (std::int64_t low = size - apart - 1; low >= 0; --low) {
        const std::int64_t high = low + apart;
        const bool is_in_one_merge = (low ^ high) < 2 * run;
        const bool starts_a_pair = ((low & apart) == 0) == (apart == run);
        if (!is_in_one_merge || !starts_a_pair || !(is_wanted[low] || is_wanted[high])) continue;
        is_wanted[low] = true;
        is_wanted[high] = true;
        exchanges_.push_back(
            {static_cast<std::uint32_t>(low * pitch), static_cast<std::uint32_t>(high * pitch)});
      }
    }
  }
  std::reverse(exchanges_.begin(), exchanges_.end());
}

std::int64_t SetTile::lanes_for(const core::CutPlan& plan, std::int64_t largest_size,
                                Target target) {
  const std::int64_t abreast = kVectorsAbreast * vector_lanes(target, plan.input.width);
  const std::int64_t fitting = kSmallTileBytes / plan.input.width / (largest_size + 1);
  return core::round_up(std::clamp<std::int64_t>(fitting, 1, kMostLanes), abreast);
}

SetTile::SetTile(const core::CutPlan& plan, std::int64_t largest_size, Target target)
    : masked_key(masked_key_of(*plan.key)),
      watched_key(watched_key_of(*plan.key)),
      plan_(plan),
      rule_(*plan.key),
      masked_ties_(plan, rule_),
      width_(rule_.width),
      vector_lanes_(vector_lanes(target, width_)),
      kernels_(network_kernels(target, rule_)),
      pack_(pack_kernel(target, width_)),
      transposes_(transposes(target, width_)),
      competing_(lanes_for(plan, largest_size, target)),
      members_(competing_.size()),
      member_offsets_(largest_size),
      in_input_(largest_size),
      in_vectors_(largest_size),
      in_tile_(largest_size) {
  if (plan.mask.handle != nullptr) blender_.emplace(plan.input, plan.mask, rule_, target);
  const std::int64_t pitch = std::ssize(competing_) * width_;
  const std::int64_t bytes = pitch * (largest_size + kTransposedBytes) + kMaxVectorBytes;
  unsorted_ = {memory_.zeros<std::byte>(bytes), pitch, 0, 0};
  copy_ = memory_.aligned_list<std::byte>(bytes).data();
  gathered_ = memory_.aligned_list<std::byte>(bytes).data();
  watched_counts_ = memory_.zeros<std::byte>(pitch);
  narrow_members_ = memory_.zeros<std::byte>(pitch);
  for (std::int64_t member = 0; member < largest_size; ++member) {
    in_vectors_[member] = member * vector_lanes_ * width_;
    in_tile_[member] = member * pitch;
  }
}

void SetTile::aim_at(const Set& set) {
  assert(set.size() <= std::ssize(member_offsets_));
  unsorted_.rows = set.size();
  are_members_adjacent_ = true;
  for (std::int64_t member = 0; member < set.size(); ++member) {
    member_offsets_[member] = core::Odometer(plan_.elements, {}, set.index_of(member)).offsets();
    member_offsets_[member].ordinal = set.index_of(member);
    in_input_[member] = member_offsets_[member].input;
    are_members_adjacent_ &= in_input_[member] == in_input_[0] + member * width_;
  }
}

void SetTile::load(const core::Offsets& first, const core::Loop& sets) {
  first_ = first;
  sets_ = sets;
  unsorted_.lanes = sets.length;
  // If neighbouring sets are adjacent in memory and there is no `where` mask to apply (no
  // `blender_`), the input is already laid out like a tile.
  if (!blender_ && sets.step.input == width_)
    return encode({plan_.input.data() + first.input, in_input_.data(), plan_.input.end()}, 0,
                  sets.length);

  std::int64_t lane = 0;
  const std::int64_t room = plan_.input.extent.end - first.input - in_input_[0] - kTransposedBytes;
  while (!blender_ && are_members_adjacent_ && lane + vector_lanes_ <= sets.length &&
         (lane + vector_lanes_ - 1) * sets.step.input <= room) {
    load_transposed(lane);
    lane += vector_lanes_;
  }
  if (lane < sets.length) load_by_members(lane);
}

void SetTile::load_transposed(std::int64_t first_lane) {
  const std::int64_t start = first_.input + in_input_[0] + first_lane * sets_.step.input;
  transposes_.into_lanes(plan_.input.data() + start, sets_.step.input, size(), gathered_);
  const std::byte* const end = gathered_ + size() * vector_lanes_ * width_;
  encode({gathered_, in_vectors_.data(), end}, first_lane, vector_lanes_);
}

void SetTile::load_by_members(std::int64_t first_lane) {
  const core::Loop rest{sets_.length - first_lane, sets_.step};
  for (std::int64_t member = 0; member < size(); ++member) {
    const core::Offsets start =
        first_.moved(member_offsets_[member], 1).moved(rest.step, first_lane);
    std::byte* const row = gathered_ + in_tile_[member];
    blender_ ? blender_->blend(start, rest, {1, {}}, row)
             : pack_(plan_.input.data() + start.input, rest.step.input, rest.length, row);
  }
  encode({gathered_, in_tile_.data(), gathered_ + size() * pitch()}, first_lane, rest.length);
}

void SetTile::encode(const MemberRows& elements, std::int64_t first_lane, std::int64_t lanes) {
  const std::int64_t at = first_lane * width_;
  kernels_.encode(rule_, elements, {unsorted_.keys + at, pitch(), size(), lanes}, watched_key,
                  watched_counts_ + at);
}

void SetTile::sort(const SortingNetwork& network, bool keeps_unsorted) {
  sorted_ = unsorted_;
  if (keeps_unsorted) {
    sorted_.keys = copy_;
    std::memcpy(copy_, unsorted_.keys, size() * pitch());
  }
  kernels_.sort(sorted_, network.exchanges());
}

bool SetTile::has_nan(std::int64_t lane) const {
  return propagates_nan(rule_) &&
         core::load_index(watched_counts_ + lane * width_, width_, false) != 0;
}

const std::int32_t* SetTile::count_competing() {
  const auto all = static_cast<std::int32_t>(size());
  const std::int64_t lanes = sets_.length;
  std::int32_t* const competing = competing_.data();
  const bool omits_nan = rule_.omits_nan;
  std::fill_n(competing, lanes, all);
  // Subtract the members that the `where` mask hides. That is not needed if NaNs are omitted:
  // hidden members were then loaded as NaNs, and `watched_counts_` already holds the number of
  // members that compete. If NaNs propagate, `watched_counts_` holds the number of NaNs instead.
  for (std::int64_t member = 0; blender_ && !omits_nan && member < all; ++member) {
    const std::byte* const truths = plan_.mask.data() + first_.mask + member_offsets_[member].mask;
    const std::int64_t step = sets_.step.mask;
    const bool hides = plan_.mask.hides;
    for (std::int64_t lane = 0; lane < lanes; ++lane)
      competing[lane] -= (truths[lane * step] != std::byte{}) == hides ? 1 : 0;
  }
  std::int32_t differences = 0;
  core::with_width(width_, [&, counts = watched_counts_](auto zero) {
    using Count = std::make_unsigned_t<decltype(zero)>;
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      const auto watched =
          static_cast<std::int32_t>(core::load<Count>(counts + lane * sizeof(zero)));
      const std::int32_t unless_spoiled = watched == 0 ? competing[lane] : 0;
      competing[lane] = omits_nan ? watched : unless_spoiled;
      differences |= competing[lane] ^ all;
    }
  });
  return differences != 0 ? competing : nullptr;
}

std::int64_t SetTile::first_nan(std::int64_t lane) const {
  for (std::int64_t member = 0; member < size(); ++member) {
    if (core::load_index(unsorted_.row(member) + lane * width_, width_, true) > watched_key)
      return member;
  }
  return -1;
}

void SetTile::locate(const std::byte* wanted, std::int64_t k, std::int64_t first_above,
                     bool marks) {
  kernels_.locate(rule_, unsorted_,
                  {wanted, k, first_above, plan_.ties == Ties::first, narrow_members_,
                   marks ? sorted_.keys : nullptr});
  core::with_width(width_, [&](auto zero) {
    using T = decltype(zero);
    for (std::int64_t lane = 0; lane < sets_.length; ++lane) {
      const T key = core::load<T>(wanted + lane * sizeof(T));
      const auto member = core::load<std::make_unsigned_t<T>>(narrow_members_ + lane * sizeof(T));
      members_[lane] = key < rule_.lowest ? -1 : static_cast<std::int32_t>(member);
      if (masked_ties_.involve(key))
        members_[lane] = static_cast<std::int32_t>(locate_among_real(lane, k, marks));
    }
  });
}

/// Corrects a lane whose wanted key is the masked value's, where the kernel could not tell hidden
/// members from real ones. Gives the wanted member, or -1 if too few real ones have that key.
std::int64_t SetTile::locate_among_real(std::int64_t lane, std::int64_t k, bool marks) {
  const auto mark = [&](std::int64_t member, int truth) {
    if (marks) core::store_index(sorted_.row(member) + lane * width_, width_, truth);
  };
  std::int64_t better = 0;
  for (std::int64_t member = 0; member < size(); ++member) {
    const std::int64_t key = core::load_index(unsorted_.row(member) + lane * width_, width_, true);
    better += key > masked_key ? 1 : 0;
    if (key == masked_key) mark(member, 0);
  }
  const std::int64_t wanted = k > 0 ? k - better : 1;
  const core::Offsets start = first_.moved(sets_.step, lane);
  std::int64_t last_taken = -1;
  const std::int64_t found = masked_ties_.settle(
      {0, size()}, plan_.ties == Ties::first, wanted,
      [&](std::int64_t member) { return start.moved(member_offsets_[member], 1); },
      [&](std::int64_t member, const core::Offsets&) {
        mark(member, 1);
        last_taken = member;
      });
  return found == wanted ? last_taken : -1;
}

namespace {

/// A family is the sets that can share tiles, because their members lie at the same offsets from
/// each set's start. `set` is one of them, and `loops` lead from the offsets `first` to all of
/// them. Consecutive steps of loops[0] go into consecutive lanes of a tile.
struct Family {
  Set set;
  core::Offsets first;
  core::Loops loops;
};

/// A tile's lanes are filled along one loop over sets. If that loop is shorter than this, most
/// lanes would be idle.
constexpr std::int64_t kFewestLanes = 8;

/// Gives the family with this number. With Blocks, or without `over`, family 0 is the full-length
/// blocks of all lines. If each line ends with a shorter block, those are family 1. With Offsets or
/// Labels the sets of one line differ in shape, so family i is set i of every line.
Family family_of(const core::CutPlan& plan, const SetWalk& sets, std::int64_t number) {
  const std::int64_t length = core::iteration_count(plan.elements);
  const bool is_in_blocks = plan.form == core::SetForm::blocks;
  const std::int64_t whole_blocks = is_in_blocks ? length / plan.block_length : 0;
  const Set set = sets.set_at(plan.origin, is_in_blocks ? number * whole_blocks : number);
  Family family{set, set.line, plan.lines};
  if (number == 0 && whole_blocks > 1) {
    core::Offsets step = plan.set_step.moved(plan.elements[0].step, plan.block_length);
    step.ordinal = plan.block_length;
    family.loops.push_back(core::forwards({whole_blocks, step}, family.first));
    core::sort_and_merge(family.loops);
  }
  if (family.loops.empty()) family.loops.push_back({1, {}});
  core::Loop* const long_enough =
      std::find_if(family.loops.begin(), family.loops.end(),
                   [](const core::Loop& loop) { return loop.length >= kFewestLanes; });
  if (long_enough != family.loops.end()) std::swap(family.loops[0], *long_enough);
  return family;
}

}  // namespace

bool suits_tiles(const core::CutPlan& plan, const SetWalk& sets) {
  // The kernels count a set's members in an integer as wide as an element, so a set of one-byte
  // elements may have at most 255. Wider types could count further, but their limit keeps a tile
  // and its sorting network small.
  constexpr std::int64_t kMostMembersOfOneByte = 255;
  constexpr std::int64_t kMostMembers = 1024;
  const std::int64_t most_countable = plan.input.width == 1 ? kMostMembersOfOneByte : kMostMembers;
  if (sets.largest_set() == 0 || sets.largest_set() > most_countable) return false;
  if (const std::optional<RankMethod> method = forced_rank_method())
    return method <= RankMethod::network;
  // A sorting network's work per element grows with the size of the set, while a quickselect's does
  // not. But the network sorts as many sets at once as a vector has lanes. The two take about
  // equally long when a set's size is this number times the lanes of a vector.
  constexpr std::int64_t kMembersForEachLane = 48;
  const std::int64_t lanes = vector_lanes(active_target(), plan.input.width);
  return sets.largest_set() <= kMembersForEachLane * lanes &&
         family_of(plan, sets, 0).loops[0].length >= kFewestLanes;
}

void for_each_tile(const core::CutPlan& plan, const SetWalk& sets,
                   const std::function<std::unique_ptr<TileWorker>(Target)>& make_worker,
                   const std::function<void()>& before_writing) {
  const std::int64_t length = core::iteration_count(plan.elements);
  const bool is_in_blocks = plan.form == core::SetForm::blocks;
  const std::int64_t families =
      !is_in_blocks ? plan.set_count : (length % plan.block_length == 0 ? 1 : 2);
  // worker_count() chooses the number of threads from a job's size in bytes. Sorting takes about
  // this many times as long as just reading the input, so the input's size is multiplied by it.
  constexpr double kWorkForEachByte = 4;
  const auto bytes = static_cast<double>(core::iteration_count(plan.lines) * plan.input.width) *
                     static_cast<double>(length);
  std::vector<std::unique_ptr<TileWorker>> workers(worker_count(kWorkForEachByte * bytes));
  // The target is the instruction set in use, and it decides how many lanes a tile has. Another
  // thread may change it during this call, so it is read once, for all workers and for `lanes`.
  const Target target = active_target();
  for (auto& worker : workers) worker = make_worker(target);
  before_writing();

  const std::int64_t lanes = SetTile::lanes_for(plan, sets.largest_set(), target);
  const auto worker_total = static_cast<int>(workers.size());
  for_each_share(worker_total, worker_total, [&](int worker, Range) {
    const system::FloatUnit exact;
    for (std::int64_t number = 0; number < families; ++number) {
      Family family = family_of(plan, sets, number);
      const core::Loop across = family.loops[0];
      family.loops[0] = {core::divide_up(across.length, lanes),
                         across.step.times(across.length > lanes ? lanes : 0)};
      // Each worker takes one share of this family's tiles. Which share it takes moves on by one
      // with each family. Otherwise, with fewer tiles in a family than workers, the same workers
      // would get all the tiles.
      const Range share = share_of(core::iteration_count(family.loops), worker_total,
                                   (worker + number) % worker_total);
      if (share.size() == 0) continue;
      const bool is_empty = family.set.size() == 0;
      if (!is_empty) workers[worker]->aim_at(family.set);
      core::Odometer tile(family.loops, family.first, share.begin);
      for (std::int64_t left = share.size(); left > 0; --left, tile.advance()) {
        const core::Loop own{std::min(lanes, across.length - tile.counter(0) * lanes), across.step};
        is_empty ? workers[worker]->take_empty(tile.offsets(), own)
                 : workers[worker]->take(tile.offsets(), own);
      }
    }
  });
}

}  // namespace argpeak::cpu
