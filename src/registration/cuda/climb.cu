#include <algorithm>

#include "device/cuda/chain.cuh"
#include "registration/cuda/climb.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

struct Around {
  float samples[5]{};

  __device__ void operator+=(const Around& other) {
#pragma unroll
    for (int i = 0; i < 5; ++i) samples[i] += other.samples[i];
  }
};

/// The surface is never stored, so the samples around the peak are summed from its spectra along y.
__device__ Summit summit_at(const Stage& stage, int frame, int place) {
  const Setup& setup = stage.setup;
  const int y = place / setup.width;
  const int x = place % setup.width;
  const Packed* spectra = static_cast<const Packed*>(stage.halfway) + stage.start_of(frame);
  Around around;
  for (int ky = int(threadIdx.x); ky < setup.height / 2; ky += int(blockDim.x)) {
    const auto term = [&](int down, int right) {
      const Complex turn = phasor(float(ky * (y + down) % setup.height) / float(setup.height));
      const int column = (x + right + setup.width) % setup.width;
      return (ky == 0 ? 1.F : 2.F) *
             (unpacked(spectra[halfway_place(stage.interleaves_rows, setup.width, ky, column)]) * turn).re;
    };
    around += {{term(0, 0), term(-1, 0), term(1, 0), term(0, -1), term(0, 1)}};
  }
  const auto [middle, above, below, left, right] = block_total(around).samples;
  return {y, x, middle, above, below, left, right};
}

/// Of the block's share: columns by its y, and rows by its z. A thread takes four neighbouring kx in some of those
/// rows.
template <bool HasKernel>
__device__ Slope own_slope(const Stage& stage, int frame, Offset shift, int across) {
  struct alignas(16) Four {
    Packed values[4];
  };
  const Setup& setup = stage.setup;
  const float* weights = settled(stage.weights_of(frame));
  const float pattern = weights[setup.rings + 1];
  const Packed* cross = settled(stage.cross + stage.start_of(frame));
  const int down = int(blockDim.x) / across;
  Slope slope;
  if (int(threadIdx.x) >= across * down) return slope;
  for (int kx = 4 * (int(blockIdx.y) * across + int(threadIdx.x) % across); kx < setup.width;
       kx += 4 * across * int(gridDim.y)) {
    float omega[4];
    Complex turn[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float frequency = float(signed_index(kx + i, setup.width)) / float(setup.width);
      omega[i] = two_pi * frequency;
      turn[i] = phasor(frequency * shift.x);
    }
#pragma unroll 4
    for (int ky = int(blockIdx.z) * down + int(threadIdx.x) / across; ky < setup.height / 2;
         ky += int(gridDim.z) * down) {
      const int bin = ky * setup.width + kx;
      const Four four = *reinterpret_cast<const Four*>(cross + bin);
      const ushort4 rings = __ldg(reinterpret_cast<const ushort4*>(stage.ring_of + bin));
      const int ring[4] = {rings.x, rings.y, rings.z, rings.w};
      RowMoments row;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float kernel = HasKernel ? __ldg(stage.kernel_power + bin + i) : 1;
        const Complex term = weighted(four.values[i], pattern, weights[ring[i]] * kernel) * turn[i];
        row = {row.plain + term, row.first + term * omega[i], row.second + term * (omega[i] * omega[i])};
      }
      slope.add(row, ky, setup.height, phasor(float(ky) * shift.y / float(setup.height)));
    }
  }
  return slope;
}

__device__ Slope slope_at(const Stage& stage, int frame, Offset shift, int across) {
  return block_total(stage.kernel_power != nullptr ? own_slope<true>(stage, frame, shift, across)
                                                   : own_slope<false>(stage, frame, shift, across));
}

/// For the whole block.
__device__ FrameShift first_guess(const Stage& stage, int frame) {
  Highest highest;
  for (int part = int(threadIdx.x); part < stage.parts.of_columns; part += int(blockDim.x)) {
    highest += stage.highest[frame * stage.parts.of_columns + part];
  }
  highest = block_total(highest);
  const Offset top = shift_at(stage.setup, summit_at(stage, frame, highest.place));
  return {top.y, top.x, confidence_of(stage.setup, highest.value, highest.squares),
          stage.level(frame).varies() ? ShiftFlag::good : ShiftFlag::blank};
}

