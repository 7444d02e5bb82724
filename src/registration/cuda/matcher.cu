// The order of the GPU's stages, and those that are the same for all sizes.
#include <algorithm>
#include <bit>

#include "device/cuda/chain.cuh"
#include "registration/cuda/climb.cuh"
#include "registration/cuda/pixels.cuh"
#include "registration/cuda/steps.cuh"
#include "registration/cuda/whole.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

constexpr int least_tile_rows = 64;

/// A thread takes a pair of columns, in some of the tile's rows.
template <bool AreCounts, bool HasMask>
__global__ __launch_bounds__(tile_threads, 4) void measure_levels(Stage stage) {
  take_turn();
  const int across = int(blockDim.x) / 2;
  constexpr int in_flight = 8;
  const int frame = int(blockIdx.y);
  const int rows = stage.setup.rows;
  const Aim aim = stage.aim(frame);
  const Window along_y = aim.along_y(stage.setup);
  const Window along_x = aim.along_x(stage.setup);
  Level level;
  for (int top = int((blockIdx.z * gridDim.x + blockIdx.x) * 2 + threadIdx.x / across) * in_flight; top < rows;
       top += int(gridDim.x * gridDim.z) * 2 * in_flight) {
    for (int x = 2 * (int(threadIdx.x) % across); x < stage.setup.columns; x += 2 * across) {
      float2 pairs[in_flight];
      const auto y_of = [&](int i) { return top + i; };
      stage.load_pairs<AreCounts>(pairs, frame, y_of, x);
      add_levels<HasMask>(level, pairs, stage, {along_x(x), along_x(x + 1)}, y_of, x,
                          [&](int i) { return along_y(top + i); });
    }
  }
  level = team_total(block_total(level));
  if (threadIdx.x == 0 && blockIdx.z == 0) stage.levels[frame * stage.tiles + blockIdx.x] = level;
}

/// A block takes a frame, and a thread a ring, whose sums lie in the first `parts`.
__global__ void weigh_rings(Stage stage, int parts) {
  take_turn();
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.x);
  const int ring = int(threadIdx.x);
  RingSums sums;
  BaseRing base;
  SpectrumSums all;
  if (ring < setup.rings) {
#pragma unroll 8
    for (int part = 0; part < parts; ++part) {
      sums += stage.ring_sums[(Index{frame} * stage.parts.of_rows + part) * setup.rings + ring];
    }
    base = stage.base_rings[stage.aim(frame).level * setup.rings + ring];
    all.add(sums, base, ring >= setup.first_corner);
  }
  all = block_total(all);
  if (ring < setup.rings) store_weight(stage.weights_of(frame), setup, ring, sums, base, all, stage.knows_shift);
}

/// Adds the ring sums of a frame's parts into those of its first. A block takes 32 of their numbers.
__global__ __launch_bounds__(tile_threads) void add_parts(Stage stage) {
  take_turn();
  constexpr int warps = tile_threads / 32;
  __shared__ float of_warps[warps][32];
  const int count = stage.setup.rings * int(sizeof(RingSums) / sizeof(float));
  const int lane = int(threadIdx.x % 32);
  const int number = int(blockIdx.y) * 32 + lane;
  float* first = reinterpret_cast<float*>(stage.ring_sums) + Index{blockIdx.x} * stage.parts.of_rows * count +
                 min(number, count - 1);
  float sum = 0;
#pragma unroll 8
  for (int part = int(threadIdx.x / 32); part < stage.parts.of_rows; part += warps) sum += first[part * count];
  of_warps[threadIdx.x / 32][lane] = sum;
  __syncthreads();
  if (threadIdx.x >= 32 || number >= count) return;
  for (int warp = 1; warp < warps; ++warp) sum += of_warps[warp][lane];
  *first = sum;
}

/// For large frames, whose table would take longer to upload than to make.
struct RingOfBin {
  Setup setup;
  const std::uint16_t* starts;

  __device__ int operator()(int /*frame*/, int ky, int kx) const {
    const int frequency = abs(signed_index(kx, setup.width));
    int ring = 0;
    for (int step = 1 << (31 - __clz(setup.rings)); step > 0; step /= 2) {
      if (ring + step <= setup.rings && starts[(ring + step) * (setup.height / 2) + ky] <= frequency) ring += step;
    }
    return ky == 0 && kx == 0 ? setup.rings : ring;
  }
};

struct StoreRing {
  View3<std::uint16_t> rings;

