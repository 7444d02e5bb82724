// The reconstruction job: plan, check, then the passes in order.
#include "jobs/recon.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "core/fail.hpp"
#include "core/memory_io.hpp"
#include "core/text.hpp"
#include "device/pool.hpp"
#include "io/write/preview.hpp"
#include "jobs/center.hpp"
#include "jobs/cone_beam.hpp"
#include "jobs/narrowed_pass.hpp"
#include "jobs/parallel_beam.hpp"
#include "jobs/provenance.hpp"
#include "jobs/value_range.hpp"
#include "pyhst/open.hpp"
#include "raymill/engine.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

using SinkMaker = std::function<std::unique_ptr<Sink>(const VolumeInfo&)>;

/// The nearest folder above `output` that exists.
std::filesystem::path folder_beside(const std::filesystem::path& output) {
  std::error_code ignored;
  std::filesystem::path folder = output.empty() ? "." : output.parent_path();
  while (folder.has_relative_path() && !std::filesystem::is_directory(folder, ignored)) folder = folder.parent_path();
  return folder;
}

Index bytes_in(const VolumeInfo& volume) { return count_of(volume.shape) * bytes_of(volume.type); }

/// Why the volume does not fit on its disk and what would, or nothing. A grid that `--bin` cannot shrink is left to
/// `check_volume`.
std::string lack_of_room(const Scan& scan, ReconJob job, const VolumeInfo& volume) {
  const Index room = room_for(job.output);
  const Index widest_bin = std::min<Index>(64, scan.projections->shape()[2] / 16);
  for (Index bytes = bytes_in(volume); bytes > room && ++job.steps.bin <= widest_bin;) {
    bytes = bytes_in(plan_reconstruction(scan, job).volume);
    if (bytes > room) continue;
    return fmt::format("{} needs {}, and its disk has {} free; --bin {} would fit, at {}", job.output.string(),
                       bytes_text(bytes_in(volume)), bytes_text(room), job.steps.bin, bytes_text(bytes));
  }
  return {};
}

/// The bytes that a job reads and writes, as far as can be told before it has a centre and so a plan.
Index rough_traffic(const Scan& scan, const ReconJob& job) {
  const auto [views, all_rows, columns] = scan.projections->shape();
  const Index rows = intersect(job.rows.value_or(Range{0, all_rows}), {0, all_rows}).size();
  const Index bin = job.steps.bin;
  return rows * columns * (views * bytes_of(scan.projections->type()) + columns * bytes_of(job.type) / bin / bin / bin);
}

class Recon {
 public:
  Recon(DevicePool& pool, Scan scan, const ReconJob& job, const Control& control, const Stopwatch& watch)
      : scan_(std::move(scan)),
        job_(job),
        control_(control),
        watch_(watch),
        runner_(job.run, control, folder_beside(job.output)) {
    check_scan(scan_, job);
    const bool must_search = lacks_center(scan_, job);
    // Opening a GPU takes longer than finding the centre and averaging the flats, so it overlaps them.
    const bool overlap = !job.dry_run && !job.run.wait_for_gpu && (must_search || scan_.flats);
    const DeviceRequest request = device_request(job.run, control, rough_traffic(scan_, job));
    opening_ = std::async(overlap ? std::launch::async : std::launch::deferred, [this, &pool, request] {
      DeviceChoice choice;
      runner_.clock().time("open", 1, 0, [&] { choice = pool.open(request); });
      return choice;
    });
    std::optional<FoundCenter> found;
    if (must_search) {
      runner_.clock().time("center", 1, 0, [&] { found = search_center(scan_, job, pool, control); });
      job_.center = found->estimate.column;
    }
    plan_ = plan_reconstruction(scan_, job_);
    start_report(found);
  }

  [[nodiscard]] const std::optional<CenterEstimate>& center_estimate() const { return report_.center_estimate; }

