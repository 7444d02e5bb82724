// What a process that outlives its jobs needs, and the options of raymill's own.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "raymill/engine.hpp"
#include "raymill/options.hpp"

namespace raymill {

struct WatchOptions {
  std::filesystem::path folder;  ///< Empty: nothing is watched.
  std::filesystem::path config;
  std::filesystem::path output;  ///< With `{name}`. Empty: the config's.
  std::string match = "*";
  std::optional<Index> views;
  double settle = 1;  ///< Seconds.
};

struct ServeOptions {
  WatchOptions watch;
  std::string warm = "auto";  ///< As `RunOptions::devices`.
  double idle = 5;            ///< Seconds.
  Index idle_memory = 4'000'000'000;
  bool keep_gpus = false;
  Index queue = 128;
};

struct JobsOptions {
  std::optional<Index> cancel;
  std::optional<Index> follow;
  bool json = false;
};

/// What every job's command takes.
struct DaemonUse {
  bool no_daemon = false;
};

Options options_of(ServeOptions& serve);
Options options_of(JobsOptions& jobs);
Options options_of(DaemonUse& use);

/// Opens devices before any job needs them. Unless `even_exclusive`, opens none where a GPU is in exclusive mode.
void warm_up(const Engine& engine, const std::string& devices, bool even_exclusive);

/// The GPUs that this process has open, between its jobs.
struct GpuHoldings {
  bool exclusive = false;  ///< One of them shuts other processes out.
  bool broken = false;     ///< One of them refuses all work until the process ends.
  Index idle_bytes = 0;    ///< Their memory that is kept for the next job.
};

GpuHoldings gpu_holdings();

/// Every file that the job would read. Throws an `InputError` that says what the scan still lacks. Where nothing in the
/// scan or the job says how many projections there are to be, `views` must.
std::vector<std::filesystem::path> files_of_whole_scan(const ReconJob& job, std::optional<Index> views);

}  // namespace raymill
