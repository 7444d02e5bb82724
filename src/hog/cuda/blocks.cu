// From pixels to normalised blocks in one kernel. A thread owns a column and walks down it, adding its votes to sums in
// shared memory that no other thread writes. Four threads then sum a block's cells across. No float is added
// atomically.
#include <algorithm>
#include <array>

#include "device/cuda/launch.cuh"
#include "hog/cuda/kernels.hpp"
#include "hog/cuda/tiling.hpp"

namespace raymill::cuda {
namespace {

constexpr int grey_levels = 256;

/// The kernel is compiled for each. The first two have the usual shape as constants, and the last has its scratch in
/// global memory.
enum class Kind : std::uint8_t { usual, other_bins, general, spilled };

struct Arguments {
  hog::BlockShape shape;
  hog::Rules rules;
  HogTables tables;
  Tiling tiling;
  BlockLaunch launch;
  Index vector_length;
  float usual_weights_y[32];
};

template <Kind Which, int Planes>
class Tile {
  static constexpr bool is_usual = Which == Kind::usual;
  static constexpr bool has_usual_cells = is_usual || Which == Kind::other_bins;

 public:
  __device__ Tile(const Arguments& arguments, int number, float* scratch, const float* level_of)
      : in_(arguments),
        shape_(is_usual          ? usual_shape()
               : has_usual_cells ? usual_shape(arguments.shape.bins)
                                 : arguments.shape),
        placed_(arguments.launch.patches.table == nullptr
                    ? arguments.launch.patches.lone
                    : arguments.launch.patches.table[number / (arguments.tiling.across * arguments.tiling.down)]),
        number_(number),
        left_(number % in_.tiling.across * in_.tiling.columns),
        top_(number / in_.tiling.across % in_.tiling.down * in_.tiling.rows),
        columns_(min(in_.tiling.columns, placed_.patch.x.blocks - left_)),
        rows_(min(in_.tiling.rows, placed_.patch.y.blocks - top_)),
        width_((columns_ - 1) * shape_.x.stride + shape_.x.block),
        pixels_(placed_.patch.pixels),
        row_stride_(placed_.patch.row_stride),
        channels_(placed_.patch.channels),
        resized_(placed_.patch.is_resized()),
        scratch_(scratch),
        level_of_(level_of) {}

  __device__ void make() {
    if (columns_ <= 0 || rows_ <= 0) return;
    const int bands = rows_ + shape_.y.bands() - 1;
    find_taps(bands);
    for (int at = thread(); at < in_.tiling.functions * teams(); at += int(blockDim.x)) sums()[at] = 0;
    __syncthreads();
    if (in_.launch.patches.unfetched != nullptr) fetch_rows(bands);
    for (int band = 0; band < bands; ++band) {
      for (int first = 0; first < shape_.y.band(); first += rows_per_run) {
        const int count = min(rows_per_run, shape_.y.band() - first);
        load(row_taps() + band * (shape_.y.band() + 2) + first, count + 2);
        __syncthreads();
        for (int column = thread(); column < width_; column += int(blockDim.x)) {
          if (first == 0) clear(band % shape_.y.bands(), column);
          in_.rules.exact_angle ? sum_down<true>(band, first, count, column)
                                : sum_down<false>(band, first, count, column);
        }
        __syncthreads();
      }
      const int row = band - shape_.y.bands() + 1;
      for (int block = thread() / team_size; row >= 0 && block < columns_; block += teams()) finish_block(block, row);
    }
    __syncthreads();
    for (int function = thread(); function < in_.tiling.functions; function += int(blockDim.x)) {
      std::int64_t total = 0;
      for (int team = 0; team < min(teams(), columns_); ++team) total += sums()[function * teams() + team];
      in_.launch.sums[Index{number_} * in_.tiling.functions + function] = total;
    }
  }

 private:
  static __device__ int thread() { return int(threadIdx.x); }
  static __device__ int teams() { return int(blockDim.x) / team_size; }
  [[nodiscard]] __device__ int* column_taps() const {
    return reinterpret_cast<int*>(scratch_ + in_.tiling.column_taps);
  }
  [[nodiscard]] __device__ int* row_taps() const { return reinterpret_cast<int*>(scratch_ + in_.tiling.row_taps); }
  [[nodiscard]] __device__ std::int64_t* sums() const {
    return reinterpret_cast<std::int64_t*>(scratch_ + in_.tiling.sums);
  }

