// Where one frame at a time is worked on, by one core or, if it is large, by several.
#pragma once

#include <span>

#include "device/cpu/lanes.hpp"
#include "device/cpu/team.hpp"
#include "registration/cpu/spectrum.hpp"

namespace raymill::cpu {

/// Hands out aligned arrays from one piece of memory. Without any, it only counts them.
class Carver {
 public:
  explicit Carver(float* memory = nullptr) : memory_(memory) {}

  template <class T>
  std::span<T> take(Index count) {
    const Index start = used_;
    used_ += round_up(ceil_div(count * Index{sizeof(T)}, Index{sizeof(float)}), most_lanes);
    return memory_ == nullptr ? std::span<T>() : std::span(reinterpret_cast<T*>(memory_ + start), count);
  }
  [[nodiscard]] Index used() const { return used_; }

 private:
  float* memory_;
  Index used_ = 0;
};

/// Every part of a frame keeps sums of its own, so the number of cores does not change a bit of the result.
class Desk {
 public:
  Desk(const FrameTransform& transform, Index cores, Carver& memory);

  /// As many as one frame keeps busy.
  static Index most_cores(const FrameTransform& transform);

  /// Calls `work(part, scratch)` for parts 0 to `count` - 1.
  template <class Work>
  void share(Index count, const Work& work) const {
    if (cores_ > 1) return share_among_cores(count, work);
    for (Index part = 0; part < count; ++part) work(part, scratch_.data());
  }

  /// Turns the first of `frames` into the `image` that is correlated. Only a gradient magnitude touches `spare`.
  void prepare(const ConstArray& frames, const reg::Calibration& calibration, const reg::Plan& plan, float* image,
               float* spare) const;

  /// The first half of a transform, which `forward_across` finishes. Returns false, having done nothing, if the pixels
  /// under the window are equal.
  [[nodiscard]] bool forward_down(const float* image, const reg::Aim& aim, float* spectrum) const;

 private:
  void share_among_cores(Index count, const std::function<void(Index, float*)>& work) const;

  const FrameTransform& transform_;
  Index cores_;
  std::span<float> scratch_;
  Windows windows_;
  std::span<StripLevel> levels_;
};

}  // namespace raymill::cpu
