// Loops over 1-D series that would be slow in Python. find_starts() finds where the window of time
// that ends at each element begins. space_out() and measure_peaks() serve
// argpeak.signal.find_peaks.

#include "series.h"

#include "api/run.h"
#include "interpreter.h"
#include "numpy.h"

namespace argpeak::python {
namespace {

template <typename T, typename IsWithin>
std::int64_t fill(const View& all, const MutableView& results, const IsWithin& is_within) {
  const T* times = all.data<T>();
  auto* starts = results.data<std::int64_t>();
  return without_gil(false, [&]() -> std::int64_t {
    const std::int64_t count = all.size();
    for (std::int64_t i = 0, start = 0; i < count; ++i) {
      if (!(times[i] >= times[i > 0 ? i - 1 : 0])) return i;
      // Advance `start` past the times that have left the window ending at times[i]. With unevenly
      // spaced times it moves by a small, unpredictable amount, so a plain loop's branch would
      // often be mispredicted. Instead, count how many of the next four times have left, without a
      // branch. Loop only if all four have, or if fewer than four times lie between `start` and i.
      const std::int64_t first = start;
      for (std::int64_t ahead = 0; ahead < 4 && first + 4 <= i; ++ahead)
        start += is_within(times[first + ahead], times[i]) ? 0 : 1;
      if (start == first + 4 || first + 4 > i) {
        while (start < i && !is_within(times[start], times[i])) ++start;
      }
      starts[i] = start;
    }
    return -1;
  });
}

}  // namespace

std::int64_t find_starts(nb::handle times, nb::handle span, nb::handle starts) {
  const View all = view_of_ndarray("times", times, false);
  const MutableView results = view_of_ndarray("starts", starts, true);
  if (all.dtype() == DType::float64) {
    return fill<double>(all, results, [width = nb::cast<double>(span)](double then, double now) {
      return then > now - width;
    });
  }
  // The times are subtracted as unsigned numbers, so that the difference cannot overflow.
  return fill<std::int64_t>(
      all, results, [width = nb::cast<std::uint64_t>(span)](std::uint64_t then, std::uint64_t now) {
        return now - then < width;
      });
}

void space_out(nb::handle peaks, nb::handle order, double distance, nb::handle kept) {
  const View all = view_of_ndarray("peaks", peaks, false);
  const auto* places = all.data<std::int64_t>();
  const auto* rising = view_of_ndarray("order", order, false).data<std::int64_t>();
  bool* is_kept = view_of_ndarray("kept", kept, true).data<bool>();
  const auto are_near = [&](std::int64_t left, std::int64_t right) {
    return static_cast<double>(places[right] - places[left]) < distance;
  };
  run_without_gil(false, [&] {
    for (std::int64_t turn = all.size(); turn-- > 0;) {
      const std::int64_t peak = rising[turn];
      if (!is_kept[peak]) continue;
      for (std::int64_t i = peak - 1; i >= 0 && are_near(i, peak); --i) is_kept[i] = false;
      for (std::int64_t i = peak + 1; i < all.size() && are_near(peak, i); ++i) is_kept[i] = false;
    }
  });
}

void measure_peaks(nb::handle signal, nb::handle peaks, std::int64_t reach, double relative_height,
                   nb::handle bases, nb::handle measures) {
  const View samples = view_of_ndarray("x", signal, false);
  const View places = view_of_ndarray("peaks", peaks, false);
  const MutableView rows = view_of_ndarray("measures", measures, true);
  auto* first_base = view_of_ndarray("bases", bases, true).data<std::int64_t>();
  const auto count = static_cast<std::size_t>(places.size());
  const auto row = [&](int i) {
    return i < rows.shape()[0] ? rows.data<double>() + i * count : nullptr;
  };
  const core::PeakMeasures job{{samples.data<double>(), static_cast<std::size_t>(samples.size())},
                               {places.data<std::int64_t>(), count},
                               reach,
                               row(0),
                               {first_base, first_base + count},
                               relative_height,
                               row(1),
                               {row(2), row(3)}};
  run_without_gil(false, [&] { api::measure_peaks(job); });
}

}  // namespace argpeak::python
