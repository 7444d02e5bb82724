// What every job shares: where it runs, how it is watched, and what it reports.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "raymill/array.hpp"

namespace raymill {

std::string_view version();

struct RunOptions {
  std::string devices = "auto";        ///< `auto`, or a list such as `cuda:0,cuda:1`, `cuda` or `cpu`.
  std::optional<Index> memory;         ///< Bytes of host memory. Unset: half of what is available.
  std::optional<Index> device_memory;  ///< Bytes on each GPU. Unset: nine tenths of what is free.
  std::filesystem::path scratch;       ///< Folder for input that is decoded once. Empty: beside the output.
  bool wait_for_gpu = false;           ///< Where every GPU is busy, instead of failing.
  bool overwrite = false;
  bool resume = false;  ///< Continues an interrupted job from what it had written.
};

struct Progress {
  std::string_view pass;  ///< Such as `decoding` or `reconstructing`.
  std::string_view unit;  ///< What is counted, such as `slices`.
  double done = 0;
  double total = 0;
};

/// The callbacks run on the thread that started the job. An exception from one cancels the job and reaches the caller.
struct Control {
  std::function<void(const Progress&)> on_progress;  ///< About ten times a second, and at the end of each pass.
  std::function<void(std::string_view)> on_warning;  ///< As soon as it is known; the report repeats it.
  std::function<void(std::string_view)> on_plan;     ///< One line on what will be made, before the work starts.
  std::stop_token stop;                              ///< A request makes the job throw `Cancelled`.
};

/// Something that a job found or chose, and where it came from.
struct Fact {
  std::string name;
  std::string value;
  std::string origin;
};

struct StageTime {
  std::string name;
  double seconds = 0;  ///< Time at work, averaged over the stage's threads. Stages overlap.
  int threads = 1;
  Index bytes = 0;
};

/// One device's part in a job.
struct DeviceWork {
  std::string id;
  Index batches = 0;
  std::string failure;  ///< Why the others had to take over from it; empty if they did not.
};

}  // namespace raymill
