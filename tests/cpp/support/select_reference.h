// Top-k and peaks, the slow and obvious way.
#pragma once

#include <cstdint>
#include <vector>

#include "support/reference.h"

namespace argpeak::test {

void sort_and_cut(const View& x, const TopKOptions& options, const MutableView& values,
                  const MutableView& indices);

/// Each peak's bits, then its coordinates.
using PeakList = std::vector<std::vector<Bits>>;

PeakList peaks_of(const View& x, const Dims& window, const PeakOptions& options);
PeakList local_extrema_of(const View& x, Order order, const LocalOptions& options);
PeakList listed(const Peaks& peaks);

/// Of an element of any type.
long double number_in(Bits bits, DType dtype);

}  // namespace argpeak::test
