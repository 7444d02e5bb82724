#include "commands.hpp"

#include <fmt/core.h>

#include <array>
#include <iterator>

#include "../server/server.hpp"
#include "console.hpp"
#include "many.hpp"
#include "raymill/hog_jobs.hpp"
#include "raymill/raymill.hpp"
#include "raymill/registration.hpp"
#include "reference.hpp"
#include "report_file.hpp"
#include "viewer/viewer.hpp"

namespace raymill::cli {
namespace {

void require(const std::filesystem::path& path, const char* message) {
  if (path.empty()) throw InputError(message);
}

void print_facts(Console& console, const std::vector<Fact>& facts) {
  std::size_t width = 12;
  for (const Fact& fact : facts) width = std::max(width, fact.name.size());
  for (const Fact& fact : facts) {
    console.result(fmt::format("  {:<{}} {}{}", fact.name, width, fact.value,
                               fact.origin.empty() ? "" : "  (" + fact.origin + ")"));
  }
}

template <class Job>
concept HogJob = std::same_as<decltype(Job::hog), HogOptions>;

/// What the report file needs to know of a job.
struct Destination {
  bool overwrite = false;
  std::filesystem::path new_folder;
};

Destination destination_of(const ReconJob& job) { return {job.run.overwrite, job.dry_run ? "" : job.output}; }
Destination destination_of(const RtkFdkJob& /*job*/) { return {true}; }
Destination destination_of(const ParallelSimulation& job) { return {job.overwrite}; }
Destination destination_of(const ConeSimulation& job) { return {job.overwrite}; }
Destination destination_of(const RegisterJob& job) { return {job.run.overwrite}; }
Destination destination_of(const FrameSimulation& job) { return {job.overwrite}; }
Destination destination_of(const HogJob auto& job) { return {job.run.overwrite}; }
Destination destination_of(const DemoJob& job) { return {false, job.output}; }

ReconReport run_job(const auto& engine, const ReconJob& job, const Control& control) {
  return engine.reconstruct(job, control);
}

template <class Simulation>
  requires std::same_as<Simulation, ParallelSimulation> || std::same_as<Simulation, ConeSimulation>
SimulationReport run_job(const Engine& /*engine*/, const Simulation& job, const Control& control) {
  return simulate(job, control);
}

RegisterReport run_job(const Engine& engine, const RegisterJob& job, const Control& control) {
  require(job.input.path, "no frames are named; the form is: raymill register INPUT -o shifts.csv");
  require(job.output, "no output is named; add -o FILE.csv, or for maps -o FILE.tif, -o FILE.h5 or -o FILE.npy");
  return register_frames(engine, job, control);
}

FrameSimulationReport run_job(const Engine& /*engine*/, const FrameSimulation& job, const Control& control) {
  return simulate(job, control);
}

DemoReport run_job(const Engine& engine, const DemoJob& job, const Control& control) {
  return run_demo(engine, job, control);
}

ReconReport run_job(const Engine& engine, const RtkFdkJob& job, const Control& control) {
  return engine.reconstruct(job, control);
}

HogReport run_job(const Engine& engine, const HogDescribeJob& job, const Control& control) {
  return describe_images(engine, job, control);
}

HogReport run_job(const Engine& engine, const HogScoreJob& job, const Control& control) {
  return score_images(engine, job, control);
}

HogReport run_job(const Engine& engine, const HogDetectJob& job, const Control& control) {
  return detect_objects(engine, job, control);
}

HogReport run_job(const Engine& engine, const HogTrainJob& job, const Control& control) {
  return train_model(engine, job, control);
}

PathLists path_lists_of(HogJob auto& job) { return {{"input", &job.input.images}}; }
PathLists path_lists_of(HogDetectJob& job) { return {{"input", &job.images}}; }
PathLists path_lists_of(HogTrainJob& job) {
  return {{"input", &job.input.images}, {"positives", &job.positives}, {"negatives", &job.negatives}};
}

template <class Job>
Options all_options(Job& job, Presentation& presentation, Syntax syntax = Syntax::raymill) {
  Options options = options_of(job);
  for (Option& option : syntax == Syntax::rtk ? rtk_options_of(presentation) : options_of(presentation))
    options.push_back(std::move(option));
  return options;
}

/// Lets a daemon run it.
Command as_job(Command command) {
  command.daemon_use = std::make_shared<DaemonUse>();
  for (Option& option : options_of(*command.daemon_use)) command.options.push_back(std::move(option));
  return command;
}

/// Runs a job with progress, a summary and a report. A `subject` tells it from others.
template <class Job>
void present(const auto& engine, Job job, Presentation presentation, const std::stop_token& stop,
             const std::string& subject = {}) {
  const auto [overwrite, new_folder] = destination_of(job);
  const ReportFile report_file(presentation.report, all_options(job, presentation), overwrite, new_folder);
  Console console(presentation.quiet, subject);
  const auto report = run_job(engine, job, console.control(stop));
  if constexpr (requires { report.facts; }) {
    if (presentation.verbose || HogJob<Job>) print_facts(console, report.facts);
  }
  console.result(with_venue(summary(report)));
  report_file.write(to_json(report));
}

/// A command with `--config`, `--report` and `--quiet`.
template <class Job>
Command job_command(const char* name, const char* help, Syntax syntax = Syntax::raymill) {
  const auto job = std::make_shared<Job>();
  const auto presentation = std::make_shared<Presentation>();
  const auto run = [=](const Engine& engine, const std::stop_token& stop) {
    present(engine, *job, *presentation, stop);
  };
  Command command{name, help, all_options(*job, *presentation, syntax), run, syntax};
  if constexpr (HogJob<Job>) command.path_lists = path_lists_of(*job);
  return as_job(std::move(command));
}

void reconstruct_each(const auto& engine, const ReconJob& pattern, const Presentation& presentation,
                      std::vector<std::filesystem::path> inputs, const std::stop_token& stop) {
  require(pattern.scan.input, "no scan is named; the form is: raymill recon INPUT -o OUTPUT");
  inputs.insert(inputs.begin(), pattern.scan.input);
  std::vector<ReconJob> jobs;
  std::vector<std::filesystem::path> reports;
  for (const std::filesystem::path& input : inputs) {
    if (!is_pyhst_file(input)) {
      require(pattern.output, "no output is named; add -o FOLDER, -o FILE.h5, -o FILE.mha or -o FILE.npy");
    }
    jobs.push_back(job_for(pattern, input));
    reports.push_back(fill_pattern(presentation.report, input));
  }
  const auto run = [&](std::size_t at) {
    Presentation own = presentation;
    own.report = reports[at];
    if (std::error_code absent;
        jobs[at].run.resume && std::filesystem::exists(own.report, absent) && !jobs[at].run.overwrite) {
      ReconJob look = jobs[at];  // The report of a job that is already whole is no reason to refuse.
      look.dry_run = true;
      static_cast<void>(engine.reconstruct(look, {.stop = stop}));
    }
    present(engine, jobs[at], own, stop, inputs.size() > 1 ? inputs[at].string() : "");
  };
  // Only a PyHST file knows which names its report must leave alone.
  if (inputs.size() > 1 || (is_pyhst_file(inputs[0]) && !reports[0].empty())) check_together(jobs, reports);
  if (inputs.size() > 1) {
    run_each(inputs, run, presentation.quiet, stop);
  } else {
    run_unless_whole([&] { run(0); }, presentation.quiet);
  }
}

Command recon_command(const Ranks* ranks) {
  const auto job = std::make_shared<ReconJob>();
  const auto presentation = std::make_shared<Presentation>();
  const auto more_inputs = std::make_shared<std::vector<std::filesystem::path>>();
  const auto run = [=](const Engine& engine, const std::stop_token& stop) {
    const auto run_on = [&](const auto& runner) { reconstruct_each(runner, *job, *presentation, *more_inputs, stop); };
    ranks != nullptr ? run_on(*ranks) : run_on(engine);
  };
  return {"recon",
          "Reconstruct a volume from a parallel-beam or cone-beam scan, or one from each of many.",
          all_options(*job, *presentation),
          run,
          Syntax::raymill,
          more_inputs};
}

/// Standard output gets the column alone, even with `--quiet`, so that a script can take it.
Command center_command() {
  const auto job = std::make_shared<CenterJob>();
  const auto presentation = std::make_shared<Presentation>();
  const Options options = all_options(*job, *presentation);
  const auto run = [=](const Engine& engine, const std::stop_token& stop) {
    require(job->recon.scan.input, "no scan is named; the form is: raymill center INPUT");
    const ReportFile report_file(presentation->report, options, job->recon.run.overwrite, job->recon.output);
    Console console(presentation->quiet);
    const CenterReport report = engine.find_center(*job, console.control(stop));
    if (!presentation->quiet) console.note(with_venue(summary(report)));
    if (report.estimate) Console(false).result(fmt::format("{:.2f}", report.estimate->column));
    report_file.write(to_json(report));
  };
  return {"center", "Print the column of the rotation axis, or make slices to choose it from.", options, run};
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

/// Standard output gets the link alone.
Command view_command() {
  const auto job = std::make_shared<ViewJob>();
  const auto presentation = std::make_shared<Presentation>();
  Options options = all_options(*job, *presentation);
  std::erase_if(options, [](const Option& option) { return option.name == "report" || option.name == "verbose"; });
  const auto run = [=](const Engine& engine, const std::stop_token& stop) {
    viewer::serve(engine, *job, stop, [&](const std::string& link, int port) {
      Console console(false);
      console.result(link);
      flush_results();
      if (presentation->quiet) return;
      console.note(
          fmt::format("Open that link; Ctrl-C ends the viewer. From another machine, first run: "
                      "ssh -L {0}:127.0.0.1:{0} HOST",
                      port));
    });
  };
  return {"view", "Look at a scan, a volume or shifts in a browser, and reconstruct as you drag.", options, run};
}

void print_devices(const Engine& /*engine*/, const std::stop_token& /*stop*/) {
  Console console(false);
  for (const DeviceInfo& device : list_devices()) {
    std::string line = fmt::format("{:<8} {}", device.id, device.name);
    if (device.memory > 0) line += fmt::format(", {:.1f} GB", device.memory / 1e9);
    if (device.free_memory) line += fmt::format(" ({:.1f} free)", *device.free_memory / 1e9);
    if (!device.mode.empty())
      line += fmt::format(", {} mode, {}", device.mode, device.state.empty() ? "state unknown" : device.state);
    if (!device.problem.empty()) line += fmt::format(" (unusable: {})", device.problem);
    console.result(line);
  }
}

void print_reference(const Engine& /*engine*/, const std::stop_token& /*stop*/) {
  Console(false).result(reference_page(make_commands()));
}

}  // namespace

std::vector<Command> make_commands(const Ranks* ranks) {
  // From a braced list, every option would be copied.
  auto all = std::to_array<Command>({
      as_job(recon_command(ranks)),
      as_job(center_command()),
      job_command<RtkFdkJob>("rtkfdk", "Reconstruct a cone-beam scan with the flags of RTK's rtkfdk.", Syntax::rtk),
      job_command<RegisterJob>("register", "Measure how far each frame has moved, to a fraction of a pixel."),
      job_command<HogDescribeJob>("hog describe", "Write the HOG descriptor of each region or image."),
      job_command<HogScoreJob>("hog score", "Score each region or image with a trained SVM."),
      job_command<HogDetectJob>("hog detect", "Find objects at every place and scale with a linear model."),
      job_command<HogTrainJob>("hog train", "Train a linear SVM that carries its set-up, and that OpenCV loads."),
      job_command<ParallelSimulation>("simulate parallel", "Write a parallel-beam scan of a 3-D Shepp-Logan phantom."),
      job_command<ConeSimulation>("simulate cone", "Write a cone-beam scan of that phantom, with its geometry."),
      job_command<FrameSimulation>("simulate frames", "Write frames with known shifts."),
      server::serve_command(),
      server::jobs_command(),
      view_command(),
      info_command(),
      {"devices", "List the CPU and the GPUs.", {}, print_devices},
      job_command<DemoJob>("demo", "Simulate a scan, reconstruct it, and compare it with the phantom."),
      {"options", "Print the reference page of all commands and options, as Markdown.", {}, print_reference},
  });
  return {std::make_move_iterator(all.begin()), std::make_move_iterator(all.end())};
}

}  // namespace raymill::cli
