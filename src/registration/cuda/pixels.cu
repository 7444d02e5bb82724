#include "device/cuda/launch.cuh"
#include "registration/cuda/pixels.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

struct Store {
  View3<float> out;

  __device__ void operator()(int frame, int y, int x, float value) const { out(frame, y, x) = value; }
};

template <class T>
struct Calibrated {
  View3<const T> raw;
  const float* dark;
  const float* gain;

  __device__ float operator()(int frame, int y, int x) const {
    if (x >= raw.columns) return 0;
    const int pixel = y * int(raw.columns) + x;
    return (float(raw(frame, y, x)) - (dark != nullptr ? dark[pixel] : 0)) * (gain != nullptr ? gain[pixel] : 1);
  }
};

template <class T>
struct RepairAndStore {
  Calibrated<T> calibrated;
  float scale;
  bool stabilise;
  View3<float> out;

  __device__ void operator()(int frame, int y, int x, float value) const {
    if (!is_usable(value)) {
      value = median_around(y, x, int(calibrated.raw.rows), int(calibrated.raw.columns),
                            [&](int row, int column) { return calibrated(frame, row, column); });
    }
    out(frame, y, x) = stabilise ? stabilised(value * scale) : value * scale;
  }
};

/// By each frame's own taps if there are any, and else by the common ones.
struct Filtered {
  View3<const float> in;
  bool along_y;
  Taps common;
  const FrameTaps* own = nullptr;

  __device__ float operator()(int frame, int y, int x) const {
    const Taps taps = own == nullptr ? common : along_y ? own[frame].y.taps() : own[frame].x.taps();
    float sum = 0;
    for (int t = 0; t < taps.count; ++t) {
      sum += taps.weights[t] * (along_y ? in(frame, within(y + taps.first + t, int(in.rows)), x)
                                        : in(frame, y, within(x + taps.first + t, int(in.columns))));
    }
    return sum;
  }
};

struct Gradient {
  View3<const float> in;

  __device__ float operator()(int frame, int y, int x) const {
    const auto at = [&](int row, int column) {
      return in(frame, within(row, int(in.rows)), within(column, int(in.columns)));
    };
    return gradient_magnitude(at(y - 1, x), at(y + 1, x), at(y, x - 1), at(y, x + 1));
  }
};

void filter(View3<float> frames, Taps common, const FrameTaps* own, View3<float> spare, Queue& queue) {
  const Shape shape{frames.frames, frames.rows, frames.columns};
  transform(queue, shape, Filtered{frames, false, common, own}, Store{spare});
  transform(queue, shape, Filtered{spare, true, common, own}, Store{frames});
}

class GpuMover final : public Mover {
 public:
  GpuMover(const Calibration& calibration, const Shape& most, Layout& layout)
      : calibrator_(calibration, layout), spare_(layout.scratch<float>(count_of(most))) {}

  void move(const ConstArray& frames, const FrameTaps* taps, View3<float> aligned,
            Workspace& workspace) const override {
    calibrator_.apply(frames, 1, false, aligned, workspace);
    filter(aligned, {}, taps, {workspace[spare_], aligned.frames, aligned.rows, aligned.columns}, workspace.queue());
  }

 private:
  Calibrator calibrator_;
  Slot<float> spare_;
};

}  // namespace

Calibrator::Calibrator(const Calibration& calibration, Layout& layout) {
  if (!calibration.dark.empty()) dark_ = layout.table(calibration.dark.values);
  if (!calibration.gain.empty()) gain_ = layout.table(calibration.gain.values);
}

void Calibrator::apply(const ConstArray& frames, float scale, bool stabilise, View3<float> out,
                       Workspace& workspace) const {
  const float* dark = dark_ ? workspace[*dark_] : nullptr;
  const float* gain = gain_ ? workspace[*gain_] : nullptr;
  with_type(frames.type, [&]<class T>(T) {
    const Calibrated<T> calibrated{view_as<const T>(frames), dark, gain};
    transform(workspace.queue(), {out.frames, out.rows, out.columns}, calibrated,
              RepairAndStore<T>{calibrated, scale, stabilise, out});
  });
}

void take_gradients(View3<float> frames, Taps smoothing, View3<float> out, Queue& queue) {
  filter(frames, smoothing, nullptr, out, queue);
  transform(queue, {frames.frames, frames.rows, frames.row_stride}, Gradient{frames}, Store{out});
}

std::unique_ptr<Mover> make_mover(const Calibration& calibration, const Shape& most, Layout& layout) {
  return std::make_unique<GpuMover>(calibration, most, layout);
}

}  // namespace raymill::cuda
