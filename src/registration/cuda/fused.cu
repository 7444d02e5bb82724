// Frames that pad to a square of 256, 512 or 1024, with all that surrounds each axis's transform done in
// its registers.
#include <bit>

#include "device/cuda/chain.cuh"
#include "registration/cuda/line.cuh"
#include "registration/cuda/steps.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

/// On a multiprocessor. The longer lines need 168 registers a thread.
constexpr int resident_blocks = 3;

/// With sides that the compiler knows.
template <int Side>
__device__ Setup square(Setup setup) {
  setup.height = setup.width = Side;
  return setup;
}

/// Windows pairs of columns and transforms them. They are stored in float16, as fractions of the frame's span.
template <int Side, bool AreCounts>
__global__ __launch_bounds__(Line<Side>::block_threads, resident_blocks) void forward_down(Stage stage,
                                                                                           const Complex* twiddles) {
  using L = Line<Side>;
  take_turn();
  __shared__ float along_y[Side];
  const int frame = int(blockIdx.y);
  const L line(int(threadIdx.x) % L::in_block, int(threadIdx.x) / L::in_block);
  const int x = 2 * int(blockIdx.x * L::in_block + threadIdx.x % L::in_block);
  const auto y_of = [&](int j) { return line.t + L::team * j; };
  float2 v[L::held];
  stage.load_pairs<AreCounts>(v, frame, y_of, x);
  const Aim aim = stage.aim(frame);
  const Level level = stage.level(frame);
  for (int y = int(threadIdx.x); y < Side; y += L::block_threads) along_y[y] = aim.along_y(stage.setup)(y);
  __syncthreads();

  window_pairs(v, stage, aim, level, y_of, x, [&](int y) { return along_y[y]; });
  line.template transform<-1>(v, twiddles);

#pragma unroll
  for (int j = L::held / 2; j < L::held; ++j) line.own[Side - line.t - L::team * j] = v[j];
  if (line.t == 0) line.own[0] = v[0];
  __syncthreads();
  auto* out = reinterpret_cast<Pair<Halves>*>(static_cast<Halves*>(stage.halfway) + stage.start_of(frame) + x);
#pragma unroll
  for (int j = 0; j < L::held / 2; ++j) {
    out[y_of(j) * (Side / 2)] = column_spectra(v[j], line.own[y_of(j)]);
  }
}

/// Transforms rows, multiplies them with the base's, and sums their rings.
template <int Side, bool KnowsShift>
__global__ __launch_bounds__(Line<Side>::block_threads, resident_blocks) void forward_across(Stage stage,
                                                                                             const Complex* twiddles) {
  using L = Line<Side>;
  take_turn();
  const int frame = int(blockIdx.y);
  const int row = int(threadIdx.x) / L::team;
  const L line(row, int(threadIdx.x) % L::team);
  const int ky = int(blockIdx.x) * L::in_block + row;
  const Halves* in = static_cast<const Halves*>(stage.halfway) + stage.start_of(frame) + ky * Side + line.t;
  float2 v[L::held];
#pragma unroll
  for (int j = 0; j < L::held; ++j) v[j] = widened(in[L::team * j]);
  const Setup setup = square<Side>(stage.setup);
  RowCrosser<KnowsShift> crosser(stage, setup, frame, ky);
  line.template transform<-1>(v, twiddles);

#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    const int kx = line.t + L::team * j;
    line.own[kx] = crosser.cross(kx, j < L::held / 2 ? kx : kx - Side, v[j], crosser.base_at(kx));
  }
  crosser.sum_rings(int(blockIdx.x), std::countr_zero(unsigned{L::in_block}),
                    [&](int number, int kx) { return line.all[number * L::pitch + kx]; });
}

