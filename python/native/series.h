// Loops over 1-D series that would be slow in Python. They serve Rolling(span, on=times), which
// reduces windows of time, and argpeak.signal.find_peaks, which replaces SciPy's function. All the
// arrays are contiguous ndarrays.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

namespace argpeak::python {

/// Finds where the window of time that ends at each element starts, and writes those positions to
/// the int64 array `starts`. `times` is int64 or float64, and `span` is the window's positive
/// length in the same type. Returns the position of the first time that is NaN or less than the one
/// before, or -1 if there is none.
std::int64_t find_starts(nanobind::handle times, nanobind::handle span, nanobind::handle starts);

/// Drops the peaks that are too close to a higher one. `peaks` holds their positions in ascending
/// order, and `order` lists their numbers from the lowest peak to the highest. Starting with the
/// highest, each peak that is still true in `kept` sets `kept` to false for the others that are
/// less than `distance` from it.
void space_out(nanobind::handle peaks, nanobind::handle order, double distance,
               nanobind::handle kept);

/// Measures the prominence and the width of each peak, as SciPy defines them. The two rows of
/// `bases` receive the positions of each peak's left and right base, the low points from which its
/// prominence is measured. They are sought within `reach` samples of the peak. The first row of
/// `measures` receives the prominences. If it has four rows, the others receive the height at which
/// the width is measured, and the width's left and right ends.
void measure_peaks(nanobind::handle signal, nanobind::handle peaks, std::int64_t reach,
                   double relative_height, nanobind::handle bases, nanobind::handle measures);

}  // namespace argpeak::python
