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

/// Stores the lines back in their views.
struct Unpacked {
  View3<float> views;
  int first_row;

  template <class Line>
  __device__ void operator()(int pair, int row, const Line& line) const {
    each_in_block(int(views.columns), [&](int column) {
      const float2 value = line(column);
      views(2 * pair, first_row + row, column) = value.x;
      if (2 * pair + 1 < views.frames) views(2 * pair + 1, first_row + row, column) = value.y;
    });
  }
};

Index most_paired_rows(const PaganinPlan& plan, const Shape& most) {
  const Index fitting = samples_per_step(Backend::cuda) / (2 * most[1] * plan.row.padded);
  // Where memory is short the part is small, and the step must shrink with it.
  return most[1] * std::clamp<Index>(fitting, 1, ceil_div(most[0], 16));
}

class Retriever final : public PhaseRetriever {
 public:
  Retriever(const PaganinPlan& plan, const Shape& most, Layout& layout)
      : plan_(plan),
        most_rows_(most_paired_rows(plan, most)),
        transform_(plan.row.padded, most_rows_, layout),
        taps_(layout.table(plan.taps)),
        spectra_(layout.scratch<float2>(most_rows_ * plan.row.padded)),
        retrieved_(layout.scratch<float2>(most_rows_ * plan.row.padded)) {}

  void apply(View3<float> frames, const Range& rows, Workspace& workspace) const override {
    const PairedRows spectra{workspace[spectra_], int(frames.rows), plan_.row.padded};
    const PairedRows retrieved{workspace[retrieved_], int(rows.size()), plan_.row.padded};
    const Index step = 2 * (most_rows_ / frames.rows);
    for (Index first = 0; first < frames.frames; first += step) {
      const View3<float> views = frames_of(frames, {first, std::min(first + step, frames.frames)});
      const Index pairs = ceil_div(views.frames, 2);
      const PaddedPairs<Transmission> load{{views, plan_.input}, plan_.row, int(views.frames)};
      transform_.run<Direction::forward>({pairs, views.rows}, load, spectra, workspace);
      const Convolution convolution{spectra, retrieved, int(rows.begin), workspace[taps_], int(plan_.halo)};
      for_each_index(workspace.queue(), pairs * convolution.tiles() * retrieved.length, convolution);
      transform_.run<Direction::inverse>({pairs, rows.size()}, retrieved, Unpacked{views, int(rows.begin)}, workspace);
    }
  }

 private:
  const PaganinPlan& plan_;
  Index most_rows_;
  LineTransform transform_;
  Slot<const float> taps_;
  Slot<float2> spectra_;
  Slot<float2> retrieved_;
};

}  // namespace

std::unique_ptr<PhaseRetriever> make_phase_retriever(const PaganinPlan& plan, const Shape& most, Layout& layout) {
  return std::make_unique<Retriever>(plan, most, layout);
}

}  // namespace raymill::cuda
