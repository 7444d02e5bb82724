// The order of the GPU's stages, and those that are the same for all sizes.
#include <algorithm>
#include <bit>

#include "device/cuda/chain.cuh"
#include "registration/cuda/pixels.cuh"
#include "registration/cuda/stages.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

/// A thread takes a pair of columns, in some of the tile's rows.
template <bool AreCounts>
__global__ __launch_bounds__(tile_threads) void measure_levels(Stage stage) {
  take_turn();
  const int across = int(blockDim.x) / 2;
  constexpr int in_flight = 16;
  const int frame = int(blockIdx.y);
  const int rows = stage.setup.rows;
  const Aim aim = stage.aim(frame);
  const Window along_y = aim.along_y(stage.setup);
  const Window along_x = aim.along_x(stage.setup);
  Level level;
  for (int top = int((blockIdx.z * frame_tiles + blockIdx.x) * 2 + threadIdx.x / across) * in_flight; top < rows;
       top += 2 * frame_tiles * int(gridDim.z) * in_flight) {
    for (int x = 2 * (int(threadIdx.x) % across); x < stage.setup.columns; x += 2 * across) {
      const float2 window{along_x(x), along_x(x + 1)};
      float2 pairs[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) pairs[i] = stage.pixels.pair<AreCounts>(frame, min(top + i, rows - 1), x);
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const float down = along_y(top + i);
        const float2 weight = stage.masked({down * window.x, down * window.y}, min(top + i, rows - 1), x);
        if (weight.x > 0) level += {weight.x * pairs[i].x, weight.x, pairs[i].x, pairs[i].x};
        if (weight.y > 0) level += {weight.y * pairs[i].y, weight.y, pairs[i].y, pairs[i].y};
      }
    }
  }
  level = team_total(block_total(level));
  if (threadIdx.x == 0 && blockIdx.z == 0) stage.levels[frame * frame_tiles + blockIdx.x] = level;
}

/// A block takes a frame, and a thread a ring.
__global__ void weigh_rings(Stage stage) {
  take_turn();
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.x);
  const int ring = int(threadIdx.x);
  RingSums sums;
  BaseRing base;
  SpectrumSums all;
  if (ring < setup.rings) {
#pragma unroll 8
    for (int part = 0; part < stage.parts; ++part) {
      sums += stage.ring_sums[(frame * stage.parts + part) * setup.rings + ring];
    }
    base = stage.base_rings[stage.aim(frame).level * setup.rings + ring];
    all.add(sums, base, ring >= setup.first_corner);
  }
  all = block_total(all);
  float* weights = stage.weights_of(frame);
  if (ring < setup.rings) weights[ring] = ring_weight(setup, sums, base, all, stage.knows_shift);
  if (ring > 0) return;
  weights[setup.rings] = 0;
  weights[setup.rings + 1] = fixed_pattern(setup, all);
}

struct Around {
  float samples[5]{};

  __device__ void operator+=(const Around& other) {
#pragma unroll
    for (int i = 0; i < 5; ++i) samples[i] += other.samples[i];
  }
};

/// The surface is never stored, so the samples around the peak are summed from its spectra along y.
template <class Halfway>
__device__ Summit summit_at(const Stage& stage, int frame, int place) {
  const Setup& setup = stage.setup;
  const int y = place / setup.width;
  const int x = place % setup.width;
  Around around;
  for (int ky = int(threadIdx.x); ky < setup.height / 2; ky += int(blockDim.x)) {
    const Halfway* row = static_cast<const Halfway*>(stage.halfway) + stage.start_of(frame) + ky * setup.width;
    const auto term = [&](int down, int right) {
      const Complex turn = phasor(float(ky * (y + down) % setup.height) / float(setup.height));
      return (ky == 0 ? 1.F : 2.F) * (unpacked(row[(x + right + setup.width) % setup.width]) * turn).re;
    };
    around += {{term(0, 0), term(-1, 0), term(1, 0), term(0, -1), term(0, 1)}};
  }
  const auto [middle, above, below, left, right] = block_total(around).samples;
  return {y, x, middle, above, below, left, right};
}

