#include "jobs/parallel_beam.hpp"

#include <numbers>

#include "core/fail.hpp"
#include "filter/gap_weights.hpp"
#include "jobs/parallel_pass.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

using std::numbers::pi;

void refuse_cone_options(const ConeOptions& cone) {
  const GridOptions& grid = cone.grid;
  if (grid.size || grid.spacing || grid.origin || grid.direction || !grid.like.empty() || cone.hann > 0 ||
      cone.hann_y > 0 || cone.pad > 0) {
    reject(
        "--size, --spacing, --origin, --direction, --like, --hann, --hann-y and --pad are for cone beam, and this "
        "scan has no such geometry; give --geometry, or --source-distance and --detector-distance");
  }
}

double chosen_center(const ReconJob& job, Index columns, Notes& notes) {
  const auto last = double(columns - 1);
  const double center = job.center.value_or(last / 2);
  if (center < -0.5 || center > last + 0.5) {
    reject("--center {} lies outside the detector, whose columns are 0 to {}", center, columns - 1);
  }
  notes.facts.push_back({"center", fmt::format("{}", center), job.center ? "--center" : "the detector's middle"});
  if (!job.center) {
    notes.warnings.push_back(
        fmt::format("the axis is taken to be the middle column, {}; a real scan needs --center", center));
  }
  if (const double radius = std::min(center, last - center) + 0.5; 4 * radius < double(columns)) {
    notes.warnings.push_back(fmt::format(
        "the axis is near the detector's edge, so only pixels within {:.0f} of it are seen from every angle", radius));
  }
  return center;
}

/// They add up to pi even round a missing wedge, which keeps each slice's sum.
std::vector<double> view_weights(const std::vector<double>& angles, double pixel_size, Notes& notes) {
  GapWeights gaps = gap_weights(angles, pi);
  for (double& weight : gaps.weights) weight *= pi / (pi - gaps.missing) / pixel_size;
  if (gaps.missing > 0) {
    notes.warnings.push_back(
        fmt::format("the views leave {:.1f} of 180 degrees uncovered, so edges along that wedge are lost",
                    gaps.missing * 180 / pi));
  }
  return std::move(gaps.weights);
}

}  // namespace

Reconstruction plan_parallel_beam(const Scan& scan, const ReconJob& job) {
  refuse_cone_options(job.cone);
  const auto [views, detector_rows, columns] = scan.projections->shape();
  const Binning binning{job.steps.bin, std::min<Index>(job.steps.bin, detector_rows)};
  const Range rows = chosen_rows(job, detector_rows, "detector", "rows");
  const Index binned_rows = detector_rows / binning.rows;
  Reconstruction result{.rows = {std::min(rows.begin / binning.rows, binned_rows - 1),
                                 std::min(ceil_div(rows.end, binning.rows), binned_rows)}};
  result.steps = plan_steps(scan, job, binning, result.notes);

  std::vector<double> angles = scan.angles;
  for (double& angle : angles) angle *= pi / 180;
  const double pixel = scan.pixel_size.value_or(1);
  const auto bin = double(binning.columns);
  const ParallelPlan plan({.columns = columns / binning.columns,
                           .size = columns / binning.columns,
                           .center = (chosen_center(job, columns, result.notes) + 0.5) / bin - 0.5,
                           .angles = angles,
                           .weights = view_weights(angles, pixel * bin, result.notes),
                           .method = job.method,
                           .filter = job.filter,
                           .padding = job.padding.value_or(Padding::edge),
                           .oversample = job.oversample,
                           .precision = job.precision});

  result.method = name_of(plan.method);
  result.notes.facts.push_back(
      {"method", result.method, job.method == plan.method ? "--method" : "the width and view count"});
  result.volume = {.shape = {result.rows.size(), plan.size, plan.size},
                   .first_slice = result.rows.begin,
                   .unit = scan.pixel_size ? "1/mm" : "1/pixel"};
  if (scan.pixel_size) result.volume.voxel_size = {pixel * double(binning.rows), pixel * bin, pixel * bin};
  result.pass = std::bind_front(parallel_pass, plan, result.rows);
  return result;
}

}  // namespace raymill
