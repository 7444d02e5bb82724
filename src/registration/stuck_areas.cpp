#include "registration/stuck_areas.hpp"

#include <array>
#include <ranges>
#include <utility>

#include "registration/defects.hpp"

namespace raymill::reg {
namespace {

constexpr std::size_t least_pixels = 17;  // Smaller clusters are repaired.
constexpr std::array<std::pair<int, int>, 4> sides{{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}};

using Pixels = std::vector<Index>;
using Marks = std::vector<std::uint8_t>;

/// Each pixel over the frames that are not blank.
struct History {
  explicit History(const Stack& frames)
      : least(frames.shape[1], frames.shape[2], INFINITY),
        most(frames.shape[1], frames.shape[2], -INFINITY),
        mean(frames.mean(0, 1)) {
    for (Index at = 0; at < frames.shape[0]; ++at) {
      if (frames.is_blank(at)) continue;
      frames.for_each_run([&, values = &frames.values[at * mean.values.size()]](Range pixels) {
        for (Index i = pixels.begin; i < pixels.end; ++i) {
          least.values[i] = std::min(least.values[i], values[i]);
          most.values[i] = std::max(most.values[i], values[i]);
        }
      });
    }
  }

  [[nodiscard]] bool is_steady(Index pixel) const { return least.values[pixel] == most.values[pixel]; }

  /// The pixel so many steps to one side, if the frame has it.
  [[nodiscard]] std::optional<Index> beside(Index pixel, std::pair<int, int> side, Index steps) const {
    const Index y = pixel / mean.columns + steps * side.first;
    const Index x = pixel % mean.columns + steps * side.second;
    if (y < 0 || y >= mean.rows || x < 0 || x >= mean.columns) return std::nullopt;
    return y * mean.columns + x;
  }

  Image least;
  Image most;
  Image mean;
};

/// The pixels that are joined to `seed`, which are struck off `left`.
Pixels take_area(Index seed, Marks& left, const History& seen) {
  Pixels area{seed};
  left[seed] = 0;
  for (std::size_t next = 0; next < area.size(); ++next) {
    for (const auto& side : sides) {
      const std::optional<Index> near = seen.beside(area[next], side, 1);
      if (near && std::exchange(left[*near], 0) != 0) area.push_back(*near);
    }
  }
  return area;
}

/// Optics, and any movement, spread a real edge over more than one step. A bright spot's skirt falls quickly too, so
/// a bright area must be level up to its edge, and fall all the way there.
bool has_hard_edge(const Pixels& area, const Marks& suspects, const History& seen) {
  const std::vector<float>& mean = seen.mean.values;
  double level = 0;
  for (const Index pixel : area) level += mean[pixel] / double(area.size());
  const auto is_hard = [&](Index pixel, Index rim, Index beyond) {
    if (seen.is_steady(beyond)) return false;
    const float step = mean[pixel] - mean[rim];
    const float skirt = std::abs(mean[beyond] - mean[rim]);
    if (step < 0) return seen.least.values[rim] > seen.most.values[pixel] && 3 * skirt < -step;
    return seen.most.values[rim] < seen.least.values[pixel] && 30 * skirt < step && 3 * step > level - mean[rim];
  };
  Index edge = 0;
  Index hard = 0;
  for (const Index pixel : area) {
    for (const auto& side : sides) {
      const std::optional<Index> rim = seen.beside(pixel, side, 1);
      const std::optional<Index> beyond = seen.beside(pixel, side, 2);
      if (!rim || !beyond || suspects[*rim] != 0) continue;
      ++edge;
      hard += Index(is_hard(pixel, *rim, *beyond));
    }
  }
  return 3 * hard > 2 * edge;
}

void add_areas(const Marks& suspects, const History& seen, Image& mask) {
  Marks left = suspects;
  for (Index seed = 0; seed < std::ssize(left); ++seed) {
    if (left[seed] == 0) continue;
    const Pixels area = take_area(seed, left, seen);
    if (area.size() < least_pixels || !has_hard_edge(area, suspects, seen)) continue;
    for (const Index pixel : area) mask.values[pixel] = 1;
  }
}

/// Twice what nine tenths of the pixels never pass.
float far_above_the_rest(const History& seen) {
  std::vector<float> most = seen.most.values;
  const auto tenth = most.end() - std::ssize(most) / 10;
  std::nth_element(most.begin(), tenth, most.end());
  return *tenth + std::abs(*tenth);
}

}  // namespace

bool mask_stuck_areas(const Stack& frames, Calibration& calibration, const Aligner& align) {
  const History seen(frames);
  const float high = far_above_the_rest(seen);
  Image mask(seen.mean.rows, seen.mean.columns);
  Marks steady(mask.values.size());
  Marks hot(mask.values.size());
  for (Index pixel = 0; pixel < std::ssize(steady); ++pixel) {
    const bool is_masked = !calibration.weights.empty() && calibration.weights.values[pixel] == 0;
    steady[pixel] = std::uint8_t(!is_masked && seen.is_steady(pixel));
    hot[pixel] = std::uint8_t(!is_masked && seen.least.values[pixel] > high);
  }
  add_areas(steady, seen, mask);
  add_areas(hot, seen, mask);
  const auto is_left = [&](Index pixel) {
    return mask.values[pixel] == 0 && (calibration.weights.empty() || calibration.weights.values[pixel] > 0);
  };
  if (std::ranges::max(mask.values) == 0 || std::ranges::none_of(std::views::iota(Index{0}, std::ssize(hot)), is_left))
    return false;

  Calibration masked = calibration;
  add_mask(mask, masked);
  Stack rest = frames;
  for (std::size_t i = 0; i < rest.values.size(); ++i) rest.values[i] *= 1 - mask.values[i % mask.values.size()];
  if (2 * good_among(align(rest, masked)) <= std::max<Index>(frames.shape[0], 2)) return false;
  calibration = std::move(masked);
  return true;
}

}  // namespace raymill::reg
