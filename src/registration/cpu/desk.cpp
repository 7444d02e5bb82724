#include "registration/cpu/desk.hpp"

#include <tbb/task_arena.h>

#include <atomic>

#include "device/cpu/cpu_device.hpp"
#include "registration/cpu/pixels.hpp"

namespace raymill::cpu {

Desk::Desk(const FrameTransform& transform, Index cores, Carver& memory)
    : transform_(transform),
      cores_(cores),
      scratch_(memory.take<float>(cores * transform.scratch_floats())),
      windows_{memory.take<float>(transform.setup.rows).data(),
               memory.take<float>(transform.strips * transform.lanes).data()},
      levels_(memory.take<StripLevel>(transform.strips)) {}

void Desk::share_among_cores(Index count, const std::function<void(Index, float*)>& work) const {
  // A thread starts with the same parts in every step, and so finds some in its cache. Then it helps with the others.
  std::vector<std::atomic<Index>> started(cores_);
  for_each_item(cores_, [&](Index worker) {
    const Index home = std::max(tbb::this_task_arena::current_thread_index(), 0);
    for (Index turn = 0; turn < cores_; ++turn) {
      const Index run = (home + turn) % cores_;
      for (Index part = 0; (part = run * count / cores_ + started[run]++) < (run + 1) * count / cores_;) {
        work(part, &scratch_[worker * transform_.scratch_floats()]);
      }
    }
  });
}

Index Desk::most_cores(const FrameTransform& transform) {
  constexpr Index pixels_for_a_core = 1 << 16;  // A step then takes about 30 us, which repays waking a core.
  return std::clamp<Index>(Index{transform.setup.height} * transform.setup.width / pixels_for_a_core, 1,
                           thread_count());
}

void Desk::prepare(const ConstArray& frames, const reg::Calibration& calibration, const reg::Plan& plan, float* image,
                   float* spare) const {
  const FrameTransform& t = transform_;
  const auto for_each_band = [&](const auto& work) {
    share(ceil_div(t.setup.rows, t.band_rows()),
          [&](Index part, float* scratch) { work(part * t.band_rows(), t.band_in(scratch, part * t.band_rows())); });
  };
  const auto load = [&](Index first, View3<float> band) {
    calibrate_rows(frames, calibration, first, band);
    if (t.setup.recipe != Recipe::plain) return stabilise(band, plan.scale);
    for (Index y = 0; plan.scale != 1 && y < band.rows; ++y) {
      for (Index x = 0; x < band.columns; ++x) band(0, y, x) *= plan.scale;
    }
  };
  if (plan.smoothing.empty()) {
    return for_each_band([&](Index first, View3<float> band) {
      load(first, band);
      t.store_rows(band, first, image);
    });
  }

  const auto count = int(plan.smoothing.size());
  const reg::Taps taps{plan.smoothing.data(), count, -count / 2};
  const View3<float> across{image, 1, t.setup.rows, t.setup.columns};
  const View3<float> smooth{spare, 1, t.setup.rows, t.setup.columns};
  for_each_band([&](Index first, View3<float> band) {
    load(first, band);
    filter_across(band, taps, rows_of(across, {first, first + band.rows}));
  });
  for_each_band([&](Index first, View3<float> band) {
    filter_down(across, taps, first, rows_of(smooth, {first, first + band.rows}));
  });
  for_each_band([&](Index first, View3<float> band) {
    take_gradient(smooth, first, band);
    t.store_rows(band, first, image);
  });
}

bool Desk::forward_down(const float* image, const reg::Aim& aim, float* spectrum) const {
  const FrameTransform& t = transform_;
  const auto fill = [](const reg::Window& window, Index count, float* weights) {
    for (int i = 0; i < count; ++i) {
      const bool is_flat = i < window.length && window.half_width - std::abs(float(i) - window.centre) >= window.taper;
      weights[i] = is_flat ? 1 : window(i);
    }
  };
  fill(aim.along_y(t.setup), t.setup.rows, windows_.along_y);
  fill(aim.along_x(t.setup), t.strips * t.lanes, windows_.along_x);

  share(t.strips, [&](Index strip, float* /*scratch*/) { levels_[strip] = t.level_of(image, windows_, strip); });
  StripLevel all{.weight = 1e-30F};
  for (const StripLevel& level : levels_) all.add(level);
  if (!(all.least < all.most)) return false;
  share(t.strips, [&](Index strip, float* scratch) {
    t.forward_down(image, windows_, all.sum / all.weight, strip, spectrum, scratch);
  });
  return true;
}

}  // namespace raymill::cpu