__device__ FrameShift moved_to(const Stage& stage, const FrameShift& found, Offset shift, bool is_top) {
  const bool is_last = is_top && (stage.knows_shift || stage.setup.recipe != Recipe::precise);
  return is_last ? verdict(stage.setup, shift, found.confidence, found.flag == ShiftFlag::blank)
                 : FrameShift{shift.y, shift.x, found.confidence, found.flag};
}

/// A team of blocks takes a frame all the way.
__global__ __launch_bounds__(1024) void climb(Stage stage, int across) {
  take_turn();
  const int frame = int(blockIdx.x);
  const bool varies = stage.level(frame).varies();
  const FrameShift found = stage.knows_shift ? stage.shifts[frame] : first_guess(stage, frame);
  Offset shift{found.dy, found.dx};
  for (int step = 0; step < newton_steps && varies && stage.setup.recipe != Recipe::plain; ++step) {
    shift = newton_step(shift, team_total(slope_at(stage, frame, shift, across)));
  }
  __syncthreads();
  if (threadIdx.x == 0 && blockIdx.z == 0) stage.shifts[frame] = moved_to(stage, found, shift, true);
}

// A batch has too few large frames to fill the GPU in that way, so each of their steps takes two launches.

constexpr int patch_threads = 256;
constexpr int patch_across = 32;
constexpr int patch_rows = 256;

__global__ __launch_bounds__(patch_threads) void start_climb(Stage stage) {
  take_turn();
  const FrameShift found = first_guess(stage, int(blockIdx.x));
  if (threadIdx.x == 0) stage.shifts[blockIdx.x] = found;
}

__global__ __launch_bounds__(patch_threads, 4) void measure_slopes(Stage stage, Slope* slopes) {
  const int frame = int(blockIdx.x);
  const Slope slope = slope_at(stage, frame, {stage.shifts[frame].dy, stage.shifts[frame].dx}, patch_across);
  if (threadIdx.x == 0) slopes[(frame * gridDim.y + blockIdx.y) * gridDim.z + blockIdx.z] = slope;
}

__global__ void take_step(Stage stage, const Slope* slopes, int patches, bool is_last) {
  take_turn();
  const int frame = int(blockIdx.x);
  const FrameShift found = stage.shifts[frame];
  Slope slope;
  for (int at = int(threadIdx.x); at < patches; at += int(blockDim.x)) slope += slopes[frame * patches + at];
  slope = block_total(slope);
  const Offset from{found.dy, found.dx};
  const Offset shift = stage.level(frame).varies() ? newton_step(from, slope) : from;
  if (threadIdx.x == 0) stage.shifts[frame] = moved_to(stage, found, shift, is_last);
}

}  // namespace

Climber::Climber(const Setup& setup, Index most_frames, Layout& layout) : across_(std::min(setup.width / 4, 256)) {
  const bool are_few = most_frames <= 32;  // With a block for each, they would leave most of the GPU idle.
  constexpr int bins_a_thread = 64;        // With fewer, starting and adding up cost more than the bins.
  const int down = std::clamp(setup.bins() / bins_a_thread / across_, 1, 1024 / across_);
  threads_ = round_up(across_ * down, 32);
  if (setup.recipe == Recipe::plain) return;
  if (setup.bins() <= 1 << (are_few ? 19 : 16)) {
    team_ = are_few ? 8 : 1;
    return;
  }
  patches_ = dim3(1, ceil_div(setup.width, 4 * patch_across), ceil_div(setup.height / 2, patch_rows));
  slopes_ = layout.scratch<Slope>(most_frames * patches_.y * patches_.z);
}

void Climber::run(const Stage& stage, Workspace& workspace) const {
  Queue& queue = workspace.queue();
  if (!slopes_) return launch_chained(queue, {dim3(stage.frames), dim3(threads_), team_}, climb, stage, across_);
  if (!stage.knows_shift) launch_chained(queue, {dim3(stage.frames), dim3(patch_threads)}, start_climb, stage);
  for (int step = 0; step < newton_steps; ++step) {
    launch(queue, {dim3(stage.frames, patches_.y, patches_.z), dim3(patch_threads)}, measure_slopes, stage,
           workspace[*slopes_]);
    launch_chained(queue, {dim3(stage.frames), dim3(patch_threads / 2)}, take_step, stage, workspace[*slopes_],
                   int(patches_.y * patches_.z), step + 1 == newton_steps);
  }
}

}  // namespace raymill::cuda
