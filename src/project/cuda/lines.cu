// Level and upright sweeps in float32. A warp owns a run: its lanes first make a link each, and then all add each link.
// Lines come through the L1 cache, where the block's neighbouring runs find them again.
#include "project/cuda/launches.cuh"

namespace raymill::project::cuda {
namespace {

constexpr int warps = 16;

/// A link as the inner loop wants it.
template <int Lines>
struct alignas(16) Ready {
  const float* line;
  int first;  ///< Less `whole_bias_bits`.
  float low;
  float step;
  std::array<float, Lines> weights;
};

/// A thread holds `Held` cells of a run. A cell of `Lanes` slices is shared by threads that each take four.
template <int Lanes, int Held>
class Sums {
 public:
  static constexpr int slices = Lanes == 1 ? 1 : 4;
  static constexpr int spacing = 32 * slices / Lanes;
  static constexpr int run = Held * spacing;

  __device__ explicit Sums(int middle_cell) : from_middle_(float(first_cell() - middle_cell)) {}

  template <int Lines>
  __device__ void add(const Packed& packed, const Ready<Lines>& link) {
    const float width = fabsf(link.step);
    if (Lanes == 1 && width <= 1) return add_taps<2>(packed, link, 0);
    add_taps<3>(packed, link, 0);
    for (int tap = 3; Lanes == 1 && float(tap - 1) < width; ++tap) add_taps<1>(packed, link, tap);
  }

