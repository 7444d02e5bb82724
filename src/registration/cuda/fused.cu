// Frames that pad to a square of 64, 128, 256, 512, 1024 or 2048, with all that surrounds each axis's transform done in
// its registers.
#include <cuda_fp16.h>

#include <algorithm>

#include "device/cuda/chain.cuh"
#include "registration/cuda/line.cuh"
#include "registration/cuda/stages.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

/// On a multiprocessor. The longer lines need 168 registers a thread.
template <int Side>
constexpr int resident_blocks = Side < 256 ? 6 : 3;

template <class T>
struct alignas(8) Pair {
  T first;
  T second;
};

/// Windows pairs of columns and transforms them. They are stored in float16, as fractions of the frame's span.
template <int Side, bool AreCounts>
__global__ __launch_bounds__(Line<Side>::block_threads,
                             resident_blocks<Side>) void forward_down(Stage stage, const Complex* twiddles) {
  using L = Line<Side>;
  take_turn();
  __shared__ float along_y[Side];
  const int frame = int(blockIdx.y);
  const L line(int(threadIdx.x) % L::in_block, int(threadIdx.x) / L::in_block);
  const int x = 2 * int(blockIdx.x * L::in_block + threadIdx.x % L::in_block);
  const int source_x = x < stage.setup.columns ? x : 0;
  float2 pixels[L::held];
#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    pixels[j] = stage.pixels.pair<AreCounts>(frame, min(line.t + L::team * j, stage.setup.rows - 1), source_x);
  }
  const Aim aim = stage.aim(frame);
  const Level level = stage.level(frame);
  const float mean = level.mean();
  const Window across = aim.along_x(stage.setup);
  const float2 along_x{across(x), across(x + 1)};
  for (int y = int(threadIdx.x); y < Side; y += L::block_threads)
    along_y[y] = aim.along_y(stage.setup)(y) / level.span();
  __syncthreads();

  Complex v[L::held];
#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    const int y = line.t + L::team * j;
    const float2 weight = stage.masked({along_x.x * along_y[y], along_x.y * along_y[y]}, y, x);
    v[j] = {(pixels[j].x - mean) * weight.x, (pixels[j].y - mean) * weight.y};
  }
  line.template transform<-1>(v, twiddles);

#pragma unroll
  for (int j = L::held / 2; j < L::held; ++j) line.own[Side - line.t - L::team * j] = v[j];
  if (line.t == 0) line.own[0] = v[0];
  __syncthreads();
  auto* out = reinterpret_cast<Pair<__half2>*>(static_cast<__half2*>(stage.halfway) + stage.start_of(frame) + x);
#pragma unroll
  for (int j = 0; j < L::held / 2; ++j) {
    const int ky = line.t + L::team * j;
    const Complex first = untangled(v[j], line.own[ky], false);
    const Complex second = untangled(v[j], line.own[ky], true);
    out[ky * (Side / 2)] = {__floats2half2_rn(first.re, first.im), __floats2half2_rn(second.re, second.im)};
  }
}

/// The threads of a line that add up their corners together.
template <int Side>
constexpr int corner_lanes = std::min(Line<Side>::team, 32);

/// The power and the aligned cross-spectrum of the block's rows lie in shared memory. A thread takes one row of a ring.
template <int Side, bool KnowsShift>
__device__ void sum_rings(const Stage& stage, const Line<Side>& line, const Aim& aim, const float2* corners,
                          const std::uint16_t* __restrict__ ring_starts) {
  using L = Line<Side>;
  const int own = int(threadIdx.x) % L::in_block;
  const int rings = stage.setup.rings;
  const int ky = int(blockIdx.x) * L::in_block + own;
  const Complex* row = line.all + own * L::pitch;
  const float turn_y = phasor(float(ky) * aim.shift.y / Side).re;
  for (int first = 0; first < rings; first += L::team) {
    const int ring = min(first + int(threadIdx.x) / L::in_block, rings - 1);
    RingSums sums;
    const int end = ring_starts[(ring + 1) * (Side / 2) + ky];
    for (int kx = ring_starts[ring * (Side / 2) + ky]; kx < end; ++kx) {
      const Complex both = row[kx] + row[Side - kx];
      sums.power += both.re;
      sums.aligned += both.im;
      if (KnowsShift) sums.turned += (kx > 0 ? 2 : 1) * turn_y * phasor(float(kx) * aim.shift.x / Side).re;
    }
    sums.power = warp_total<L::in_block>(sums.power);
    if (KnowsShift) sums.aligned = warp_total<L::in_block>(sums.aligned);
    if (KnowsShift) sums.turned = warp_total<L::in_block>(sums.turned);
    if (first == Side / 8) {
      for (int at = own; ring == first && at < L::block_threads / corner_lanes<Side>; at += L::in_block) {
        sums.real += corners[at].x;
        sums.squares += corners[at].y;
      }
      sums.real = warp_total<L::in_block>(sums.real);
      sums.squares = warp_total<L::in_block>(sums.squares);
    }
    if (own == 0) stage.ring_sums[(blockIdx.y * gridDim.x + blockIdx.x) * rings + ring] = sums;
  }
}

