// Frames of any size, through cuFFT's rows and a transposition between the axes.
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
  constexpr int step = tile_threads / square;
  const auto load_at = load.of(frame);
  Complex values[square / step];  // All the loads are under way before the first store.
#pragma unroll
  for (int turn = 0; turn < square / step; ++turn) {
    const int row = first_row + turn * step + int(threadIdx.x) / square;
    values[turn] = load_at(min(row, rows - 1), min(first_column + lane, columns - 1));
  }
#pragma unroll
  for (int turn = 0; turn < square / step; ++turn) {
    tile[turn * step + threadIdx.x / square][lane] = {values[turn].re, values[turn].im};
  }
  __syncthreads();
  for (int i = int(threadIdx.x) / square; i < square; i += step) {
    if (first_column + i >= columns || first_row + lane >= rows) continue;
    out[(Index{frame} * columns + first_column + i) * rows + first_row + lane] = {tile[lane][i].x, tile[lane][i].y};
  }
}

/// out[frame][column][row] = load.of(frame)(row, column).
template <class Load>
void transpose(Queue& queue, int frames, int rows, int columns, Load load, Complex* out) {
  launch(queue, {dim3(ceil_div(columns, square), ceil_div(rows, square), frames), dim3(tile_threads)},
         transpose_squares<Load>, rows, columns, load, out);
}

template <bool AreCounts>
struct WindowedPairs {
  Stage stage;

  [[nodiscard]] __device__ auto of(int frame) const {
    const Aim aim = stage.aim(frame);
    const Window along_y = aim.along_y(stage.setup);
    const Window along_x = aim.along_x(stage.setup);
    const float mean = stage.level(frame).mean();
    return [=, this](int y, int pair) {
      // The windows are zero in the padding.
      const int x = 2 * pair;
      const float2 value =
          stage.pixels.template pair<AreCounts>(frame, min(y, stage.setup.rows - 1), x < stage.setup.columns ? x : 0);
      const float down = along_y(y);
      const float2 weight = stage.masked({down * along_x(x), down * along_x(x + 1)}, y, x);
      return Complex{(value.x - mean) * weight.x, (value.y - mean) * weight.y};
    };
  }
};

struct UntangledColumns {
  const Complex* pairs;
  int height;
  int width;

  [[nodiscard]] __device__ auto of(int frame) const {
    return [=, this](int x, int ky) {
      const Complex* joint = pairs + (Index{frame} * width + x) / 2 * height;
      return untangled(joint[ky], joint[ky == 0 ? 0 : height - ky], x % 2 == 1);
    };
  }
};

struct TangledColumns {
  const Complex* rows;
  int height;
  int width;

  [[nodiscard]] __device__ auto of(int frame) const {
    return [=, this](int k, int pair) {
      const int ky = min(min(k, height - k), height / 2 - 1);
      const Complex* both = rows + (Index{frame} * height / 2 + ky) * width + 2 * pair;
      const Complex joint = tangled(both[0], both[1], 2 * k > height);
      return 2 * k == height ? Complex{} : joint;
    };
  }
};

/// A warp takes a part of a ring. Frames come last in the grid, so that the rings of one meet in the cache.
template <bool KnowsShift>
__global__ __launch_bounds__(tile_threads) void cross_rings(Stage stage, const int* starts, const int* bins) {
  constexpr int in_flight = 4;
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.z);
  const int ring = int(blockIdx.x * tile_threads + threadIdx.x) / 32;
  if (ring > setup.rings) return;
  const Aim aim = stage.aim(frame);
  const Offset turns{aim.shift.y / float(setup.height), aim.shift.x / float(setup.width)};
  const Complex* spectrum = static_cast<const Complex*>(stage.halfway) + stage.start_of(frame);
  const Complex* base = stage.base + stage.start_of(aim.level);
  const int share = int(ceil_div(starts[ring + 1] - starts[ring], stage.parts));
  const int begin = starts[ring] + int(blockIdx.y) * share;
  const int end = min(begin + share, starts[ring + 1]);
  RingSums sums;
  for (int first = begin + int(threadIdx.x) % 32; first < end; first += 32 * in_flight) {
    int places[in_flight];
    Complex values[in_flight];
    Complex of_base[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      places[i] = bins[min(first + 32 * i, end - 1)];
      values[i] = spectrum[places[i]];
      of_base[i] = base[places[i]];
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (first + 32 * i >= end) break;
      const int bin = places[i];
      const Complex cross = values[i] * of_base[i];
      const Complex turn = KnowsShift ? phasor(float(bin / setup.width) * turns.y +
                                               float(signed_index(bin % setup.width, setup.width)) * turns.x)
                                      : Complex{1, 0};
      sums += {power_of(values[i]), (cross * turn).re, turn.re, cross.re, cross.re * cross.re};
      stage.keep_cross(frame, bin, cross);
    }
  }
  sums = warp_total(sums);
  if (threadIdx.x % 32 > 0 || ring == setup.rings) return;
  stage.ring_sums[(frame * stage.parts + blockIdx.y) * setup.rings + ring] = sums;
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
  constexpr int warps = tile_threads / 32;
  for (int pair = int(blockIdx.x * warps + threadIdx.x / 32); pair < setup.width / 2; pair += stage.parts * warps) {
    const Complex* columns = pairs + stage.start_of(frame) + pair * setup.height;
#pragma unroll 8
    for (int y = int(threadIdx.x) % 32; y < setup.height; y += 32) {
      const Complex samples = columns[y];
      highest.add(setup, y, 2 * pair, samples.re);
      highest.add(setup, y, 2 * pair + 1, samples.im);
    }
  }
  highest = block_total(highest);
  if (threadIdx.x == 0) stage.highest[frame * stage.parts + blockIdx.x] = highest;
}