  [[nodiscard]] const VolumeInfo& volume() const { return plan_.volume; }

  void announce() const {
    if (!control_.on_plan) return;
    const std::string grid = volume().grid ? "; grid " + grid_text(*volume().grid) : "";
    control_.on_plan(fmt::format("{} {} voxels ({}) from {} views, method {}{}", shape_text(volume().shape),
                                 name_of(job_.type), bytes_text(bytes_in(volume())), scan_.projections->shape()[0],
                                 plan_.method, grid));
  }

  void check_output(const std::filesystem::path& path) {
    if (!job_.preview.empty()) check_preview(job_.preview, path, job_.run.overwrite, scan_.files);
    const std::string lack = lack_of_room(scan_, job_, volume());
    if (!lack.empty() && !job_.dry_run) fail("{}", lack);
    if (!lack.empty()) {
      warn(lack);
    } else {
      check_volume(path, volume(), job_.run.overwrite, scan_.files);
    }
  }

  ReconReport run(const SinkMaker& make_sink) {
    for (const auto& warning : scan_.warnings) warn(warning);
    for (const auto& warning : plan_.notes.warnings) warn(warning);
    if (!job_.dry_run) stream(make_sink);
    report_.stages = runner_.clock().stages();
    if (!report_.stages.empty()) report_.bottleneck = std::ranges::max(report_.stages, {}, &StageTime::seconds).name;
    report_.seconds = watch_.seconds();
    return std::move(report_);
  }

 private:
  void start_report(const std::optional<FoundCenter>& found) {
    report_ = {.output = job_.output,
               .shape = plan_.volume.shape,
               .type = job_.type,
               .unit = plan_.volume.unit,
               .method = plan_.method,
               .center = stated_center(scan_, job_),
               .facts = scan_.facts};
    report_.facts.insert(report_.facts.end(), plan_.notes.facts.begin(), plan_.notes.facts.end());
    if (!found) return;
    report_.center_estimate = found->estimate;
    for (const Fact& fact : found->notes.facts) set_fact(report_.facts, fact);
    scan_.warnings.insert(scan_.warnings.end(), found->notes.warnings.begin(), found->notes.warnings.end());
  }

  void stream(const SinkMaker& make_sink) {
    find_flats(runner_, scan_, plan_.rows, plan_.steps);
    const auto [devices, device_warnings] = opening_.get();
    for (const auto& warning : device_warnings) warn(warning);
    for (const auto& device : devices) report_.devices.push_back(device->id());

    const std::unique_ptr<Pass> rehearsal = plan_.pass(plan_.steps);
    const auto source = runner_.decode_once(scan_.projections, *rehearsal, {{.element_bytes = sizeof(float)}}, devices);
    if (is_integer(job_.type) && !job_.range) {
      plan_.volume.range = sample_range(runner_, *plan_.sampling_pass(plan_.steps), plan_.sampled_slices, *source,
                                        volume().shape, devices);
    }

    const auto pass = narrowed_pass(plan_.pass(plan_.steps), job_.type, volume().range);
    const std::unique_ptr<Sink> sink = make_sink(volume());
    const PassResult result = runner_.run(*pass, *source, *sink, devices, "reconstructing", "slices");
    if (control_.stop.stop_requested()) throw Cancelled();
    runner_.clock().time("finish", 1, 0, [&] { sink->finish(); });
    record(result);
  }