/// Transforms rows, multiplies them with the base's, and sums their rings.
template <int Side, bool KnowsShift>
__global__ __launch_bounds__(Line<Side>::block_threads,
                             resident_blocks<Side>) void forward_across(Stage stage, const Complex* twiddles,
                                                                        const std::uint16_t* ring_starts) {
  using L = Line<Side>;
  take_turn();
  __shared__ float2 corners[L::block_threads / corner_lanes<Side>];
  const int frame = int(blockIdx.y);
  const int row = int(threadIdx.x) / L::team;
  const L line(row, int(threadIdx.x) % L::team);
  const int ky = int(blockIdx.x) * L::in_block + row;
  const __half2* in = static_cast<const __half2*>(stage.halfway) + stage.start_of(frame) + ky * Side + line.t;
  Complex v[L::held];
#pragma unroll
  for (int j = 0; j < L::held; ++j) v[j] = {__low2float(in[L::team * j]), __high2float(in[L::team * j])};
  const float span = stage.level(frame).span();
  const Aim aim = stage.aim(frame);
  line.template transform<-1>(v, twiddles);

  const auto* base = reinterpret_cast<const float2*>(stage.base) + (aim.level * (Side / 2) + ky) * Side;
  float2 corner{};
#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    const int kx = line.t + L::team * j;
    const int frequency = j < L::held / 2 ? kx : kx - Side;
    const float2 of_base = __ldg(base + kx);
    const Complex value = v[j] * span;
    const Complex cross = value * Complex{of_base.x, of_base.y};
    stage.keep_cross(frame, ky * Side + kx, cross);
    if (ky * ky + frequency * frequency >= Side * Side / 4) {
      corner = {corner.x + cross.re, corner.y + cross.re * cross.re};
    }
    const float turns = (float(ky) * aim.shift.y + float(frequency) * aim.shift.x) / Side;
    line.own[kx] = {power_of(value), KnowsShift ? (cross * phasor(turns)).re : 0};
  }
  corner = {warp_total<corner_lanes<Side>>(corner.x), warp_total<corner_lanes<Side>>(corner.y)};
  if (line.t % corner_lanes<Side> == 0) corners[threadIdx.x / corner_lanes<Side>] = corner;
  if (line.t == 0) line.own[Side] = {};  // The mirror of kx = 0.
  __syncthreads();
  sum_rings<Side, KnowsShift>(stage, line, aim, corners, ring_starts);
}

template <int Side>
__global__ __launch_bounds__(Line<Side>::block_threads,
                             resident_blocks<Side>) void inverse_across(Stage stage, const Complex* twiddles) {
  using L = Line<Side>;
  take_turn();
  const int frame = int(blockIdx.y);
  const L line(int(threadIdx.x) / L::team, int(threadIdx.x) % L::team);
  const int first = int(blockIdx.x * L::in_block + threadIdx.x / L::team) * Side + line.t;
  const float* weights = stage.weights_of(frame);
  const float pattern = weights[stage.setup.rings + 1];
  Complex v[L::held];
#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    const int bin = first + L::team * j;
    v[j] = stage.weighted(stage.cross[stage.start_of(frame) + bin], bin, __ldg(stage.ring_of + bin), weights, pattern);
  }
  line.template transform<1>(v, twiddles);
  Packed* out = static_cast<Packed*>(stage.halfway) + stage.start_of(frame) + first;
#pragma unroll
  for (int j = 0; j < L::held; ++j) out[L::team * j] = packed(v[j]);
}

