#include "jobs/cone_beam.hpp"

#include <algorithm>

#include "cone/grid.hpp"
#include "cone/plan.hpp"
#include "core/fail.hpp"
#include "jobs/cone_pass.hpp"

namespace raymill {
namespace {

Detector detector_of(const Scan& scan, const ConeGeometry& geometry, const ReconJob& job, Notes& notes) {
  const Shape shape = scan.projections->shape();
  if (shape[2] < 2) reject("a cone-beam detector needs at least 2 columns, and this one has {}", shape[2]);
  Detector detector(geometry, shape[2], shape[1]);
  if (job.center) detector.move_axis_to(*job.center);
  for (std::size_t view = 0; view < scan.shifts.size(); ++view) {
    detector.frames[view].shift_content(scan.shifts[view].columns, scan.shifts[view].rows);
  }
  notes.facts.push_back(
      {"center", fmt::format("{:.2f}", detector.axis_column()), job.center ? "--center" : "the geometry"});
  return detector;
}

/// Slices follow the detector's rows, but for MetaImage, which keeps the grid as it was asked for.
Grid in_order_of_rows(Grid grid, const Detector& detector, const std::filesystem::path& output) {
  if (keeps_rtk_axes(output) || grid.steps[1].y * detector.frames.front().y_per_row >= 0) return grid;
  grid.origin = grid.voxel(0, double(grid.size[1] - 1), 0);
  grid.steps[1] = -1 * grid.steps[1];
  return grid;
}

Binning binning_for(const Grid& grid, const Detector& detector, const Orbit& orbit, const ReconJob& job, Notes& notes) {
  const auto [across, down] = job.cone.as_rtk ? std::array<Index, 2>{1, 1} : pixels_per_voxel(grid, detector, orbit);
  const Index asked = job.steps.bin;
  if (asked > 1 && orbit.short_side < 6 * double(asked)) {
    reject("--bin {} leaves too few columns: the axis is only {:.1f} from the detector's edge, and FDK needs 6 bins",
           asked, orbit.short_side);
  }
  const Binning binning{std::max(asked, across), std::min(std::max(asked, down), detector.rows)};
  if (binning.columns * binning.rows > 1) {
    notes.facts.push_back({"binning", fmt::format("{} x {} pixels", binning.columns, binning.rows),
                           std::max(across, down) > asked ? "the size of the voxels" : "--bin"});
  }
  return binning;
}

VoxelPlace place_of(const Grid& grid) {
  const auto along = [&](double Vector3::* axis) {
    return std::array{float(grid.steps[1].*axis), float(grid.steps[2].*axis), float(grid.steps[0].*axis),
                      float(grid.origin.*axis)};
  };
  return {along(&Vector3::x), along(&Vector3::y), along(&Vector3::z)};
}

VolumeInfo volume_of(Grid grid, const Range& slices) {
  grid.origin = grid.voxel(0, double(slices.begin), 0);
  grid.size[1] = slices.size();
  return {.shape = grid.shape(),
          .first_slice = slices.begin,
          .voxel_size = {{length(grid.steps[1]), length(grid.steps[2]), length(grid.steps[0])}},
          .grid = grid,
          .unit = "1/mm"};
}

struct Placement {
  Detector whole;
  Binning binning;
  Detector binned;
  Orbit orbit;
  Grid grid;
};

Placement place(const Scan& scan, const ReconJob& job, Arcs arcs, Notes& notes) {
  if (job.parallel.region || job.parallel.center_slope || job.parallel.half_acquisition == Choice::on) {
    reject(
        "--roi, --center-slope and --half-acquisition are for parallel beam; a cone beam has --size, --spacing and "
        "--origin, --roll, and --displaced");
  }
  const Detector whole = detector_of(scan, scan.cone.value_or(ConeGeometry{}), job, notes);
  const Orbit unbinned(whole, job.cone, arcs);
  const GridOptions& asked = job.cone.grid;
  const Grid covering = asked.like.empty() ? choose_grid(asked, whole, unbinned, job.steps.bin) : read_grid(asked.like);
  check_grid(covering, unbinned);

  const Binning binning = binning_for(covering, whole, unbinned, job, notes);
  const Detector detector = whole.binned(binning.columns, binning.rows);
  const Orbit orbit = binning.columns * binning.rows > 1 ? Orbit(detector, job.cone, arcs) : unbinned;
  return {whole, binning, detector, orbit,
          in_order_of_rows(between_rows(covering, asked, detector, orbit), whole, job.output)};
}

}  // namespace

ConeLayout lay_out_cone_beam(const Scan& scan, const ReconJob& job) {
  Notes unused;
  const Placement placement = place(scan, job, Arcs::any, unused);
  return {placement.whole, placement.grid};
}

std::string grid_text(const Grid& grid) {
  return fmt::format("--size {},{},{} --spacing {:.6g},{:.6g},{:.6g} --origin {:.6g},{:.6g},{:.6g}", grid.size[0],
                     grid.size[1], grid.size[2], length(grid.steps[0]), length(grid.steps[1]), length(grid.steps[2]),
                     grid.origin.x, grid.origin.y, grid.origin.z);
}

Reconstruction plan_cone_beam(const Scan& scan, const ReconJob& job) {
  if (job.method == Method::fourier || job.oversample != 1) {
    reject("--method fourier and --oversample are for parallel beam, and this scan has a cone-beam geometry");
  }
  Reconstruction result{.method = "fdk"};
  Notes& notes = result.notes;
  const auto [whole, binning, detector, orbit, grid] = place(scan, job, Arcs::enough_for_fdk, notes);
  if (detector.rows == 1 && grid.size[1] > 1) {
    notes.warnings.push_back(fmt::format("the detector has one row, so all {} slices are the same", grid.size[1]));
  }
  notes.warnings.insert(notes.warnings.end(), orbit.warnings.begin(), orbit.warnings.end());
  notes.facts.push_back({"weights", orbit.weights, "the geometry"});
  notes.facts.push_back(
      {"field of view",
       fmt::format("radius {:.4g} mm, y from {:.4g} to {:.4g} mm", orbit.field.radius, orbit.bottom, orbit.top),
       "the geometry"});

  ConeWork work{.fdk = plan_fdk(detector, orbit, grid, job),
                .slices = chosen_rows(job, grid.size[1], "grid", "slices"),
                .mask = job.mask ? std::optional(Mask{orbit.field, place_of(grid)}) : std::nullopt};
  work.stays_on_gpu = job.output.empty() && scan.projections->resident().value_or(ConstArray{}).gpu != on_host;
  result.volume = volume_of(grid, work.slices);
  notes.facts.push_back(
      {"grid", grid_text(grid), job.cone.grid.like.empty() ? "the options and the field of view" : "--like"});
  result.steps = plan_steps(scan, job, binning, notes);
  result.rows = work.fdk.rows_needed(work.slices);
  result.pass = std::bind_front(cone_pass, work);
  // A lone slice reads and filters nearly as many rows as a slab, and the float32 kernel suits it best.
  work.fdk.precision = Precision::high;
  result.sampling_pass = std::bind_front(cone_pass, work);
  result.sampled_slices = 9;
  return result;
}

}  // namespace raymill
