// The reconstruction job: plan, check, then the passes in order.
#include "jobs/recon.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <sstream>

#include "core/fail.hpp"
#include "core/memory_io.hpp"
#include "core/text.hpp"
#include "device/pool.hpp"
#include "io/input_watch.hpp"
#include "io/write/preview.hpp"
#include "jobs/arrays.hpp"
#include "jobs/bad_rows.hpp"
#include "jobs/center.hpp"
#include "jobs/cone_beam.hpp"
#include "jobs/data.hpp"
#include "jobs/list_memory.hpp"
#include "jobs/narrowed_pass.hpp"
#include "jobs/parallel_beam.hpp"
#include "jobs/provenance.hpp"
#include "jobs/ranks_share.hpp"
#include "jobs/resume.hpp"
#include "jobs/stated_arc.hpp"
#include "jobs/value_range.hpp"
#include "pyhst/open.hpp"
#include "raymill/engine.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

using Writer = std::function<PassResult(VolumeInfo, const Assignment&, Runner&, const Fill&)>;

/// The nearest folder above `output` that exists.
std::filesystem::path folder_beside(const std::filesystem::path& output) {
  if (output.empty()) return ".";
  std::error_code ignored;
  std::filesystem::path folder = output.parent_path();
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

Index rows_asked(const ReconJob& job, Index rows) {
  return intersect(job.rows.value_or(Range{0, rows}), {0, rows}).size();
}

/// The bytes that a job reads and writes, as far as can be told before it has a centre and so a plan.
Index rough_traffic(const Scan& scan, const ReconJob& job) {
  const auto [views, all_rows, columns] = scan.projections->shape();
  const Index rows = rows_asked(job, all_rows);
  const Index bin = job.steps.bin;
  Index voxels = rows * columns * columns / bin / bin / bin;
  const GridOptions& grid = job.cone.grid;
  if (const auto size = grid.like.empty() ? grid.size : read_grid(grid.like).size) voxels = count_of(*size);
  return rows * columns * views * bytes_of(scan.projections->type()) + voxels * bytes_of(job.type);
}

/// Whether averaging them takes longer than starting a thread.
bool has_slow_flats(const Scan& scan, const ReconJob& job) {
  constexpr Index quick_samples = 1 << 20;
  if (!scan.flats) return false;
  const auto [frames, rows, columns] = scan.flats->shape();
  return !scan.flats->resident() || frames * rows_asked(job, rows) * columns > quick_samples;
}

class Recon {
 public:
  Recon(DevicePool& pool, Sitting& sitting, Scan scan, const ReconJob& job, const Control& control,
        const Stopwatch& watch)
      : sitting_(sitting),
        scan_(std::move(scan)),
        inputs_(watch_of(scan_, job.scan)),
        job_(job),
        control_(control),
        watch_(watch),
        pool_(pool),
        runner_(share_of_machine(sitting.seat(), job.run), control, folder_beside(job.output)) {
    check_scan(scan_, job);
    runner_.set_aside(scan_.projections->shape()[0] * bytes_per_view + bytes_of_names(scan_.files),
                      "the lists of views and files");
    const bool must_search = lacks_center(scan_, job);
    // Opening a GPU takes longer than finding the centre and averaging the flats, so it overlaps them.
    const bool overlap = !job.dry_run && !job.run.wait_for_gpu && (must_search || has_slow_flats(scan_, job));
    DeviceRequest request = device_request(job.run, control, rough_traffic(scan_, job) / sitting.seat().size);
    request.opencl = true;
    request.sharers = sitting.seat().local_size;
    request.share = sitting.seat().local_rank;
    opening_ = std::async(overlap ? std::launch::async : std::launch::deferred, [this, &pool, request] {
      DeviceChoice choice;
      runner_.clock().time("open", 1, 0, [&] { choice = pool.open(request); });
      return choice;
    });
    std::optional<FoundCenter> found;
    if (must_search) {
      ReconJob own = job;
      own.run = share_of_machine(sitting.seat(), job.run);
      runner_.clock().time("center", 1, 0, [&] { found = search_center(scan_, own, pool, control); });
      job_.center = sitting.settle_center(found->estimate);
      if (found->estimate.slope) job_.parallel.center_slope = found->estimate.slope;
    }
    plan_ = plan_reconstruction(scan_, job_);
    start_report(found);
  }

  /// `job` is what the user asked for.
  [[nodiscard]] std::string provenance(const ReconJob& job) const {
    return provenance_of(job, report_.center_estimate).insert(1, named_slices_);
  }

  [[nodiscard]] const VolumeInfo& volume() const { return plan_.volume; }

  void announce() const {
    if (!control_.on_plan) return;
    const std::string grid = volume().grid ? "; grid " + grid_text(*volume().grid) : "";
    std::string sharing = sitting_.seat().size > 1 ? fmt::format("; on {} ranks", sitting_.seat().size) : "";
    if (const Index done = sitting_.slices_done(); done > 0) sharing += fmt::format("; resuming after {} slices", done);
    control_.on_plan(fmt::format("{} {} voxels ({}) from {} views, method {}{}", shape_text(volume().shape),
                                 name_of(job_.type), bytes_text(bytes_in(volume())), scan_.projections->shape()[0],
                                 plan_.method, grid + sharing));
  }

  void check_output(const std::filesystem::path& path) {
    if (!job_.cone.grid.like.empty()) scan_.files.push_back(job_.cone.grid.like);
    if (!job_.preview.empty()) check_preview(job_.preview, path, job_.run.overwrite, scan_.files);
    const std::string lack = lack_of_room(scan_, job_, volume());
    if (!lack.empty() && !job_.dry_run) fail("{}", lack);
    if (!lack.empty()) {
      warn(lack);
    } else {
      check_volume(path, volume(), job_.run.overwrite, scan_.files);
    }
  }

  ReconReport run(const Writer& write) {
    for (const auto& warning : scan_.warnings) warn(warning);
    for (const auto& warning : plan_.notes.warnings) warn(warning);
    if (!job_.dry_run) stream(write);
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

  void stream(const Writer& write) {
    average_flats(runner_, scan_, plan_.rows, plan_.steps);
    const BadRows bad = mend_rows(runner_, scan_, plan_.rows, plan_.steps);
    name_slices("filled", bad.filled, fate_of_filled);
    name_slices("empty", bad.empty, fate_of_empty);
    if (!report_.center_estimate && sitting_.leads()) {
      if (const auto doubt = doubt_of_stated_arc(scan_, job_, plan_, control_)) warn(*doubt);
    }
    const DeviceChoice choice = opening_.get();
    const Devices& devices = choice.devices;
    for (const auto& warning : choice.warnings) warn(warning);
    for (const auto& device : devices) report_.devices.push_back(device->id());

    const Assignment assignment = sitting_.assignment(volume().shape[0]);
    const bool lacks_range = is_integer(job_.type) && !job_.range;
    const bool samples_all = lacks_range && sitting_.must_find("range");
    const std::unique_ptr<Pass> rehearsal = plan_.pass(plan_.steps);
    const auto source = runner_.decode_once(scan_.projections, *rehearsal, {{.element_bytes = sizeof(float)}}, devices,
                                            samples_all ? Assignment{} : assignment);
    if (lacks_range) settle_range(*source, devices);

    const auto pass = narrowed_pass(plan_.pass(plan_.steps), job_.type, volume().range);
    PassResult done = write(volume(), assignment, runner_, [&](Sink& sink, const Assignment& own) {
      PassResult result = runner_.run(*pass, *source, sink, devices, "reconstructing", "slices", own);
      if (control_.stop.stop_requested()) throw Cancelled();
      inputs_.require_unchanged();
      if (!sitting_.leads()) std::ranges::copy(choice.warnings, std::back_inserter(result.warnings));
      return result;
    });
    Index& repaired = done.counts.repaired_samples;
    const std::vector<Index> lost = rows_lost_unseen(runner_, pool_, scan_, plan_, repaired);
    name_slices("empty", lost, fate_of_empty);
    repaired = std::max<Index>(repaired - std::ssize(lost) * plan_.steps.raw[0] * plan_.steps.raw[2], 0);
    record(done);
  }

  void name_slices(std::string_view kind, const std::vector<Index>& rows, std::string_view fate) {
    const std::string slices = runs_text(slices_from(plan_, rows));
    if (slices.empty()) return;
    warn(fmt::format("slices {}: {}", slices, warning_of(rows, fate)));
    report_.facts.push_back({fmt::format("{} slices", kind), slices, "detector rows " + runs_text(rows)});
    named_slices_ += fmt::format(R"("{}_slices":"{}",)", kind, slices);
  }

  void settle_range(const Source& source, const Devices& devices) {
    std::istringstream text(sitting_.settle("range", [&] {
      const ValueRange found = sample_range(runner_, *plan_.sampling_pass(plan_.steps), plan_.sampled_slices, source,
                                            volume().shape, devices);
      return fmt::format("{} {}", found.low, found.high);
    }));
    ValueRange& range = plan_.volume.range.emplace();
    text >> range.low >> range.high;
  }

  void record(const PassResult& result) {
    for (const auto& warning : result.warnings) warn(warning);
    report_.device_work = result.devices;
    report_.range = volume().range;
    report_.dead_pixels = plan_.steps.correction.dead_pixels;
    report_.repaired_samples = result.counts.repaired_samples;
    report_.clipped_samples = result.counts.clipped_samples;
    report_.clipped_voxels = result.counts.clipped_voxels;
    for (const auto& warning : repair_warnings(result.counts, report_.dead_pixels)) warn(warning);
    if (report_.clipped_voxels > 0) {
      warn(fmt::format("clipped {} voxels to fit {}; {} keeps them", report_.clipped_voxels, name_of(job_.type),
                       is_integer(job_.type) ? "a wider --range" : "--type float32"));
    }
  }

  void warn(const std::string& warning) { add_warning(warning, control_, report_.warnings); }

  Sitting& sitting_;
  Scan scan_;
  InputWatch inputs_;
  ReconJob job_;  ///< With any centre that was found.
  const Control& control_;
  Stopwatch watch_;
  DevicePool& pool_;
  Reconstruction plan_;
  Runner runner_;
  ReconReport report_;
  std::string named_slices_;           ///< Members for the provenance.
  std::future<DeviceChoice> opening_;  // Last, so that it ends before what it uses.
};

ReconReport write_volume(DevicePool& devices, Sitting& sitting, Scan scan, const ReconJob& job, const Control& control,
                         const Stopwatch& watch) {
  if (job.output.empty()) reject("no output is named; give -o");
  const ReconJob absolute = with_absolute_paths(job);
  Recon recon(devices, sitting, std::move(scan), absolute, control, watch);
  recon.announce();
  if (sitting.leads()) recon.check_output(job.output);
  ReconReport report = recon.run([&](VolumeInfo volume, const Assignment& own, Runner& runner, const Fill& fill) {
    // Its length decides where a file's values start.
    volume.provenance = sitting.settle("provenance", [&] { return recon.provenance(absolute); });
    return sitting.write(job, volume, own, runner, fill);
  });
  report.output = job.output;
  return report;
}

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
  Cluster alone;
  Sitting sitting(alone);
  return write_volume(devices, sitting, std::move(scan), job, control, watch);
}

ReconReport reconstruct_file(DevicePool& devices, Cluster& cluster, const ReconJob& job, const Control& control) {
  const Stopwatch watch;
  Sitting sitting(cluster);
  try {
    OpenJob open = open_job(job);
    sitting.look_back(open.scan, open.job);
    ReconReport report = write_volume(devices, sitting, std::move(open.scan), open.job, control, watch);
    open.credit(report.facts);
    return report;
  } catch (...) {
    sitting.give_up();
  }
}

Engine::Engine() : devices_(std::make_shared<DevicePool>()) {}

ReconReport Engine::reconstruct(const ReconJob& job, const Control& control) const {
  validate(job);
  Cluster alone;
  return reconstruct_file(*devices_, alone, job, control);
}

ReconReport Engine::reconstruct(const ScanArrays& scan, const Array& volume, const ReconJob& job,
                                const Control& control) const {
  const Stopwatch watch;
  const ReconJob in_memory = job_for_arrays(job, scan, volume);
  Cluster alone;
  Sitting sitting(alone);
  Recon recon(*devices_, sitting, open_arrays(scan, job.scan, *devices_), in_memory, control, watch);
  recon.announce();
  if (!job.dry_run) check_result(volume, recon.volume().shape, "volume");
  return recon.run([&](const VolumeInfo& /*info*/, const Assignment& all, Runner& /*runner*/, const Fill& fill) {
    ArraySink sink(volume);
    return fill(sink, all);
  });
}

ReconReport reconstruct(const Engine& engine, const ScanData& scan, const MakeOutput& make_volume, const ReconJob& job,
                        const Control& control) {
  const bool is_all_named = scan.projections.index() + scan.flats.index() + scan.darks.index() == 0;
  if (is_all_named && !make_volume) return engine.reconstruct(job, control);
  const Stopwatch watch;
  validate(job);
  OpenJob open = open_data(scan, job, devices_of(engine));
  if (!make_volume) return reconstruct_scan(devices_of(engine), std::move(open.scan), open.job, control, watch);
  if (job.run.resume || !job.preview.empty()) reject("--resume and --preview need an output file; give -o");
  return reconstruct_open(engine, std::move(open), make_volume, control, watch);
}

ReconReport reconstruct_open(const Engine& engine, OpenJob open, const MakeOutput& make_volume, const Control& control,
                             const Stopwatch& watch) {
  const ReconJob& job = open.job;
  open.job.output.clear();
  Cluster alone;
  Sitting sitting(alone);
  Recon recon(devices_of(engine), sitting, std::move(open.scan), open.job, control, watch);
  recon.announce();
  const auto sink = job.dry_run ? nullptr : sink_of(make_volume, recon.volume().shape, job.type);
  ReconReport report = recon.run([&](const VolumeInfo& /*info*/, const Assignment& all, Runner& /*runner*/,
                                     const Fill& fill) { return fill(*sink, all); });
  open.credit(report.facts);
  return report;
}

}  // namespace raymill
