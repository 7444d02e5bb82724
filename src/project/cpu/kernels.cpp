#include "project/kernels.hpp"

#include <algorithm>

#include "device/cpu/lanes.hpp"
#include "device/cpu/team.hpp"
#include "project/cpu/tiles.hpp"

namespace raymill::project::cpu {
namespace {

using raymill::cpu::for_each_item;
using raymill::cpu::lane_count;

/// Any axis may be the contiguous one, so copies go a block at a time to use whole cache lines.
constexpr int block = 16;

/// Calls `visit(outer, middle, inner)` throughout some outer indices.
template <class Visitor>
void in_blocks(const Range& outers, const Range& middles, const Range& inners, const Visitor& visit) {
  for (const Range& few_middles : runs_of(middles, block)) {
    for (Index first = inners.begin; first < inners.end; first += block) {
      const auto end = int(std::min(first + block, inners.end));
      for (auto outer = int(outers.begin); outer < outers.end; ++outer) {
        for (auto middle = int(few_middles.begin); middle < few_middles.end; ++middle) {
          for (auto inner = int(first); inner < end; ++inner) visit(outer, middle, inner);
        }
      }
    }
  }
}

void pack_sources(const Sweep sweep, const Range& outers) {  // NOLINT(performance-unnecessary-value-param): no aliases.
  const Packed& packed = sweep.packed;
  const auto [sources, middles, inners] = sweep.from.size;
  const Range cells{-Packed::padding, packed.cells + Packed::padding};
  if (sweep.kind != Kind::level) {
    return in_blocks(outers, {0, middles}, cells, [&, middles = middles](int outer, int middle, int inner) {
      packed.line(outer * middles + middle)[Packed::padding + inner] = sweep.input(outer, middle, inner);
    });
  }
  for (int first = 0; first < inners; first += packed.lanes) {
    const int first_line = first / packed.lanes * sources;
    in_blocks(outers, cells, {0, packed.lanes}, [&](int outer, int middle, int lane) {
      packed.line(first_line + outer)[(Packed::padding + middle) * packed.lanes + lane] =
          sweep.input(outer, middle, first + lane);
    });
  }
}

class CpuKernels final : public Kernels {
 public:
  CpuKernels(const Plan& plan, Layout& layout)
      : level_(plan.kind == Kind::level),
        team_(tile_floats, count_of(plan.volume) + count_of(plan.projections), layout) {}

  /// Tiles look out for a request to stop, so a launch may be of any length.
  [[nodiscard]] Habits habits(Index depth) const override {
    return {.lanes = level_ && 2 * depth > lane_count() ? lane_count() : 1, .sources = 256, .samples = Index{1} << 60};
  }

  void clear(View3<float> output, Workspace& /*workspace*/) const override {
    raymill::cpu::for_each_run_of_rows({output.frames, output.rows, output.columns}, [&](Range rows) {
      for (Index row = rows.begin; row < rows.end; ++row)
        std::fill_n(output.row(row / output.rows, row % output.rows), output.columns, 0);
    });
  }

  void pack(const Sweep& sweep, Workspace& /*workspace*/, const std::stop_token& stop) const override {
    const std::vector<Range> runs = runs_of({0, sweep.from.size[0]}, sweep.from.strides[0] == 1 ? block : 1);
    for_each_item(std::ssize(runs), [&](Index run) {
      if (!stop.stop_requested()) pack_sources(sweep, runs[run]);
    });
  }

  void gather(const Sweep& sweep, Workspace& workspace, const std::stop_token& stop) const override {
    const Place size = level_ ? line_tile_size(sweep) : strip_tile_size(sweep);
    const auto tiles = [&](int axis) { return ceil_div(sweep.to.size[axis], size[axis]); };
    team_.for_each_item(tiles(0) * tiles(1) * tiles(2), workspace, [&](Index item, float* scratch) {
      if (stop.stop_requested()) return;
      const Place tile{int(item % tiles(0)) * size[0], int(item / tiles(0) % tiles(1)) * size[1],
                       int(item / tiles(0) / tiles(1)) * size[2]};
      std::fill_n(scratch, size[0] * size[1] * size[2], 0);
      (level_ ? gather_lines : gather_strips)(sweep, tile, scratch);
    });
  }

 private:
  bool level_;
  raymill::cpu::Team team_;
};

}  // namespace

void add_sums(const Sweep& sweep, const Place& tile, const Place& size, const float* sums, const Place& strides) {
  const auto held = [&](int axis) { return Range{0, std::min(size[axis], sweep.to.size[axis] - tile[axis])}; };
  in_blocks(held(0), held(1), held(2), [=](int outer, int middle, int inner) {
    sweep.add_to_output(tile[0] + outer, tile[1] + middle, tile[2] + inner,
                        sums[outer * strides[0] + middle * strides[1] + inner * strides[2]]);
  });
}

std::vector<Index> depths(const Plan& plan) {
  if (plan.kind == Kind::level) return {32, 16, 8, 4, 2, 1};
  return {256, 128, 64, 32, 16, 8, 4, 2, 1};
}

std::unique_ptr<Kernels> make_kernels(const Plan& plan, Index /*depth*/, const Device& /*device*/, Layout& layout) {
  return std::make_unique<CpuKernels>(plan, layout);
}

}  // namespace raymill::project::cpu
