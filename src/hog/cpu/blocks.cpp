#include "hog/cpu/blocks.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hog/cpu/blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> wide;
constexpr int width = HWY_LANES(float);
using Vector = hn::Vec<decltype(wide)>;

/// The rows start a phase early, and `groups` values from a pixel lies its neighbour.
template <int Planes, bool Exact>
void vote_row(const float* __restrict above, const float* __restrict middle, const float* __restrict below, Index pitch,
              int groups, int count, const hog::Plan& plan, float* __restrict bins, float* __restrict magnitudes) {
  const float bins_per_radian = plan.rules.bins_per_radian;
  const auto bin_count = float(plan.shape.bins);
  for (Index at = 0; at < count; ++at) {
    const auto gradient_in = [&](Index plane) {
      const Index left = plane * pitch + at;
      return hog::Gradient{middle[left + 2 * Index{groups}] - middle[left],
                           below[left + groups] - above[left + groups]};
    };
    hog::Gradient gradient = gradient_in(0);
    if constexpr (Planes == 3) gradient = hog::steeper(hog::steeper(gradient, gradient_in(1)), gradient_in(2));
    const hog::Vote vote = hog::vote_of<Exact>(gradient, bins_per_radian, bin_count);
    bins[at] = vote.bin;
    magnitudes[at] = vote.magnitude;
  }
}

/// Some columns of blocks, from top to bottom.
class Tile {
 public:
  Tile(const BlockTables& tables, const hog::Patch& patch, Range blocks, BlockScratch& scratch)
      : tables_(tables),
        plan_(tables.plan),
        shape_(plan_.shape),
        patch_(patch),
        blocks_(blocks),
        scratch_(scratch),
        pitch_(scratch.pitch),
        groups_(int(blocks.size()) + shape_.x.bands() - 1),
        count_(int(round_up(groups_ * shape_.x.band(), width))) {
    const int first = patch.x.origin + int(blocks.begin) * shape_.x.stride;
    scratch.rows.open(patch, plan_.rules, {first - 1, shape_.x.stride, shape_.x.band() + 2, groups_});
    for (int column = 0; column < shape_.x.block; ++column) {
      scratch.places[column] = column % shape_.x.stride * groups_ + column / shape_.x.stride;
    }
  }

  void make(const BlockOutput& output) {
    const int bands = shape_.y.bands();
    for (int band = 0; band < patch_.y.blocks + bands - 1; ++band) {
      std::fill_n(columns_of(band), shape_.y.cells() * shape_.bins * pitch_, 0.0f);
      for (int run = 0; run < std::ssize(tables_.runs); ++run) {
        const int first = run * rows_per_run;
        for (int row = 0; row < std::min(rows_per_run, shape_.y.band() - first); ++row) {
          vote(patch_.y.origin + band * shape_.y.stride + first + row, row);
        }
        sum_down(band, tables_.runs[run]);
      }
      const int row = band - bands + 1;
      for (int block = 0; row >= 0 && block < blocks_.size(); block += width) {
        const int count = std::min(width, int(blocks_.size()) - block);
        const Vector scale = normalise(sum_across(columns_of(row) + block), count);
        if (output.values != nullptr) {
          store(scale, count, output.values + (blocks_.begin + block) * output.order.x + row * output.order.y,
                output.order);
        } else {
          score(scale, blocks_.begin + block, row, output.sums);
        }
      }
    }
  }

 private:
  [[nodiscard]] float* columns_of(int block_row) const {
    return scratch_.columns + block_row % shape_.y.bands() * shape_.y.cells() * shape_.bins * pitch_;
  }

  const float* levels_of(int row) {
    const int slot = (row - patch_.y.origin + 1) % 3;
    float* levels = scratch_.levels + slot * 3 * pitch_;
    if (held_[slot] != row) scratch_.rows.read(row, levels, pitch_);
    held_[slot] = row;
    return levels;
  }

  void vote(int row, int place) {
    const bool exact = plan_.rules.exact_angle;
    const auto kernel = scratch_.rows.planes() == 1 ? (exact ? vote_row<1, true> : vote_row<1, false>)
                                                    : (exact ? vote_row<3, true> : vote_row<3, false>);
    kernel(levels_of(row - 1), levels_of(row), levels_of(row + 1), pitch_, groups_, count_, plan_,
           scratch_.bins + place * pitch_, scratch_.magnitudes + place * pitch_);
  }

  /// Every bin takes a share of every vote, which is mostly 0: that is quicker than scattering.
  void sum_down(int band, const std::vector<RunWeights>& targets) {
    targets_.clear();
    for (const RunWeights& target : targets) {
      if (target.bands_ago > band) break;
      targets_.push_back({columns_of(band - target.bands_ago) + target.cell * shape_.bins * pitch_, target.weights});
    }
    const Index pitch = pitch_;
    const int bins = shape_.bins;
    const std::span<const Target> all = targets_;
    for (int at = 0; at < count_; at += width) {
      Vector positions[rows_per_run];
      Vector magnitudes[rows_per_run];
      RM_UNROLL
      for (int row = 0; row < rows_per_run; ++row) {
        positions[row] = hn::Load(wide, scratch_.bins + row * pitch + at);
        magnitudes[row] = hn::Load(wide, scratch_.magnitudes + row * pitch + at);
      }
      const auto share_of = [&](int row, int bin) HWY_ATTR {
        const Vector apart = hn::Abs(positions[row] - hn::Set(wide, float(bin)));
        return hn::Max(hn::NegMulAdd(apart, magnitudes[row], magnitudes[row]), hn::Zero(wide));
      };
      for (int bin = 0; bin < bins; ++bin) {
        Vector shares[rows_per_run];
        RM_UNROLL
        for (int row = 0; row < rows_per_run; ++row) shares[row] = share_of(row, bin);
        if (bin == 0) {
          RM_UNROLL
          for (int row = 0; row < rows_per_run; ++row) shares[row] += share_of(row, bins);
        }
        for (const Target& target : all) {
          float* sums = target.sums + bin * pitch + at;
          Vector sum = hn::Load(wide, sums);
          RM_UNROLL
          for (int row = 0; row < rows_per_run; ++row)
            sum = hn::MulAdd(shares[row], hn::Set(wide, target.weights[row]), sum);
          hn::Store(sum, wide, sums);
        }
      }
    }
  }

