#include "correct/zingers/kernels.hpp"
#include "device/cuda/launch.cuh"

namespace raymill::cuda {
namespace {

RM_FN float Min(float a, float b) { return fminf(a, b); }
RM_FN float Max(float a, float b) { return fmaxf(a, b); }

#include "correct/zingers/median-inl.hpp"

}  // namespace

void remove_zingers(View3<const float> frames, Index first_row, Zingers zingers, View3<float> cleaned, Queue& queue) {
  transform(
      queue, {cleaned.frames, cleaned.rows, cleaned.columns},
      [=] __device__(int view, int cleaned_row, int column) -> float {
        const int y = int(first_row) + cleaned_row;
        const float* above = frames.row(view, max(y - 1, 0));
        const float* row = frames.row(view, y);
        const float* below = frames.row(view, min(y + 1, int(frames.rows) - 1));
        const auto ordered = [&](int i) { return in_order(above[i], row[i], below[i]); };
        const float median =
            median_of(ordered(max(column - 1, 0)), ordered(column), ordered(min(column + 1, int(frames.columns) - 1)));
        const float excess = transmission_of(row[column], zingers.domain) - transmission_of(median, zingers.domain);
        return excess > zingers.threshold ? median : row[column];
      },
      [=] __device__(int view, int row, int column, float value) { cleaned(view, row, column) = value; });
}

}  // namespace raymill::cuda
