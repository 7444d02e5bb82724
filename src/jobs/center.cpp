#include "jobs/center.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "center/cone.hpp"
#include "center/parallel.hpp"
#include "cone/orbit.hpp"
#include "core/fail.hpp"
#include "jobs/arrays.hpp"
#include "jobs/center_sampler.hpp"
#include "jobs/data.hpp"
#include "jobs/recon.hpp"
#include "jobs/sweep.hpp"
#include "pyhst/open.hpp"
#include "raymill/engine.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

constexpr double degree = std::numbers::pi / 180;

Detector detector_of(const Scan& scan) {
  const Shape shape = scan.projections->shape();
  return {*scan.cone, shape[2], shape[1]};
}

/// Where the level ray through the axis meets the detector, in pixels.
ViewOffset central_pixel(const DetectorFrame& frame) {
  const Vector3 ray{-frame.source.x, 0, -frame.source.z};
  const Vector3 point = frame.source - frame.detector_distance / dot(frame.normal, ray) * ray;
  const double row = (dot(frame.up, point) - frame.y) / frame.y_per_row;
  return {(dot(frame.across, point) - frame.x - row * frame.x_per_row) / frame.x_per_column, row};
}

/// The mean view's geometry. What each view differs from it by is added to `shifts`.
center::Fan fan_of(const Detector& detector, const ScanOptions& options, std::vector<ViewOffset>& shifts) {
  center::Fan fan{.roll_stated = options.circle.roll.has_value(), .direction_stated = options.rotation.has_value()};
  const double share = 1 / double(detector.frames.size());
  double column = 0;
  for (const DetectorFrame& frame : detector.frames) {
    const ViewOffset central = central_pixel(frame);
    fan.angles.push_back(frame.angle());
    fan.focal_length += share * frame.detector_distance / frame.x_per_column;
    fan.axis_tangent += share * frame.fan_tangent(central.columns, central.rows);
    fan.source_row += share * central.rows;
    fan.roll += share * std::atan2(frame.across.y, frame.up.y);
    column += share * central.columns;
  }
  fan.aspect = detector.frames[0].y_per_row / detector.frames[0].x_per_column;
  for (std::size_t view = 0; view < shifts.size(); ++view) {
    const ViewOffset central = central_pixel(detector.frames[view]);
    // Rounded, so that the noise of a plain circle's sums costs no extra rows.
    shifts[view].columns += std::round((central.columns - column) * 1e3) / 1e3;
    shifts[view].rows += std::round((central.rows - fan.source_row) * 1e3) / 1e3;
  }
  return fan;
}

void turn_detector(Scan& scan, double radians) {
  const Detector detector = detector_of(scan);
  for (std::size_t number = 0; number < detector.frames.size(); ++number) {
    ConeView& view = scan.cone->views[number];
    const DetectorFrame& frame = detector.frames[number];
    const auto [column, row] = central_pixel(frame);
    const Vector3 pivot = view.pixel(column, row);
    view.column_step = turned(view.column_step, frame.normal, radians);
    view.row_step = turned(view.row_step, frame.normal, radians);
    view.first_pixel = pivot - column * view.column_step - row * view.row_step;
  }
}

void reverse_orbit(Scan& scan) {
  for (std::size_t number = 0; number < scan.angles.size(); ++number) {
    ConeView& view = scan.cone->views[number];
    scan.angles[number] = -scan.angles[number];
    for (Vector3* vector : {&view.source, &view.first_pixel, &view.column_step, &view.row_step}) {
      *vector = turned(*vector, {0, 1, 0}, 2 * scan.angles[number] * degree);
    }
  }
}

double rounded(double value, double steps_in_one) { return std::round(value * steps_in_one) / steps_in_one + 0.0; }

center::Finding search(Scan& scan, const ReconJob& job, DevicePool& devices, const Control& control) {
  const auto [views, rows, columns] = scan.projections->shape();
  constexpr Index least_views = 4;
  constexpr Index least_columns = 16;
  if (views < least_views || columns < least_columns) {
    return {.doubt = fmt::format("that needs {} views of {} columns, and the scan has {} of {}", least_views,
                                 least_columns, views, columns)};
  }
  std::vector<ViewOffset> shifts = scan.shifts;
  shifts.resize(views);
  std::optional<center::Fan> fan;
  if (scan.cone) fan = fan_of(detector_of(scan), job.scan, shifts);
  for (const auto& [across, down] : shifts) {
    if (std::abs(across) < double(columns) && std::abs(down) < double(rows)) continue;
    return {.doubt = fmt::format("a view is shifted by {} columns and {} rows, and the detector is {} by {}", across,
                                 down, columns, rows)};
  }
  Runner runner(job.run, control, {});  // Its own, because its memory is free again afterwards.
  const std::shared_ptr<const Source> source = on_the_host(scan.projections, devices);
  const center::Sampler sampler = sampler_of(scan, *source, shifts, job, runner, control);
  if (!fan) {
    std::vector<double> angles = scan.angles;
    for (double& angle : angles) angle *= degree;
    return center::find_parallel_axis(sampler, angles, job.parallel.center_slope);
  }
  if (scan.cone->parallel) return center::find_parallel_axis(sampler, fan->angles, fan->axis_slope(fan->roll));

  center::Finding finding = center::find_cone_axis(sampler, *fan);
  if (std::optional<double>& roll = finding.estimate.roll) {
    roll = rounded(*roll, 1e3);
    turn_detector(scan, *roll * degree - fan->roll);
  }
  if (finding.estimate.reversed) reverse_orbit(scan);
  return finding;
}

