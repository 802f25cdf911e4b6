#include "support/samples.h"

#include <algorithm>
#include <numeric>
#include <sstream>
#include <vector>

#include "support/pages.h"

namespace argpeak::test {
namespace {

std::vector<Bits> special_values(DType dtype) {
  const Format format(dtype);
  std::vector<Bits> values = {0, 1, 2, format.sign, format.sign + 1, format.sign - 1, format.all};
  if (format.exponent == 0) return values;
  for (const Bits sign : {Bits{0}, format.sign}) {
    for (const Bits size : {Bits{0}, 2 * format.quiet - 1, 2 * format.quiet, format.highest - 1,
                            format.highest, format.highest, format.highest + 1, format.plain_nan}) {
      values.push_back(sign | size);
    }
  }
  return values;
}

}  // namespace

Placement c_order(Random& random, DType dtype, const Dims& shape) {
  Placement placement{shape, random.one_in(2)};
  std::int64_t stride = size_of(dtype);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    placement.strides[axis] = stride;
    stride *= shape[axis];
  }
  return placement;
}

Placement any_order(Random& random, DType dtype, const Dims& shape, bool may_broadcast) {
  std::vector<std::size_t> innermost_first(shape.size());
  std::iota(innermost_first.rbegin(), innermost_first.rend(), 0);
  if (random.one_in(2)) {
    for (std::size_t i = shape.size(); i > 1; --i) {
      std::swap(innermost_first[i - 1],
                innermost_first[random.between(0, static_cast<std::int64_t>(i) - 1)]);
    }
  }
  Placement placement{shape, random.one_in(2), random.one_in(4) ? random.between(1, 7) : 0};
  const bool has_gaps = random.one_in(2);
  std::int64_t stride = size_of(dtype);
  if (has_gaps && random.one_in(2)) stride *= random.between(2, 5);
  if (has_gaps && random.one_in(6)) stride += random.between(1, 3);
  for (const std::size_t axis : innermost_first) {
    if (may_broadcast && random.one_in(12)) {
      placement.strides[axis] = 0;
      continue;
    }
    placement.strides[axis] = random.one_in(4) ? -stride : stride;
    stride *= shape[axis] + (has_gaps && random.one_in(2) ? random.between(1, 2) : 0);
  }
  return placement;
}

Guarded::Guarded(DType dtype, const Dims& shape, const Placement& placement)
    : view_(map(dtype, shape, placement)) {}

MutableView Guarded::map(DType dtype, const Dims& shape, const Placement& placement) {
  std::int64_t before = 0;
  std::int64_t after = size_of(dtype);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t reach = placement.strides[axis] * std::max<std::int64_t>(shape[axis] - 1, 0);
    (reach < 0 ? before : after) += std::abs(reach);
  }
  const std::int64_t page = page_size();
  const std::int64_t usable = (before + after + placement.slack + page - 1) / page * page;
  mapping_ = guarded_pages(usable);
  bytes_ = {mapping_.get(), static_cast<std::size_t>(usable)};
  std::fill(bytes_.begin(), bytes_.end(), std::byte{0x7E});
  const std::int64_t origin =
      placement.ends_at_guard ? usable - placement.slack - after : placement.slack + before;
  return {bytes_.data() + origin, dtype, shape, placement.strides};
}

void fill_awkwardly(Random& random, const MutableView& view) {
  const Format format(view.dtype());
  const std::vector<Bits> specials = special_values(view.dtype());
  const auto any_number = [&] {
    const Bits bits = random.bits() & format.all;
    return format.is_nan(bits) ? bits & ~format.exponent : bits;
  };
  const auto draw = [&] { return random.one_in(4) ? any_number() : random.among(specials); };

  // A background, and a few rare values, so that winners lie anywhere and often tie.
  enum Background : std::uint8_t { kConstant, kFewValues, kNumbers, kRamp, kZeros };
  const auto background = static_cast<Background>(random.between(kConstant, kZeros));
  const std::array<Bits, 3> common = {draw(), draw(), draw()};
  const std::array<Bits, 2> rare = {draw(), draw()};
  const auto rarity = random.among<std::int64_t>({3, 30, 300, view.size() / 2 + 1, 1 << 30});
  const Bits slope = random.among<Bits>({1, ~Bits{0}});
  Bits ramp = any_number();
  Dims at = origin_of(view.shape());
  do {
    Bits bits = common[0];
    if (background == kFewValues) bits = random.among(common);
    if (background == kNumbers) bits = any_number();
    if (background == kRamp) bits = ramp += slope;
    if (background == kZeros) bits = random.one_in(2) ? format.sign : 0;
    write(view, at, random.between(1, rarity) == 1 ? random.among(rare) : bits);
  } while (advance(at, view.shape()));
}

