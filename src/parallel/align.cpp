#include "parallel/align.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/backends.hpp"
#include "filter/response.hpp"

namespace raymill {
namespace {

/// Lanczos's kernel, which blurs a row far less than linear interpolation would.
RowShift row_shift(double offset) {
  constexpr int lobes = row_shift_taps / 2;
  RowShift shift{.first = int(std::floor(offset)) - lobes + 1, .taps = {}};
  for (int tap = 0; tap < row_shift_taps; ++tap) {
    const double distance = shift.first + tap - offset;
    shift.taps[tap] = float(sinc(distance) * sinc(distance / lobes));
  }
  const float sum = std::reduce(std::begin(shift.taps), std::end(shift.taps));
  for (float& tap : shift.taps) tap /= sum;
  return shift;
}

std::vector<RowShift> row_shifts(const Alignment& alignment) {
  std::vector<RowShift> shifts(alignment.offsets.size());
  std::ranges::transform(alignment.offsets, shifts.begin(), row_shift);
  return shifts;
}

std::vector<ViewShift> view_shifts(const Alignment& alignment) {
  std::vector<ViewShift> shifts;
  for (const double axis : alignment.axes) {
    const double lift = alignment.lifts.empty() ? 0 : alignment.lifts[shifts.size()];
    shifts.push_back({int(std::floor(lift)), float(lift - std::floor(lift)), float(axis)});
  }
  return shifts;
}

}  // namespace

Range Alignment::rows_for(const Range& output) const {
  if (lifts.empty()) return output;
  const auto [least, most] = std::ranges::minmax(lifts);
  const auto on_detector = [&](Index row) { return std::clamp<Index>(row, 0, rows - 1); };
  return {on_detector(std::min(output.begin, output.begin + Index(std::floor(least)))),
          on_detector(std::max(output.end - 1, output.end + Index(std::floor(most)))) + 1};
}

Aligner::Aligner(const Alignment& alignment, const Shape& most, const Device& device, Layout& layout)
    : kernel_(RM_FOR_EVERY_BACKEND(device, align)),
      blend_(alignment.blend),
      tilted_(!alignment.offsets.empty()),
      views_(layout.table(view_shifts(alignment))),
      rows_(layout.table(row_shifts(alignment))),
      output_(layout.scratch<float>(count_of(most))) {}

View3<const float> Aligner::apply(View3<const float> input, Index first_view, Index first_row, const Range& rows,
                                  Workspace& workspace) const {
  const View3<float> output{workspace[output_], input.frames, rows.size(), input.columns};
  kernel_({input, output, int(rows.begin - first_row), workspace[views_] + first_view,
           tilted_ ? workspace[rows_] + rows.begin : nullptr, blend_},
          workspace.queue());
  return output;
}

}  // namespace raymill
