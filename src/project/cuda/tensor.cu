// Level sweeps as matrix products. Eight cells of a run meet at most four groups of four cells in a line, so their
// update is (16 slices x 16 cells) of input times (16 x 8) weights that are made in registers.
//
// Sixteen packed bytes hold two slices of such a group, in the order of a lane's part of the operand.
#include "device/cuda/half_scale.cuh"
#include "device/cuda/tensor_cores.cuh"
#include "project/cuda/launches.cuh"
#include "project/links.hpp"

namespace raymill::project::cuda {
namespace {

constexpr int warps = 8;
constexpr int octets = 4;  // To a run.
constexpr int run = 8 * octets;

/// With the peak just under 2^14, float16 keeps most of its range for what lies below.
__device__ float scale_of(unsigned peak) { return scale_under(14, peak); }

/// The last group of a line is all zeros.
__host__ __device__ int groups_in(const Packed& packed) { return packed.pitch() / 4; }

__device__ uint4* line_of(const Packed& packed, int line) {
  return reinterpret_cast<uint4*>(packed.data) + Index{line} * groups_in(packed) * (packed.lanes / 2);
}

/// The eight lanes that load together take two pairs of slices from four groups, and find them in different banks.
__device__ unsigned place_in_line(int groups, unsigned group, unsigned pair) {
  return (pair / 2 * groups + group) * 2 + pair % 2;
}

struct alignas(16) Ready {
  const uint4* line;
  int first_group;  ///< Less `whole_bias_bits`.
  float low;        ///< From the start of that group.
  float step;
  float per_width;
};

template <int Products>
using Sums = float[octets][Products][4];

template <Generation G, int Products>
__device__ void add_link(const Ready link, int groups, Sums<Products>& sums) {
  const int cell = int(threadIdx.x) / 4;  // Of an octet, and also this lane's pair of slices.
  const int group = int(threadIdx.x) % 4;
  const float lowest = 0.25F * fmaf(7, fminf(link.step, 0), link.low);
  const float from_edge = float(4 * group) - fmaf(float(cell), link.step, link.low);
  uint4 values[octets][Products];
  uint2 weights[octets];
#pragma unroll
  for (int octet = 0; octet < octets; ++octet) {
    const float biased = __fadd_rd(fmaf(float(2 * octet), link.step, lowest), whole_bias);
    // Unsigned, so that what lies before the line lands on the zeros at its end too.
    const unsigned own = min(unsigned(__float_as_int(biased) + link.first_group + group), unsigned(groups - 1));
    const uint4* from = link.line + place_in_line(groups, own, cell);
#pragma unroll
    for (int product = 0; product < Products; ++product) values[octet][product] = __ldg(from + product * 8 * groups);

    const float start = fmaf(biased - whole_bias, 4, fmaf(float(-8 * octet), link.step, from_edge)) * link.per_width;
    const auto share = [&](float index) {
      return saturated(fmaf(index + 1, link.per_width, start)) - saturated(fmaf(index, link.per_width, start));
    };
    weights[octet] = {bits_of(__floats2half2_rn(share(0), share(1))), bits_of(__floats2half2_rn(share(2), share(3)))};
  }
#pragma unroll
  for (int octet = 0; octet < octets; ++octet) {
#pragma unroll
    for (int product = 0; product < Products; ++product)
      multiply_add<G>(sums[octet][product], values[octet][product], weights[octet].x, weights[octet].y);
  }
}

template <int Products>
__device__ void store_sums(const Sweep& sweep, const unsigned* peaks, const Place& start, float gain,
                           const Sums<Products>& sums) {
#pragma unroll
  for (int i = 0; i < 2 * Products; ++i) {
    const int slice = start[2] + i / 2 * 16 + int(threadIdx.x) / 4 * 2 + i % 2;
    if (slice >= sweep.to.size[2]) continue;
    const float unscale = inverse(scale_of(peaks[slice]));
    add_to_output<2 * octets>(
        sweep, start[0], [&](int j) { return int2{start[1] + j / 2 * 8 + int(threadIdx.x) % 4 * 2 + j % 2, slice}; },
        [&](int j) { return sums[j / 2][i / 2][i % 2 * 2 + j % 2] * gain * unscale; });
  }
}

template <Generation G, int Products>
__device__ void gather_run(const Sweep& sweep, const unsigned* peaks, const Place& start, Ready* list) {
  const int sources = sweep.from.size[0];
  const int groups = groups_in(sweep.packed);
  Sums<Products> sums = {};
  for (int first = 0; first < sources; first += 32) {
    const int source = first + int(threadIdx.x);
    const Link link = link_of(sweep, start, min(source, sources - 1));  // So short a run can count from its first cell.
    const int cell = link.first - Packed::padding;
    const int listed = list_for_warp(source < sources && link.reaches(sweep.packed, 2 * run),
                                     {line_of(sweep.packed, link.line), (cell >> 2) - whole_bias_bits,
                                      link.low + float(cell & 3), link.step, inverse(fabsf(link.step))},
                                     list);
#pragma unroll 1
    for (int i = 0; i < listed; ++i) add_link<G, Products>(list[i], groups, sums);
  }
  // The weights above make means. What turns those into weighted integrals is the same for every link of a run.
  const Link any = link_of(sweep, start, 0);
  store_sums<Products>(sweep, peaks, start, any.weight * fabsf(any.step), sums);
}

template <Generation G, int Products>
__global__ __launch_bounds__(32 * warps, 2) void gather(const __grid_constant__ Sweep sweep, const unsigned* peaks) {
  __shared__ Ready lists[warps][32];
  Place start = tile_of_block({warps, run, 16 * Products});
  start[0] += int(threadIdx.y);
  if constexpr (compiled_for(G)) {
    if (start[0] < sweep.to.size[0]) gather_run<G, Products>(sweep, peaks, start, lists[threadIdx.y]);
  } else {
    __trap();
  }
}

template <Generation G>
auto kernel_for(int lanes) {
  return lanes == 16 ? gather<G, 1> : lanes == 32 ? gather<G, 2> : gather<G, 4>;
}

}  // namespace

void pack_halves(const Sweep& sweep, const unsigned* peaks, Queue& queue) {
  const Packed packed = sweep.packed;
  const int sources = sweep.from.size[0];
  const int slices = sweep.from.size[2];
  const int pairs = packed.lanes / 2;
  in_cubes(queue, {sources, groups_in(packed), int(round_up(slices, packed.lanes) / 2)},
           [=] __device__(int outer, int group, int pair) {
             const auto two_cells = [&](int slice, int cell) {
               const float scale = scale_of(peaks[min(slice, slices - 1)]);
               return bits_of(__floats2half2_rn(sweep.input(outer, cell, slice) * scale,
                                                sweep.input(outer, cell + 1, slice) * scale));
             };
             line_of(packed, pair / pairs * sources + outer)[place_in_line(groups_in(packed), group, pair % pairs)] = {
                 two_cells(2 * pair, 4 * group), two_cells(2 * pair + 1, 4 * group), two_cells(2 * pair, 4 * group + 2),
                 two_cells(2 * pair + 1, 4 * group + 2)};
           });
}

void gather_halves(const Sweep& sweep, const unsigned* peaks, Generation generation, Queue& queue) {
  using enum Generation;
  const int lanes = sweep.packed.lanes;
  launch(queue, {tiles_of(sweep, {warps, run, lanes}), dim3(32, warps)},
         generation == turing ? kernel_for<turing>(lanes) : kernel_for<ampere>(lanes), sweep, peaks);
}

}  // namespace raymill::project::cuda
