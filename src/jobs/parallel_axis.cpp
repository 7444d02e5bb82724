#include "jobs/parallel_axis.hpp"

#include <algorithm>
#include <numbers>

#include "core/fail.hpp"
#include "core/remembered.hpp"
#include "filter/gap_weights.hpp"

namespace raymill {
namespace {

using std::numbers::pi;

GapWeights weights_over(const std::vector<double>& angles, double period) { return gap_weights(angles, period); }
double missing_from_turn(const std::vector<double>& angles) { return gap_weights(angles, 2 * pi).missing; }

double chosen_center(const ReconJob& job, Index columns, Notes& notes) {
  const auto last = double(columns - 1);
  const double center = *job.center;
  if (center < -0.5 || center > last + 0.5) {
    reject("--center {} lies outside the detector, whose columns are 0 to {}", center, columns - 1);
  }
  notes.facts.push_back({"center", fmt::format("{}", center), "--center"});
  return center;
}

Alignment alignment_of(const Scan& scan, const ReconJob& job, const Binning& binning, double center) {
  const auto [views, rows, columns] = scan.projections->shape();
  Alignment alignment{.axes = std::vector(views, center), .rows = rows / binning.rows};
  for (std::size_t view = 0; view < scan.shifts.size(); ++view) {
    const ViewOffset& shift = scan.shifts[view];
    if (std::abs(shift.columns) >= double(columns) || std::abs(shift.rows) >= double(rows)) {
      reject("view {} is shifted by {} columns and {} rows, and the detector is {} by {}", view, shift.columns,
             shift.rows, columns, rows);
    }
    alignment.axes[view] += shift.columns / double(binning.columns);
    alignment.lifts.push_back(shift.rows / double(binning.rows));
  }
  if (std::ranges::all_of(alignment.lifts, [](double lift) { return lift == 0; })) alignment.lifts.clear();

  const double slope = job.parallel.center_slope.value_or(0);
  for (Index row = 0; slope != 0 && row < alignment.rows; ++row) {
    const double from_middle = (double(row) + 0.5) * double(binning.rows) - double(rows) / 2;
    alignment.offsets.push_back(slope * from_middle / double(binning.columns));
  }
  return alignment;
}

/// The columns on each side of the axis that every view and row has.
std::array<double, 2> margins_of(const Alignment& alignment, Index columns) {
  const auto [least, most] = std::ranges::minmax(alignment.axes);
  const double tilt = alignment.offsets.empty() ? 0 : std::abs(alignment.offsets.front());
  return {least - tilt, double(columns - 1) - most - tilt};
}

bool is_half_acquisition(const ParallelAxis& axis, const ReconJob& job, double short_side, Index columns,
                         Notes& notes) {
  constexpr double harmless_gap = 20;
  constexpr double least_arc = 270;
  const Choice choice = job.parallel.half_acquisition;
  if (choice == Choice::off || (choice == Choice::automatic && 3 * short_side >= double(columns))) return false;
  const double missing = remembered<missing_from_turn>(axis.angles) * 180 / pi;
  const bool can_join = 360 - missing > least_arc + 1e-6;
  if (choice == Choice::on && !can_join) {
    reject("half acquisition needs a whole turn, or over {} degrees of one, and the views cover {:.1f}", least_arc,
           360 - missing);
  }
  if (!can_join) return false;
  if (choice == Choice::on || missing < harmless_gap) return true;
  notes.warnings.push_back(
      fmt::format("the views leave a gap of {:.1f} degrees in the turn, so its halves are not joined; "
                  "--half-acquisition on joins them for the wider slice, with a missing wedge",
                  missing));
  return false;
}

/// They add up to pi even round a missing wedge, which keeps each slice's sum.
std::vector<double> view_weights(const ParallelAxis& axis, Notes& notes) {
  const double period = axis.half_acquisition ? 2 * pi : pi;
  GapWeights gaps = remembered<weights_over>(axis.angles, period);
  if (gaps.missing > 0) {
    notes.warnings.push_back(
        fmt::format("the views leave {:.1f} of {:.0f} degrees uncovered, so edges along that wedge are lost",
                    gaps.missing * 180 / pi, period * 180 / pi));
  }
  for (double& weight : gaps.weights) weight *= pi / (period - gaps.missing);
  return std::move(gaps.weights);
}

}  // namespace

ParallelAxis place_axis(const Scan& scan, const ReconJob& job, const Binning& binning, Notes& notes) {
  const auto bin = double(binning.columns);
  const Index columns = scan.projections->shape()[2] / binning.columns;
  ParallelAxis axis{.center = (chosen_center(job, scan.projections->shape()[2], notes) + 0.5) / bin - 0.5,
                    .angles = scan.angles};
  for (double& angle : axis.angles) angle *= pi / 180;
  axis.alignment = alignment_of(scan, job, binning, axis.center);

  const auto [left, right] = margins_of(axis.alignment, columns);
  const double short_side = std::min(left, right);
  axis.half_acquisition = is_half_acquisition(axis, job, short_side, columns, notes) && columns > 2;
  axis.radius = (axis.half_acquisition ? std::max(left, right) : short_side) + 0.5;
  axis.weights = view_weights(axis, notes);
  if (axis.half_acquisition) {
    if (short_side <= 0) reject("the two halves of the scan do not overlap: the axis reaches the detector's edge");
    const std::optional<double> columns_to_rise =
        job.parallel.blend ? *job.parallel.blend / 2 : job.parallel.edge_blend;
    const double rise = std::min(short_side, columns_to_rise.value_or(INFINITY) / bin);
    axis.alignment.blend = {float((left < right ? 1 : -1) / rise), float(job.parallel.blend ? 0 : short_side - rise)};
    notes.facts.push_back(
        {"half acquisition", fmt::format("the halves share {:.0f} columns", 2 * short_side * bin),
         job.parallel.half_acquisition == Choice::on ? "--half-acquisition" : "the angles and the centre"});
  } else if (4 * axis.radius < double(columns)) {
    notes.warnings.push_back(fmt::format(
        "the axis is near the detector's edge, so only pixels within {:.0f} of it are seen from every angle",
        axis.radius));
  }
  return axis;
}

}  // namespace raymill