  /// Rows and columns count from the halo.
  [[nodiscard]] __device__ float& level(int plane, int row, int column) const {
    return scratch_[in_.tiling.levels + (plane * run_with_halo + row) * (in_.tiling.pitch + 2) + column];
  }

  /// Bins x columns. The rows of blocks that are under way take turns in the slots.
  [[nodiscard]] __device__ float* cell_row(int slot, int cell) const {
    return scratch_ + (slot * shape_.y.cells() + cell) * (shape_.bins * in_.tiling.pitch + cell_row_padding);
  }

  __device__ void find_taps(int bands) const {
    const hog::PatchSide x = placed_.patch.x;
    const hog::PatchSide y = placed_.patch.y;
    for (int at = thread(); at < width_ + 2; at += int(blockDim.x)) {
      column_taps()[at] = hog::tap_of(x, x.origin + left_ * shape_.x.stride + at - 1);
    }
    const int height = shape_.y.band() + 2;
    for (int at = thread(); at < bands * height; at += int(blockDim.x)) {
      row_taps()[at] = hog::tap_of(y, y.origin + (top_ + at / height) * shape_.y.stride + at % height - 1);
    }
  }

  /// Brings the tile's rows across the bus, in wide loads. Neighbouring tiles write the same bytes where they overlap.
  __device__ void fetch_rows(int bands) const {
    int least = row_taps()[0];
    int greatest = least;
    for (int at = 1; at < bands * (shape_.y.band() + 2); ++at) {
      least = min(least, row_taps()[at]);
      greatest = max(greatest, row_taps()[at]);
    }
    constexpr int word = sizeof(uint4);
    constexpr int in_flight = 4;
    const int end = int(ceil_div((hog::pixel_after(greatest) + 1) * row_stride_, word));
    const auto* from = reinterpret_cast<const uint4*>(in_.launch.patches.unfetched);
    auto* to = reinterpret_cast<uint4*>(const_cast<std::uint8_t*>(pixels_));
    const int step = int(blockDim.x);
    for (int first = int(hog::pixel_before(least) * row_stride_ / word) + thread(); first < end;
         first += in_flight * step) {
      uint4 words[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * step < end) words[i] = from[first + i * step];
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * step < end) to[first + i * step] = words[i];
      }
    }
    __syncthreads();
  }

  struct Pixel {
    int planes[Planes];
  };

  template <bool Colour>
  [[nodiscard]] __device__ Pixel source(int row, int column) const {
    const std::uint8_t* at = pixels_ + row * row_stride_ + (Colour ? column * channels_ : column);
    Pixel pixel{};
    if constexpr (Colour && Planes == 1) {
      pixel.planes[0] = hog::grey_of(in_.rules.grey, at[0], at[1], at[2]);
    } else {
      for (int plane = 0; plane < Planes; ++plane) pixel.planes[plane] = at[Colour ? plane : 0];
    }
    return pixel;
  }

  template <bool Colour, bool Resized>
  [[nodiscard]] __device__ Pixel sample(int row_tap, int column_tap) const {
    using namespace hog;
    Pixel pixel = source<Colour>(pixel_before(row_tap), pixel_before(column_tap));
    if constexpr (Resized) {
      const Pixel right = source<Colour>(pixel_before(row_tap), pixel_after(column_tap));
      const Pixel below = source<Colour>(pixel_after(row_tap), pixel_before(column_tap));
      const Pixel corner = source<Colour>(pixel_after(row_tap), pixel_after(column_tap));
      for (int plane = 0; plane < Planes; ++plane) {
        const int upper = blend(pixel.planes[plane], right.planes[plane], fraction_of(column_tap));
        const int lower = blend(below.planes[plane], corner.planes[plane], fraction_of(column_tap));
        pixel.planes[plane] = pixel_of_blend(blend(upper, lower, fraction_of(row_tap)));
      }
    }
    return pixel;
  }

  __device__ void keep(const Pixel& pixel, int row, int column) const {
    for (int plane = 0; plane < Planes; ++plane) level(plane, row, column) = level_of_[pixel.planes[plane]];
  }

