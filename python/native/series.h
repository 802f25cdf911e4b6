// The loops behind Python's windows of time and its stand-in for SciPy's find_peaks. All arrays
// are dense ndarrays.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

namespace argpeak::python {

/// Finds where the window of time that ends at each element starts, and writes those positions to
/// the int64 array `starts`. `times` is int64 or float64, and `span` is the window's positive
/// length in the same type. Returns the position of the first time that is NaN or less than the one
/// before, or -1 if there is none.
std::int64_t find_starts(nanobind::handle times, nanobind::handle span, nanobind::handle starts);

/// Goes through the peaks from the last entry of `order` to the first. Each peak that is still kept
/// sets the bool in `kept` to false for the others that are less than `distance` from it.
void space_out(nanobind::handle peaks, nanobind::handle order, double distance,
               nanobind::handle kept);

/// Measures the peaks of a signal. The two rows of `bases` receive each peak's left and right base,
/// and the first row of `measures` its prominence. If `measures` has four rows, the others receive
/// the height at which the width is measured, and the width's left and right ends.
void measure_peaks(nanobind::handle signal, nanobind::handle peaks, std::int64_t reach,
                   double relative_height, nanobind::handle bases, nanobind::handle measures);

}  // namespace argpeak::python
