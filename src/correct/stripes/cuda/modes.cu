#include "correct/stripes/by_modes.hpp"
#include "correct/stripes/cuda/backend.cuh"

namespace raymill::cuda {
namespace {

constexpr int modes_at_once = 10;  // All that the wavelet method has by default.
constexpr int views_at_once = 16;

/// A thread's pixel, and its share of the modes or views.
struct Task {
  __device__ Task(Index index, const View3<float>& amounts)
      : column(int(index % amounts.columns)),
        row(int(index / amounts.columns % amounts.frames)),
        share(int(index / amounts.columns / amounts.frames)) {}

  int column;
  int row;
  int share;
};

struct Measure {
  View3<const float> projections;
  Modes modes;

  __device__ void operator()(Index index) const {
    const Task task(index, modes.amounts);
    const int count = int(modes.amounts.rows);
    const int first = task.share * modes_at_once;
    const int views = int(projections.frames);
    float totals[modes_at_once] = {};
    for (int group = 0; group < views; group += views_at_once) {
      float sums[modes_at_once] = {};  // Summing in two stages keeps the rounding small.
#pragma unroll 4
      for (int view = group; view < min(group + views_at_once, views); ++view) {
        float sample = projections(view, task.row, task.column);
        if (modes.of_logarithms) sample = -logf(fmaxf(sample, least_transmission));
        const float* basis = modes.basis + view * count + first;
#pragma unroll
        for (int i = 0; i < modes_at_once; ++i) sums[i] += first + i < count ? basis[i] * sample : 0;
      }
#pragma unroll
      for (int i = 0; i < modes_at_once; ++i) totals[i] += sums[i];
    }
#pragma unroll
    for (int i = 0; i < modes_at_once; ++i) {
      if (first + i < count) modes.amounts(task.row, first + i, task.column) = totals[i];
    }
  }
};

struct Add {
  Modes modes;
  View3<float> projections;

  __device__ void operator()(Index index) const {
    const Task task(index, modes.amounts);
    const int count = int(modes.amounts.rows);
    const int first = task.share * views_at_once;
    const int last = int(projections.frames) - 1;
    float samples[views_at_once];
#pragma unroll
    for (int i = 0; i < views_at_once; ++i) samples[i] = projections(min(first + i, last), task.row, task.column);
    float sums[views_at_once] = {};
#pragma unroll 1
    for (int mode = 0; mode < count; ++mode) {
      const float amount = modes.amounts(task.row, mode, task.column);
#pragma unroll
      for (int i = 0; i < views_at_once; ++i) sums[i] += modes.basis[min(first + i, last) * count + mode] * amount;
    }
#pragma unroll
    for (int i = 0; i < views_at_once; ++i) {
      if (first + i > last) continue;
      projections(first + i, task.row, task.column) =
          modes.of_logarithms ? samples[i] * transmission_of(sums[i], Domain::line_integrals) : samples[i] + sums[i];
    }
  }
};

struct Operations final : ModeOperations, ProfileWork {
  void measure(View3<const float> projections, const Modes& modes, Queue& queue) const override {
    for_each_index(queue, ceil_div(modes.amounts.rows, modes_at_once) * projections.rows * projections.columns,
                   Measure{projections, modes});
  }

  void add(const Modes& modes, View3<float> projections, Queue& queue) const override {
    for_each_index(queue, ceil_div(projections.frames, views_at_once) * projections.rows * projections.columns,
                   Add{modes, projections});
  }

  void scale(const float* gains, View3<float> projections, Queue& queue) const override {
    transform(
        queue, {projections.frames, projections.rows, projections.columns},
        [=] __device__(int view, int row, int column) -> float {
          return projections(view, row, column) * gains[row * projections.columns + column];
        },
        [=] __device__(int view, int row, int column, float value) { projections(view, row, column) = value; });
  }
};

}  // namespace

std::unique_ptr<StripeRemover> make_mode_remover(const StripePlan& plan, const Shape& most, Layout& layout) {
  return std::make_unique<ModeRemover<Operations>>(plan, most, layout);
}

}  // namespace raymill::cuda
