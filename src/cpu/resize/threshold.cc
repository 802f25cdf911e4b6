// threshold_resized: resizes each plane (an image or a volume) by linear interpolation, and writes
// whether each resized value is above a threshold. The caller may give each plane a rectangle,
// outside which all outputs are false.
//
// The outputs are taken a "band" at a time: a few output rows that lie between the same two rows of
// the input. Each band is cut into "strips" of 32 columns. If all the input elements that a strip
// uses are clearly on one side of the threshold, the strip is filled without arithmetic. So in a
// segmentation mask, only the strips that an object's outline crosses are interpolated.
//
// A "layer" is one position along the first of the three resized axes. To "judge" an input column
// is to see whether it is clearly on one side of the threshold. To "paint" a band is to write its
// true outputs, after the whole band has been filled with false.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <vector>

#include "core/odometer.h"
#include "cpu/resize/resize.h"
#include "cpu/resize/stretcher.h"
#include "cpu/resize/threshold_kernels.h"
#include "cpu/threads/threads.h"
#include "system/float_unit.h"

namespace argpeak::cpu {
namespace {

/// A thread takes a tile of this many rows and columns of one layer at a time.
constexpr std::int64_t kTileRows = 256;
constexpr std::int64_t kTileColumns = 4096;
/// The most rows in a band. The limit keeps a band in a near cache from when it is cleared until
/// its last strip is written.
constexpr std::int64_t kMostBandRows = 16;
/// If a tile spans more input columns than this, the axis shrinks so much that looking at all of
/// them would cost more than interpolating every strip.
constexpr std::int64_t kMostJudgedColumns = 2 * kTileColumns;

/// Gives the levels beyond which input elements are clearly on one side of the threshold: so far
/// from it that no value interpolated from them can be on the other side, despite rounding.
template <typename Real>
SureLevels<Real> sure_levels(Real threshold) {
  using Limits = std::numeric_limits<Real>;
  // In exact arithmetic, an interpolated value lies between the lowest and the highest of its
  // elements. With rounding, it still never falls when an element rises. So the worst case is that
  // all elements equal the lowest one, or all the highest, and then only rounding moves the result.
  // For elements near the threshold, interpolating along three axes moves it by less than `margin`:
  // kMarginEpsilons relative rounding errors, plus the smallest normal number to allow for
  // underflow.
  constexpr Real kMarginEpsilons = 16;
  const Real size = std::min(std::abs(threshold), Limits::max());
  const Real margin = size * (kMarginEpsilons * Limits::epsilon()) + Limits::min();
  // Interpolating numbers up to this size cannot overflow, and so cannot produce a NaN.
  const Real largest = Limits::max() / 2;
  // A threshold of 0 needs no margin below it, because elements that are at most 0 never
  // interpolate to a positive value. So areas of exact zeros, such as padding, count as clearly not
  // above the threshold, and need no interpolation.
  const Real not_above = threshold == 0 ? 0 : std::min(threshold - margin, largest);
  return {std::max(threshold + margin, -largest), largest, not_above};
}

Range overlap(Range a, Range b) {
  const std::int64_t begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

template <typename Real>
class Thresholder {
 public:
  Thresholder(const core::ThresholdPlan& plan, Target target)
      : plan_(plan),
        layers_(plan.axes[0]),
        rows_(plan.axes[1]),
        columns_(plan.axes[2]),
        kernels_(threshold_kernels<Real>(target)),
        stretcher_(plan, columns_, rows_.step, 2, target, memory_),
        aims_(core::divide_up(std::min(columns_.outputs, kTileColumns), kStripWidth)),
        certainties_(std::min(columns_.whole_length, kMostJudgedColumns)),
        input_row_(memory_.aligned_list<Real>(std::ssize(certainties_) + kSpareKeys).data()),
        strips_(memory_.zeros<Real>(4 * kStripWidth)),
        spare_band_(memory_.list<std::byte>(kMostBandRows * spare_pitch()).data()) {}

  void run(const core::Offsets& plane, std::int64_t layer, Range rows, Range columns) {
    threshold_ = static_cast<Real>(plan_.threshold);
    levels_ = sure_levels(threshold_);
    if (columns != std::exchange(tile_columns_, columns)) aim_strips();
    const std::array<Range, 3> within = plan_.rectangle_at(plane.mask);
    const bool is_layer_within = overlap({layer, layer + 1}, within[0]).size() > 0;
    wanted_columns_ = is_layer_within ? overlap(columns, within[2]) : Range{0, 0};
    const Range wanted_rows = wanted_columns_.size() > 0 ? overlap(rows, within[1]) : Range{0, 0};
    const core::Blend<Real> blend = layers_.blend_of<Real>(layer);
    layer_weight_ = blend.weight;
    const core::Offsets start{plane.input + blend.first * layers_.step.input,
                              {plane.output[0] + layer * layers_.step.output[0] +
                               columns.begin * columns_.step.output[0]}};

    for (Range band{rows.begin, rows.begin}; band.end < rows.end; band.begin = band.end) {
      const bool is_wanted = band.begin >= wanted_rows.begin && band.begin < wanted_rows.end;
      const std::int64_t limit = is_wanted                        ? wanted_rows.end
                                 : band.begin < wanted_rows.begin ? wanted_rows.begin
                                                                  : rows.end;
      band.end = std::min({band.begin + kMostBandRows, limit, rows.end});
      const std::int64_t input_row = is_wanted ? shorten_to_one_input_row(band) : 0;
      std::byte* const outputs =
          plan_.outputs[0].data() + start.output[0] + band.begin * rows_.step.output[0];
      begin_band(outputs, band.size());
      if (is_wanted) paint_band(start.input + input_row * rows_.step.input);
      end_band(outputs);
    }
  }

 private:
  std::int64_t spare_pitch() const { return std::ssize(aims_) * kStripWidth; }
  bool paints_in_place() const { return columns_.step.output[0] == 1; }

  Range columns_of(std::int64_t strip) const {
    const std::int64_t begin = tile_columns_.begin + strip * kStripWidth;
    return {begin, std::min(begin + kStripWidth, tile_columns_.end)};
  }

  void aim_strips() {
    for (std::int64_t strip = 0; strip * kStripWidth < tile_columns_.size(); ++strip)
      aims_[strip].aim_at(columns_, columns_of(strip));
  }

  /// Shortens `band` to the rows that lie between the same two input rows, and returns the first of
  /// those input rows. It also sets row_weights_ and input_rows_ for the band.
  std::int64_t shorten_to_one_input_row(Range& band) {
    const std::int64_t input_row = rows_.blend_of<Real>(band.begin).first;
    input_rows_ = 1;
    for (std::int64_t row = band.begin; row < band.end; ++row) {
      const core::Blend<Real> blend = rows_.blend_of<Real>(row);
      if (blend.first != input_row) {
        band.end = row;
      } else {
        row_weights_[row - band.begin] = blend.weight;
        if (blend.weight != 0) input_rows_ = 2;
      }
    }
    return input_row;
  }

  /// Chooses where the band is written, directly in `outputs` or in spare memory, and fills it with
  /// false.
  void begin_band(std::byte* outputs, std::int64_t rows) {
    band_ = paints_in_place() ? outputs : spare_band_;
    band_pitch_ = paints_in_place() ? rows_.step.output[0] : spare_pitch();
    band_rows_ = rows;
    fill(tile_columns_, false);
  }

  void end_band(std::byte* outputs) const {
    for (std::int64_t row = 0; !paints_in_place() && row < band_rows_; ++row) {
      for (std::int64_t i = 0; i < tile_columns_.size(); ++i)
        outputs[row * rows_.step.output[0] + i * columns_.step.output[0]] =
            band_[row * band_pitch_ + i];
    }
  }

  void fill(Range columns, bool truth) const {
    std::byte* const first = band_ + (columns.begin - tile_columns_.begin);
    const bool is_one_run = band_pitch_ == columns.size();
    const auto bytes = static_cast<std::size_t>(columns.size() * (is_one_run ? band_rows_ : 1));
    for (std::int64_t row = 0; row < (is_one_run ? 1 : band_rows_); ++row)
      std::memset(first + row * band_pitch_, truth ? 1 : 0, bytes);
  }

  /// Writes the true outputs of the current band. `input` is the offset of the band's first input
  /// row.
  void paint_band(std::int64_t input) {
    const Range strips{(wanted_columns_.begin - tile_columns_.begin) / kStripWidth,
                       core::divide_up(wanted_columns_.end - tile_columns_.begin, kStripWidth)};
    const StripAim<Real>& last = aims_[strips.end - 1];
    const Range elements{aims_[strips.begin].elements[0], last.elements[0] + last.span};
    const bool is_judged = elements.size() <= std::ssize(certainties_);
    if (is_judged && (judge_elements(input, elements) & kSurelyNotAbove) != 0) return;

    // Adjacent strips whose outputs are surely all true are joined into one range of columns,
    // `true_run`, so that one call of fill() writes them all.
    Range true_run{0, 0};
    for (std::int64_t strip = strips.begin; strip < strips.end; ++strip) {
      const StripAim<Real>& aim = aims_[strip];
      const Range columns = overlap(columns_of(strip), wanted_columns_);
      unsigned certainty = is_judged ? kSurelyAbove | kSurelyNotAbove : 0;
      for (std::int64_t i = 0; certainty != 0 && i < aim.span; ++i)
        certainty &= certainties_[aim.elements[0] - elements.begin + i];
      if (certainty == 0) {
        interpolate(aim, input, columns, columns.begin - columns_of(strip).begin);
      } else if (certainty == kSurelyAbove && true_run.size() > 0 &&
                 true_run.end == columns.begin) {
        true_run.end = columns.end;
      } else if (certainty == kSurelyAbove) {
        if (true_run.size() > 0) fill(true_run, true);
        true_run = columns;
      }
    }
    if (true_run.size() > 0) fill(true_run, true);
  }

  /// Fills certainties_ for the input columns `elements`. Each says whether that column is surely
  /// above the threshold, or surely not, in all the input rows that the band uses. Returns the
  /// flags that hold for every column.
  std::uint8_t judge_elements(std::int64_t input, Range elements) {
    std::fill_n(certainties_.begin(), elements.size(), kSurelyAbove | kSurelyNotAbove);
    const core::Loop run{elements.size(), {columns_.step.input}};
    const bool reads_in_place = stretcher_.reader.can_use_in_place(run);
    std::uint8_t in_all = 0;
    for (std::int64_t layer = 0; layer < (layer_weight_ != 0 ? 2 : 1); ++layer) {
      for (std::int64_t row = 0; row < input_rows_; ++row) {
        const std::int64_t first = input + layer * layers_.step.input + row * rows_.step.input +
                                   elements.begin * run.step.input;
        if (!reads_in_place) stretcher_.reader.read({first}, run, {1, {}}, input_row_, 0);
        const std::byte* const numbers =
            reads_in_place ? plan_.input.data() + first : reinterpret_cast<std::byte*>(input_row_);
        in_all = kernels_.narrow_certainties(numbers, run.length, levels_, certainties_.data());
      }
    }
    return in_all;
  }

  /// Interpolates one strip and writes its results for `columns`, which start `first_lane` outputs
  /// into the strip.
  void interpolate(const StripAim<Real>& aim, std::int64_t input, Range columns,
                   std::int64_t first_lane) {
    Real* const second_layer = strips_ + 2 * kStripWidth;
    stretcher_.stretch(aim, {input}, input_rows_, strips_);
    if (layer_weight_ != 0)
      stretcher_.stretch(aim, {input + layers_.step.input}, input_rows_, second_layer);
    const StripBand<Real> band{strips_, second_layer, layer_weight_, row_weights_.data(),
                               band_rows_};
    std::byte* const first = band_ + (columns.begin - tile_columns_.begin);
    if (columns.size() == kStripWidth)
      return kernels_.compare(band, threshold_, first, band_pitch_);
    std::array<std::byte, kMostBandRows * kStripWidth> whole;
    kernels_.compare(band, threshold_, whole.data(), kStripWidth);
    for (std::int64_t row = 0; row < band_rows_; ++row)
      std::copy_n(&whole[row * kStripWidth + first_lane], columns.size(),
                  first + row * band_pitch_);
  }

  const core::ThresholdPlan& plan_;
  const core::ResizeAxis& layers_;
  const core::ResizeAxis& rows_;
  const core::ResizeAxis& columns_;
  ThresholdKernels<Real> kernels_;
  Arena memory_;
  Stretcher<Real> stretcher_;
  std::vector<StripAim<Real>> aims_;
  std::vector<std::uint8_t> certainties_;
  Real* input_row_;
  Real* strips_;
  /// A band is written here first, and copied out, if the output's columns are not adjacent in
  /// memory.
  std::byte* spare_band_;
  Real threshold_ = 0;
  SureLevels<Real> levels_{};

  // These describe the current tile: its output columns, those of them that lie within the plane's
  // rectangle, and the weight of the second of the two input layers that the tile is interpolated
  // from.
  Range tile_columns_{0, 0};
  Range wanted_columns_{0, 0};
  Real layer_weight_ = 0;

  // These describe the current band: where its bools are written, the bytes from one row to the
  // next there, its number of output rows, how many input rows it uses (1 or 2), and the weight of
  // the second input row for each output row.
  std::byte* band_ = nullptr;
  std::int64_t band_pitch_ = 0;
  std::int64_t band_rows_ = 0;
  std::int64_t input_rows_ = 1;
  std::array<Real, kMostBandRows> row_weights_{};
};

template <typename Real>
void run_as(const core::ThresholdPlan& plan) {
  const auto& layers = plan.axes[0];
  const auto& rows = plan.axes[1];
  const auto& columns = plan.axes[2];
  // The tiles of columns are the outermost loop, because moving to other columns means working out
  // every strip's input positions and weights again.
  core::Loops tiles;
  tiles.push_back({core::divide_up(rows.outputs, kTileRows), {}});
  tiles.push_back({layers.outputs, {}});
  for (const core::Loop& loop : plan.planes) tiles.push_back(loop);
  const double bytes = static_cast<double>(core::iteration_count(plan.planes) * layers.outputs) *
                       static_cast<double>(rows.outputs * columns.outputs);
  tiles.push_back({core::divide_up(columns.outputs, kTileColumns), {}});
  const std::int64_t count = core::iteration_count(tiles);

  // worker_count() chooses the number of threads from a job's size in bytes. Each byte of output
  // is counted as reading this many.
  constexpr double kWorkForEachByte = 2;
  std::vector<std::unique_ptr<Thresholder<Real>>> workers(
      std::min<std::int64_t>(worker_count(kWorkForEachByte * bytes), count));
  for (auto& worker : workers) worker = std::make_unique<Thresholder<Real>>(plan, active_target());
  for_each_share(static_cast<int>(workers.size()), count, [&](int worker, Range share) {
    const system::FloatUnit exact;
    core::Odometer tile(tiles, plan.origin, share.begin);
    for (std::int64_t left = share.size(); left > 0; --left, tile.advance()) {
      const std::int64_t top = tile.counter(0) * kTileRows;
      const std::int64_t left_edge = tile.counter(tiles.size() - 1) * kTileColumns;
      workers[worker]->run(tile.offsets(), tile.counter(1),
                           {top, std::min(top + kTileRows, rows.outputs)},
                           {left_edge, std::min(left_edge + kTileColumns, columns.outputs)});
    }
  });
}

}  // namespace

void run(const core::ThresholdPlan& plan) {
  plan.input.width == 8 ? run_as<double>(plan) : run_as<float>(plan);
}

}  // namespace argpeak::cpu
