// The short early passes of registration: darks, flats, bad pixels and the base.
#pragma once

#include "core/source.hpp"
#include "engine/runner.hpp"
#include "registration/base.hpp"

namespace raymill {

/// Any but `frames` may be null; without a `base`, it is taken from the frames.
struct BaseSources {
  std::shared_ptr<const Source> frames;
  std::shared_ptr<const Source> base;
  std::shared_ptr<const Source> darks;
  std::shared_ptr<const Source> flats;
  std::shared_ptr<const Source> mask;
  std::shared_ptr<const Source> kernel;
  std::optional<Index> base_frame;
};

struct PreparedBase {
  reg::Plan plan;
  reg::Image image;  ///< Calibrated.
  std::string account;
  bool repairs = false;
  std::optional<float> reach;  ///< The largest shift along an axis in a sample of the frames, if one was aligned.
};

/// Works on the host, so that it overlaps with opening a GPU and is the same for every device. `gpu` is needed only
/// for frames that lie on it.
PreparedBase prepare_base(Runner& runner, const BaseSources& sources, MatchOptions match, Device* gpu);

/// Looks again, on the host, at the frames of the few shifts that are in doubt. A barely confident one is measured
/// without its cosmic rays, and one is flagged if it has wrapped round or is an echo. `gpu` is the one the frames lie
/// on.
void review_doubtful_shifts(const PreparedBase& base, const Source& frames, Device* gpu, std::span<FrameShift> shifts);

}  // namespace raymill
