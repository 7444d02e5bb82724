// Frames of any size, through cuFFT's rows and a transposition between the axes.
#include <numeric>

#include "registration/cuda/stages.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

constexpr int square = 32;

template <class Load>
__global__ __launch_bounds__(tile_threads) void transpose_squares(int rows, int columns, Load load, Complex* out) {
  __shared__ float2 tile[square][square + 1];
  const int frame = int(blockIdx.z);
  const int lane = int(threadIdx.x) % square;
  const int first_row = int(blockIdx.y) * square;
  const int first_column = int(blockIdx.x) * square;
  for (int i = int(threadIdx.x) / square; i < square; i += tile_threads / square) {
    if (first_row + i >= rows || first_column + lane >= columns) continue;
    const Complex value = load(frame, first_row + i, first_column + lane);
    tile[i][lane] = {value.re, value.im};
  }
  __syncthreads();
  for (int i = int(threadIdx.x) / square; i < square; i += tile_threads / square) {
    if (first_column + i >= columns || first_row + lane >= rows) continue;
    out[(Index{frame} * columns + first_column + i) * rows + first_row + lane] = {tile[lane][i].x, tile[lane][i].y};
  }
}

/// out[frame][column][row] = load(frame, row, column).
template <class Load>
void transpose(Queue& queue, int frames, int rows, int columns, Load load, Complex* out) {
  launch(queue, {dim3(ceil_div(columns, square), ceil_div(rows, square), frames), dim3(tile_threads)},
         transpose_squares<Load>, rows, columns, load, out);
}

struct WindowedPairs {
  Stage stage;

  __device__ Complex operator()(int frame, int y, int pair) const {
    const int x = 2 * pair;
    if (y >= stage.setup.rows || x >= stage.setup.columns) return {};
    const Aim aim = stage.aim(frame);
    const float along_y = aim.along_y(stage.setup)(y);
    const Window along_x = aim.along_x(stage.setup);
    const float2 weight = stage.masked({along_y * along_x(x), along_y * along_x(x + 1)}, y, x);
    const float2 value =
        stage.pixels.are_counts ? stage.pixels.pair<true>(frame, y, x) : stage.pixels.pair<false>(frame, y, x);
    const float mean = stage.level(frame).mean();
    return {(value.x - mean) * weight.x, (value.y - mean) * weight.y};
  }
};

struct UntangledColumns {
  const Complex* pairs;
  int height;
  int width;

  __device__ Complex operator()(int frame, int x, int ky) const {
    const Complex* joint = pairs + (Index{frame} * width + x) / 2 * height;
    return untangled(joint[ky], joint[ky == 0 ? 0 : height - ky], x % 2 == 1);
  }
};

struct TangledColumns {
  const Complex* rows;
  int height;
  int width;

  __device__ Complex operator()(int frame, int k, int pair) const {
    if (2 * k == height) return {};
    const Complex* both = rows + (Index{frame} * height / 2 + min(k, height - k)) * width + 2 * pair;
    return tangled(both[0], both[1], 2 * k > height);
  }
};

/// A warp takes a ring, whose bins are listed from `starts[ring]` on.
__global__ __launch_bounds__(tile_threads) void cross_rings(Stage stage, const int* starts, const int* bins) {
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.y);
  const int ring = int(blockIdx.x * tile_threads + threadIdx.x) / 32;
  if (ring > setup.rings) return;
  const Aim aim = stage.aim(frame);
  const Complex* spectrum = static_cast<const Complex*>(stage.halfway) + stage.start_of(frame);
  RingSums sums;
  for (int i = starts[ring] + int(threadIdx.x) % 32; i < starts[ring + 1]; i += 32) {
    const int bin = bins[i];
    const Complex cross = spectrum[bin] * stage.base[stage.start_of(aim.level) + bin];
    const Complex turn = phasor(float(bin / setup.width) * aim.shift.y / float(setup.height) +
                                float(signed_index(bin % setup.width, setup.width)) * aim.shift.x / float(setup.width));
    sums += {power_of(spectrum[bin]), (cross * turn).re, turn.re, cross.re, cross.re * cross.re};
    stage.keep_cross(frame, bin, cross);
  }
  sums = warp_total(sums);
  if (threadIdx.x % 32 == 0 && ring < setup.rings) stage.ring_sums[frame * setup.rings + ring] = sums;
}

