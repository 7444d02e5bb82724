// The sweeps over all frames: one that measures them, and one that aligns them.
#pragma once

#include "engine/runner.hpp"
#include "registration/base.hpp"

namespace raymill {

/// Fills `shifts`, one for each of the source's frames.
PassResult measure_shifts(Runner& runner, const reg::Plan& plan, std::shared_ptr<const Source> frames,
                          const Devices& devices, std::span<FrameShift> shifts);

/// Moves the calibrated frames back by their shifts.
void move_frames(Runner& runner, const reg::Calibration& calibration, const Source& frames, const Devices& devices,
                 std::span<const FrameShift> shifts, Sink& stack);

/// The same, returning their mean. `stack` is null or takes host arrays.
reg::Image align_frames(Runner& runner, const reg::Calibration& calibration, const Source& frames,
                        const Devices& devices, std::span<const FrameShift> shifts, Sink* stack);

/// Shifts as the rows of an array.
Array as_array(std::span<FrameShift> shifts, int gpu = on_host);

}  // namespace raymill