class GeneralTransforms final : public Transforms {
 public:
  GeneralTransforms(const Plan& plan, Index most_frames, Layout& layout)
      : parts_(std::clamp(plan.setup.bins() >> 16, 1, 64)),
        pairs_(layout.scratch<Complex>(most_frames * plan.setup.bins())),
        starts_(borrowed_table(layout, plan.ring_starts)),
        bins_(borrowed_table(layout, plan.bins_by_ring)) {
    layout.allow_for(most_frames * plan.setup.bins() * Index{sizeof(Complex)});
  }

  [[nodiscard]] int parts() const override { return parts_; }

  void forward(const Stage& stage, Workspace& workspace) const override {
    const Setup& s = stage.setup;
    Queue& queue = workspace.queue();
    auto* rows = static_cast<Complex*>(stage.halfway);
    const auto window = [&](auto pairs) {
      transpose(queue, stage.frames, s.height, s.width / 2, pairs, workspace[pairs_]);
    };
    stage.pixels.are_counts ? window(WindowedPairs<true>{stage}) : window(WindowedPairs<false>{stage});
    fft(stage, workspace[pairs_], s.height, Direction::forward, queue);
    transpose(queue, stage.frames, s.width, s.height / 2, UntangledColumns{workspace[pairs_], s.height, s.width}, rows);
    fft(stage, rows, s.width, Direction::forward, queue);
    launch(queue, {dim3(ceil_div(32 * (s.rings + 1), tile_threads), parts_, stage.frames), dim3(tile_threads)},
           stage.knows_shift ? cross_rings<true> : cross_rings<false>, stage, workspace[starts_], workspace[bins_]);
  }

  void inverse(const Stage& stage, Workspace& workspace) const override {
    const Setup& s = stage.setup;
    Queue& queue = workspace.queue();
    auto* rows = static_cast<Complex*>(stage.halfway);
    launch(queue, {dim3(ceil_div(s.bins(), tile_threads), stage.frames), dim3(tile_threads)}, apply_weights, stage);
    fft(stage, rows, s.width, Direction::inverse, queue);
    transpose(queue, stage.frames, s.height, s.width / 2, TangledColumns{rows, s.height, s.width}, workspace[pairs_]);
    fft(stage, workspace[pairs_], s.height, Direction::inverse, queue);
    launch(queue, {dim3(stage.parts, stage.frames), dim3(tile_threads)}, find_highest, stage, workspace[pairs_]);
  }

 private:
  static void fft(const Stage& stage, Complex* values, int length, Direction direction, Queue& queue) {
    const Index count = Index{stage.frames} * stage.setup.bins() / length;
    gpu_queue(queue).fft(reinterpret_cast<float2*>(values), length, count, direction);
  }

  int parts_;
  Slot<Complex> pairs_;
  Slot<const int> starts_;
  Slot<const int> bins_;
};

}  // namespace

std::unique_ptr<Transforms> general_transforms(const Plan& plan, Index most_frames, Layout& layout) {
  return std::make_unique<GeneralTransforms>(plan, most_frames, layout);
}

}  // namespace raymill::cuda
