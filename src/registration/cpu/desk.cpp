#include "registration/cpu/desk.hpp"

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
  const reg::Window along_y = aim.along_y(t.setup);
  const reg::Window along_x = aim.along_x(t.setup);
  for (int y = 0; y < t.setup.rows; ++y) windows_.along_y[y] = along_y(y);
  for (int x = 0; x < t.strips * t.lanes; ++x) windows_.along_x[x] = along_x(x);

  share(t.strips, [&](Index strip, float* /*scratch*/) { levels_[strip] = t.level_of(image, windows_, strip); });
  StripLevel all{0, 1e-30F, INFINITY, -INFINITY};
  for (const auto& [sum, weight, least, most] : levels_) {
    all = {all.sum + sum, all.weight + weight, std::min(all.least, least), std::max(all.most, most)};
  }
  if (!(all.least < all.most)) return false;
  share(t.strips, [&](Index strip, float* scratch) {
    t.forward_down(image, windows_, all.sum / all.weight, strip, spectrum, scratch);
  });
  return true;
}

}  // namespace raymill::cpu