  template <bool Colour, bool Resized>
  __device__ void load_as(const int* taps, int count) const {
    const bool has_halo = thread() < 2 * count;
    const int halo_column = thread() % 2 * (width_ + 1);
    Pixel halo{};
    if (has_halo) halo = sample<Colour, Resized>(taps[thread() / 2], column_taps()[halo_column]);
    for (int column = thread() + 1; column <= width_; column += int(blockDim.x)) {
      const int tap = column_taps()[column];
      // All the loads are under way before the first store.
      Pixel pixels[run_with_halo];
#pragma unroll
      for (int row = 0; row < run_with_halo; ++row)
        pixels[row] = sample<Colour, Resized>(taps[min(row, count - 1)], tap);
#pragma unroll
      for (int row = 0; row < run_with_halo; ++row) keep(pixels[row], row, column);
    }
    if (has_halo) keep(halo, thread() / 2, halo_column);
  }

  __device__ void load(const int* taps, int count) const {
    if (channels_ > 1) return resized_ ? load_as<true, true>(taps, count) : load_as<true, false>(taps, count);
    resized_ ? load_as<false, true>(taps, count) : load_as<false, false>(taps, count);
  }

  __device__ void clear(int slot, int column) const {
    for (int cell = 0; cell < shape_.y.cells(); ++cell) {
      for (int bin = 0; bin < shape_.bins; ++bin) cell_row(slot, cell)[bin * in_.tiling.pitch + column] = 0;
    }
  }

  template <bool Exact>
  [[nodiscard]] __device__ hog::Vote vote_at(int row, int column) const {
    hog::Gradient steepest;
    for (int plane = 0; plane < Planes; ++plane) {
      const hog::Gradient gradient{level(plane, row + 1, column + 2) - level(plane, row + 1, column),
                                   level(plane, row + 2, column + 1) - level(plane, row, column + 1)};
      steepest = plane == 0 ? gradient : hog::steeper(steepest, gradient);
    }
    return hog::vote_of<Exact>(steepest, in_.rules.bins_per_radian, float(shape_.bins));
  }

  template <bool Exact>
  __device__ void sum_down(int band, int first, int count, int column) const {
    // The votes come first: after a store, the compiler would load each level again.
    hog::Vote votes[rows_per_run];
#pragma unroll
    for (int row = 0; row < rows_per_run; ++row) votes[row] = vote_at<Exact>(row, column);
    const int newest = band % shape_.y.bands();
    const int per_cell = int(ceil_div(1 << 20, shape_.y.cell));  // Divides exactly, since a block has under 1024 rows.
    // A row has weight in this cell and the one before.
    const auto last_cell_of = [&](int in_block) { return ((in_block + shape_.y.cell / 2) * per_cell) >> 20; };
    const auto slot_of = [&](int ago) { return newest - ago + (ago > newest ? shape_.y.bands() : 0); };
    if constexpr (has_usual_cells) {
      // Row by row, so that the sums of different cells are under way together.
#pragma unroll
      for (int row = 0; row < rows_per_run; ++row) {
#pragma unroll
        for (int ago = 0; ago < 2; ++ago) {
          const int in_block = ago * shape_.y.stride + row;
#pragma unroll
          for (int before = 0; before < 2; ++before) {
            const int cell = last_cell_of(in_block) - before;
            if (cell < 0 || cell >= shape_.y.cells()) continue;
            add(votes[row], in_.usual_weights_y[cell * shape_.y.block + in_block],
                cell_row(slot_of(ago), cell) + column);
          }
        }
      }
    } else {
      // Cell by cell, so that each one's place is worked out once.
      for (int ago = 0, top = first; top < shape_.y.block; ++ago, top += shape_.y.stride) {
        const int rows = min(count, shape_.y.block - top);
        const int last = min(last_cell_of(top + rows - 1), shape_.y.cells() - 1);
        for (int cell = max(last_cell_of(top) - 1, 0); cell <= last; ++cell) {
          float* sums = cell_row(slot_of(ago), cell) + column;
          float weights[rows_per_run];
#pragma unroll
          for (int row = 0; row < rows_per_run; ++row) {
            weights[row] = row < rows ? __ldg(in_.tables.weights_y + cell * shape_.y.block + top + row) : 0;
          }
#pragma unroll
          for (int row = 0; row < rows_per_run; ++row) {
            if (weights[row] != 0) add(votes[row], weights[row], sums);
          }
        }
      }
    }
  }