Guarded any_mask(Random& random, const Dims& shape) {
  const bool broadcasts = random.one_in(2);
  Dims own;
  for (const std::int64_t length : shape) {
    const bool is_left_out = broadcasts && random.one_in(3);
    if (!is_left_out || !own.empty()) own.push_back(is_left_out ? 1 : length);
  }
  Guarded mask(DType::boolean, own,
               random.one_in(3) ? any_order(random, DType::boolean, own, true)
                                : c_order(random, DType::boolean, own));
  const auto rarity = random.among({2, 2, 10, 300, 1 << 30});
  const bool most_compete = random.one_in(2);
  const auto truth = random.among<Bits>({1, 1, 2, 255});
  Dims at = origin_of(own);
  for (bool has_more = mask.view().size() > 0; has_more; has_more = advance(at, own))
    write(mask.view(), at, random.one_in(rarity) != most_compete ? truth : 0);
  return mask;
}

AnySets::AnySets(Random& random, int form, std::int64_t length) {
  const std::int64_t scale = random.between(1, std::int64_t{2} << random.between(0, 11));
  const std::int64_t n = random.one_in(30) ? INT64_MAX : scale;
  if (form == 1) over = Blocks{n};
  if (form == 4) over = Rolling{n, random.one_in(2)};
  if (form == 5) over = Running{};
  if (form == 6) {
    const std::int64_t count = random.between(0, random.among({length / 9 + 1, length + 9}));
    const Dims shape(2, count);
    const MutableView& both =
        list_.emplace(DType::int32, shape, any_order(random, DType::int32, shape, false)).view();
    std::vector<std::int64_t> starts(count);
    for (std::int64_t& start : starts) start = random.between(0, length);
    std::sort(starts.begin(), starts.end());
    for (std::int64_t i = 0, stop = 0; i < count; ++i) {
      stop = std::clamp(starts[i] + random.between(0, scale), stop, length);
      write(both, {0, i}, starts[i]);
      write(both, {1, i}, stop);
    }
    const auto row = [&](std::int64_t i) {
      return View(static_cast<std::byte*>(both.data()) + (count > 0 ? i * both.strides()[0] : 0),
                  DType::int32, Dims(count), Dims(both.strides()[1]));
    };
    over = Ranges{row(0), row(1)};
  }
  if (form != 2 && form != 3) return;

  const std::int64_t count = random.one_in(20) ? length + 5000 : 2 * length / scale + 1;
  std::vector<std::int64_t> integers(form == 2 ? count + 1 : length);
  const std::int64_t highest = form == 2 ? length : count - 1;
  const std::int64_t lowest = form == 3 && random.one_in(2) ? -2 : 0;
  for (std::int64_t& integer : integers) integer = random.between(lowest, highest);
  if (form == 2 || random.one_in(4)) std::sort(integers.begin(), integers.end());
  DType dtype = kDTypes[random.between(1, lowest < 0 ? 4 : 8)];
  if (static_cast<Bits>(highest) >= Format(dtype).sign) dtype = DType::int64;
  const Dims shape(std::ssize(integers));
  const MutableView& list =
      list_.emplace(dtype, shape, any_order(random, dtype, shape, false)).view();
  for (std::int64_t i = 0; i < list.size(); ++i) write(list, i, static_cast<Bits>(integers[i]));
  if (form == 2) over = Offsets{list};
  if (form == 3) over = Labels{list, random.one_in(2) ? std::optional(count) : std::nullopt};
}

std::string difference(const Guarded& actual, const Guarded& expected) {
  if (std::equal(actual.bytes().begin(), actual.bytes().end(), expected.bytes().begin())) return "";
  Dims at = origin_of(actual.view().shape());
  do {
    if (read(actual.view(), at) == read(expected.view(), at)) continue;
    std::ostringstream text;
    text << "at " << describe(at) << std::hex << " got 0x" << read(actual.view(), at)
         << ", expected 0x" << read(expected.view(), at);
    return text.str();
  } while (advance(at, actual.view().shape()));
  return "a byte outside the elements was written";
}

std::string describe(const Dims& dims) {
  std::string text = "[";
  for (const std::int64_t entry : dims) text.append(" ").append(std::to_string(entry));
  return text + " ]";
}

std::string describe(const View& view) {
  return std::string(name_of(view.dtype())) + describe(view.shape()) + " strides " +
         describe(view.strides());
}

}  // namespace argpeak::test