template <int Side>
__global__ __launch_bounds__(Line<Side>::block_threads,
                             resident_blocks<Side>) void inverse_down(Stage stage, const Complex* twiddles) {
  using L = Line<Side>;
  take_turn();
  const int frame = int(blockIdx.y);
  const L line(int(threadIdx.x) % L::in_block, int(threadIdx.x) / L::in_block);
  const int x = 2 * int(blockIdx.x * L::in_block + threadIdx.x % L::in_block);
  const auto* in =
      reinterpret_cast<const Pair<Packed>*>(static_cast<Packed*>(stage.halfway) + stage.start_of(frame) + x);
  Complex v[L::held];
#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    const bool mirrored = j >= L::held / 2;
    const int ky = mirrored ? Side - line.t - L::team * j : line.t + L::team * j;
    const Pair<Packed> pair = in[min(ky, Side / 2 - 1) * (Side / 2)];
    v[j] = ky == Side / 2 ? Complex{} : tangled(unpacked(pair.first), unpacked(pair.second), mirrored);
  }
  line.template transform<1>(v, twiddles);

  Setup setup = stage.setup;
  setup.height = setup.width = Side;  // Known to the compiler.
  Highest highest;
#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    highest.add(setup, line.t + L::team * j, x, v[j].re);
    highest.add(setup, line.t + L::team * j, x + 1, v[j].im);
  }
  highest = block_total(highest);
  if (threadIdx.x == 0) stage.highest[frame * gridDim.x + blockIdx.x] = highest;
}

/// For each ring and ky, the first kx that lies in that ring or beyond.
template <int Side>
std::vector<std::uint16_t> ring_starts_of(const Plan& plan) {
  std::vector<std::uint16_t> starts((plan.setup.rings + 1) * (Side / 2));
  for (int ky = 0; ky < Side / 2; ++ky) {
    int kx = ky == 0 ? 1 : 0;
    for (int ring = 0; ring <= plan.setup.rings; ++ring) {
      while (plan.ring_of[ky * Side + kx] < ring) ++kx;
      starts[ring * (Side / 2) + ky] = std::uint16_t(kx);
    }
  }
  return starts;
}

template <int Side>
class FusedTransforms final : public Transforms {
 public:
  FusedTransforms(const Plan& plan, Layout& layout)
      : twiddles_(layout.table(Line<Side>::twiddle_table())), ring_starts_(layout.table(ring_starts_of<Side>(plan))) {}

  [[nodiscard]] int parts() const override { return Side / 2 / Line<Side>::in_block; }

  void forward(const Stage& stage, Workspace& workspace) const override {
    launch_chained(workspace.queue(), shape_for(stage),
                   stage.pixels.are_counts ? forward_down<Side, true> : forward_down<Side, false>, stage,
                   workspace[twiddles_]);
    launch_chained(workspace.queue(), shape_for(stage),
                   stage.knows_shift ? forward_across<Side, true> : forward_across<Side, false>, stage,
                   workspace[twiddles_], workspace[ring_starts_]);
  }

  void inverse(const Stage& stage, Workspace& workspace) const override {
    launch_chained(workspace.queue(), shape_for(stage), inverse_across<Side>, stage, workspace[twiddles_]);
    launch_chained(workspace.queue(), shape_for(stage), inverse_down<Side>, stage, workspace[twiddles_]);
  }

 private:
  static ChainedShape shape_for(const Stage& stage) {
    return {dim3(stage.parts, stage.frames), dim3(Line<Side>::block_threads)};
  }

  Slot<const Complex> twiddles_;
  Slot<const std::uint16_t> ring_starts_;
};

}  // namespace

std::unique_ptr<Transforms> fused_transforms(const Plan& plan, Layout& layout) {
  switch (plan.setup.height == plan.setup.width ? plan.setup.width : 0) {
    case 64:
      return std::make_unique<FusedTransforms<64>>(plan, layout);
    case 128:
      return std::make_unique<FusedTransforms<128>>(plan, layout);
    case 256:
      return std::make_unique<FusedTransforms<256>>(plan, layout);
    case 512:
      return std::make_unique<FusedTransforms<512>>(plan, layout);
    case 1024:
      return std::make_unique<FusedTransforms<1024>>(plan, layout);
    case 2048:
      return std::make_unique<FusedTransforms<2048>>(plan, layout);
    default:
      return nullptr;
  }
}

}  // namespace raymill::cuda
