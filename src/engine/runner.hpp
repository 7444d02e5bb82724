#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "core/sink.hpp"
#include "core/source.hpp"
#include "engine/schedule.hpp"
#include "engine/stage_clock.hpp"
#include "raymill/run.hpp"

namespace raymill {

/// The part of a pass that this process does.
struct Assignment {
  std::optional<std::vector<Range>> items;  ///< Unset: all.
  /// Once the sink has taken the whole of a batch. Calls come from any thread, one at a time.
  std::function<void(const Range& items, const Counts&)> on_written;
};

struct PassResult {
  Counts counts;
  std::vector<DeviceWork> devices;
  std::vector<std::string> warnings;
};

/// For a job that reads and writes `bytes`.
inline DeviceRequest device_request(const RunOptions& options, const Control& control, Index bytes) {
  return {.names = options.devices, .wait = options.wait_for_gpu, .stop = control.stop, .bytes = bytes};
}

/// Runs one job's passes, within one budget and against one clock.
class Runner {
 public:
  /// `scratch` is the folder to use where the options name none.
  Runner(const RunOptions& options, const Control& control, const std::filesystem::path& scratch);

  /// Takes host memory out of the budget for the rest of the job.
  void set_aside(Index bytes, std::string_view purpose);
  [[nodiscard]] Index spare_memory() const { return budget_.host; }

  /// Reads `box` on all cores, each unit once, and shows each piece to `visit` on the thread that read it.
  /// `name` is the stage's and the progress bar's. An array is shown where it lies, with its own strides.
  void scan(const Source& source, const Box& box, std::string_view name,
            const std::function<void(const Box& piece, const ConstArray& data)>& visit);

  /// `source` itself if `pass` would read each unit about once. Otherwise a copy that is decoded now or, where
  /// reading is cheap but repeated, a cache.
  std::shared_ptr<const Source> decode_once(std::shared_ptr<const Source> source, const Pass& pass,
                                            const Endpoint& sink, const Devices& devices,
                                            const Assignment& assignment = {});

  /// If a device fails, the others take its batches. If one runs out of memory, all go on with smaller ones.
  PassResult run(const Pass& pass, const Source& source, Sink& sink, const Devices& devices, std::string_view name,
                 std::string_view unit, const Assignment& assignment = {});

  /// The result of every later pass has it.
  void warn(std::string warning) { so_far_.warnings.push_back(std::move(warning)); }

  StageClock& clock() { return clock_; }

 private:
  const Control& control_;
  Budget budget_;
  std::filesystem::path scratch_;
  StageClock clock_;
  PassResult so_far_;  ///< Warnings and failed devices carry over from pass to pass.
  std::optional<Reservation> copy_memory_;
};

}  // namespace raymill
