#include "device/cuda/launch.cuh"
#include "parallel/align.hpp"

namespace raymill::cuda {

void align(const AlignWork& work, Queue& queue) {
  transform(
      queue, {work.output.frames, work.output.rows, work.output.columns},
      [=] __device__(int view, int row, int column) -> float {
        const ViewShift shift = work.views[view];
        const auto lifted = [&](int at) {
          const float upper = work.source(view, row, 0)[at];
          return shift.fraction == 0 ? upper : fmaf(shift.fraction, work.source(view, row, 1)[at] - upper, upper);
        };
        float value = work.rows == nullptr ? lifted(column) : 0;
        for (int tap = 0; work.rows != nullptr && tap < RowShift::width; ++tap) {
          const RowShift& tilt = work.rows[row];
          value += tilt.taps[tap] * lifted(min(max(column + tilt.first + tap, 0), int(work.input.columns) - 1));
        }
        return value * work.blend.at(float(column) - shift.axis);
      },
      [=] __device__(int view, int row, int column, float value) { work.output(view, row, column) = value; });
}

}  // namespace raymill::cuda
