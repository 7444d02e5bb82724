#include "parallel/cpu/tile.hpp"

#include <algorithm>
#include <array>

#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parallel/cpu/tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int width = HWY_LANES(float);

/// A block is as many vectors of sums as stay in registers while a pass's views go by.
constexpr int block_vectors = width == 16 ? 16 : 8;

/// The bins that a row of blocks reads from this many views stay in the first-level cache: 16 views ran 8% quicker
/// than 32, and 15% quicker than 64 (AMD EPYC, AVX-512).
constexpr Index views_per_pass = 16;

/// Lanes hold fractions of a bin as integers, with as many bits as a float's mantissa.
constexpr int lane_bits = 23;
constexpr std::int32_t lane_mask = (1 << lane_bits) - 1;

constexpr std::int32_t bin_of(Index position) { return std::int32_t(position >> ViewLine::fraction_bits); }
constexpr Index in_lane_units(Index position) { return position >> (ViewLine::fraction_bits - lane_bits); }
constexpr std::int32_t fraction_of(Index position) { return std::int32_t(in_lane_units(position) & lane_mask); }

template <class Ints>
HWY_INLINE auto float_fraction(Ints positions) {
  const hn::DFromV<Ints> di;
  const hn::Rebind<float, decltype(di)> d;
  const auto one = hn::Set(d, 1);
  return hn::BitCast(d, hn::OrAnd(hn::BitCast(di, one), positions, hn::Set(di, lane_mask))) - one;
}

template <class T, int Count>
using PerView = std::array<std::array<T, Count>, views_per_pass>;

/// A vector is one pixel of `Slices` slices.
template <int Slices>
struct SlicesInLanes {
  using Tag = hn::CappedTag<float, Slices>;
  using Fraction = float;
  static constexpr int slices = Slices;
  static constexpr int pixels = 1;
  static constexpr int across = 4;  ///< Vectors in a row of the block.

  /// Returns where a vector's position is taken, counted from its first pixel's.
  static Index prepare(Index /*view*/, const ViewLine& /*line*/) { return 0; }

  HWY_INLINE hn::Vec<Tag> add(hn::Vec<Tag> sum, Index /*view*/, const float* bin, float fraction) const {
    const auto below = hn::Load(Tag(), bin);
    return hn::MulAdd(hn::Load(Tag(), bin + Slices) - below, hn::Set(Tag(), fraction), sum + below);
  }

  HWY_INLINE void write(hn::Vec<Tag> sum, bool overwrite, float* pixel) const {
    hn::Store(overwrite ? sum : sum + hn::Load(Tag(), pixel), Tag(), pixel);
  }
};

/// A vector is a run of pixels, which pick their bins from one vector of the row by a shuffle.
struct PixelsInLanes {
  using Tag = hn::ScalableTag<float>;
  using Fraction = std::int32_t;
  static constexpr int slices = 1;
  static constexpr int across = 1;
  int pixels;
  alignas(64) PerView<std::int32_t, width> from_least;  ///< Each lane's position beyond the run's least.

  Index prepare(Index view, const ViewLine& line) {
    const Index least = std::min<Index>(0, (pixels - 1) * line.per_x);
    for (int i = 0; i < pixels; ++i) from_least[view][i] = std::int32_t(in_lane_units(i * line.per_x - least));
    return least;
  }

  HWY_INLINE hn::Vec<Tag> add(hn::Vec<Tag> sum, Index view, const float* bin, std::int32_t fraction) const {
    const hn::RebindToSigned<Tag> di;
    const auto position = hn::Load(di, from_least[view].data()) + hn::Set(di, fraction);
    const auto picks = hn::IndicesFromVec(Tag(), hn::ShiftRight<lane_bits>(position));
    const auto below = hn::TableLookupLanes(hn::LoadU(Tag(), bin), picks);
    const auto above = hn::TableLookupLanes(hn::LoadU(Tag(), bin + 1), picks);
    return hn::MulAdd(above - below, float_fraction(position), sum + below);
  }

  HWY_INLINE void write(hn::Vec<Tag> sum, bool overwrite, float* pixel) const {
    if (!overwrite && pixels == width) sum += hn::LoadU(Tag(), pixel);
    if (pixels == width) return hn::StoreU(sum, Tag(), pixel);
    std::array<float, width> sums{};
    hn::StoreU(sum, Tag(), sums.data());
    for (int i = 0; i < pixels; ++i) pixel[i] = overwrite ? sums[i] : pixel[i] + sums[i];
  }
};

