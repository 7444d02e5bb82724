// Frames of any size, with all that surrounds each axis's transform in the same kernel.

#include "registration/cuda/line_group.cuh"
#include "registration/cuda/steps.cuh"

namespace raymill::cuda {
namespace {

using namespace reg;

// Neighbouring blocks should share what they read. So columns are the first axis of their grids, since a row of a few
// is part of a sector; and frames are the first for rows, since all need the same of the base.

/// Line number `line` of the block `part`, or the last one if there are fewer.
struct Chosen {
  __device__ Chosen(const LineGroup& group, unsigned part, int line, int count)
      : exists(int(part << group.line_bits) + line < count),
        number(min(int(part << group.line_bits) + line, count - 1)) {}

  bool exists;
  int number;
};

template <class T>
__device__ T* halfway_at(const Stage& stage, int frame, int ky, int x) {
  Packed* all = static_cast<Packed*>(stage.halfway) + stage.start_of(frame);
  return settled(reinterpret_cast<T*>(all + halfway_place(true, stage.setup.width, ky, x)));
}

template <class T>
__device__ auto halfway_row(const Stage& stage, int frame, int ky) {
  return [first = halfway_at<T>(stage, frame, ky, 0)](int x) -> T& { return first[halfway_place(true, 0, 0, x)]; };
}

template <class T>
__device__ auto halfway_columns(const Stage& stage, int frame, int x) {
  return [first = halfway_at<Pair<T>>(stage, frame, 0, x), pairs = stage.setup.width / 2](unsigned ky) -> Pair<T>& {
    return first[(ky & ~1U) * pairs + (ky & 1U)];
  };
}

template <class Lines, bool AreCounts>
__global__ __launch_bounds__(most_line_threads, 1) void forward_down(Stage stage, LineGroup group) {
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.y);
  const Lines lines(group);
  lines.template transform<Direction::forward>([&](float2(&values)[held_values], auto y_of) {
    const int x = 2 * Chosen(group, blockIdx.x, lines.loaded_line(), setup.width / 2).number;
    stage.load_pairs<AreCounts>(values, frame, y_of, x);
    const Aim aim = stage.aim(frame);
    window_pairs(values, stage, aim, stage.level(frame), y_of, x, aim.along_y(setup));
  });

  const int line = lines.taken_line();
  const Chosen pair(group, blockIdx.x, line, setup.width / 2);
  if (!pair.exists) return;
  const auto spectra = halfway_columns<Halves>(stage, frame, 2 * pair.number);
  lines.each_bin(
      setup.height / 2,
      [&](int ky) { return column_spectra(lines(line, ky), lines(line, ky == 0 ? 0 : setup.height - ky)); },
      [&](int ky, const Pair<Halves>& both) { spectra(ky) = both; });
}

template <class Lines, bool KnowsShift>
__global__ __launch_bounds__(most_line_threads, 1) void forward_across(Stage stage, LineGroup group) {
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.x);
  const Lines lines(group);
  lines.template transform<Direction::forward>([&](float2(&values)[held_values], auto x_of) {
    const int ky = Chosen(group, blockIdx.y, lines.loaded_line(), setup.height / 2).number;
    const auto row = halfway_row<Halves>(stage, frame, ky);
#pragma unroll
    for (int i = 0; i < held_values; ++i) values[i] = widened(row(x_of(i)));
  });

  struct Fetched {
    float2* value;
    float2 of_base;
  };
  const int line = lines.taken_line();
  const Chosen row(group, blockIdx.y, line, setup.height / 2);
  RowCrosser<KnowsShift> crosser(stage, setup, frame, row.number);
  lines.each_bin(
      row.exists ? setup.width : 0, [&](int kx) { return Fetched{&lines(line, kx), crosser.base_at(kx)}; },
      [&](int kx, const Fetched& bin) {
        *bin.value = crosser.cross(kx, signed_index(kx, setup.width), *bin.value, bin.of_base);
      });
  crosser.sum_rings(int(blockIdx.y), group.line_bits, lines);
}

template <class Lines>
__global__ __launch_bounds__(most_line_threads, 1) void inverse_across(Stage stage, LineGroup group) {
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.x);
  const Lines lines(group);
  lines.template transform<Direction::inverse>([&](float2(&values)[held_values], auto kx_of) {
    const int first = Chosen(group, blockIdx.y, lines.loaded_line(), setup.height / 2).number * setup.width;
    stage.load_weighted(values, frame, first, kx_of);
  });

  const int line = lines.taken_line();
  const Chosen row(group, blockIdx.y, line, setup.height / 2);
  if (!row.exists) return;
  const auto out = halfway_row<Packed>(stage, frame, row.number);
  lines.each_bin(
      setup.width, [&](int x) { return lines(line, x); },
      [&](int x, float2 value) { out(x) = packed({value.y, value.x}); });
}