  __device__ void add(const hog::Vote& vote, float weight, float* column) const {
    const int bin = int(vote.bin);
    const float next_share = (vote.bin - float(bin)) * vote.magnitude;
    float& own = column[bin * in_.tiling.pitch];
    float& next = column[bin + 1 == shape_.bins ? 0 : (bin + 1) * in_.tiling.pitch];
    const float sum = fmaf(weight, vote.magnitude - next_share, own);
    next = fmaf(weight, next_share, shape_.bins == 1 ? sum : next);
    if (shape_.bins > 1) own = sum;
  }

  static __device__ float sum_over_team(float value) {
    const unsigned team = 0xfU << (threadIdx.x & 28U);
    value += __shfl_xor_sync(team, value, 1);
    return value + __shfl_xor_sync(team, value, 2);
  }

  /// For `Count` bins from `bin` on, which share the loads of the weights.
  template <int Count>
  __device__ void sum_across(int block, int row, int cell, int bin, float (&sums)[Count]) const {
    const int cell_x = cell / shape_.y.cells();
    const int first = shape_.x.first_of(cell_x);
    const float* weights = in_.tables.weights_x + cell_x * shape_.x.block + first;
    const float* from = cell_row(row % shape_.y.bands(), cell % shape_.y.cells()) + block * shape_.x.stride + first;
    const float* rows[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      rows[i] = from + min(bin + i, shape_.bins - 1) * in_.tiling.pitch;
      if constexpr (has_usual_cells) rows[i] = static_cast<const float*>(__builtin_assume_aligned(rows[i], 16));
      sums[i] = 0;
    }
    if constexpr (has_usual_cells) weights = static_cast<const float*>(__builtin_assume_aligned(weights, 16));
    if (!has_usual_cells && shape_.x.cell % 4 == 0 && shape_.x.stride % 2 == 0) {
      return sum_pairs(rows, weights, sums);
    }
#pragma unroll(has_usual_cells ? 12 : 3)
    for (int at = 0; at < shape_.x.span(); ++at) {
#pragma unroll
      for (int i = 0; i < Count; ++i) sums[i] = fmaf(rows[i][at], weights[at], sums[i]);
    }
  }

  template <int Count>
  __device__ void sum_pairs(const float* (&rows)[Count], const float* weights, float (&sums)[Count]) const {
#pragma unroll 3
    for (int at = 0; at < shape_.x.span(); at += 2) {
      const float2 weight = __ldg(reinterpret_cast<const float2*>(weights + at));
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        const float2 pair = *reinterpret_cast<const float2*>(rows[i] + at);
        sums[i] = fmaf(pair.y, weight.y, fmaf(pair.x, weight.x, sums[i]));
      }
    }
  }

  /// Each thread of a team takes every fourth cell.
  __device__ void finish_block(int block, int row) const {
    float in_registers[usual_shape().bins];
    const auto for_each_cell = [&](const auto& visit) {
      const int turns = int(ceil_div(shape_.x.cells() * shape_.y.cells(), team_size));
      for (int turn = 0; turn < turns; ++turn) {
        const int cell = turn * team_size + int(threadIdx.x % team_size);
        if (cell >= shape_.x.cells() * shape_.y.cells()) break;
        visit(cell, [&](int bin) -> float& {
          const int place = in_.tiling.values + (turn * shape_.bins + bin) * int(blockDim.x) + thread();
          return is_usual ? in_registers[bin] : scratch_[place];
        });
      }
    };
    const auto for_each_value = [&](const auto& visit) {
      for_each_cell([&](int cell, const auto& value_of) {
#pragma unroll(is_usual ? 9 : 3)
        for (int bin = 0; bin < shape_.bins; ++bin) visit(cell, bin, value_of(bin));
      });
    };
    float squares = 0;
    for_each_cell([&](int cell, const auto& value_of) {
      constexpr int together = is_usual ? 1 : 3;
#pragma unroll(is_usual ? 9 : 1)
      for (int bin = 0; bin < shape_.bins; bin += together) {
        float sums[together];
        sum_across(block, row, cell, bin, sums);
#pragma unroll
        for (int i = 0; i < together; ++i) {
          if (bin + i >= shape_.bins) break;
          value_of(bin + i) = sums[i];
          squares = fmaf(sums[i], sums[i], squares);
        }
      }
    });
    float scale = hog::ratio_of(1, hog::root_of(sum_over_team(squares)) + hog::first_softening(shape_.values()));
    squares = 0;
    for_each_value([&](int /*cell*/, int /*bin*/, float& value) {
      value = fminf(value * scale, in_.rules.clip);
      squares = fmaf(value, value, squares);
    });
    scale = hog::ratio_of(1, hog::root_of(sum_over_team(squares)) + hog::second_softening);

    const Index first = (left_ + block) * placed_.order.x + (top_ + row) * placed_.order.y;
    if (in_.launch.values != nullptr) {
      float* values = in_.launch.values + placed_.offset + first;
      const Index step = placed_.order.v;
      for_each_value([&](int cell, int bin, float value) {
        const int v = cell * shape_.bins + bin;
        values[v * step] = in_.launch.used == nullptr ? value * scale : value * scale * in_.launch.used[first + v];
      });
    }
    for (int function = 0; function < in_.tiling.functions; ++function) {
      const float* weights = in_.tables.vectors + function * in_.vector_length + first;
      float dot = 0;
      for_each_value(
          [&](int cell, int bin, float value) { dot = fmaf(value, __ldg(weights + cell * shape_.bins + bin), dot); });
      dot = sum_over_team(dot) * scale * in_.tables.sum_scale;
      if (thread() % team_size == 0) sums()[function * teams() + thread() / team_size] += __float2ll_rn(dot);
    }
  }

  const Arguments& in_;
  const hog::BlockShape shape_;
  const PlacedPatch& placed_;
  const int number_;
  const int left_;  // In blocks, as are the next three.
  const int top_;
  const int columns_;
  const int rows_;
  const int width_;  // In pixels.
  const std::uint8_t* const pixels_;
  const Index row_stride_;
  const int channels_;
  const bool resized_;
  float* const scratch_;
  const float* const level_of_;
};

