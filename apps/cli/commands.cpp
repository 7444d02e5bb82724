#include "commands.hpp"

#include <fmt/core.h>

#include "console.hpp"
#include "raymill/raymill.hpp"
#include "reference.hpp"
#include "report_file.hpp"

namespace raymill::cli {
namespace {

void require(const std::filesystem::path& path, const char* message) {
  if (path.empty()) throw InputError(message);
}

void print_facts(Console& console, const std::vector<Fact>& facts) {
  for (const Fact& fact : facts) {
    console.result(
        fmt::format("  {:<12} {}{}", fact.name, fact.value, fact.origin.empty() ? "" : "  (" + fact.origin + ")"));
  }
}

/// What the report file needs to know of a job.
struct Destination {
  bool overwrite = false;
  std::filesystem::path new_folder;
};

Destination destination_of(const ReconJob& job) { return {job.run.overwrite, job.dry_run ? "" : job.output}; }
Destination destination_of(const RtkFdkJob& /*job*/) { return {true}; }
Destination destination_of(const ParallelSimulation& job) { return {job.overwrite}; }
Destination destination_of(const ConeSimulation& job) { return {job.overwrite}; }
Destination destination_of(const DemoJob& job) { return {false, job.output}; }

ReconReport run_job(const Engine& engine, const ReconJob& job, const Control& control) {
  require(job.scan.input, "no scan is named; the form is: raymill recon INPUT -o OUTPUT");
  require(job.output, "no output is named; add -o FOLDER, -o FILE.h5, -o FILE.mha or -o FILE.npy");
  return engine.reconstruct(job, control);
}

template <class Simulation>
SimulationReport run_job(const Engine& /*engine*/, const Simulation& job, const Control& control) {
  return simulate(job, control);
}

DemoReport run_job(const Engine& engine, const DemoJob& job, const Control& control) {
  return run_demo(engine, job, control);
}

ReconReport run_job(const Engine& engine, const RtkFdkJob& job, const Control& control) {
  return engine.reconstruct(job, control);
}

/// A command with progress, a summary, `--config`, `--report` and `--quiet`.
template <class Job>
Command job_command(const char* name, const char* help, Syntax syntax = Syntax::raymill) {
  const auto job = std::make_shared<Job>();
  const auto presentation = std::make_shared<Presentation>();
  Options options = options_of(*job);
  for (Option& option : syntax == Syntax::rtk ? rtk_options_of(*presentation) : options_of(*presentation))
    options.push_back(std::move(option));
  const auto run = [=](const Engine& engine, const std::stop_token& stop) {
    const auto [overwrite, new_folder] = destination_of(*job);
    const ReportFile report_file(presentation->report, options, overwrite, new_folder);
    Console console(presentation->quiet);
    const auto report = run_job(engine, *job, console.control(stop));
    if constexpr (requires { report.facts; }) {
      if (presentation->verbose) print_facts(console, report.facts);
    }
    console.result(summary(report));
    report_file.write(to_json(report));
  };
  return {name, help, options, run, syntax};
}

Command info_command() {
  const auto scan = std::make_shared<ScanOptions>();
  const auto run = [=](const Engine& /*engine*/, const std::stop_token& /*stop*/) {
    require(scan->input, "no scan is named; the form is: raymill info INPUT");
    const ScanInfo info = inspect(*scan);
    Console console(false);
    console.result(fmt::format("{}: {} views of {} rows and {} columns, {}", scan->input.string(), info.shape[0],
                               info.shape[1], info.shape[2], name_of(info.type)));
    print_facts(console, info.facts);
    flush_results();
    for (const std::string& warning : info.warnings) console.warn(warning);
  };
  return {"info", "Show what a scan holds, and where each value comes from.", options_of(*scan), run};
}

void print_devices(const Engine& /*engine*/, const std::stop_token& /*stop*/) {
  Console console(false);
  for (const DeviceInfo& device : list_devices()) {
    std::string line = fmt::format("{:<8} {}", device.id, device.name);
    if (device.memory > 0) line += fmt::format(", {:.1f} GB", device.memory / 1e9);
    if (!device.problem.empty()) line += fmt::format(" (unusable: {})", device.problem);
    console.result(line);
  }
}

void print_reference(const Engine& /*engine*/, const std::stop_token& /*stop*/) {
  Console(false).result(reference_page(make_commands()));
}

}  // namespace

std::vector<Command> make_commands() {
  return {
      job_command<ReconJob>("recon", "Reconstruct a volume from a parallel-beam or cone-beam scan."),
      job_command<RtkFdkJob>("rtkfdk", "Reconstruct a cone-beam scan with the flags of RTK's rtkfdk.", Syntax::rtk),
      job_command<ParallelSimulation>("simulate parallel", "Write a parallel-beam scan of a 3-D Shepp-Logan phantom."),
      job_command<ConeSimulation>("simulate cone", "Write a cone-beam scan of that phantom, with its geometry."),
      info_command(),
      {"devices", "List the CPU and the GPUs.", {}, print_devices},
      job_command<DemoJob>("demo", "Simulate a scan, reconstruct it, and compare it with the phantom."),
      {"options", "Print the reference page of all commands and options, as Markdown.", {}, print_reference},
  };
}

}  // namespace raymill::cli