/// Adds up to `views_per_pass` views to blocks.
template <class Arrangement>
class Pass {
 public:
  static constexpr int across = Arrangement::across;
  static constexpr int down = block_vectors / across;

  Pass(const TileWork& work, Arrangement& arrangement) : work_(work), arrangement_(arrangement) {
    for (Index view = 0; view < std::ssize(work.views); ++view) {
      const ViewLine& line = work.views[view];
      const Index first = arrangement.prepare(view, line);
      RM_UNROLL
      for (Index i = 0; i < block_vectors; ++i) {
        const Index position = first + i % across * arrangement.pixels * line.per_x + i / across * line.per_y;
        bins_in_block_[view][i] = bin_of(position);
        fractions_in_block_[view][i] = fraction_of(position);
      }
    }
  }

  void add_block(Index y, Index x) {
    locate(y, x);
    std::array<hn::Vec<typename Arrangement::Tag>, block_vectors> sums;
    RM_UNROLL
    for (int i = 0; i < block_vectors; ++i) sums[i] = hn::Zero(typename Arrangement::Tag());
    for (Index view = 0; view < std::ssize(work_.views); ++view) {
      const float* row = work_.rows + view * work_.row_stride;
      RM_UNROLL
      for (int i = 0; i < block_vectors; ++i) {
        sums[i] = arrangement_.add(sums[i], view, row + offsets_[view][i], fractions_[view][i]);
      }
    }
    float* corner = work_.image + y * work_.image_stride + x * Arrangement::slices;
    RM_UNROLL
    for (Index i = 0; i < block_vectors; ++i) {
      arrangement_.write(sums[i], work_.overwrite,
                         corner + i / across * work_.image_stride + i % across * Arrangement::slices);
    }
  }

 private:
  HWY_INLINE void locate(Index y, Index x) {
    constexpr int step = std::min(width, block_vectors);
    const hn::CappedTag<std::int32_t, step> di;
    const std::span<const ViewLine> views = work_.views;
    for (Index view = 0; view < std::ssize(views); ++view) {
      const Index corner = views[view].origin + y * views[view].per_y + x * views[view].per_x;
      RM_UNROLL
      for (int i = 0; i < block_vectors; i += step) {
        const auto position = hn::Load(di, &fractions_in_block_[view][i]) + hn::Set(di, fraction_of(corner));
        const auto bin =
            hn::Load(di, &bins_in_block_[view][i]) + hn::Set(di, bin_of(corner)) + hn::ShiftRight<lane_bits>(position);
        hn::Store(hn::ShiftLeft<hwy::FloorLog2(Arrangement::slices)>(bin), di, &offsets_[view][i]);
        if constexpr (std::is_integral_v<typename Arrangement::Fraction>) {
          hn::Store(position & hn::Set(di, lane_mask), di, &fractions_[view][i]);
        } else {
          hn::Store(float_fraction(position), hn::CappedTag<float, step>(), &fractions_[view][i]);
        }
      }
    }
  }

  const TileWork& work_;
  Arrangement& arrangement_;
  alignas(64) PerView<std::int32_t, block_vectors> bins_in_block_;
  alignas(64) PerView<std::int32_t, block_vectors> fractions_in_block_;
  alignas(64) PerView<std::int32_t, block_vectors> offsets_;
  alignas(64) PerView<typename Arrangement::Fraction, block_vectors> fractions_;
};

template <class Arrangement>
void add_views(const TileWork& work, Arrangement&& arrangement, Range ys, Range xs) {
  for (Index first = 0; first < std::ssize(work.views); first += views_per_pass) {
    TileWork part = work;
    part.views = work.views.subspan(first, std::min(views_per_pass, std::ssize(work.views) - first));
    part.rows += first * work.row_stride;
    part.overwrite = work.overwrite && first == 0;
    Pass<Arrangement> pass(part, arrangement);
    for (Index y = ys.begin; y < ys.end; y += pass.down) {
      for (Index x = xs.begin; x < xs.end; x += pass.across * arrangement.pixels) pass.add_block(y, x);
    }
  }
}

void add_tile(const TileWork& work, Range ys, Range xs) {
  if (work.shape.pixels > 1) return add_views(work, PixelsInLanes{.pixels = work.shape.pixels}, ys, xs);
  with_power_of_two<width>(work.shape.slices, [&](auto slices) { add_views(work, SlicesInLanes<slices>(), ys, xs); });
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(add_tile);

void backproject_tile(const TileWork& work, Range ys, Range xs) { HWY_DYNAMIC_DISPATCH(add_tile)(work, ys, xs); }

}  // namespace raymill::cpu
#endif