  template <int Axis>
  __device__ void store(const Sweep& sweep, const Place& start) const {
#pragma unroll
    for (int slice = 0; slice < slices; ++slice) {
      const auto place = [&](int i) {
        const int cell = first_cell() + i * spacing;
        return Axis == 1 ? int2{start[1] + cell, start[2] + first_slice() + slice} : int2{start[1], start[2] + cell};
      };
      add_to_output<Held>(sweep, start[0], place, [&](int i) {
        return sums_[i].of[slice] * (Axis == 1 ? 1 : sweep.length_at(sweep.to, start[0], place(i).x, place(i).y));
      });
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

  template <int Taps, int Lines>
  __device__ void add_taps(const Packed& packed, const Ready<Lines>& link, int first_tap) {
    unsigned starts[Held];
    float weights[Held][Taps];
#pragma unroll
    for (int i = 0; i < Held; ++i) {
      const float low = fmaf(from_middle_ + float(i * spacing), link.step, link.low);
      const float biased = __fadd_rd(low, whole_bias);
      const float fraction = low - (biased - whole_bias);
      // Unsigned, so that what starts before the line lands on the zeros at its end too.
      starts[i] = min(unsigned(__float_as_int(biased) + link.first), unsigned(packed.padding + packed.cells));
#pragma unroll
      for (int tap = 0; tap < Taps; ++tap)
        weights[i][tap] = tap_weight(first_tap + tap, fraction, fraction + fabsf(link.step));
    }
    const auto add_line = [&](const float* line, float gain) {
#pragma unroll
      for (int i = 0; i < Held; ++i) {
        const float* cells = line + first_slice() + (Index{starts[i]} + first_tap) * Lanes;
        Values integral{};
#pragma unroll
        for (int tap = 0; tap < Taps; ++tap) {
          // The threads of a deep cell load by themselves, and so save the cache a turn when they do not.
          const bool needed = Lanes == 1 || tap == 0 || weights[i][tap] > 0;
          multiply_add(Lanes == 1 ? integral : sums_[i], Lanes == 1 ? weights[i][tap] : weights[i][tap] * gain,
                       needed ? load(cells + tap * Lanes) : Values{});
        }
        if (Lanes == 1) multiply_add(sums_[i], gain, integral);
      }
    };
    add_line(link.line, link.weights[0]);
    if constexpr (Lines == 3) {
      // With no branch before the second line, its loads overlap those of the first.
      add_line(link.line + (link.weights[1] > 0 ? packed.pitch() : 0), link.weights[1]);
      if (link.weights[2] > 0) add_line(link.line + 2 * packed.pitch(), link.weights[2]);
    }
  }

  float from_middle_;
  Values sums_[Held]{};
};

/// A block is `blockDim.z` runs along the outer axis by `blockDim.y` along the middle one.
template <class Links, int Lanes, int Held>
__host__ __device__ Place tile_size(dim3 block) {
  constexpr int run = Sums<Lanes, Held>::run;
  return Links::axis == 1 ? Place{int(block.z), run, Lanes} : Place{int(block.z), int(block.y), run};
}

template <class Links, int Lanes, int Held>
__global__ __launch_bounds__(32 * warps, Lanes == 1 ? 2 : 1) void gather(const __grid_constant__ Sweep sweep) {
  constexpr bool shares = !std::is_empty_v<typename Links::Common>;
  __shared__ typename Links::Common commons[shares ? most_local_beams : 1];
  __shared__ Ready<Links::lines> lists[warps][32];
  const int lane = int(threadIdx.x);
  const int warp = int(threadIdx.z * blockDim.y + threadIdx.y);
  const int sources = sweep.from.size[0];
  const Place tile = tile_of_block(tile_size<Links, Lanes, Held>(blockDim));
  const Place anchor = middle_of_run<Links>(sweep, tile, Sums<Lanes, Held>::run);
  if constexpr (shares) {
    if (const int source = warp * 32 + lane; source < sources) commons[source] = Links::common(sweep, anchor, source);
    __syncthreads();
  }
  const Place run{tile[0] + int(threadIdx.z), tile[1] + int(threadIdx.y), tile[2]};
  if (run[0] >= sweep.to.size[0] || run[1] >= sweep.to.size[1]) return;

  const Links links(sweep, anchor, middle_of_run<Links>(sweep, run, Sums<Lanes, Held>::run));
  Sums<Lanes, Held> sums(anchor[Links::axis] - tile[Links::axis]);
  for (int first = 0; first < sources; first += 32 / Links::usual_count) {
    const int source = min(first + lane / Links::usual_count, sources - 1);
    const typename Links::Bundle bundle = links.bundle(sweep, source, commons[shares ? source : 0]);
    const int count = source == first + lane / Links::usual_count ? bundle.count : 0;
    for (int number = lane % Links::usual_count; __any_sync(all_lanes, number < count); number += Links::usual_count) {
      const Link<Links::lines> link = links.link(sweep, bundle, number);
      const int listed = list_for_warp(
          number < count && link.reaches(sweep.packed, sums.run),
          {sweep.packed.line(link.line), link.first - whole_bias_bits, link.low, link.step, link.weights}, lists[warp]);
#pragma unroll 1
      for (int i = 0; i < listed; ++i) sums.add(sweep.packed, Ready<Links::lines>(lists[warp][i]));
    }
  }
  sums.template store<Links::axis>(sweep, run);
}

template <class Links, int Lanes, int Held>
void launch_with(const Sweep& sweep, int middles, Queue& queue) {
  const dim3 block(32, middles, warps / middles);
  launch(queue, {tiles_of(sweep, tile_size<Links, Lanes, Held>(block)), block}, gather<Links, Lanes, Held>, sweep);
}

template <class Links>
void launch_upright(const Sweep& sweep, int middles, Queue& queue) {
  if (sweep.to.size[2] <= 64) return launch_with<Links, 1, 2>(sweep, middles, queue);
  launch_with<Links, 1, 4>(sweep, middles, queue);
}

}  // namespace

void gather_lines(const Sweep& sweep, Queue& queue) {
  if (sweep.kind == Kind::level) {
    if (sweep.packed.lanes > 1) return launch_with<LevelLinks, deep_lanes, 8>(sweep, 1, queue);
    return launch_with<LevelLinks, 1, 4>(sweep, 1, queue);
  }
  if (sweep.direction == Direction::forward) return launch_upright<ForwardLinks>(sweep, 8, queue);
  launch_upright<BackLinks>(sweep, 4, queue);
}

}  // namespace raymill::project::cuda
