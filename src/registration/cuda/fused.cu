// Frames of up to 256 x 256, with all that surrounds each axis's transform done in its registers.
// Sixteen threads share a transform; before and after it, thread t holds the values t + 16 j.
#include <cuda_fp16.h>

#include "device/cuda/chain.cuh"
#include "registration/cuda/stages.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

constexpr int side = fused_side;
constexpr int half_side = side / 2;
constexpr int radix = 16;
constexpr int line_pitch = radix * (radix + 1) + 1;  // Odd both ways, against bank conflicts.

template <int Sign>
__device__ void transform4(Complex& a, Complex& b, Complex& c, Complex& d) {
  const Complex even_sum = a + c;
  const Complex even_difference = a - c;
  const Complex odd_sum = b + d;
  const Complex odd_difference = b - d;
  const Complex turned{-Sign * odd_difference.im, Sign * odd_difference.re};
  a = even_sum + odd_sum;
  b = even_difference + turned;
  c = even_sum - odd_sum;
  d = even_difference - turned;
}

template <int Sign>
__device__ void transform16(Complex (&v)[radix]) {
  constexpr float cosines[] = {1,  0.92387953F, 0.70710678F, 0.38268343F, 0, -0.38268343F, -0.70710678F, -0.92387953F,
                               -1, -0.92387953F};
  Complex result[radix];
#pragma unroll
  for (int i = 0; i < 4; ++i) transform4<Sign>(v[i], v[i + 4], v[i + 8], v[i + 12]);
#pragma unroll
  for (int k = 0; k < 4; ++k) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int n = i * k;
      const Complex value = v[i + 4 * k];
      result[k + 4 * i] = n == 0   ? value
                          : n == 4 ? Complex{-Sign * value.im, Sign * value.re}
                                   : value * Complex{cosines[n], Sign * cosines[n < 4 ? 4 - n : n - 4]};
    }
    transform4<Sign>(result[k], result[k + 4], result[k + 8], result[k + 12]);
  }
#pragma unroll
  for (int i = 0; i < radix; ++i) v[i] = result[i];
}

/// One of a block's sixteen transforms, as one of its threads sees it.
struct Line {
  __device__ Line(int number, int t) : t(t) {
    __shared__ float2 lines[radix * line_pitch];
    all = reinterpret_cast<Complex*>(lines);
    own = all + number * line_pitch;
  }

  /// Leaves the block's shared memory free for other use. `twiddles[16 k + t]` is exp(2 pi i k t / 256).
  template <int Sign>
  __device__ void transform(Complex (&v)[radix], const Complex* __restrict__ twiddles) const {
    transform16<Sign>(v);
#pragma unroll
    for (int k = 0; k < radix; ++k) {
      const Complex twiddle = twiddles[radix * k + t];
      own[k * (radix + 1) + t] = k == 0 ? v[k] : v[k] * Complex{twiddle.re, Sign * twiddle.im};
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < radix; ++i) v[i] = own[t * (radix + 1) + i];
    __syncthreads();
    transform16<Sign>(v);
  }

  int t;
  Complex* all;
  Complex* own;
};

template <class T>
struct alignas(8) Pair {
  T first;
  T second;
};

/// Windows 32 columns and transforms them. They are stored in float16, as fractions of the frame's span.
template <bool AreCounts>
__global__ __launch_bounds__(tile_threads, 3) void forward_down(Stage stage, const Complex* twiddles) {
  take_turn();
  __shared__ float along_y[side];
  const int frame = int(blockIdx.y);
  const Line line(int(threadIdx.x) % radix, int(threadIdx.x) / radix);
  const int x = 2 * int(blockIdx.x * radix + threadIdx.x % radix);
  const int source_x = x < stage.setup.columns ? x : 0;
  float2 pixels[radix];
#pragma unroll
  for (int j = 0; j < radix; ++j) {
    pixels[j] = stage.pixels.pair<AreCounts>(frame, min(line.t + radix * j, stage.setup.rows - 1), source_x);
  }
  const Aim aim = stage.aim(frame);
  const Level level = stage.level(frame);
  const float mean = level.mean();
  const Window across = aim.along_x(stage.setup);
  const float2 along_x{across(x), across(x + 1)};
  along_y[threadIdx.x] = aim.along_y(stage.setup)(int(threadIdx.x)) / level.span();
  __syncthreads();

  Complex v[radix];
#pragma unroll
  for (int j = 0; j < radix; ++j) {
    const int y = line.t + radix * j;
    const float2 weight = stage.masked({along_x.x * along_y[y], along_x.y * along_y[y]}, y, x);
    v[j] = {(pixels[j].x - mean) * weight.x, (pixels[j].y - mean) * weight.y};
  }
  line.transform<-1>(v, twiddles);

#pragma unroll
  for (int j = radix / 2; j < radix; ++j) line.own[side - line.t - radix * j] = v[j];
  if (line.t == 0) line.own[0] = v[0];
  __syncthreads();
  auto* out = reinterpret_cast<Pair<__half2>*>(static_cast<__half2*>(stage.halfway) + stage.start_of(frame) + x);
#pragma unroll
  for (int j = 0; j < radix / 2; ++j) {
    const int ky = line.t + radix * j;
    const Complex first = untangled(v[j], line.own[ky], false);
    const Complex second = untangled(v[j], line.own[ky], true);
    out[ky * half_side] = {__floats2half2_rn(first.re, first.im), __floats2half2_rn(second.re, second.im)};
  }
}

