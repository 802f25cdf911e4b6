// The loops behind Python's windows of time and its stand-in for SciPy's find_peaks. All arrays
// are dense ndarrays.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

namespace argpeak::python {

/// `times` is int64 or float64, and `span` a positive number of that kind. Fills
/// the int64 `starts`, and gives the first position that falls or is NaN, or else -1.
std::int64_t find_starts(nanobind::handle times, nanobind::handle span, nanobind::handle starts);

/// Goes through the peaks from the last entry of `order` to the first. Each peak that is still kept
/// sets the bool in `kept` to false for the others that are less than `distance` from it.
void space_out(nanobind::handle peaks, nanobind::handle order, double distance,
               nanobind::handle kept);

/// Fills `bases` with two rows, and `measures` with the prominences and, if it has four rows, the
/// widths' levels and their left and right ends.
void measure_peaks(nanobind::handle signal, nanobind::handle peaks, std::int64_t reach,
                   double relative_height, nanobind::handle bases, nanobind::handle measures);

}  // namespace argpeak::python