template <class Lines>
__global__ __launch_bounds__(most_line_threads, 1) void inverse_down(Stage stage, LineGroup group) {
  const Setup& setup = stage.setup;
  const int frame = int(blockIdx.y);
  const Lines lines(group);
  lines.template transform<Direction::inverse>([&](float2(&values)[held_values], auto bin_of) {
    const int x = 2 * Chosen(group, blockIdx.x, lines.loaded_line(), setup.width / 2).number;
    const auto spectra = halfway_columns<Packed>(stage, frame, x);
#pragma unroll
    for (int i = 0; i < held_values; ++i) {
      values[i] = joint_spectrum<Lines::parts>(bin_of(i), i % Lines::parts, setup.height, spectra);
    }
  });

  const int line = lines.taken_line();
  const Chosen pair(group, blockIdx.x, line, setup.width / 2);
  Highest highest;
  lines.each_bin(
      pair.exists ? setup.height : 0, [&](int y) { return lines(line, y); },
      [&](int y, float2 samples) {
        highest.add(setup, y, 2 * pair.number, samples.y);
        highest.add(setup, y, 2 * pair.number + 1, samples.x);
      });
  keep_highest(stage, frame, highest);
}

/// `kernel_for` takes the type of the group's lines.
template <class KernelFor>
void launch_on(const LineGroup& group, dim3 blocks, const Stage& stage, Workspace& workspace, KernelFor kernel_for) {
  const auto kernel = group.spill != nullptr ? kernel_for(std::type_identity<BlockLines<4, true>>{})
                      : group.strands == 4   ? kernel_for(std::type_identity<BlockLines<4, false>>{})
                                             : kernel_for(std::type_identity<BlockLines<strands, false>>{});
  launch(workspace.queue(), {blocks, dim3(group.threads()), group.shared_bytes()}, kernel, stage, group);
}

class GeneralTransforms final : public Transforms {
 public:
  GeneralTransforms(const Setup& setup, Index most_frames, Layout& layout)
      : setup_(setup),
        columns_(setup.height, setup.width / 2, most_frames, layout),
        rows_(setup.width, setup.height / 2, most_frames, layout) {}

  [[nodiscard]] bool interleaves_rows() const override { return true; }
  [[nodiscard]] Parts most_parts() const override { return {rows_.most_blocks(), columns_.most_blocks()}; }

  [[nodiscard]] Parts parts(const Workspace& workspace) const override {
    return {int(ceil_div(setup_.height / 2, rows_.group(workspace).lines())),
            int(ceil_div(setup_.width / 2, columns_.group(workspace).lines()))};
  }

  void forward(const Stage& stage, Workspace& workspace) const override {
    down(stage, workspace, [&]<class Lines>(std::type_identity<Lines>) {
      return stage.pixels.are_counts ? forward_down<Lines, true> : forward_down<Lines, false>;
    });
    across(stage, workspace, [&]<class Lines>(std::type_identity<Lines>) {
      return stage.knows_shift ? forward_across<Lines, true> : forward_across<Lines, false>;
    });
  }

  void inverse(const Stage& stage, Workspace& workspace) const override {
    across(stage, workspace, []<class Lines>(std::type_identity<Lines>) { return &inverse_across<Lines>; });
    down(stage, workspace, []<class Lines>(std::type_identity<Lines>) { return &inverse_down<Lines>; });
  }

 private:
  template <class KernelFor>
  void down(const Stage& stage, Workspace& workspace, KernelFor kernel_for) const {
    launch_on(columns_.group(workspace), dim3(stage.parts.of_columns, stage.frames), stage, workspace, kernel_for);
  }

  template <class KernelFor>
  void across(const Stage& stage, Workspace& workspace, KernelFor kernel_for) const {
    launch_on(rows_.group(workspace), dim3(stage.frames, stage.parts.of_rows), stage, workspace, kernel_for);
  }

  Setup setup_;
  LineGroups columns_;
  LineGroups rows_;
};

}  // namespace

std::unique_ptr<Transforms> general_transforms(const Setup& setup, Index most_frames, Layout& layout) {
  return std::make_unique<GeneralTransforms>(setup, most_frames, layout);
}

}  // namespace raymill::cuda
