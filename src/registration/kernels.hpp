// The kernels of registration. Each back end implements them.
#pragma once

#include <memory>

#include "device/workspace.hpp"
#include "registration/plan.hpp"

namespace raymill {
namespace reg {

/// Frames and results lie on the device. The plan must outlive it.
class Matcher {
 public:
  virtual ~Matcher() = default;
  virtual void match(const ConstArray& frames, FrameShift* shifts, Workspace& workspace) const = 0;
};

/// Calibrates frames and moves each by its taps. All three lie on the device; `aligned` is dense.
class Mover {
 public:
  virtual ~Mover() = default;
  virtual void move(const ConstArray& frames, const FrameTaps* taps, View3<float> aligned,
                    Workspace& workspace) const = 0;
};

}  // namespace reg

// `most` is the shape of the largest array that a call will get.
namespace cpu {
std::unique_ptr<reg::Matcher> make_matcher(const reg::Plan& plan, Index most_frames, DataType type, Layout& layout);
std::unique_ptr<reg::Mover> make_mover(const reg::Calibration& calibration, const Shape& most, Layout& layout);
}  // namespace cpu

namespace cuda {
std::unique_ptr<reg::Matcher> make_matcher(const reg::Plan& plan, Index most_frames, DataType type, Layout& layout);
std::unique_ptr<reg::Mover> make_mover(const reg::Calibration& calibration, const Shape& most, Layout& layout);
}  // namespace cuda

}  // namespace raymill