/// A thread takes four neighbouring kx, in some of the rows.
__device__ Slope slope_at(const Stage& stage, int frame, Offset shift) {
  const int across = min(64, int(blockDim.x) / 8);
  struct alignas(16) Four {
    Packed values[4];
  };
  const Setup& setup = stage.setup;
  const float* weights = stage.weights_of(frame);
  const float pattern = weights[setup.rings + 1];
  const Packed* cross = stage.cross + stage.start_of(frame);
  const int down = int(blockDim.x) / across;
  Slope slope;
  for (int kx = 4 * (int(threadIdx.x) % across); kx < setup.width; kx += 4 * across) {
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
        const Complex term = stage.weighted(four.values[i], bin + i, ring[i], weights, pattern) * turn[i];
        row = {row.plain + term, row.first + term * omega[i], row.second + term * (omega[i] * omega[i])};
      }
      slope.add(row, ky, setup.height, phasor(float(ky) * shift.y / float(setup.height)));
    }
  }
  return team_total(block_total(slope));
}

/// A team of blocks takes a frame from its highest sample, or from its first shift, to the top of the correlation.
template <class Halfway>
__global__ __launch_bounds__(1024) void climb(Stage stage) {
  take_turn();
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.x);
  const bool varies = stage.level(frame).varies();
  FrameShift found;
  if (stage.knows_shift) {
    found = stage.shifts[frame];
  } else {
    Highest highest;
    for (int part = int(threadIdx.x) % 32; part < stage.parts; part += 32)
      highest += stage.highest[frame * stage.parts + part];
    highest = warp_total(highest);
    const Offset top = shift_at(setup, summit_at<Halfway>(stage, frame, highest.place));
    found = {top.y, top.x, confidence_of(setup, highest.value, highest.squares),
             varies ? ShiftFlag::good : ShiftFlag::blank};
  }
  Offset shift{found.dy, found.dx};
  for (int step = 0; step < newton_steps && varies && setup.recipe != Recipe::plain; ++step) {
    shift = newton_step(shift, slope_at(stage, frame, shift));
  }
  __syncthreads();
  if (threadIdx.x > 0 || blockIdx.z > 0) return;
  const bool is_last = stage.knows_shift || setup.recipe != Recipe::precise;
  stage.shifts[frame] = is_last ? verdict(setup, shift, found.confidence, found.flag == ShiftFlag::blank)
                                : FrameShift{shift.y, shift.x, found.confidence, found.flag};
}

std::vector<float> padded_mask(const Plan& plan) {
  const Image& mask = plan.calibration.weights;
  std::vector<float> padded(2 * plan.setup.bins());
  for (Index y = 0; y < mask.rows; ++y) {
    std::copy_n(&mask.values[y * mask.columns], mask.columns, &padded[y * plan.setup.width]);
  }
  return padded;
}

class GpuMatcher final : public Matcher {
 public:
  GpuMatcher(const Plan& plan, Index most, DataType type, Layout& layout)
      : plan_(plan),
        setup_(plan.setup),
        climbers_(most <= few_frames || setup_.bins() >= 1 << 20 ? 8 : 1),
        across_(std::clamp(std::bit_ceil(unsigned(setup_.width)), 64U, unsigned{tile_threads})),
        transforms_(fused_transforms(plan, layout)),
        is_fused_(transforms_ != nullptr),
        calibrator_(plan.calibration, layout),
        takes_counts_(type == DataType::uint16 && !calibrator_.changes_counts() && plan.scale == 1 &&
                      plan.smoothing.empty() && setup_.recipe != Recipe::plain && setup_.columns % 2 == 0),
        ring_of_(borrowed_table(layout, plan.ring_of)),
        base_rings_(layout.table(plan.base_rings)),
        prepared_(layout.scratch<float>(most * setup_.rows * setup_.width * (plan.smoothing.empty() ? 1 : 2))),
        levels_(layout.scratch<Level>(most * frame_tiles)),
        cross_(layout.scratch<Packed>(most * setup_.bins())),
        weights_(layout.scratch<float>(most * (setup_.rings + 2))),
        halfway_(layout.scratch<float>(most * setup_.bins() * (is_fused_ ? 1 : 2))) {
    if (!is_fused_) transforms_ = general_transforms(plan, most, layout);
    ring_sums_ = layout.scratch<RingSums>(most * transforms_->parts() * setup_.rings);
    highest_ = layout.scratch<Highest>(most * transforms_->parts());
    if (!plan.base_on_gpu) base_ = borrowed_table(layout, plan.base);
    if (!plan.calibration.weights.empty()) mask_ = layout.table(padded_mask(plan));
    if (!plan.kernel_power.empty()) kernel_power_ = borrowed_table(layout, plan.kernel_power);
    if (!plan.smoothing.empty()) smoothing_ = layout.table(plan.smoothing);
  }

