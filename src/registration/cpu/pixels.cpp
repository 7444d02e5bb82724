// Plain loops, which the compiler vectorises for each instruction set.
#include "registration/cpu/pixels.hpp"

#include <algorithm>

#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"
#include "registration/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/cpu/pixels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

/// Returns whether any value needs repair.
bool calibrate_row(const ConstArray& frames, const reg::Calibration& calibration, Index y, float* HWY_RESTRICT row) {
  const Index columns = frames.shape[2];
  with_type(frames.type, [&]<class T>(T) HWY_ATTR {
    const T* raw = view_as<const T>(frames).row(0, y);
    for (Index x = 0; x < columns; ++x) row[x] = float(raw[x]);
  });
  if (!calibration.dark.empty()) {
    const float* dark = &calibration.dark.values[y * columns];
    for (Index x = 0; x < columns; ++x) row[x] -= dark[x];
  }
  if (!calibration.gain.empty()) {
    const float* gain = &calibration.gain.values[y * columns];
    for (Index x = 0; x < columns; ++x) row[x] *= gain[x];
  } else if (is_integer(frames.type)) {
    return false;
  }
  int unusable = 0;
  for (Index x = 0; x < columns; ++x) unusable |= int(!reg::is_usable(row[x]));
  return unusable != 0;
}

void stabilise(View3<float> image, float scale) {
  for (Index y = 0; y < image.rows; ++y) {
    float* row = image.row(0, y);
    for (Index x = 0; x < image.columns; ++x) row[x] = reg::stabilised(row[x] * scale);
  }
}

void add_scaled(const float* HWY_RESTRICT from, float weight, Index count, float* HWY_RESTRICT to) {
  for (Index x = 0; x < count; ++x) to[x] += weight * from[x];
}

/// Along x into `spare`, and then along y into `result`, which may be `image`.
void filter(View3<const float> image, reg::Taps along_y, reg::Taps along_x, View3<float> spare, View3<float> result) {
  const auto rows = int(image.rows);
  const auto columns = int(image.columns);
  for (int y = 0; y < rows; ++y) {
    const float* from = image.row(0, y);
    float* to = spare.row(0, y);
    std::fill_n(to, columns, 0.F);
    for (int t = 0; t < along_x.count; ++t) {
      const int step = std::clamp(along_x.first + t, -columns, columns);
      const int begin = std::max(-step, 0);
      const int end = std::min(columns - step, columns);
      for (int x = 0; x < begin; ++x) to[x] += along_x.weights[t] * from[0];
      add_scaled(from + begin + step, along_x.weights[t], end - begin, to + begin);
      for (int x = end; x < columns; ++x) to[x] += along_x.weights[t] * from[columns - 1];
    }
  }
  for (int y = 0; y < rows; ++y) {
    std::fill_n(result.row(0, y), columns, 0.F);
    for (int t = 0; t < along_y.count; ++t) {
      add_scaled(spare.row(0, reg::within(y + along_y.first + t, rows)), along_y.weights[t], columns, result.row(0, y));
    }
  }
}

void take_gradient(View3<const float> image, View3<float> result) {
  const auto last = int(image.columns) - 1;
  for (int y = 0; y < image.rows; ++y) {
    const float* above = image.row(0, reg::within(y - 1, int(image.rows)));
    const float* below = image.row(0, reg::within(y + 1, int(image.rows)));
    const float* row = image.row(0, y);
    float* HWY_RESTRICT to = result.row(0, y);
    to[0] = reg::gradient_magnitude(above[0], below[0], row[0], row[1]);
    for (int x = 1; x < last; ++x) to[x] = reg::gradient_magnitude(above[x], below[x], row[x - 1], row[x + 1]);
    to[last] = reg::gradient_magnitude(above[last], below[last], row[last - 1], row[last]);
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(calibrate_row);
HWY_EXPORT(stabilise);
HWY_EXPORT(filter);
HWY_EXPORT(take_gradient);

namespace {

class CpuMover final : public reg::Mover {
 public:
  CpuMover(const reg::Calibration& calibration, const Shape& most, Layout& layout)
      : calibration_(calibration), team_(most[1] * most[2], most[0], layout) {}

  void move(const ConstArray& frames, const reg::FrameTaps* taps, View3<float> aligned,
            Workspace& workspace) const override {
    team_.for_each_item(aligned.frames, workspace, [&](Index frame, float* scratch) {
      const View3<float> image = frames_of(aligned, {frame, frame + 1});
      calibrate_frame(crop(frames, {Range{frame, frame + 1}, {0, image.rows}, {0, image.columns}}), calibration_,
                      image);
      const View3<float> spare{scratch, 1, image.rows, image.columns};
      HWY_DYNAMIC_DISPATCH(filter)(image, taps[frame].y.taps(), taps[frame].x.taps(), spare, image);
    });
  }

 private:
  const reg::Calibration& calibration_;
  Team team_;
};

}  // namespace

void calibrate_frame(const ConstArray& frames, const reg::Calibration& calibration, View3<float> image) {
  const auto rows = int(image.rows);
  const auto columns = int(image.columns);
  std::vector<std::pair<float*, float>> repairs;  // Made last, so that none rests on another.
  std::vector<int> damaged_rows;
  for (int y = 0; y < rows; ++y) {
    if (HWY_DYNAMIC_DISPATCH(calibrate_row)(frames, calibration, y, image.row(0, y))) damaged_rows.push_back(y);
  }
  const auto at = [&](int y, int x) { return image(0, y, x); };
  for (const int y : damaged_rows) {
    for (int x = 0; x < columns; ++x) {
      if (!reg::is_usable(at(y, x))) repairs.emplace_back(&image(0, y, x), reg::median_around(y, x, rows, columns, at));
    }
  }
  for (const auto& [pixel, value] : repairs) *pixel = value;
}

void enhance_frame(const reg::Plan& plan, View3<float> image, View3<float> spare) {
  if (plan.setup.recipe != Recipe::plain) {
    HWY_DYNAMIC_DISPATCH(stabilise)(image, plan.scale);
  } else if (plan.scale != 1) {
    for (Index y = 0; y < image.rows; ++y) {
      for (Index x = 0; x < image.columns; ++x) image(0, y, x) *= plan.scale;
    }
  }
  if (plan.smoothing.empty()) return;
  const auto count = int(plan.smoothing.size());
  const reg::Taps taps{plan.smoothing.data(), count, -count / 2};
  HWY_DYNAMIC_DISPATCH(filter)(image, taps, taps, spare, image);
  HWY_DYNAMIC_DISPATCH(take_gradient)(image, spare);
  for (Index y = 0; y < image.rows; ++y) std::copy_n(spare.row(0, y), image.columns, image.row(0, y));
}

std::unique_ptr<reg::Mover> make_mover(const reg::Calibration& calibration, const Shape& most, Layout& layout) {
  return std::make_unique<CpuMover>(calibration, most, layout);
}

}  // namespace raymill::cpu
#endif