/// The power and the aligned cross-spectrum of the block's rows lie in shared memory. Sixteen threads take a ring.
template <bool KnowsShift>
__device__ void sum_rings(const Stage& stage, const Line& line, const Aim& aim, const float2* corners,
                          const std::uint8_t* __restrict__ ring_starts) {
  const int rings = stage.setup.rings;
  const int ky = int(blockIdx.x) * radix + line.t;
  const Complex* row = line.all + line.t * line_pitch;
  const float turn_y = phasor(float(ky) * aim.shift.y / side).re;
  for (int first = 0; first < rings; first += radix) {
    const int ring = min(first + int(threadIdx.x) / radix, rings - 1);
    RingSums sums;
    const int end = ring_starts[(ring + 1) * half_side + ky];
    for (int kx = ring_starts[ring * half_side + ky]; kx < end; ++kx) {
      const Complex both = row[kx] + row[side - kx];
      sums.power += both.re;
      sums.aligned += both.im;
      if (KnowsShift) sums.turned += (kx > 0 ? 2 : 1) * turn_y * phasor(float(kx) * aim.shift.x / side).re;
    }
    sums.power = warp_total<radix>(sums.power);
    if (KnowsShift) sums.aligned = warp_total<radix>(sums.aligned);
    if (KnowsShift) sums.turned = warp_total<radix>(sums.turned);
    if (first == half_side / 4) {
      sums.real = warp_total<radix>(ring == first ? corners[line.t].x : 0);
      sums.squares = warp_total<radix>(ring == first ? corners[line.t].y : 0);
    }
    if (line.t == 0) stage.ring_sums[(blockIdx.y * frame_tiles + blockIdx.x) * rings + ring] = sums;
  }
}

/// Transforms 16 rows, multiplies them with the base's, and sums their rings.
template <bool KnowsShift>
__global__ __launch_bounds__(tile_threads, 3) void forward_across(Stage stage, const Complex* twiddles,
                                                                  const std::uint8_t* ring_starts) {
  take_turn();
  __shared__ float2 corners[radix];
  const int frame = int(blockIdx.y);
  const int row = int(threadIdx.x) / radix;
  const Line line(row, int(threadIdx.x) % radix);
  const int ky = int(blockIdx.x) * radix + row;
  const __half2* in = static_cast<const __half2*>(stage.halfway) + stage.start_of(frame) + ky * side + line.t;
  Complex v[radix];
#pragma unroll
  for (int j = 0; j < radix; ++j) v[j] = {__low2float(in[radix * j]), __high2float(in[radix * j])};
  const float span = stage.level(frame).span();
  const Aim aim = stage.aim(frame);
  line.transform<-1>(v, twiddles);

  const auto* base = reinterpret_cast<const float2*>(stage.base) + (aim.level * half_side + ky) * side;
  float2 corner{};
#pragma unroll
  for (int j = 0; j < radix; ++j) {
    const int kx = line.t + radix * j;
    const int frequency = j < radix / 2 ? kx : kx - side;
    const float2 of_base = __ldg(base + kx);
    const Complex value = v[j] * span;
    const Complex cross = value * Complex{of_base.x, of_base.y};
    stage.keep_cross(frame, ky * side + kx, cross);
    if (ky * ky + frequency * frequency >= half_side * half_side) {
      corner = {corner.x + cross.re, corner.y + cross.re * cross.re};
    }
    const float turns = (float(ky) * aim.shift.y + float(frequency) * aim.shift.x) / side;
    line.own[kx] = {power_of(value), KnowsShift ? (cross * phasor(turns)).re : 0};
  }
  corner = {warp_total<radix>(corner.x), warp_total<radix>(corner.y)};
  if (line.t == 0) {
    corners[row] = corner;
    line.own[side] = {};  // The mirror of kx = 0.
  }
  __syncthreads();
  sum_rings<KnowsShift>(stage, line, aim, corners, ring_starts);
}

