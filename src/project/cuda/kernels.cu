#include <bit>

#include "device/cuda/cuda_device.hpp"
#include "device/cuda/half_scale.cuh"
#include "project/cuda/launches.cuh"
#include "project/kernels.hpp"

namespace raymill::project::cuda {
namespace {

// Products take as long for one slice as for 16, which is as long as five take in float32.
constexpr Index least_tensor_slices = 5;

// Launches of about 20 ms on an H100, so that a card five times slower still stops in time.
constexpr Index tensor_samples = 80'000'000'000;
constexpr Index level_samples = 40'000'000'000;
constexpr Index strip_samples = 16'000'000'000;

void clear_array(View3<float> array, Queue& queue) {
  transform(
      queue, {array.frames, array.rows, array.columns}, [] __device__(int, int, int) -> float { return 0; },
      [=] __device__(int frame, int row, int column, float zero) { array(frame, row, column) = zero; });
}

/// Values that are not finite must not push the others out of float16's range.
void find_peaks(View3<const float> input, unsigned* peaks, Queue& queue) {
  queue.zero(peaks, input.frames * Index{sizeof(unsigned)});
  transform(
      queue, {input.frames, input.rows, input.columns},
      [=] __device__(int slice, int row, int column) -> float { return input(slice, row, column); },
      [=] __device__(int slice, int, int, float value) { note_peak(peaks + slice, {isfinite(value) ? value : 0, 0}); });
}

void pack_floats(const Sweep& sweep, Queue& queue) {
  const Packed packed = sweep.packed;
  const Place size = sweep.from.size;
  if (sweep.kind != Kind::level) {
    return in_cubes(queue, {size[0], size[1], packed.pitch()}, [=] __device__(int outer, int middle, int cell) {
      packed.line(outer * size[1] + middle)[cell] = sweep.input(outer, middle, cell - Packed::padding);
    });
  }
  in_cubes(queue, {size[0], packed.pitch(), int(round_up(size[2], packed.lanes))},
           [=] __device__(int outer, int cell, int slice) {
             packed.line(slice / packed.lanes * size[0] + outer)[cell * packed.lanes + slice % packed.lanes] =
                 sweep.input(outer, cell - Packed::padding, slice);
           });
}

bool uses_halves(const Plan& plan) {
  return plan.kind == Kind::level && plan.precision == Precision::standard && plan.volume[0] >= least_tensor_slices;
}

class CudaKernels final : public Kernels {
 public:
  CudaKernels(const Plan& plan, Index depth, const Device& device, Layout& layout)
      : plan_(plan),
        depth_(depth),
        generation_(generation_of(capability_of(device))),
        peaks_(layout.scratch<unsigned>(depth)) {}

  [[nodiscard]] Habits habits(Index depth) const override {
    if (uses_halves(plan_)) {
      // The shallow batches that short memory brings take fewer sources, since their cells are mostly empty.
      return {.lanes = std::clamp(int(std::bit_ceil(std::uint64_t(depth))), 16, 64),
              .bytes = 2,
              .sources = int(std::min<Index>(128 * depth_, 1024)),
              .samples = tensor_samples};
    }
    if (plan_.kind == Kind::level)
      return {.lanes = 2 * depth > deep_lanes ? deep_lanes : 1, .sources = 512, .samples = level_samples};
    return {.sources = 256, .samples = strip_samples};
  }

  void clear(View3<float> output, Workspace& workspace) const override { clear_array(output, workspace.queue()); }

  void survey(View3<const float> input, Workspace& workspace) const override {
    if (uses_halves(plan_)) find_peaks(input, workspace[peaks_], workspace.queue());
  }

  void pack(const Sweep& sweep, Workspace& workspace, const std::stop_token& /*stop*/) const override {
    if (uses_halves(plan_)) return pack_halves(sweep, workspace[peaks_], workspace.queue());
    pack_floats(sweep, workspace.queue());
  }

  void gather(const Sweep& sweep, Workspace& workspace, const std::stop_token& /*stop*/) const override {
    if (uses_halves(plan_)) return gather_halves(sweep, workspace[peaks_], generation_, workspace.queue());
    if (plan_.kind == Kind::level) return gather_lines(sweep, workspace.queue());
    (sweep.direction == Direction::forward ? gather_planes : gather_views)(sweep, workspace.queue());
  }

 private:
  const Plan& plan_;
  Index depth_;
  Generation generation_;
  Slot<unsigned> peaks_;
};

}  // namespace

std::vector<Index> depths(const Plan& plan) {
  if (plan.kind == Kind::level) return {64, 32, 16, 8, 4, 2, 1};
  return {128, 64, 32, 16, 8, 4, 2, 1};
}

std::unique_ptr<Kernels> make_kernels(const Plan& plan, Index depth, const Device& device, Layout& layout) {
  return std::make_unique<CudaKernels>(plan, depth, device, layout);
}

}  // namespace raymill::project::cuda