template <Kind Which, int Planes>
__global__ __launch_bounds__(most_threads, 4) void make_tiles(const __grid_constant__ Arguments arguments) {
  extern __shared__ float4 shared[];
  __shared__ float level_of[grey_levels];
  for (int grey = int(threadIdx.x); grey < grey_levels; grey += int(blockDim.x)) {
    level_of[grey] = arguments.rules.gamma ? __fsqrt_rn(float(grey)) : float(grey);
  }
  auto* scratch = reinterpret_cast<float*>(shared);
  if constexpr (Which == Kind::spilled) {
    scratch = arguments.launch.spilled + Index{blockIdx.x} * arguments.tiling.floats;
  }
  for (int tile = int(blockIdx.x); tile < arguments.tiling.tiles; tile += int(gridDim.x)) {
    Tile<Which, Planes>(arguments, tile, scratch, level_of).make();
    __syncthreads();
  }
}

template <int Planes>
constexpr std::array kernels{make_tiles<Kind::usual, Planes>, make_tiles<Kind::other_bins, Planes>,
                             make_tiles<Kind::general, Planes>, make_tiles<Kind::spilled, Planes>};

}  // namespace

void prepare_blocks(Queue& queue) {
  for (const auto& kinds : {kernels<1>, kernels<3>}) {
    for (const auto kernel : kinds) gpu_queue(queue).allow_all_shared_memory(reinterpret_cast<const void*>(kernel));
  }
}

void make_blocks(Queue& queue, const hog::Plan& plan, const HogTables& tables, const Tiling& tiling,
                 const BlockLaunch& launch) {
  const bool spills = tiling.spilled_bytes > 0;
  const bool usual = plan.shape == usual_shape(plan.shape.bins) && !spills;
  const Kind kind = spills                        ? Kind::spilled
                    : !usual                      ? Kind::general
                    : plan.shape == usual_shape() ? Kind::usual
                                                  : Kind::other_bins;
  Arguments arguments{plan.shape, plan.rules, tables, tiling, launch, plan.padded_length()};
  if (usual) std::ranges::copy(plan.weights_y, arguments.usual_weights_y);
  // Not through `launch`, whose three calls to ask for shared memory would take as long as a region does.
  const CudaQueue& gpu = gpu_queue(queue);
  const cudaLaunchConfig_t config{dim3(tiling.groups), dim3(tiling.threads), spills ? 0 : tiling.floats * sizeof(float),
                                  gpu.stream()};
  gpu.check(cudaLaunchKernelEx(&config, (tiling.planes == 1 ? kernels<1> : kernels<3>)[std::size_t(kind)], arguments),
            "launching a kernel");
}

}  // namespace raymill::cuda
