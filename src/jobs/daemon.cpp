#include "raymill/daemon.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "device/cuda/cuda_device.hpp"
#include "device/cuda/held.hpp"
#include "device/pool.hpp"
#include "io/read/outputs.hpp"
#include "pyhst/open.hpp"

namespace raymill {
namespace {

/// A list of angles or a geometry must match the projections in number, but a span fits however many have come.
/// A file with a span is taken at its word once it is closed. Nothing closes a folder.
bool counts_its_views(const Scan& scan, const std::filesystem::path& input) {
  const auto angles = std::ranges::find(scan.facts, "angles", &Fact::name);
  if (angles == scan.facts.end()) return true;
  return !angles->origin.starts_with("assumed") && !(names_many(input) && angles->origin.starts_with("--angles"));
}

}  // namespace

void warm_up(const Engine& engine, const std::string& devices, bool even_exclusive) {
  if (!even_exclusive && devices != "cpu" && std::ranges::count(cuda::describe(), "exclusive", &DeviceInfo::mode) > 0) {
    return;
  }
  devices_of(engine).open({.names = devices, .opencl = true});
}

GpuHoldings gpu_holdings() {
  GpuHoldings all;
  for (const cuda::Held& gpu : cuda::held_gpus()) {
    all.exclusive |= cuda::describe().at(gpu.ordinal).mode == "exclusive";
    all.broken |= gpu.broken;
    all.idle_bytes += gpu.idle_bytes;
  }
  return all;
}

std::vector<std::filesystem::path> files_of_whole_scan(const ReconJob& job, std::optional<Index> views) {
  const std::filesystem::path& input = job.scan.input;
  if (!names_many(input) && without_outputs({input}).empty()) reject("it is one of raymill's results");
  const Scan scan = open_job(job).scan;
  if (const std::vector<std::string> missing = missing_from(scan); !missing.empty()) reject("{}", missing.front());
  const Index found = scan.projections->shape()[0];
  if (views && found < *views) reject("it has {} of {} projections", found, *views);
  if (!views && !counts_its_views(scan, input)) {
    reject("nothing says whether its {} projections are all; give serve --views, or the config a file of angles",
           found);
  }
  return scan.files;
}

}  // namespace raymill
