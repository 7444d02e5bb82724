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

/// Runs one job's passes, within one budget and against one clock.
class Runner {
 public:
  /// `scratch` is the folder to use where the options name none.
  Runner(const RunOptions& options, const Control& control, const std::filesystem::path& scratch);

  /// Takes host memory out of the budget for the rest of the job.
  void set_aside(Index bytes, std::string_view purpose);

  /// Reads `box` on all cores, each unit once, and shows each piece to `visit` on the thread that read it.
  /// `name` is the stage's and the progress bar's.
  void scan(const Source& source, const Box& box, std::string_view name,
            const std::function<void(const Box& piece, const ConstArray& data)>& visit);

  /// `source` itself if `pass` would decode each unit about once, and otherwise a copy that is decoded now.
  std::shared_ptr<const Source> decode_once(std::shared_ptr<const Source> source, const Pass& pass,
                                            const Endpoint& sink, const Devices& devices);

  void run(const Pass& pass, const Source& source, Sink& sink, const Devices& devices, std::string_view name,
           std::string_view unit);

  StageClock& clock() { return clock_; }

 private:
  const Control& control_;
  Budget budget_;
  std::filesystem::path scratch_;
  StageClock clock_;
};

}  // namespace raymill