template <int Side>
__global__ __launch_bounds__(Line<Side>::block_threads, resident_blocks) void inverse_across(Stage stage,
                                                                                             const Complex* twiddles) {
  using L = Line<Side>;
  take_turn();
  const int frame = int(blockIdx.y);
  const L line(int(threadIdx.x) / L::team, int(threadIdx.x) % L::team);
  const int first = int(blockIdx.x * L::in_block + threadIdx.x / L::team) * Side + line.t;
  float2 v[L::held];
  stage.load_weighted(v, frame, first, [](int j) { return L::team * j; });
  line.template transform<1>(v, twiddles);
  Packed* out = static_cast<Packed*>(stage.halfway) + stage.start_of(frame) + first;
#pragma unroll
  for (int j = 0; j < L::held; ++j) out[L::team * j] = packed(as_complex(v[j]));
}

template <int Side>
__global__ __launch_bounds__(Line<Side>::block_threads, resident_blocks) void inverse_down(Stage stage,
                                                                                           const Complex* twiddles) {
  using L = Line<Side>;
  take_turn();
  const int frame = int(blockIdx.y);
  const L line(int(threadIdx.x) % L::in_block, int(threadIdx.x) / L::in_block);
  const int x = 2 * int(blockIdx.x * L::in_block + threadIdx.x % L::in_block);
  const auto* in =
      reinterpret_cast<const Pair<Packed>*>(static_cast<Packed*>(stage.halfway) + stage.start_of(frame) + x);
  float2 v[L::held];
#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    v[j] = joint_spectrum<L::held>(line.t + L::team * j, j, Side, [&](int ky) { return in[ky * (Side / 2)]; });
  }
  line.template transform<1>(v, twiddles);

  const Setup setup = square<Side>(stage.setup);
  Highest highest;
#pragma unroll
  for (int j = 0; j < L::held; ++j) {
    highest.add(setup, line.t + L::team * j, x, v[j].x);
    highest.add(setup, line.t + L::team * j, x + 1, v[j].y);
  }
  keep_highest(stage, frame, highest);
}

template <int Side>
class FusedTransforms final : public Transforms {
 public:
  explicit FusedTransforms(Layout& layout) : twiddles_(layout.table(Line<Side>::twiddle_table())) {}

  [[nodiscard]] bool interleaves_rows() const override { return false; }
  [[nodiscard]] Parts most_parts() const override { return {blocks, blocks}; }
  [[nodiscard]] Parts parts(const Workspace& /*workspace*/) const override { return most_parts(); }

  void forward(const Stage& stage, Workspace& workspace) const override {
    launch_chained(workspace.queue(), shape_for(stage),
                   stage.pixels.are_counts ? forward_down<Side, true> : forward_down<Side, false>, stage,
                   workspace[twiddles_]);
    launch_chained(workspace.queue(), shape_for(stage),
                   stage.knows_shift ? forward_across<Side, true> : forward_across<Side, false>, stage,
                   workspace[twiddles_]);
  }

  void inverse(const Stage& stage, Workspace& workspace) const override {
    launch_chained(workspace.queue(), shape_for(stage), inverse_across<Side>, stage, workspace[twiddles_]);
    launch_chained(workspace.queue(), shape_for(stage), inverse_down<Side>, stage, workspace[twiddles_]);
  }

 private:
  static constexpr int blocks = Side / 2 / Line<Side>::in_block;

  static ChainedShape shape_for(const Stage& stage) {
    return {dim3(blocks, stage.frames), dim3(Line<Side>::block_threads)};
  }

  Slot<const Complex> twiddles_;
};

}  // namespace

std::unique_ptr<Transforms> fused_transforms(const Setup& setup, Layout& layout) {
  switch (setup.height == setup.width ? setup.width : 0) {
    case 256:
      return std::make_unique<FusedTransforms<256>>(layout);
    case 512:
      return std::make_unique<FusedTransforms<512>>(layout);
    case 1024:
      return std::make_unique<FusedTransforms<1024>>(layout);
    default:
      return nullptr;
  }
}

}  // namespace raymill::cuda
