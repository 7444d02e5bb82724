#include "correct/for_each.cuh"
#include "correct/paganin/kernels.hpp"
#include "filter/cuda_rows.cuh"

namespace raymill::cuda {
namespace {

/// Convolves spectra down their columns. A thread makes `tile` rows at one frequency, and loads each value once.
struct Convolution {
  static constexpr int tile = 16;

  PairedRows from;
  PairedRows to;
  int first_row;  ///< The row of `from` that is the first of `to`.
  const float* taps;
  int halo;

  [[nodiscard]] RM_HD int tiles() const { return int(ceil_div(to.rows, tile)); }

  __device__ void operator()(Index index) const {
    const int bin = int(index % from.length);
    const int line = int(index / from.length);
    const int pair = line / tiles();
    const int top = line % tiles() * tile;
    const int frequencies = from.length / 2 + 1;
    const float* own_taps = taps + min(bin, from.length - bin);
    float2 sums[tile] = {};
    float recent[tile] = {};  // The tap of step s is at s % tile.
    for (int base = 0; base < 2 * halo + tile; base += tile) {
#pragma unroll
      for (int i = 0; i < tile; ++i) {
        const int distance = base + i - halo;
        recent[i] = distance <= halo ? own_taps[abs(distance) * frequencies] : 0;
        const float2 value = from.row(pair, min(max(first_row + top + distance, 0), from.rows - 1))[bin];
#pragma unroll
        for (int row = 0; row < tile; ++row) {
          sums[row].x += recent[(i - row + tile) % tile] * value.x;
          sums[row].y += recent[(i - row + tile) % tile] * value.y;
        }
      }
    }
#pragma unroll
    for (int row = 0; row < tile; ++row) {
      if (top + row < to.rows) to.row(pair, top + row)[bin] = sums[row];
    }
  }
};

struct Transmission {
  View3<const float> samples;
  Domain domain;

  __device__ float operator()(int view, int row, int column) const {
    return transmission_of(samples(view, row, column), domain);
  }
};

void unpack(PairedRows retrieved, int first_row, View3<float> views, Queue& queue) {
  transform(
      queue, {ceil_div(views.frames, 2), retrieved.rows, views.columns},
      [=] __device__(int pair, int row, int column) -> float2 { return retrieved.row(pair, row)[column]; },
      [=] __device__(int pair, int row, int column, float2 value) {
        views(2 * pair, first_row + row, column) = value.x;
        if (2 * pair + 1 < views.frames) views(2 * pair + 1, first_row + row, column) = value.y;
      });
}

/// Each number of rows to transform costs a cuFFT plan, so the numbers are multiples of this share of the most.
constexpr Index transform_sizes = 4;

Index most_paired_rows(const PaganinPlan& plan, const Shape& most) {
  const Index fitting = samples_per_step(Backend::cuda) / (2 * most[1] * plan.row.padded);
  // Where memory is short the part is small, and the step must shrink with it.
  return round_up(most[1] * std::clamp<Index>(fitting, 1, ceil_div(most[0], 16)), transform_sizes);
}

class Retriever final : public PhaseRetriever {
 public:
  Retriever(const PaganinPlan& plan, const Shape& most, Layout& layout)
      : plan_(plan),
        most_rows_(most_paired_rows(plan, most)),
        transform_(plan.row, most_rows_, layout),
        taps_(layout.table(plan.taps)),
        retrieved_(layout.zeroed<float2>(most_rows_ * plan.row.padded)) {}

  void apply(View3<float> frames, const Range& rows, Workspace& workspace) const override {
    const auto capacity = [&](Index paired_rows) { return round_up(paired_rows, most_rows_ / transform_sizes); };
    const PairedRows retrieved{workspace[retrieved_], int(rows.size()), plan_.row.padded};
    const Index step = 2 * (most_rows_ / frames.rows);
    for (Index first = 0; first < frames.frames; first += step) {
      const View3<float> views = frames_of(frames, {first, std::min(first + step, frames.frames)});
      const Index pairs = ceil_div(views.frames, 2);
      const PairedRows spectra = transform_.forward(int(views.frames), int(views.rows), capacity(pairs * views.rows),
                                                    Transmission{views, plan_.input}, workspace);
      const Convolution convolution{spectra, retrieved, int(rows.begin), workspace[taps_], int(plan_.halo)};
      for_each_index(workspace.queue(), pairs * convolution.tiles() * retrieved.length, convolution);
      gpu_queue(workspace.queue())
          .fft(retrieved.data, retrieved.length, capacity(pairs * rows.size()), Direction::inverse);
      unpack(retrieved, int(rows.begin), views, workspace.queue());
    }
  }

 private:
  const PaganinPlan& plan_;
  Index most_rows_;
  RowTransform transform_;
  Slot<const float> taps_;
  Slot<float2> retrieved_;
};

}  // namespace

std::unique_ptr<PhaseRetriever> make_phase_retriever(const PaganinPlan& plan, const Shape& most, Layout& layout) {
  return std::make_unique<Retriever>(plan, most, layout);
}

}  // namespace raymill::cuda
