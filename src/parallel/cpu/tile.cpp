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

/// The bins that a row of blocks reads from this many views stay in the first-level cache.
constexpr Index views_per_pass = 32;

template <class T, int Count>
using PerView = std::array<std::array<T, Count>, views_per_pass>;

/// A vector is one pixel of `Slices` slices.
template <int Slices>
struct SlicesInLanes {
  using Tag = hn::CappedTag<float, Slices>;
  static constexpr int slices = Slices;
  static constexpr int pixels = 1;
  static constexpr int across = 4;  ///< Vectors in a row of the block.

  /// Returns where a vector's position is taken, in bins from its first pixel.
  float prepare(Index /*view*/, const ViewLine& /*line*/) { return 0; }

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
  static constexpr int slices = 1;
  static constexpr int across = 1;
  int pixels;
  alignas(64) PerView<float, width> from_least;  ///< Each lane's position beyond the run's least.

  float prepare(Index view, const ViewLine& line) {
    const auto step = hn::Set(Tag(), float(line.per_x));
    const float last = float(pixels - 1);
    const float least_lane = line.per_x < 0 ? last : 0;
    const auto lanes = hn::Min(hn::Iota(Tag(), 0), hn::Set(Tag(), last)) - hn::Set(Tag(), least_lane);
    hn::Store(lanes * step, Tag(), from_least[view].data());
    return least_lane * float(line.per_x);
  }

  HWY_INLINE hn::Vec<Tag> add(hn::Vec<Tag> sum, Index view, const float* bin, float fraction) const {
    const auto position = hn::Load(Tag(), from_least[view].data()) + hn::Set(Tag(), fraction);
    const auto whole = hn::ConvertTo(hn::RebindToSigned<Tag>(), position);
    const auto picks = hn::IndicesFromVec(Tag(), whole);
    const auto below = hn::TableLookupLanes(hn::LoadU(Tag(), bin), picks);
    const auto above = hn::TableLookupLanes(hn::LoadU(Tag(), bin + 1), picks);
    return hn::MulAdd(above - below, position - hn::ConvertTo(Tag(), whole), sum + below);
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
      const float first = arrangement.prepare(view, line);
      RM_UNROLL
      for (int i = 0; i < block_vectors; ++i) {
        const int x = i % across * arrangement.pixels;
        const int y = i / across;
        within_block_[view][i] = first + float(x) * float(line.per_x) + float(y) * float(line.per_y);
      }
    }
  }

  void add_block(Index y, Index x) {
    locate(double(y), double(x));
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
  /// The block's corner is placed in float64, so float32 only ever holds a few bins.
  HWY_INLINE void locate(double y, double x) {
    const hn::CappedTag<float, block_vectors> d;
    const hn::RebindToSigned<decltype(d)> di;
    const auto largest_fraction = hn::Set(d, 1 - 0x1p-19F);  // Leaves the last pixel of a run inside its vector.
    for (Index view = 0; view < std::ssize(work_.views); ++view) {
      const ViewLine& line = work_.views[view];
      const double corner = line.origin + y * line.per_y + x * line.per_x;
      const int corner_bin = int(corner);
      RM_UNROLL
      for (int i = 0; i < block_vectors; i += std::min(width, block_vectors)) {
        const auto position = hn::Load(d, &within_block_[view][i]) + hn::Set(d, float(corner - corner_bin));
        const auto whole = hn::Floor(position);
        const auto bin = hn::ConvertTo(di, whole) + hn::Set(di, corner_bin);
        hn::Store(hn::ShiftLeft<hwy::FloorLog2(Arrangement::slices)>(bin), di, &offsets_[view][i]);
        hn::Store(hn::Min(position - whole, largest_fraction), d, &fractions_[view][i]);
      }
    }
  }

  const TileWork& work_;
  Arrangement& arrangement_;
  alignas(64) PerView<float, block_vectors> within_block_;
  alignas(64) PerView<std::int32_t, block_vectors> offsets_;
  alignas(64) PerView<float, block_vectors> fractions_;
};

template <class Arrangement>
void add_views(const TileWork& work, Arrangement arrangement, Range ys, Range xs) {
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
