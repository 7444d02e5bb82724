#include "jobs/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>

#include "core/fail.hpp"
#include "core/memory_io.hpp"
#include "device/cpu/cpu_device.hpp"
#include "engine/crew.hpp"
#include "engine/decoded.hpp"
#include "io/input_watch.hpp"
#include "jobs/provenance.hpp"
#include "jobs/recon.hpp"
#include "jobs/sweep_files.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

/// In thousandths of a pixel, so that a label is exactly its centre.
std::vector<double> candidates_of(const Sweep& sweep, Index columns) {
  constexpr double most = 400;
  if (sweep.first < -0.5 || sweep.last > double(columns) - 0.5) {
    reject("--sweep {}:{} leaves the detector, whose columns are 0 to {}", sweep.first, sweep.last, columns - 1);
  }
  const double count = std::floor((sweep.last - sweep.first) / sweep.step + 1e-6) + 1;
  if (count > most) reject("--sweep asks for {} slices, and the limit is {}; give a longer step", count, most);
  std::vector<double> centers(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < centers.size(); ++i) {
    centers[i] = std::round((sweep.first + double(i) * sweep.step) * 1e3) / 1e3 + 0.0;
  }
  return centers;
}

/// The job that `recon` would run for one slice at this centre.
ReconJob slice_job(const Scan& scan, const ReconJob& asked, double center) {
  ReconJob job = with_absolute_paths(asked);
  job.center = center;
  job.find_center = false;
  job.type = DataType::float32;
  job.range.reset();
  job.output.clear();  // A folder's name may end as a MetaImage's does.
  const VolumeInfo volume = plan_reconstruction(scan, job).volume;
  if (job.rows && volume.shape[0] > 1) {
    reject("a sweep shows one slice, and --rows picks {}; give one number", volume.shape[0]);
  }
  const Index middle = (scan.cone ? volume.shape[0] : scan.projections->shape()[1]) / 2;
  if (!job.rows) job.rows = {middle, middle + 1};
  return job;
}

/// All slices need much the same rows, so what is dear to decode is kept.
std::shared_ptr<const Source> held_rows(Runner& runner, const std::shared_ptr<const Source>& source,
                                        const Range& rows) {
  if (source->resident()) return source;
  const Box box{Range{0, source->shape()[0]}, rows, Range{0, source->shape()[2]}};
  const Index bytes = count_of(box) * bytes_of(source->type());
  if (bytes > runner.spare_memory() / 2) return source;
  runner.set_aside(bytes, "the sweep's rows");
  const std::shared_ptr<Decoded> copy = hold_in_memory(*source, box);
  runner.scan(*source, box, "reading", [&](const Box& piece, const ConstArray& data) { copy->store(piece, data); });
  return copy;
}

struct Survey {
  std::vector<ReconJob> jobs;
  std::vector<VolumeInfo> volumes;
  Range rows;  ///< The detector rows that any slice uses.
  Index most_pixels = 0;
  Notes notes;
};

Survey survey(const Scan& scan, const ReconJob& asked, const std::vector<double>& centers) {
  Survey all;
  for (const double center : centers) {
    const ReconJob& job = all.jobs.emplace_back(slice_job(scan, asked, center));
    Reconstruction plan = plan_reconstruction(scan, job);
    plan.volume.provenance = provenance_of(job);
    all.volumes.push_back(plan.volume);
    all.most_pixels = std::max(all.most_pixels, count_of(plan.volume.shape));
    const Range rows = plan.steps.raw_rows(plan.rows);
    all.rows =
        all.jobs.size() == 1 ? rows : Range{std::min(all.rows.begin, rows.begin), std::max(all.rows.end, rows.end)};
    if (all.jobs.size() == centers.size() / 2 + 1) all.notes.warnings = plan.notes.warnings;
  }
  return all;
}

}  // namespace

Notes write_sweep(DevicePool& devices, const Scan& scan, const CenterJob& job, const Control& control,
                  CenterReport& report) {
  report.candidates = candidates_of(*job.sweep, scan.projections->shape()[2]);
  const InputWatch inputs = watch_of(scan, job.recon.scan);
  Survey all = survey(scan, job.recon, report.candidates);
  SweepFiles files(job.recon.output, report.candidates, all.volumes, job.recon.run.overwrite, scan.files);
  DeviceRequest request = device_request(job.recon.run, control, 0);
  request.opencl = true;
  const auto [chosen, device_warnings] = devices.open(request);
  all.notes.warnings.insert(all.notes.warnings.end(), device_warnings.begin(), device_warnings.end());

  Runner reader(job.recon.run, control, {});
  const Index slice_bytes = all.most_pixels * Index{sizeof(float)};
  reader.set_aside(slice_bytes + files.bytes_held(), "a slice and the contact sheet");
  Preprocessing unbinned = plan_reconstruction(scan, all.jobs.front()).steps;
  unbinned = {.raw = unbinned.raw, .correction = unbinned.correction};
  find_flats(reader, scan, all.rows, unbinned);
  const auto source = held_rows(reader, scan.projections, unbinned.raw_rows(all.rows));

  // Storing a slice takes several times as long as a GPU does to make one.
  constexpr Index most_stored_at_once = 8;
  const Index spare_slices = std::min(reader.spare_memory() / 8 / slice_bytes, most_stored_at_once);
  reader.set_aside(spare_slices * slice_bytes, "the slices that are being stored");

  // The bar counts the sweep's slices, so each one's own pass is silent.
  RunOptions rest = job.recon.run;
  rest.memory = reader.spare_memory();
  const Control silent{.stop = control.stop};
  Runner runner(rest, silent, {});
  Crew crew(control, {.pass = "sweeping", .unit = "slices", .total = double(all.jobs.size())});
  std::deque<std::future<Buffer>> storing;
  const auto await_oldest = [&] {
    Buffer pixels = storing.front().get();
    storing.pop_front();
    return pixels;
  };
  for (Index i = 0; i < std::ssize(all.jobs); ++i) {
    crew.check();
    Reconstruction plan = plan_reconstruction(scan, all.jobs[i]);
    plan.steps.correction = unbinned.correction;
    Buffer pixels = std::ssize(storing) > spare_slices ? await_oldest() : cpu::allocate(slice_bytes);
    const Array slice{.data = pixels.get(), .type = DataType::float32, .shape = plan.volume.shape};
    ArraySink sink(slice);
    runner.run(*plan.pass(plan.steps), *source, sink, chosen, "sweeping", "slices");
    storing.push_back(std::async(std::launch::async, [&files, i, slice, pixels = std::move(pixels)]() mutable {
      files.add(i, view_as<const float>(slice));
      return std::move(pixels);
    }));
    crew.advance(1 / double(all.jobs.size()));
  }
  while (!storing.empty()) await_oldest();
  crew.report_end();
  crew.check();
  inputs.require_unchanged();
  report.contact_sheet = files.finish();
  all.notes.facts.push_back(
      {"slice", std::to_string(all.jobs[all.jobs.size() / 2].rows->begin), job.recon.rows ? "--rows" : "the middle"});
  return all.notes;
}

}  // namespace raymill
