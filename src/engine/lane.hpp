#pragma once

#include <atomic>

#include "core/sink.hpp"
#include "core/source.hpp"
#include "engine/crew.hpp"
#include "engine/schedule.hpp"
#include "engine/stage_clock.hpp"

namespace raymill {

/// What the devices of one pass share.
struct PassState {
  const Schedule& schedule;
  const Source& source;
  Sink& sink;
  Crew& crew;
  StageClock& clock;
  std::atomic<std::size_t> next_batch = 0;
};

/// Drives one device until no batch is left: later inputs are read, and earlier outputs written, while it computes.
void run_lane(const LanePlan& plan, PassState& pass);

}  // namespace raymill
