// Translates RTK's flags to a reconstruction job.
#include "core/fail.hpp"
#include "jobs/recon.hpp"
#include "raymill/engine.hpp"
#include "raymill/options.hpp"
#include "rtk/files.hpp"
#include "rtk/lists.hpp"
#include "rtk/reader.hpp"

namespace raymill {
namespace rtk {
namespace {

void check_flags(const RtkFdkJob& job) {
  validate(job);
  if (!job.signal.empty() || !job.dvf.empty()) {
    reject("--signal and --dvf ask for motion compensation, which raymill does not have");
  }
  for (const auto& [is_missing, flag] :
       {std::pair(job.geometry.empty(), "--geometry (-g)"), std::pair(job.output.empty(), "--output (-o)"),
        std::pair(job.projections.path.empty(), "--path (-p)"), std::pair(!job.projections.regexp, "--regexp (-r)")}) {
    if (is_missing) reject("{} is required; the form is: rtkfdk -g XML -p DIR -r PATTERN -o OUTPUT", flag);
  }
}

ScanOptions scan_of(const RtkFdkJob& job, std::vector<std::string>& warnings) {
  const RtkProjections& flags = job.projections;
  ScanOptions scan;
  scan.lists.frames = matching_files(flags, warnings);
  scan.geometry = job.geometry;
  scan.channel = flags.component;
  scan.image = {.origin = filled<3>(flags.neworigin),
                .spacing = filled<3>(flags.newspacing),
                .direction = filled<9>(flags.newdirection),
                .as_rtk = true};
  return scan;
}

GridOptions grid_of(const RtkVolume& volume) {
  const auto size = filled<3>(volume.size.empty() ? volume.dimension : volume.size).value_or(Shape{256, 256, 256});
  const auto spacing = filled<3>(volume.spacing).value_or(std::array{1.0, 1.0, 1.0});
  std::array<double, 3> centred{};
  for (int axis = 0; axis < 3; ++axis) centred[axis] = -spacing[axis] * (size[axis] - 1) / 2;
  if (!volume.like.empty()) return {.like = volume.like};
  return {size, spacing, overlaid(centred, volume.origin), volume.direction};
}

RunOptions run_of(const RtkFdkJob& job) {
  RunOptions run = job.run;
  run.overwrite = true;
  if (!job.hardware) return run;
  const std::string_view hardware = name_of(*job.hardware);
  if (run.devices == "auto") run.devices = hardware;
  if (!run.devices.starts_with(hardware)) reject("--hardware {} contradicts --devices {}", hardware, run.devices);
  return run;
}

ReconJob recon_of(const RtkFdkJob& job, std::vector<std::string>& warnings) {
  ReconJob recon;
  recon.scan = scan_of(job, warnings);
  recon.output = job.output;
  // RTK takes a lone zero for no polynomial.
  if (job.projections.wpc != std::vector{0.0}) recon.steps.polynomial = job.projections.wpc;
  recon.cone = {.grid = grid_of(job.volume),
                .hann = job.hann,
                .hann_y = job.hann_y,
                .pad = job.pad,
                .short_gap = job.short_gap,
                .displaced = job.nodisplaced ? Choice::off : Choice::automatic,
                .as_rtk = true};
  recon.precision = job.precision;
  recon.dry_run = job.dry_run;
  recon.run = run_of(job);
  return recon;
}

}  // namespace
}  // namespace rtk

ReconReport Engine::reconstruct(const RtkFdkJob& job, const Control& control) const {
  const Stopwatch watch;
  rtk::check_flags(job);
  std::vector<std::string> warnings;
  const ReconJob recon = rtk::recon_of(job, warnings);
  validate(recon);
  Scan scan = rtk::open_as_rtk(recon.scan, job.projections);
  scan.warnings.insert(scan.warnings.begin(), warnings.begin(), warnings.end());
  return reconstruct_scan(*devices_, std::move(scan), recon, control, watch);
}

}  // namespace raymill
