// Steps on the pixels of one frame, on the calling thread.
#pragma once

#include "registration/plan.hpp"

namespace raymill::cpu {

/// Takes the first of `frames`, and repairs what is not finite afterwards.
void calibrate_frame(const ConstArray& frames, const reg::Calibration& calibration, View3<float> image);

/// Turns a calibrated frame into what is correlated. Only a gradient magnitude touches `spare`.
void enhance_frame(const reg::Plan& plan, View3<float> image, View3<float> spare);

}  // namespace raymill::cpu