  void record(const PassResult& result) {
    for (const auto& warning : result.warnings) warn(warning);
    report_.device_work = result.devices;
    report_.range = volume().range;
    report_.dead_pixels = plan_.steps.correction.dead_pixels;
    report_.repaired_samples = result.counts.repaired_samples;
    report_.clipped_samples = result.counts.clipped_samples;
    report_.clipped_voxels = result.counts.clipped_voxels;
    if (report_.repaired_samples > 0) {
      warn(fmt::format("repaired {} dead or non-finite samples from their neighbours ({} dead pixels)",
                       report_.repaired_samples, report_.dead_pixels));
    }
    if (report_.clipped_samples > 0) {
      warn(fmt::format("clipped {} samples with no signal to a transmission of {}", report_.clipped_samples,
                       least_transmission));
    }
    if (report_.clipped_voxels > 0) {
      warn(fmt::format("clipped {} voxels to fit {}; {} keeps them", report_.clipped_voxels, name_of(job_.type),
                       is_integer(job_.type) ? "a wider --range" : "--type float32"));
    }
  }

  void warn(const std::string& warning) {
    report_.warnings.push_back(warning);
    if (control_.on_warning) control_.on_warning(warning);
  }

  Scan scan_;
  ReconJob job_;  ///< With any centre that was found.
  const Control& control_;
  Stopwatch watch_;
  Reconstruction plan_;
  Runner runner_;
  ReconReport report_;
  std::future<DeviceChoice> opening_;  // Last, so that it ends before what it uses.
};

}  // namespace

void check_scan(const Scan& scan, const ReconJob& job) {
  if (const auto missing = missing_from(scan); !missing.empty()) reject("{}", missing.front());
  if (job.range && !is_integer(job.type)) reject("--range scales integer output; give --type uint16 or uint8");
  check_size(scan.projections->shape(), job.steps.bin);
}

Reconstruction plan_reconstruction(const Scan& scan, const ReconJob& job) {
  Reconstruction result = scan.cone ? plan_cone_beam(scan, job) : plan_parallel_beam(scan, job);
  result.volume.type = job.type;
  result.volume.range = job.range;
  return result;
}

ReconReport reconstruct_scan(DevicePool& devices, Scan scan, const ReconJob& job, const Control& control,
                             const Stopwatch& watch) {
  if (job.output.empty()) reject("no output is named; give -o");
  const ReconJob absolute = with_absolute_paths(job);
  Recon recon(devices, std::move(scan), absolute, control, watch);
  recon.announce();
  recon.check_output(job.output);
  ReconReport report = recon.run([&](VolumeInfo volume) {
    volume.provenance = provenance_of(absolute, recon.center_estimate());
    std::unique_ptr<Sink> sink = create_volume(job.output, volume, job.run.overwrite);
    return job.preview.empty() ? std::move(sink)
                               : with_preview(std::move(sink), volume, job.preview, job.run.overwrite);
  });
  report.output = job.output;
  return report;
}

Engine::Engine() : devices_(std::make_shared<DevicePool>()) {}

ReconReport Engine::reconstruct(const ReconJob& job, const Control& control) const {
  const Stopwatch watch;
  validate(job);
  OpenJob open = open_job(job);
  ReconReport report = reconstruct_scan(*devices_, std::move(open.scan), open.job, control, watch);
  open.credit(report.facts);
  return report;
}

ReconReport Engine::reconstruct(const ScanArrays& scan, const Array& volume, const ReconJob& job,
                                const Control& control) const {
  const Stopwatch watch;
  ReconJob in_memory = job;
  in_memory.output.clear();
  in_memory.type = volume.type;
  if (const int gpu = std::max(scan.projections.gpu, volume.gpu); gpu != on_host && job.run.devices == "auto") {
    in_memory.run.devices = fmt::format("cuda:{}", gpu);
  }
  validate(in_memory);
  Recon recon(*devices_, open_scan(scan, job.scan), in_memory, control, watch);
  recon.announce();
  if (!job.dry_run && (volume.shape != recon.volume().shape || volume.data == nullptr || volume.strides[2] != 1)) {
    reject("the volume must be an array of {} with a contiguous last axis, and is {}", shape_text(recon.volume().shape),
           shape_text(volume.shape));
  }
  return recon.run([&](const VolumeInfo& /*info*/) { return std::make_unique<ArraySink>(volume); });
}

}  // namespace raymill
