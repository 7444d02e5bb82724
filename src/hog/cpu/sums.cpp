#include "hog/cpu/sums.hpp"

#include <array>

#include "core/box.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hog/cpu/sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr int width = HWY_LANES(float);
using Vector = hn::Vec<decltype(wide)>;

template <SvmKernel Kernel>
HWY_NOINLINE double sum_of_terms(const float* vector, const float* descriptor, Index length) {
  // Enough separate sums to hide an addition's latency, and as many for every instruction set.
  constexpr int strands = 64;
  std::array<float, strands> sums{};
  for (Index first = 0; first < length; first += strands) {
    for (int i = 0; i < strands; ++i)
      sums[i] = hog::add_term<Kernel>(sums[i], vector[first + i], descriptor[first + i]);
  }
  Vector total = hn::Zero(wide);
  for (int i = 0; i < strands; i += width) total += hn::LoadU(wide, &sums[i]);
  return hn::GetLane(hn::SumOfLanes(wide, total));
}

void fill_kernel_values(const hog::Plan& plan, const float* descriptors, Index count, double* values) {
  const Index length = plan.padded_length();
  const Index vectors = plan.vector_count();
  hog::with_terms_of(plan.kernel.kind, [&](auto kind) {
    for (Index vector = 0; vector < vectors; ++vector) {
      for (Index row = 0; row < count; ++row) {
        values[row * vectors + vector] = plan.kernel(
            sum_of_terms<kind()>(plan.vectors->data() + vector * length, descriptors + row * length, length));
      }
    }
  });
}

constexpr int run = hog::weight_run;

/// Windows one below another share their loads: a run of them takes 15 vectors for 64 products.
HWY_INLINE void add_run(const float* blocks, Index pitch, const float* weights, Vector (&sums)[run]) {
  RM_UNROLL
  for (int row = 0; row < 2 * run - 1; ++row) {
    const Vector value = hn::LoadU(wide, blocks + row * pitch);
    RM_UNROLL
    for (int window = 0; window < run; ++window) {
      const int weight = row - window;
      if (weight >= 0 && weight < run) sums[window] = hn::MulAdd(value, hn::Set(wide, weights[weight]), sums[window]);
    }
  }
}

void scan_windows(const hog::Plan& plan, const float* weights, const hog::Patch& patch, int number, const float* blocks,
                  const hog::BlockOrder& order, hog::Threshold threshold, std::vector<hog::Hit>& hits) {
  const int columns = patch.x.blocks - plan.columns + 1;
  const int rows = patch.y.blocks - plan.rows + 1;
  const int values = plan.shape.values();
  const Index weight_rows = round_up(plan.rows, run);
  for (int top = 0; top < rows; top += run) {
    for (int left = 0; left < columns; left += width) {
      Vector sums[run];
      RM_UNROLL
      for (Vector& sum : sums) sum = hn::Zero(wide);
      for (int v = 0; v < values; ++v) {
        for (int column = 0; column < plan.columns; ++column) {
          for (int row = 0; row < weight_rows; row += run) {
            add_run(blocks + v * order.v + (top + row) * order.y + left + column, order.y,
                    weights + (Index{column} * values + v) * weight_rows + row, sums);
          }
        }
      }
      float found[run][width];
      RM_UNROLL
      for (int row = 0; row < run; ++row) hn::StoreU(sums[row], wide, found[row]);
      for (int row = 0; row < std::min(run, rows - top); ++row) {
        for (int lane = 0; lane < std::min(width, columns - left); ++lane) {
          if (threshold.passes(found[row][lane])) hits.push_back({number, left + lane, top + row, found[row][lane]});
        }
      }
    }
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(fill_kernel_values);
HWY_EXPORT(scan_windows);

void kernel_values(const hog::Plan& plan, const float* descriptors, Index count, double* values) {
  HWY_DYNAMIC_DISPATCH(fill_kernel_values)(plan, descriptors, count, values);
}

void find_windows(const hog::Plan& plan, const float* weights, const hog::Patch& patch, int number, const float* blocks,
                  const hog::BlockOrder& order, hog::Threshold threshold, std::vector<hog::Hit>& hits) {
  HWY_DYNAMIC_DISPATCH(scan_windows)(plan, weights, patch, number, blocks, order, threshold, hits);
}

}  // namespace raymill::cpu
#endif
