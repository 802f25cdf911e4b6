// Local maxima and minima, the slow and obvious way.
#include <algorithm>
#include <cmath>
#include <map>

#include "support/select_reference.h"

namespace argpeak::test {
namespace {

using Place = std::vector<std::int64_t>;

class Search {
 public:
  Search(const View& x, Order order, const LocalOptions& options)
      : x_(x), order_(order), options_(options), is_searched_(x.rank(), options.axes.is_all()) {
    for (const std::int64_t axis : options.axes.listed())
      is_searched_[(axis + x.rank()) % x.rank()] = true;
  }

  PeakList run() {
    std::map<Place, std::vector<Place>> fields;
    std::vector<bool> is_seen(x_.size());
    Dims at = origin_of(x_.shape());
    do {
      const Place first(at.begin(), at.end());
      if (is_seen[number_of(first)] || is_nan(first)) continue;
      const std::vector<Place> members = plateau_of(first, is_seen);
      if (!is_extremum(members) || is_at_border(members) || !reaches_threshold(first)) continue;
      Place field = first;
      for (std::size_t axis = 0; axis < x_.rank(); ++axis)
        field[axis] *= is_searched_[axis] ? 0 : 1;
      fields[field].push_back(centre_of(members));
    } while (advance(at, x_.shape()));

    std::vector<Place> all;
    for (auto& [field, centres] : fields) {
      for (const Place& place : filtered(centres)) all.push_back(place);
    }
    std::sort(all.begin(), all.end());
    PeakList peaks;
    for (const Place& place : all) {
      peaks.push_back(
          {pick({bits_at(place)}, x_.dtype(), order_, Nan::omit, Ties::first).value_with_index});
      peaks.back().insert(peaks.back().end(), place.begin(), place.end());
    }
    return peaks;
  }

 private:
  Bits bits_at(const Place& place) const { return read(x_, place); }
  bool is_nan(const Place& place) const { return Format(x_.dtype()).is_nan(bits_at(place)); }
  bool beats(const Place& a, const Place& b) const {
    return is_better(bits_at(a), bits_at(b), x_.dtype(), order_);
  }
  long double height_at(const Place& place) const {
    return (order_ == Order::max ? 1 : -1) * number_in(bits_at(place), x_.dtype());
  }

  std::int64_t number_of(const Place& place) const {
    std::int64_t number = 0;
    for (std::size_t axis = 0; axis < x_.rank(); ++axis)
      number = number * x_.shape()[axis] + place[axis];
    return number;
  }

  /// With the place itself.
  std::vector<Place> neighbours_of(const Place& place) const {
    std::vector<Place> found{place};
    for (std::size_t axis = 0; axis < x_.rank(); ++axis) {
      for (std::size_t i = is_searched_[axis] ? found.size() : 0; i-- > 0;) {
        for (const std::int64_t moved : {place[axis] - 1, place[axis] + 1}) {
          Place other = found[i];
          other[axis] = moved;
          if (moved >= 0 && moved < x_.shape()[axis]) found.push_back(other);
        }
      }
    }
    std::erase_if(found, [&](const Place& one) { return is_nan(one); });
    return found;
  }

  std::vector<Place> plateau_of(const Place& first, std::vector<bool>& is_seen) const {
    std::vector<Place> members{first};
    is_seen[number_of(first)] = true;
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const Place& other : neighbours_of(members[i])) {
        if (is_seen[number_of(other)] || beats(other, first) || beats(first, other)) continue;
        is_seen[number_of(other)] = true;
        members.push_back(other);
      }
    }
    std::sort(members.begin(), members.end());
    return members;
  }

  bool is_extremum(const std::vector<Place>& members) const {
    bool has_worse = false;
    for (const Place& member : members) {
      for (const Place& other : neighbours_of(member)) {
        if (beats(other, member)) return false;
        has_worse = has_worse || beats(member, other);
      }
    }
    return has_worse;
  }

  bool is_at_border(const std::vector<Place>& members) const {
    for (const Place& member : members) {
      for (std::size_t axis = 0; axis < x_.rank(); ++axis) {
        const std::int64_t depth = std::min(member[axis], x_.shape()[axis] - 1 - member[axis]);
        if (is_searched_[axis] && depth < options_.border) return true;
      }
    }
    return false;
  }

  bool reaches_threshold(const Place& place) const {
    return !options_.threshold ||
           height_at(place) >= (order_ == Order::max ? 1 : -1) * *options_.threshold;
  }

  Place centre_of(const std::vector<Place>& members) const {
    Place sums(x_.rank());
    for (const Place& member : members) {
      for (std::size_t axis = 0; axis < x_.rank(); ++axis) sums[axis] += member[axis];
    }
    const auto remoteness = [&](const Place& member) {
      std::int64_t squares = 0;
      for (std::size_t axis = 0; axis < x_.rank(); ++axis) {
        const std::int64_t gap = member[axis] * std::ssize(members) - sums[axis];
        squares += gap * gap;
      }
      return squares;
    };
    return *std::min_element(members.begin(), members.end(), [&](const Place& a, const Place& b) {
      return remoteness(a) < remoteness(b);
    });
  }

  double prominence_of(const Place& peak) const {
    const auto axis =
        std::find(is_searched_.begin(), is_searched_.end(), true) - is_searched_.begin();
    const auto own = static_cast<double>(height_at(peak));
    double base = -HUGE_VAL;
    for (const int step : {-1, 1}) {
      double lowest = own;
      for (Place at = peak; at[axis] >= 0 && at[axis] < x_.shape()[axis]; at[axis] += step) {
        const auto height = static_cast<double>(height_at(at));
        if (height > own) break;
        lowest = std::fmin(lowest, height);
      }
      base = std::max(base, lowest);
    }
    return base == own ? 0 : own - base;
  }

  std::vector<Place> filtered(std::vector<Place> centres) const {
    std::sort(centres.begin(), centres.end(), [&](const Place& a, const Place& b) {
      return beats(a, b) || (!beats(b, a) && a < b);
    });
    std::vector<Place> kept;
    for (const Place& centre : centres) {
      const auto is_near = [&](const Place& other) {
        return std::equal(centre.begin(), centre.end(), other.begin(), [&](auto a, auto b) {
          return static_cast<double>(std::abs(a - b)) < options_.distance.value_or(1);
        });
      };
      if (!options_.distance || std::none_of(kept.begin(), kept.end(), is_near))
        kept.push_back(centre);
    }
    std::erase_if(kept, [&](const Place& centre) {
      return options_.prominence && prominence_of(centre) < *options_.prominence;
    });
    kept.resize(std::min<std::size_t>(kept.size(), options_.k.value_or(INT64_MAX)));
    return kept;
  }

  const View& x_;
  Order order_;
  const LocalOptions& options_;
  std::vector<bool> is_searched_;
};

}  // namespace

PeakList local_extrema_of(const View& x, Order order, const LocalOptions& options) {
  return x.size() == 0 ? PeakList() : Search(x, order, options).run();
}

}  // namespace argpeak::test
