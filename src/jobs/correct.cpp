// The corrections as a job of their own.
#include "raymill/correct.hpp"

#include <algorithm>
#include <cstdint>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "io/input_watch.hpp"
#include "jobs/arrays.hpp"
#include "jobs/correct_pass.hpp"
#include "jobs/data.hpp"
#include "jobs/reconstruction.hpp"

namespace raymill {
namespace {

/// The addresses from an array's lowest byte to its highest.
Range extent_of(const ConstArray& array) {
  Range elements{0, 1};
  for (int axis = 0; axis < 3; ++axis) {
    const Index reach = (array.shape[axis] - 1) * array.strides[axis];
    (reach < 0 ? elements.begin : elements.end) += reach;
  }
  const auto first = reinterpret_cast<std::intptr_t>(array.data);
  return {first + elements.begin * bytes_of(array.type), first + elements.end * bytes_of(array.type)};
}

Scan ready_for_steps(Scan scan, const ReconJob& job) {
  const Index views = scan.projections->shape()[0];
  // The steps take from the angles only the order of the views.
  for (Index view = std::ssize(scan.angles); view < views; ++view) {
    scan.angles.push_back(180 * double(view) / double(views));
  }
  if (const auto missing = missing_from(scan); !missing.empty()) reject("{}", missing.front());
  check_size(scan.projections->shape(), job.steps.bin);
  return scan;
}

/// Transmission is repaired as if its logarithm were to follow, so that steps in turn equal steps together.
Preprocessing plan_for(const Scan& scan, ReconJob job, Notes& notes) {
  const bool as_transmission = !job.steps.logarithm && scan.values != Values::line_integrals;
  if (as_transmission && (job.steps.bin > 1 || !job.steps.polynomial.empty())) {
    reject("--bin and --polynomial act on line integrals, so they need the logarithm");
  }
  job.steps.logarithm = true;
  Preprocessing steps = plan_steps(scan, job, square_binning(scan, job), notes);
  steps.as_transmission = as_transmission;
  return steps;
}

/// Exchanges the first two axes of what `make` is asked for, and of what it gives.
MakeOutput as_sinograms(const MakeOutput& make) {
  return [&make](const Shape& shape) {
    auto output = make({shape[1], shape[0], shape[2]});
    if (auto* array = std::get_if<Array>(&output)) *array = swap_axes(*array);
    if (auto* writer = std::get_if<ArrayWriter>(&output)) {
      std::swap(writer->unit[0], writer->unit[1]);
      writer->write = [write = writer->write](const Box& box, const ConstArray& from) {
        write({box[1], box[0], box[2]}, swap_axes(from));
      };
    }
    return output;
  };
}

}  // namespace

CorrectReport correct_scan(const Engine& engine, Scan scan, const MakeOutput& make_result, const ReconJob& own,
                           const Control& control, const Stopwatch& watch) {
  const Scan open = ready_for_steps(std::move(scan), own);
  const InputWatch inputs = watch_of(open, own.scan);
  Notes notes{open.facts, open.warnings};
  Preprocessing steps = plan_for(open, own, notes);
  const Range rows = binned_rows(own, steps);
  const std::unique_ptr<Pass> pass = correct_pass(steps, rows);

  const bool is_swapped = own.scan.order == Order::sinograms;
  const Shape shape = shape_of(pass->batch({0, pass->items()}).output);
  CorrectReport report{.shape = is_swapped ? Shape{shape[1], shape[0], shape[2]} : shape,
                       .values = steps.as_transmission ? Values::transmission : Values::line_integrals,
                       .facts = notes.facts};
  const auto warn = [&](const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) add_warning(warning, control, report.warnings);
  };
  warn(notes.warnings);
  if (!own.dry_run) {
    const auto sink = sink_of(is_swapped ? as_sinograms(make_result) : make_result, shape, DataType::float32);
    Runner runner(own.run, control, ".");
    find_flats(runner, open, rows, steps);
    const Index bytes = count_of(report.shape) * (bytes_of(sink->type()) + bytes_of(open.projections->type()));
    DeviceRequest request = device_request(own.run, control, bytes);
    request.opencl = true;
    const DeviceChoice choice = devices_of(engine).open(request);
    warn(choice.warnings);
    for (const auto& device : choice.devices) report.devices.push_back(device->id());

    const PassResult done = runner.run(*pass, *open.projections, *sink, choice.devices, "correcting",
                                       steps.needs_all_views() ? "rows" : "views");
    if (control.stop.stop_requested()) throw Cancelled();
    inputs.require_unchanged();
    report.dead_pixels = steps.correction.dead_pixels;
    report.repaired_samples = done.counts.repaired_samples;
    report.clipped_samples = done.counts.clipped_samples;
    warn(done.warnings);
    warn(repair_warnings(done.counts, report.dead_pixels));
  }
  report.seconds = watch.seconds();
  return report;
}

CorrectReport correct(const Engine& engine, const ScanArrays& scan, const Array& result, const ReconJob& job,
                      const Control& control) {
  const Stopwatch watch;
  if (result.type != DataType::float32) reject("the result must be float32, and is {}", name_of(result.type));
  const ReconJob own = job_for_arrays(job, scan, result);
  const auto checked_result = [&](const Shape& shape) {
    check_result(result, shape, "result");
    if (intersect(extent_of(result), extent_of(scan.projections)).size() > 0) {
      reject("the result shares memory with the projections; give it an array of its own");
    }
    return result;
  };
  return correct_scan(engine, open_arrays(scan, own.scan, devices_of(engine)), checked_result, own, control, watch);
}

CorrectReport correct(const Engine& engine, const ScanData& scan, const MakeOutput& make_result, const ReconJob& job,
                      const Control& control) {
  const Stopwatch watch;
  validate(job);
  OpenJob open = open_data(scan, job, devices_of(engine));
  return correct_scan(engine, std::move(open.scan), make_result, open.job, control, watch);
}

}  // namespace raymill