__global__ __launch_bounds__(tile_threads) void apply_weights(Stage stage) {
  const int frame = int(blockIdx.y);
  const int bin = int(blockIdx.x * tile_threads + threadIdx.x);
  if (bin >= stage.setup.bins()) return;
  const float* weights = stage.weights_of(frame);
  const Index at = stage.start_of(frame) + bin;
  static_cast<Complex*>(stage.halfway)[at] =
      stage.weighted(stage.cross[at], bin, stage.ring_of[bin], weights, weights[stage.setup.rings + 1]);
}

__global__ __launch_bounds__(tile_threads) void find_highest(Stage stage, const Complex* pairs) {
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.y);
  Highest highest;
  for (int i = int(blockIdx.x * tile_threads + threadIdx.x); i < setup.bins(); i += frame_tiles * tile_threads) {
    const Complex samples = pairs[stage.start_of(frame) + i];
    highest.add(setup, i % setup.height, i / setup.height * 2, samples.re);
    highest.add(setup, i % setup.height, i / setup.height * 2 + 1, samples.im);
  }
  highest = block_total(highest);
  if (threadIdx.x == 0) stage.highest[frame * frame_tiles + blockIdx.x] = highest;
}

class GeneralTransforms final : public Transforms {
 public:
  GeneralTransforms(const Plan& plan, Index most_frames, Layout& layout)
      : pairs_(layout.scratch<Complex>(most_frames * plan.setup.bins())) {
    layout.allow_for(most_frames * plan.setup.bins() * Index{sizeof(Complex)});
    std::vector<int> starts(plan.setup.rings + 2);
    for (const int ring : plan.ring_of) ++starts[ring + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<int> next = starts;
    std::vector<int> bins(plan.ring_of.size());
    for (int bin = 0; bin < plan.setup.bins(); ++bin) bins[next[plan.ring_of[bin]]++] = bin;
    starts_ = layout.table(std::move(starts));
    bins_ = layout.table(std::move(bins));
  }

  void forward(const Stage& stage, Workspace& workspace) const override {
    const Setup& s = stage.setup;
    Queue& queue = workspace.queue();
    auto* rows = static_cast<Complex*>(stage.halfway);
    transpose(queue, stage.frames, s.height, s.width / 2, WindowedPairs{stage}, workspace[pairs_]);
    fft(stage, workspace[pairs_], s.height, Direction::forward, queue);
    transpose(queue, stage.frames, s.width, s.height / 2, UntangledColumns{workspace[pairs_], s.height, s.width}, rows);
    fft(stage, rows, s.width, Direction::forward, queue);
    launch(queue, {dim3(ceil_div(32 * (s.rings + 1), tile_threads), stage.frames), dim3(tile_threads)}, cross_rings,
           stage, workspace[starts_], workspace[bins_]);
  }

  void inverse(const Stage& stage, Workspace& workspace) const override {
    const Setup& s = stage.setup;
    Queue& queue = workspace.queue();
    auto* rows = static_cast<Complex*>(stage.halfway);
    launch(queue, {dim3(ceil_div(s.bins(), tile_threads), stage.frames), dim3(tile_threads)}, apply_weights, stage);
    fft(stage, rows, s.width, Direction::inverse, queue);
    transpose(queue, stage.frames, s.height, s.width / 2, TangledColumns{rows, s.height, s.width}, workspace[pairs_]);
    fft(stage, workspace[pairs_], s.height, Direction::inverse, queue);
    launch(queue, {dim3(frame_tiles, stage.frames), dim3(tile_threads)}, find_highest, stage, workspace[pairs_]);
  }

 private:
  static void fft(const Stage& stage, Complex* values, int length, Direction direction, Queue& queue) {
    const Index count = Index{stage.frames} * stage.setup.bins() / length;
    gpu_queue(queue).fft(reinterpret_cast<float2*>(values), length, count, direction);
  }

  Slot<Complex> pairs_;
  Slot<const int> starts_;
  Slot<const int> bins_;
};

}  // namespace

std::unique_ptr<Transforms> general_transforms(const Plan& plan, Index most_frames, Layout& layout) {
  return std::make_unique<GeneralTransforms>(plan, most_frames, layout);
}

}  // namespace raymill::cuda
