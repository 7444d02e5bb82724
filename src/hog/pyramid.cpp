#include "hog/pyramid.hpp"

#include <numeric>

#include "core/box.hpp"

namespace raymill::hog {
namespace {

// A patch of the usual blocks then takes under 5 MB, and repeats a twentieth of its neighbour's.
constexpr Index most_columns = 124;
constexpr Index most_rows = 256;

struct Sweep {
  Index source;
  Index window;
  Index step;
  Index padding;
  int stride;
  int window_blocks;
  Index most_blocks;
};

/// A window's blocks are a stride apart, so windows at other steps need grids of their own, one for each remainder.
std::vector<PatchSide> sides_of(const Sweep& sweep, Index size) {
  const Index last = (size + 2 * sweep.padding - sweep.window) / sweep.step * sweep.step;
  const Index run = std::max<Index>(sweep.most_blocks, 2 * sweep.window_blocks) - sweep.window_blocks + 1;
  std::vector<PatchSide> sides;
  for (Index first = 0; first < std::lcm(sweep.step, sweep.stride) && first <= last; first += sweep.step) {
    for (const Range& windows : runs_of({0, (last - first) / sweep.stride + 1}, run)) {
      sides.push_back({0, int(sweep.source), int(size), int(first + windows.begin * sweep.stride - sweep.padding),
                       int(windows.size()) + sweep.window_blocks - 1});
    }
  }
  return sides;
}

/// OpenCV's `alignSize`, which rounds up only if the multiple is a power of two.
Index aligned_padding(Index padding, Index step, Index stride) {
  const Index multiple = std::gcd(step, stride);
  return (padding + multiple - 1) & -multiple;
}

}  // namespace

Pyramid::Pyramid(const Plan& plan, const ImageView& image, PixelSize window, const DetectOptions& options)
    : shape_(plan.shape),
      window_(window),
      step_(*options.step),
      padding_{aligned_padding(options.padding.width, step_.width, shape_.x.stride),
               aligned_padding(options.padding.height, step_.height, shape_.y.stride)} {
  const Sweep across{image.width,     window.width, step_.width, padding_.width,
                     shape_.x.stride, plan.columns, most_columns};
  const Sweep down{image.height, window.height, step_.height, padding_.height, shape_.y.stride, plan.rows, most_rows};
  double scale = 1;
  for (Index level = 0; level < (options.scale > 1 ? *options.levels : 1); ++level, scale *= options.scale) {
    const Index width = std::lrint(double(image.width) / scale);
    const Index height = std::lrint(double(image.height) / scale);
    if (width < window.width || height < window.height) break;
    const std::vector<PatchSide> columns = sides_of(across, width);
    for (const PatchSide& y : sides_of(down, height)) {
      for (const PatchSide& x : columns) patches_.push_back({image.data, image.row_stride, int(image.channels), x, y});
    }
    scales_.resize(patches_.size(), scale);
  }
}

std::optional<ImageRegion> Pyramid::box_of(const Hit& hit) const {
  const Index x = patches_[hit.patch].x.origin + Index{hit.column} * shape_.x.stride;
  const Index y = patches_[hit.patch].y.origin + Index{hit.row} * shape_.y.stride;
  if ((x + padding_.width) % step_.width != 0 || (y + padding_.height) % step_.height != 0) return {};
  const auto scaled = [&](Index pixels) -> Index { return std::lrint(double(pixels) * scales_[hit.patch]); };
  return ImageRegion{scaled(x), scaled(y), scaled(window_.width), scaled(window_.height)};
}

}  // namespace raymill::hog