  __device__ void operator()(int frame, int ky, int kx, int ring) const { rings(frame, ky, kx) = std::uint16_t(ring); }
};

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
        tiles_(int(std::min<Index>(ceil_div(setup_.rows, least_tile_rows), most_tiles))),
        across_(std::clamp(std::bit_ceil(unsigned(setup_.width)), 64U, unsigned{tile_threads})),
        whole_(WholeFrames::for_size(plan, layout)),
        transforms_(fused_transforms(setup_, layout)),
        climber_(setup_, most, layout),
        calibrator_(plan.calibration, layout),
        takes_counts_(type == DataType::uint16 && !calibrator_.changes_counts() && plan.scale == 1 &&
                      plan.smoothing.empty() && setup_.recipe != Recipe::plain),
        ring_starts_(borrowed_table(layout, plan.ring_starts)),
        base_rings_(layout.table(plan.base_rings)),
        prepared_(layout.scratch<float>(most * setup_.rows * setup_.width * (plan.smoothing.empty() ? 1 : 2))),
        levels_(layout.scratch<Level>(most * tiles_)),
        cross_(layout.scratch<Packed>(most * (whole_ ? whole_->cross_values() : setup_.bins()))),
        weights_(layout.scratch<float>(most * (setup_.rings + 2))),
        halfway_(layout.scratch<Packed>(most * setup_.bins())) {
    if (!transforms_) transforms_ = general_transforms(setup_, most, layout);
    ring_sums_ = layout.scratch<RingSums>(most * transforms_->most_parts().of_rows * setup_.rings);
    highest_ = layout.scratch<Highest>(most * transforms_->most_parts().of_columns);
    if (setup_.bins() > 1 << 19) {
      made_rings_ = layout.scratch<std::uint16_t>(setup_.bins());
    } else {
      ring_of_ = borrowed_table(layout, plan.ring_of);
    }
    if (!plan.base_on_gpu) base_ = borrowed_table(layout, plan.base);
    if (!plan.calibration.weights.empty()) mask_ = layout.table(padded_mask(plan));
    if (!plan.kernel_power.empty()) kernel_power_ = borrowed_table(layout, plan.kernel_power);
    if (!plan.smoothing.empty()) smoothing_ = layout.table(plan.smoothing);
  }

  void match(const ConstArray& frames, FrameShift* shifts, Workspace& workspace) const override {
    Stage stage{.setup = setup_,
                .frames = int(frames.shape[0]),
                .pixels = pixels_of(frames, workspace),
                .tiles = tiles_,
                .parts = transforms_->parts(workspace),
                .mask = mask_ ? workspace[*mask_] : nullptr,
                .ring_of = rings_of_bins(workspace),
                .ring_starts = workspace[ring_starts_],
                .kernel_power = kernel_power_ ? workspace[*kernel_power_] : nullptr,
                .base = base_ ? workspace[*base_] : static_cast<const Complex*>(plan_.base_on_gpu.get()),
                .base_rings = workspace[base_rings_],
                .levels = workspace[levels_],
                .cross = workspace[cross_],
                .ring_sums = workspace[ring_sums_],
                .weights = workspace[weights_],
                .highest = workspace[highest_],
                .halfway = workspace[halfway_],
                .interleaves_rows = transforms_->interleaves_rows(),
                .shifts = shifts};
    if (whole_ && whole_->fit(workspace)) return whole_->match(stage, workspace);
    run_round(stage, workspace);
    stage.knows_shift = true;
    if (setup_.recipe == Recipe::precise) run_round(stage, workspace);
  }

 private:
  const std::uint16_t* rings_of_bins(Workspace& workspace) const {
    if (!made_rings_) return workspace[ring_of_];
    const View3<std::uint16_t> rings{workspace[*made_rings_], 1, setup_.height / 2, setup_.width};
    transform(workspace.queue(), {1, rings.rows, rings.columns}, RingOfBin{setup_, workspace[ring_starts_]},
              StoreRing{rings});
    return rings.data;
  }

  Pixels pixels_of(const ConstArray& frames, Workspace& workspace) const {
    if (takes_counts_ && std::abs(frames.strides[1]) * setup_.rows < INT_MAX) {
      const bool in_pairs = reinterpret_cast<std::uintptr_t>(frames.data) % 4 == 0 && frames.strides[0] % 2 == 0 &&
                            frames.strides[1] % 2 == 0 && setup_.columns % 2 == 0;
      return {frames.data, frames.strides[0], int(frames.strides[1]), true, in_pairs};
    }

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

  template <bool AreCounts>
  [[nodiscard]] auto level_kernel() const -> void (*)(Stage) {
    return mask_ ? measure_levels<AreCounts, true> : measure_levels<AreCounts, false>;
  }

  void run_round(const Stage& stage, Workspace& workspace) const {
    Queue& queue = workspace.queue();
    launch_chained(queue, {dim3(tiles_, stage.frames), dim3(across_), setup_.rows >= 2048 ? 8U : 1U},
                   stage.pixels.are_counts ? level_kernel<true>() : level_kernel<false>(), stage);
    transforms_->forward(stage, workspace);
    const bool has_many_parts = stage.parts.of_rows > 32;
    if (has_many_parts) {
      const dim3 blocks(stage.frames, ceil_div(setup_.rings * Index{sizeof(RingSums) / sizeof(float)}, 32));
      launch_chained(queue, {blocks, dim3(tile_threads)}, add_parts, stage);
    }
    launch_chained(queue, {dim3(stage.frames), dim3(round_up(setup_.rings, 32))}, weigh_rings, stage,
                   has_many_parts ? 1 : stage.parts.of_rows);
    if (!stage.knows_shift) transforms_->inverse(stage, workspace);
    climber_.run(stage, workspace);
  }

  const Plan& plan_;
  Setup setup_;
  int tiles_;
  unsigned across_;  ///< Threads for a row, of which a narrow frame needs fewer.
  std::unique_ptr<WholeFrames> whole_;
  std::unique_ptr<Transforms> transforms_;
  Climber climber_;
  Calibrator calibrator_;
  bool takes_counts_;
  Slot<const std::uint16_t> ring_starts_;
  Slot<const std::uint16_t> ring_of_;
  std::optional<Slot<std::uint16_t>> made_rings_;  ///< In its place.
  Slot<const BaseRing> base_rings_;
  Slot<float> prepared_;
  Slot<Level> levels_;
  Slot<Packed> cross_;
  Slot<RingSums> ring_sums_;
  Slot<float> weights_;
  Slot<Highest> highest_;
  Slot<Packed> halfway_;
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
