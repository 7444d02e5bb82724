#include "jobs/parallel_beam.hpp"

#include <algorithm>
#include <numbers>

#include "core/fail.hpp"
#include "jobs/parallel_pass.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

void refuse_cone_options(const ConeOptions& cone) {
  const GridOptions& grid = cone.grid;
  if (grid.size || grid.spacing || grid.origin || grid.direction || !grid.like.empty() || cone.hann > 0 ||
      cone.hann_y > 0 || cone.pad > 0) {
    reject(
        "--size, --spacing, --origin, --direction, --like, --hann, --hann-y and --pad are for cone beam, and this "
        "scan has no such geometry; give --geometry, or --source-distance and --detector-distance");
  }
}

/// The part of a slice to make, in binned pixels.
struct Window {
  Index whole;    ///< The side of the whole slice.
  double axis_x;  ///< Its column there.
  double axis_y;
  Region region;

  [[nodiscard]] Index side() const { return std::max(region.x.size(), region.y.size()); }
  [[nodiscard]] double left() const { return double(region.x.begin) - axis_x; }
  [[nodiscard]] double top() const { return double(region.y.begin) - axis_y; }
};

/// PyHST's region is a slice of its own.
Window pyhst_window(const ParallelOptions& options, double center, Index bin) {
  const auto from_zero = [&](const Range& range) { return Range{0, ceil_div(range.size(), bin)}; };
  const auto axis_in = [&](const Range& range) {
    return options.axis_in_middle ? double(from_zero(range).end - 1) / 2 : center - double(range.begin) / double(bin);
  };
  const auto& [x, y] = *options.voxels;
  if (x.size() < 1 || y.size() < 1) reject("the region of voxels is empty");
  return {std::max(from_zero(x).end, from_zero(y).end), axis_in(x), axis_in(y), {from_zero(x), from_zero(y)}};
}

Window window_of(const ReconJob& job, const ParallelAxis& axis, Index columns, Index bin) {
  if (job.parallel.voxels && !job.parallel.region) return pyhst_window(job.parallel, axis.center, bin);
  const Index whole = axis.half_acquisition ? std::max(columns, 2 * Index(std::ceil(axis.radius))) : columns;
  const bool in_middle = job.parallel.axis_in_middle || axis.half_acquisition;
  const double place = in_middle ? double(whole - 1) / 2 : axis.center;
  Window window{whole, place, place, {{0, whole}, {0, whole}}};
  if (!job.parallel.region) return window;
  const auto within = [&](const Range& range) {
    const bool to_the_end = range.end == std::numeric_limits<Index>::max();
    if (range.begin >= whole * bin || (range.end >= (whole + 1) * bin && !to_the_end)) {
      reject("--roi {}:{} lies beyond the slice, which is {} pixels wide", range.begin, range.end, whole * bin);
    }
    return binned({range.begin, std::min(range.end, whole * bin)}, bin, whole);
  };
  window.region = {within(job.parallel.region->x), within(job.parallel.region->y)};
  return window;
}

/// Moving a slice off the axis only moves where each view's centre falls. The rows are padded as for the whole slice,
/// so that a region has the same values.
ParallelPlan plan_of(const ReconJob& job, const ParallelAxis& axis, const Window& window, Index columns, double pixel) {
  ParallelSetup setup{.columns = columns,
                      .size = window.side(),
                      .center = axis.center,
                      .angles = axis.angles,
                      .weights = axis.weights,
                      .method = job.method,
                      .filter = job.filter,
                      .padding = job.padding.value_or(Padding::edge),
                      .oversample = job.oversample,
                      .precision = job.precision};
  const double half_side = double(window.side() - 1) / 2;
  const double x = window.left() + half_side;
  const double y = window.top() + half_side;
  double wander = 0;
  for (std::size_t view = 0; view < axis.angles.size(); ++view) {
    const double shift = axis.alignment.axes[view] - axis.center;
    wander = std::max(wander, std::abs(shift));
    setup.shifts.push_back(
        x == 0 && y == 0 ? shift : shift + x * std::cos(axis.angles[view]) - y * std::sin(axis.angles[view]));
    setup.weights[view] /= pixel;
  }
  const auto [least, most] = std::minmax(window.axis_x, window.axis_y);
  setup.reach = wander + std::numbers::sqrt2 * (std::max(most, double(window.whole - 1) - least) + 0.5);
  return ParallelPlan(std::move(setup));
}

Mask mask_of(const ParallelAxis& axis, const Window& window) {
  return {.field = {.radius = float(axis.radius), .top = 1, .top_slope = 0, .bottom = -1, .bottom_slope = 0},
          .place = {{{0, 0, 1, float(window.left())}, {}, {0, 1, 0, float(window.top())}}}};
}

}  // namespace

ParallelLayout lay_out_parallel_beam(const Scan& scan, const ReconJob& job) {
  refuse_cone_options(job.cone);
  Notes unused;
  const ParallelAxis axis = place_axis(scan, job, {1, 1}, unused);
  const Window window = window_of(job, axis, scan.projections->shape()[2], 1);
  return {axis, window.left(), window.top(), window.region.y.size(), window.region.x.size()};
}

Reconstruction plan_parallel_beam(const Scan& scan, const ReconJob& job) {
  refuse_cone_options(job.cone);
  const Binning binning = square_binning(scan, job);
  const Index columns = scan.projections->shape()[2] / binning.columns;

  Reconstruction result;
  result.steps = plan_steps(scan, job, binning, result.notes);
  const Range rows = binned_rows(job, result.steps);
  const ParallelAxis axis = place_axis(scan, job, binning, result.notes);
  const Window window = window_of(job, axis, columns, binning.columns);
  const double pixel = scan.pixel_size.value_or(1) * double(binning.columns);
  const ParallelWork work{.plan = plan_of(job, axis, window, columns, job.per_centimetre ? pixel / 10 : pixel),
                          .alignment = axis.alignment,
                          .rows = rows,
                          .height = window.region.y.size(),
                          .width = window.region.x.size(),
                          .mask = job.mask ? std::optional(mask_of(axis, window)) : std::nullopt};

  result.rows = axis.alignment.rows_for(rows);
  result.method = name_of(work.plan.method);
  result.notes.facts.push_back(
      {"method", result.method, job.method == work.plan.method ? "--method" : "the width and view count"});
  result.volume = {.shape = {rows.size(), work.height, work.width},
                   .first_slice = rows.begin,
                   .unit = job.per_centimetre ? "1/cm"
                           : scan.pixel_size  ? "1/mm"
                                              : "1/pixel"};
  if (scan.pixel_size) result.volume.voxel_size = {*scan.pixel_size * double(binning.rows), pixel, pixel};
  result.pass = result.sampling_pass = std::bind_front(parallel_pass, work);
  result.sampled_slices = 32;
  return result;
}

}  // namespace raymill
