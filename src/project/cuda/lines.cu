// Level sweeps in float32. A warp owns a run: its lanes first make a link each, and then all add each link.
// Lines come through the L1 cache, where the block's neighbouring runs find them again.
#include "project/cuda/launches.cuh"
#include "project/links.hpp"

namespace raymill::project::cuda {
namespace {

constexpr int warps = 16;

/// A link as the inner loop wants it.
struct alignas(16) Ready {
  const float* line;
  int first;  ///< Less `whole_bias_bits`.
  float low;
  float step;
  float weight;
};

/// A thread holds `Held` cells of a run. A cell of `Lanes` slices is shared by threads that each take four.
template <int Lanes, int Held>
class Sums {
 public:
  static constexpr int slices = Lanes == 1 ? 1 : 4;
  static constexpr int spacing = 32 * slices / Lanes;
  static constexpr int run = Held * spacing;

  __device__ explicit Sums(int middle_cell) : from_middle_(float(first_cell() - middle_cell)) {}

  __device__ void add(const Packed& packed, const Ready& link) {
    // A ray crosses a plane at 45 degrees or less, so three taps are enough.
    Lanes == 1 && fabsf(link.step) <= 1 ? add_taps<2>(packed, link) : add_taps<3>(packed, link);
  }

  __device__ void store(const Sweep& sweep, const Place& start) const {
#pragma unroll
    for (int slice = 0; slice < slices; ++slice) {
      add_to_output<Held>(
          sweep, start[0],
          [&](int i) { return int2{start[1] + first_cell() + i * spacing, start[2] + first_slice() + slice}; },
          [&](int i) { return sums_[i].of[slice]; });
    }
  }

 private:
  struct alignas(4 * slices) Values {
    float of[slices];
  };

  __device__ static int first_cell() { return int(threadIdx.x) / (Lanes / slices); }
  __device__ static int first_slice() { return int(threadIdx.x) % (Lanes / slices) * slices; }

  __device__ static Values load(const float* from) {
    if constexpr (slices == 1) {
      return {__ldg(from)};
    } else {
      const float4 four = __ldg(reinterpret_cast<const float4*>(from));
      return {four.x, four.y, four.z, four.w};
    }
  }

  __device__ static void multiply_add(Values& sums, float weight, const Values& values) {
#pragma unroll
    for (int slice = 0; slice < slices; ++slice) sums.of[slice] = fmaf(weight, values.of[slice], sums.of[slice]);
  }

  template <int Taps>
  __device__ void add_taps(const Packed& packed, const Ready& link) {
    unsigned starts[Held];
    float weights[Held][Taps];
#pragma unroll
    for (int i = 0; i < Held; ++i) {
      const float low = fmaf(from_middle_ + float(i * spacing), link.step, link.low);
      const float biased = __fadd_rd(low, whole_bias);
      const float fraction = low - (biased - whole_bias);
      // Unsigned, so that what starts before the line lands on the zeros at its end too.
      starts[i] = min(unsigned(__float_as_int(biased) + link.first), unsigned(Packed::padding + packed.cells));
#pragma unroll
      for (int tap = 0; tap < Taps; ++tap) weights[i][tap] = tap_weight(tap, fraction, fraction + fabsf(link.step));
    }
#pragma unroll
    for (int i = 0; i < Held; ++i) {
      const float* cells = link.line + first_slice() + Index{starts[i]} * Lanes;
      Values integral{};
#pragma unroll
      for (int tap = 0; tap < Taps; ++tap) {
        const float weight = weights[i][tap];
        // The threads of a deep cell load by themselves, and so save the cache a turn when they do not.
        const bool needed = Lanes == 1 || tap == 0 || weight > 0;
        multiply_add(Lanes == 1 ? integral : sums_[i], Lanes == 1 ? weight : weight * link.weight,
                     needed ? load(cells + tap * Lanes) : Values{});
      }
      if (Lanes == 1) multiply_add(sums_[i], link.weight, integral);
    }
  }

  float from_middle_;
  Values sums_[Held]{};
};

template <int Lanes, int Held>
constexpr Place tile_size{warps, Sums<Lanes, Held>::run, Lanes};

template <int Lanes, int Held>
__global__ __launch_bounds__(32 * warps, Lanes == 1 ? 2 : 1) void gather(const __grid_constant__ Sweep sweep) {
  __shared__ Ready lists[warps][32];
  constexpr Place size = tile_size<Lanes, Held>;
  const Place tile = tile_of_block(size);
  const Place start{tile[0] + int(threadIdx.y), tile[1], tile[2]};
  if (start[0] >= sweep.to.size[0]) return;

  const int sources = sweep.from.size[0];
  const int middle = min(size[1], sweep.to.size[1] - start[1]) / 2;
  Sums<Lanes, Held> sums(middle);
  for (int first = 0; first < sources; first += 32) {
    const int source = first + int(threadIdx.x);
    const Link link = link_of(sweep, {start[0], start[1] + middle, start[2]}, min(source, sources - 1));
    const int listed =
        list_for_warp(source < sources && link.reaches(sweep.packed, size[1]),
                      {sweep.packed.line(link.line), link.first - whole_bias_bits, link.low, link.step, link.weight},
                      lists[threadIdx.y]);
#pragma unroll 1
    for (int i = 0; i < listed; ++i) sums.add(sweep.packed, Ready(lists[threadIdx.y][i]));
  }
  sums.store(sweep, start);
}

template <int Lanes, int Held>
void launch_with(const Sweep& sweep, Queue& queue) {
  launch(queue, {tiles_of(sweep, tile_size<Lanes, Held>), dim3(32, warps)}, gather<Lanes, Held>, sweep);
}

}  // namespace

void gather_lines(const Sweep& sweep, Queue& queue) {
  sweep.packed.lanes > 1 ? launch_with<deep_lanes, 8>(sweep, queue) : launch_with<1, 4>(sweep, queue);
}

}  // namespace raymill::project::cuda
