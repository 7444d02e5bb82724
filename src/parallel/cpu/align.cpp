#include "parallel/align.hpp"

#include <algorithm>
#include <array>

#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parallel/cpu/align.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

constexpr int run = 256;

/// The compiler vectorises these loops for each of Highway's targets.
void align_row(const AlignWork& work, int view, int row) {
  const ViewShift shift = work.views[view];
  const Blend blend = work.blend;
  const RowShift tilt = work.rows != nullptr ? work.rows[row] : RowShift{0, {1}};
  const float* upper = work.source(view, row, 0);
  const float* lower = work.source(view, row, 1);
  const int columns = int(work.input.columns);
  std::array<float, run + row_shift_taps> lifted{};
  for (int first = 0; first < columns; first += run) {
    const int from = first + tilt.first;
    const int begin = std::clamp(-from, 0, int(lifted.size()));
    const int end = std::clamp(columns - from, begin, int(lifted.size()));
    const auto lift = [&](int at) { return upper[at] + shift.fraction * (lower[at] - upper[at]); };
    std::fill(lifted.begin(), lifted.begin() + begin, lift(0));
    std::fill(lifted.begin() + end, lifted.end(), lift(columns - 1));
#pragma omp simd
    for (int i = begin; i < end; ++i) lifted[i] = lift(from + i);

    float* output = work.output.row(view, row) + first;
    const int count = std::min(run, columns - first);
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      float value = 0;
      RM_UNROLL
      for (int tap = 0; tap < row_shift_taps; ++tap) value += tilt.taps[tap] * lifted[i + tap];
      output[i] = value * blend_at(blend, float(first + i) - shift.axis);
    }
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(align_row);

void align(const AlignWork& work, Queue& /*queue*/) {
  const View3<float>& output = work.output;
  for_each_run_of_rows({output.frames, output.rows, output.columns}, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      HWY_DYNAMIC_DISPATCH(align_row)(work, int(i / output.rows), int(i % output.rows));
    }
  });
}

}  // namespace raymill::cpu
#endif