Notes notes_on(const CenterEstimate& estimate) {
  Notes notes;
  notes.facts.push_back({"center", fmt::format("{:.2f}", estimate.column),
                         fmt::format("found to {:.2f} pixels, confidence {:.2f}", std::max(estimate.uncertainty, 0.01),
                                     estimate.confidence)});
  if (estimate.slope) {
    notes.facts.push_back({"center slope", fmt::format("{} columns a row", *estimate.slope), "found"});
    notes.warnings.push_back(fmt::format(
        "the axis is tilted; a job that finds the centre follows it, and one with --center needs --center-slope {}",
        *estimate.slope));
  }
  if (estimate.roll) notes.facts.push_back({"roll", fmt::format("{} degrees", *estimate.roll), "found"});
  if (estimate.reversed) {
    notes.facts.push_back({"direction", "against the angles", "found"});
    notes.warnings.emplace_back(
        "the views fit only the opposite direction of rotation, so the angles are negated; --rotation states one");
  }
  return notes;
}

/// What the search noticed, and leaves to the user.
std::vector<std::string> cautions_on(const center::Finding& finding, const Scan& scan, const ReconJob& job) {
  std::vector<std::string> cautions;
  if (!finding.strays.empty()) {
    std::vector<Index> numbers = finding.strays;
    for (Index& view : numbers) view = scan.view_numbers.empty() ? view : scan.view_numbers[view];
    cautions.push_back(
        fmt::format("the search for the centre left out views unlike their neighbours, such as blank frames or flats; "
                    "--exclude {}{} keeps them out of the slices too",
                    fmt::join(numbers, ","), job.scan.selection.excluded.empty() ? "" : ", added to your list,"));
  }
  if (finding.partial && finding.doubt.empty()) {
    cautions.emplace_back(
        "opposite views match only in places, so the centre may be wrong; check --angles and the flats");
  }
  if (!finding.odd_arc.empty() && finding.doubt.empty()) cautions.push_back(finding.odd_arc);
  if (finding.unsure_roll) {
    cautions.push_back(
        fmt::format("the detector may be rolled, but the scan does not show it surely enough to change the geometry; "
                    "--roll {:.2f} applies the best fit",
                    *finding.unsure_roll));
  }
  return cautions;
}

}  // namespace

CenterReport run_center_job(DevicePool& devices, Scan scan, const CenterJob& job, const Control& control,
                            const Stopwatch& watch) {
  if (job.sweep.has_value() == job.recon.output.empty()) {
    reject("--sweep and -o go together, as in --sweep 290:300:0.5 -o sweep");
  }
  check_scan(scan, job.recon);
  CenterReport report{.facts = scan.facts};
  const auto add = [&](const Notes& notes) {
    for (const Fact& fact : notes.facts) set_fact(report.facts, fact);
    for (const std::string& warning : notes.warnings) {
      report.warnings.push_back(warning);
      if (control.on_warning) control.on_warning(warning);
    }
  };
  add({.warnings = scan.warnings});
  if (job.sweep) {
    add(write_sweep(devices, scan, job, control, report));
  } else {
    const FoundCenter found = search_center(scan, job.recon, devices, control);
    report.estimate = found.estimate;
    add(found.notes);
  }
  report.seconds = watch.seconds();
  return report;
}

bool lacks_center(const Scan& scan, const ReconJob& job) {
  return job.find_center || !(job.center || (scan.cone && scan.cone->center_stated));
}

double stated_center(const Scan& scan, const ReconJob& job) {
  return job.center ? *job.center : detector_of(scan).axis_column();
}

FoundCenter search_center(Scan& scan, const ReconJob& job, DevicePool& devices, const Control& control) {
  const center::Finding finding = search(scan, job, devices, control);
  const std::vector<std::string> cautions = cautions_on(finding, scan, job);
  if (!finding.doubt.empty()) {
    for (const std::string& caution : cautions) {
      if (control.on_warning) control.on_warning(caution);
    }
    if (scan.cone)
      Orbit(detector_of(scan), job.cone);  // NOLINT(bugprone-unused-raii): it throws if no centre would help.
    reject(
        "cannot find the centre: {}. Give --center COLUMN; raymill center INPUT --sweep A:B:STEP -o DIR makes "
        "slices to choose it from",
        finding.doubt);
  }
  CenterEstimate estimate = finding.estimate;
  // What is printed is what is used, so that stating it repeats the job.
  estimate.column = rounded(estimate.column, 100);
  if (estimate.slope) estimate.slope = rounded(*estimate.slope, 1e5);
  Notes notes = notes_on(estimate);
  notes.warnings.insert(notes.warnings.end(), cautions.begin(), cautions.end());
  return {estimate, notes};
}

CenterReport find_center(const Engine& engine, const ScanData& scan, const CenterJob& job, const Control& control) {
  const Stopwatch watch;
  validate(job);
  OpenJob open = open_data(scan, job.recon, devices_of(engine));
  open.job.output = job.recon.output;
  if (!job.recon.rows) open.job.rows.reset();
  return run_center_job(devices_of(engine), std::move(open.scan), {open.job, job.sweep}, control, watch);
}

CenterReport Engine::find_center(const CenterJob& job, const Control& control) const {
  return raymill::find_center(*this, {}, job, control);
}

CenterReport Engine::find_center(const ScanArrays& scan, const CenterJob& job, const Control& control) const {
  const Stopwatch watch;
  validate(job);
  return run_center_job(*devices_, open_arrays(scan, job.recon.scan, *devices_), job, control, watch);
}

}  // namespace raymill