  void match(const ConstArray& frames, FrameShift* shifts, Workspace& workspace) const override {
    Stage stage{.setup = setup_,
                .frames = int(frames.shape[0]),
                .pixels = pixels_of(frames, workspace),
                .mask = mask_ ? workspace[*mask_] : nullptr,
                .ring_of = workspace[ring_of_],
                .kernel_power = kernel_power_ ? workspace[*kernel_power_] : nullptr,
                .base = base_ ? workspace[*base_] : static_cast<const Complex*>(plan_.base_on_gpu.get()),
                .base_rings = workspace[base_rings_],
                .levels = workspace[levels_],
                .cross = workspace[cross_],
                .ring_sums = workspace[ring_sums_],
                .parts = transforms_->parts(),
                .weights = workspace[weights_],
                .highest = workspace[highest_],
                .halfway = workspace[halfway_],
                .shifts = shifts};
    run_round(stage, workspace);
    stage.knows_shift = true;
    if (setup_.recipe == Recipe::precise) run_round(stage, workspace);
  }

 private:
  /// With a block for each, so few would leave most of the GPU idle.
  static constexpr Index few_frames = 32;

  Pixels pixels_of(const ConstArray& frames, Workspace& workspace) const {
    const bool in_pairs = reinterpret_cast<std::uintptr_t>(frames.data) % 4 == 0 && frames.strides[0] % 2 == 0 &&
                          frames.strides[1] % 2 == 0 && std::abs(frames.strides[1]) * setup_.rows < INT_MAX;
    if (takes_counts_ && in_pairs) return {frames.data, frames.strides[0], int(frames.strides[1]), true};

    View3<float> prepared{workspace[prepared_], frames.shape[0], setup_.rows, setup_.width};
    calibrator_.apply(frames, plan_.scale, setup_.recipe != Recipe::plain, prepared, workspace);
    if (smoothing_) {
      prepared.columns = setup_.columns;
      const View3<float> calibrated = prepared;
      prepared.data += prepared.frames * prepared.frame_stride;
      const auto taps = int(plan_.smoothing.size());
      take_gradients(calibrated, {workspace[*smoothing_], taps, -taps / 2}, prepared, workspace.queue());
    }
    return {prepared.data, prepared.frame_stride, setup_.width, false};
  }

  void run_round(const Stage& stage, Workspace& workspace) const {
    Queue& queue = workspace.queue();
    launch_chained(queue, {dim3(frame_tiles, stage.frames), dim3(across_), setup_.rows >= 2048 ? 8U : 1U},
                   stage.pixels.are_counts ? measure_levels<true> : measure_levels<false>, stage);
    transforms_->forward(stage, workspace);
    launch_chained(queue, {dim3(stage.frames), dim3(round_up(setup_.rings, 32))}, weigh_rings, stage);
    if (!stage.knows_shift) transforms_->inverse(stage, workspace);
    launch_chained(queue, {dim3(stage.frames), dim3(setup_.bins() < 1 << 16 ? 2 * across_ : 1024), climbers_},
                   is_fused_ ? climb<Packed> : climb<Complex>, stage);
  }

  const Plan& plan_;
  Setup setup_;
  unsigned climbers_;
  unsigned across_;  ///< Threads for a row, of which a narrow frame needs fewer.
  std::unique_ptr<Transforms> transforms_;
  bool is_fused_;
  Calibrator calibrator_;
  bool takes_counts_;
  Slot<const std::uint16_t> ring_of_;
  Slot<const BaseRing> base_rings_;
  Slot<float> prepared_;
  Slot<Level> levels_;
  Slot<Packed> cross_;
  Slot<RingSums> ring_sums_;
  Slot<float> weights_;
  Slot<Highest> highest_;
  Slot<float> halfway_;
  std::optional<Slot<const Complex>> base_;
  std::optional<Slot<const float>> mask_;
  std::optional<Slot<const float>> kernel_power_;
  std::optional<Slot<const float>> smoothing_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(const Plan& plan, Index most_frames, DataType type, Layout& layout) {
  return std::make_unique<GpuMatcher>(plan, most_frames, type, layout);
}

}  // namespace raymill::cuda