__global__ __launch_bounds__(tile_threads, 3) void inverse_across(Stage stage, const Complex* twiddles) {
  take_turn();
  const int frame = int(blockIdx.y);
  const Line line(int(threadIdx.x) / radix, int(threadIdx.x) % radix);
  const int first = int(blockIdx.x * radix + threadIdx.x / radix) * side + line.t;
  const float* weights = stage.weights_of(frame);
  const float pattern = weights[stage.setup.rings + 1];
  Complex v[radix];
#pragma unroll
  for (int j = 0; j < radix; ++j) {
    const int bin = first + radix * j;
    v[j] = stage.weighted(stage.cross[stage.start_of(frame) + bin], bin, __ldg(stage.ring_of + bin), weights, pattern);
  }
  line.transform<1>(v, twiddles);
  Packed* out = static_cast<Packed*>(stage.halfway) + stage.start_of(frame) + first;
#pragma unroll
  for (int j = 0; j < radix; ++j) out[radix * j] = packed(v[j]);
}

__global__ __launch_bounds__(tile_threads, 3) void inverse_down(Stage stage, const Complex* twiddles) {
  take_turn();
  const int frame = int(blockIdx.y);
  const Line line(int(threadIdx.x) % radix, int(threadIdx.x) / radix);
  const int x = 2 * int(blockIdx.x * radix + threadIdx.x % radix);
  const auto* in =
      reinterpret_cast<const Pair<Packed>*>(static_cast<Packed*>(stage.halfway) + stage.start_of(frame) + x);
  Complex v[radix];
#pragma unroll
  for (int j = 0; j < radix; ++j) {
    const bool mirrored = j >= radix / 2;
    const int ky = mirrored ? side - line.t - radix * j : line.t + radix * j;
    const Pair<Packed> pair = in[min(ky, half_side - 1) * half_side];
    v[j] = ky == half_side ? Complex{} : tangled(unpacked(pair.first), unpacked(pair.second), mirrored);
  }
  line.transform<1>(v, twiddles);

  Setup setup = stage.setup;
  setup.height = setup.width = side;  // Known to the compiler.
  Highest highest;
#pragma unroll
  for (int j = 0; j < radix; ++j) {
    highest.add(setup, line.t + radix * j, x, v[j].re);
    highest.add(setup, line.t + radix * j, x + 1, v[j].im);
  }
  highest = block_total(highest);
  if (threadIdx.x == 0) stage.highest[frame * frame_tiles + blockIdx.x] = highest;
}

std::vector<Complex> twiddle_table() {
  std::vector<Complex> table(side);
  for (int i = 0; i < side; ++i) table[i] = phasor(float(i / radix * (i % radix)) / side);
  return table;
}

/// For each ring and ky, the first kx that lies in that ring or beyond.
std::vector<std::uint8_t> ring_starts_of(const Plan& plan) {
  std::vector<std::uint8_t> starts((plan.setup.rings + 1) * half_side);
  for (int ky = 0; ky < half_side; ++ky) {
    int kx = ky == 0 ? 1 : 0;
    for (int ring = 0; ring <= plan.setup.rings; ++ring) {
      while (plan.ring_of[ky * side + kx] < ring) ++kx;
      starts[ring * half_side + ky] = std::uint8_t(kx);
    }
  }
  return starts;
}

class FusedTransforms final : public Transforms {
 public:
  FusedTransforms(const Plan& plan, Layout& layout)
      : twiddles_(layout.table(twiddle_table())), ring_starts_(layout.table(ring_starts_of(plan))) {}

  void forward(const Stage& stage, Workspace& workspace) const override {
    launch_chained(workspace.queue(), shape_for(stage),
                   stage.pixels.are_counts ? forward_down<true> : forward_down<false>, stage, workspace[twiddles_]);
    launch_chained(workspace.queue(), shape_for(stage),
                   stage.knows_shift ? forward_across<true> : forward_across<false>, stage, workspace[twiddles_],
                   workspace[ring_starts_]);
  }

  void inverse(const Stage& stage, Workspace& workspace) const override {
    launch_chained(workspace.queue(), shape_for(stage), inverse_across, stage, workspace[twiddles_]);
    launch_chained(workspace.queue(), shape_for(stage), inverse_down, stage, workspace[twiddles_]);
  }

 private:
  static ChainedShape shape_for(const Stage& stage) { return {dim3(frame_tiles, stage.frames), dim3(tile_threads)}; }

  Slot<const Complex> twiddles_;
  Slot<const std::uint8_t> ring_starts_;
};

}  // namespace

std::unique_ptr<Transforms> fused_transforms(const Plan& plan, Layout& layout) {
  return std::make_unique<FusedTransforms>(plan, layout);
}

}  // namespace raymill::cuda
