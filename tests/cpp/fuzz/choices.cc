#include "fuzz/choices.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <iostream>

namespace argpeak::test {

Bits Choices::next(int bytes) {
  Bits bits = 0;
  for (; bytes > 0 && !bytes_.empty(); --bytes, bytes_ = bytes_.subspan(1))
    bits = bits << 8 | bytes_.front();
  return bits;
}

std::int64_t Choices::between(std::int64_t low, std::int64_t high) {
  const auto range = static_cast<Bits>(high - low);
  return low + static_cast<std::int64_t>(next(static_cast<int>(std::bit_width(range) + 7) / 8) %
                                         (range + 1));
}

std::int64_t Choices::huge(int bits) {
  const Bits power = Bits{1} << between(0, bits - 1);
  return static_cast<std::int64_t>(power + static_cast<Bits>(between(-2, 2)));
}

Dims Choices::shape(std::int64_t rank) {
  Dims lengths;
  std::int64_t room = one_in(8) ? 12'000 : 1'500;
  for (std::int64_t i = 0; i < rank; ++i) {
    lengths.push_back(one_in(100) ? 0
                                  : between(1, std::min(room, std::int64_t{2} << between(0, 13))));
    room /= std::max<std::int64_t>(lengths.back(), 1);
  }
  if (one_in(2)) std::reverse(lengths.begin(), lengths.end());
  return lengths;
}

Guarded Choices::input(const Dims& shape) {
  const DType dtype = kDTypes[between(0, kDTypes.size() - 1)];
  Placement placement =
      one_in(3) ? any_order(random_, dtype, shape, true) : c_order(random_, dtype, shape);
  if (one_in(4)) {
    for (std::int64_t& stride : placement.strides) {
      if (one_in(2)) stride = between(-40, 40) * (one_in(4) ? 1 : size_of(dtype));
    }
  }
  Guarded x(dtype, shape, placement);
  if (x.view().size() > 0) fill_awkwardly(random_, x.view());
  return x;
}

Choices::Output Choices::indices(const Dims& shape, std::int64_t count) {
  const DType dtype = kDTypes[between(1, 8)];
  const Format format(dtype);
  const bool fits = static_cast<Bits>(count) <= (format.is_signed ? format.sign : format.all);
  return {fits ? dtype : DType::int64, shape};
}

void Choices::expect_same(const std::vector<Output>& outputs, const Call& reference,
                          const Call& call) {
  for (const Output& output : outputs) {
    if (size_of_shape(output.shape) > kMostResults) return;
  }
  std::vector<Guarded> actual;
  std::vector<Guarded> expected;
  std::vector<MutableView> ours;
  std::vector<MutableView> theirs;
  for (const auto& [dtype, shape] : outputs) {
    const Placement placement =
        one_in(3) ? any_order(random_, dtype, shape, false) : c_order(random_, dtype, shape);
    ours.push_back(actual.emplace_back(dtype, shape, placement).view());
    theirs.push_back(expected.emplace_back(dtype, shape, placement).view());
  }
  if (theirs[0].size() > 0) reference(theirs);
  call(ours);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string found = difference(actual[i], expected[i]);
    require(found.empty(), describe(ours[i]) + ": " + found);
  }
}

double size_of_shape(const Dims& shape) {
  double size = 1;
  for (const std::int64_t length : shape)
    size *= static_cast<double>(std::max<std::int64_t>(length, 1));
  return size;
}

void require(bool holds, const std::string& otherwise) {
  if (holds) return;
  std::cerr << otherwise << '\n';
  std::abort();
}

}  // namespace argpeak::test