  /// Leaves the histograms in the scratch, and returns the sum of their squares.
  Vector sum_across(const float* columns) const {
    const int lines = shape_.y.cells() * shape_.bins;
    Vector squares = hn::Zero(wide);
    for (int cell = 0; cell < shape_.x.cells(); ++cell) {
      int line = 0;
      for (; line + 6 <= lines; line += 6) squares += sum_lines<6>(columns, cell, line, lines);
      for (; line < lines; ++line) squares += sum_lines<1>(columns, cell, line, lines);
    }
    return squares;
  }

  template <int Count>
  HWY_INLINE Vector sum_lines(const float* columns, int cell, int first_line, int lines) const {
    Vector sums[Count];
    RM_UNROLL
    for (Vector& sum : sums) sum = hn::Zero(wide);
    const int first = shape_.x.first_of(cell);
    for (int column = first, end = first + shape_.x.span(); column < end; ++column) {
      const Vector weight = hn::Set(wide, plan_.weights_x[cell * shape_.x.block + column]);
      const float* from = columns + first_line * pitch_ + scratch_.places[column];
      RM_UNROLL
      for (int i = 0; i < Count; ++i) sums[i] = hn::MulAdd(hn::LoadU(wide, from + i * pitch_), weight, sums[i]);
    }
    Vector squares = hn::Zero(wide);
    RM_UNROLL
    for (int i = 0; i < Count; ++i) {
      hn::Store(sums[i], wide, scratch_.values + (cell * lines + first_line + i) * width);
      squares = hn::MulAdd(sums[i], sums[i], squares);
    }
    return squares;
  }

  /// Clips the values, and returns what they are still to be multiplied by: 0 in lanes past `count`.
  [[nodiscard]] Vector normalise(Vector squares, int count) const {
    const int values = shape_.values();
    const Vector one = hn::Set(wide, 1);
    const Vector scale = one / (hn::Sqrt(squares) + hn::Set(wide, hog::first_softening(values)));
    const Vector clip = hn::Set(wide, plan_.rules.clip);
    squares = hn::Zero(wide);
    for (float *at = scratch_.values, *end = at + values * width; at < end; at += width) {
      const Vector value = hn::Min(hn::Load(wide, at) * scale, clip);
      hn::Store(value, wide, at);
      squares = hn::MulAdd(value, value, squares);
    }
    return hn::IfThenElseZero(hn::FirstN(wide, count),
                              one / (hn::Sqrt(squares) + hn::Set(wide, hog::second_softening)));
  }

  void store(Vector scale, int count, float* first, const hog::BlockOrder order) const {
    const int values = shape_.values();
    float* made = scratch_.values;
    for (int v = 0; v < values; ++v) {
      const Vector value = hn::Load(wide, made + v * width) * scale;
      // Rows of a plane have room for whole vectors, and tiles go from left to right.
      hn::StoreU(value, wide, order.v == 1 ? made + v * width : first + v * order.v);
    }
    for (int lane = 0; order.v == 1 && lane < count; ++lane) {
      for (int v = 0; v < values; ++v) first[lane * order.x + v] = made[v * width + lane];
    }
  }

  void score(Vector scale, Index column, int row, double* sums) const {
    const int values = shape_.values();
    for (Index function = 0; function < plan_.functions(); ++function) {
      const float* weights = &tables_.linear_weights[(function * plan_.rows + row) * values * plan_.columns + column];
      Vector sum = hn::Zero(wide);
      for (int v = 0; v < values; ++v) {
        sum =
            hn::MulAdd(hn::Load(wide, scratch_.values + v * width), hn::LoadU(wide, weights + v * plan_.columns), sum);
      }
      sums[function] += hn::GetLane(hn::SumOfLanes(wide, sum * scale));
    }
  }

  struct Target {
    float* sums;
    std::array<float, rows_per_run> weights;
  };

  const BlockTables& tables_;
  const hog::Plan& plan_;
  const hog::BlockShape shape_;
  const hog::Patch& patch_;
  const Range blocks_;
  BlockScratch& scratch_;
  const Index pitch_;
  const int groups_;
  const int count_;  ///< Values in a row of votes.
  std::array<std::optional<int>, 3> held_;
  std::vector<Target> targets_;
};

void make_tiles(const BlockTables& tables, const hog::Patch& patch, const BlockOutput& output, BlockScratch& scratch) {
  for (Index first = 0; first < patch.x.blocks; first += tables.tile_blocks) {
    Tile(tables, patch, {first, std::min<Index>(first + tables.tile_blocks, patch.x.blocks)}, scratch).make(output);
  }
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(make_tiles);

void make_blocks(const BlockTables& tables, const hog::Patch& patch, const BlockOutput& output, BlockScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(make_tiles)(tables, patch, output, scratch);
}

}  // namespace raymill::cpu
#endif
