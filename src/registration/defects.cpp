#include "registration/defects.hpp"

#include <array>
#include <atomic>

#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

using Pixels = std::vector<Index>;

constexpr float least_deviations = 6;
constexpr float least_skirt = 0.12F;  // Of the peak, in two opposite neighbours: a Gaussian of 0.42 px.
constexpr Index widest = 4;           // A repair reaches two pixels from each side.

/// An image times a sign, under which dead pixels look hot.
struct Signed {
  float operator[](Index pixel) const { return sign * plain.values[pixel]; }
  float operator()(Index y, Index x) const { return (*this)[y * columns + x]; }

  ImageView plain;
  float sign = 1;
  Index rows = plain.rows;
  Index columns = plain.columns;
};

/// The standard deviation from pixel to pixel, from the median difference of neighbours.
float roughness_of(const Signed& image) {
  std::vector<float> steps;
  const std::size_t stride = image.plain.values.size() / 4096 * 2 + 1;
  for (std::size_t i = 1; i < image.plain.values.size(); i += stride)
    steps.push_back(std::abs(image[i] - image[i - 1]));
  return 1.05F * median_of(steps);
}

float mirrored(const Signed& image, Index y, Index x) {
  const auto inside = [](Index i, Index length) { return i < 0 ? -i : i < length ? i : 2 * length - 2 - i; };
  return image(inside(y, image.rows), inside(x, image.columns));
}

/// The sum of two opposite neighbours, along the axis where it is less.
float lower_pair(const Signed& image, int y, int x) {
  return std::min(mirrored(image, y - 1, x) + mirrored(image, y + 1, x),
                  mirrored(image, y, x - 1) + mirrored(image, y, x + 1));
}

/// A pixel against the ring two steps from it.
struct Peak {
  Peak(const Signed& image, int y, int x) {
    std::array<float, 16> around{};
    std::size_t count = 0;
    for (int near = 0; near < 25; ++near) {
      if (std::max(std::abs(near / 5 - 2), std::abs(near % 5 - 2)) == 2)
        around[count++] = mirrored(image, y + near / 5 - 2, x + near % 5 - 2);
    }
    background = median_of(around);
    for (float& value : around) value = std::abs(value - background);
    deviation = 1.48F * median_of(around);
    excess = image(y, x) - background;
    skirt = lower_pair(image, y, x) - 2 * background;
  }

  float background;
  float deviation;
  float excess;
  float skirt;
};

/// The frames times a sign. A defect shows in their floor; whatever moves gets a skirt in their mean.
struct Evidence {
  Signed floor;
  Signed mean;
  bool are_counts = false;
  float roughness = roughness_of(floor);

  [[nodiscard]] float noise_at(float level) const {
    return std::max({roughness, are_counts ? std::sqrt(std::abs(level) + 1) / 2 : 0, 1e-4F * std::abs(level)});
  }
};

/// Optics spread a real point over its neighbours along both axes. A bad pixel, row or column has no such skirt.
bool stands_alone(const Evidence& seen, int y, int x) {
  if (!(seen.floor(y, x) - lower_pair(seen.floor, y, x) / 2 > (least_deviations - 1) * seen.roughness)) return false;
  const auto is_clear = [&](float height, const Peak& peak) {
    return height > least_deviations * std::max(peak.deviation, seen.noise_at(peak.background));
  };
  const Peak floor(seen.floor, y, x);
  if (!is_clear(floor.excess, floor) || floor.skirt >= least_skirt * floor.excess) return false;
  // A point that jitters leaves a lone pixel in the floor, and lone gaps in the ceiling.
  const Peak mean(seen.mean, y, x);
  const bool has_skirt = is_clear(mean.skirt, mean) || mean.skirt > floor.excess / 2;
  if (has_skirt && mean.skirt >= least_skirt * mean.excess) return false;
  return mean.excess - mean.skirt / 2 > floor.excess / 4;
}

// ---- Clusters ----

/// The pixels that touch a group of them along an axis, but for those `behind` it.
Pixels rim_of(const Pixels& group, const Pixels& behind, const Signed& image) {
  Pixels rim;
  for (const Index pixel : group) {
    for (const auto& [down, right] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
      const Index near = within(int(pixel / image.columns) + down, int(image.rows)) * image.columns +
                         within(int(pixel % image.columns) + right, int(image.columns));
      const auto has = [&](const Pixels& pixels) { return std::ranges::find(pixels, near) != pixels.end(); };
      if (!has(group) && !has(behind) && !has(rim)) rim.push_back(near);
    }
  }
  return rim;
}

/// The pixels above `level` that are joined to `seed`. None if there are too many to repair.
Pixels cluster_at(const Signed& image, Index seed, float level) {
  Pixels cluster{seed};
  while (std::ssize(cluster) <= widest * widest) {
    Pixels more = rim_of(cluster, {}, image);
    std::erase_if(more, [&](Index pixel) { return image[pixel] <= level; });
    if (more.empty()) return cluster;
    cluster.insert(cluster.end(), more.begin(), more.end());
  }
  return {};
}

/// A bad cluster is a plateau. A sharp spot that lies between four pixels has only a faint skirt, so any that shows
/// above the noise saves it.
bool has_hard_edge(const Pixels& cluster, const Signed& mean) {
  constexpr float faintest_skirt = 0.003F;  // Of that Gaussian of 0.42 px.
  const auto average = [&](const Pixels& pixels) {
    float sum = 0;
    for (const Index pixel : pixels) sum += mean[pixel];
    return sum / float(pixels.size());
  };
  const Pixels rim = rim_of(cluster, {}, mean);
  std::vector<float> around;
  for (const Index pixel : rim_of(rim, cluster, mean)) around.push_back(mean[pixel]);
  const float background = median_of(around);
  for (float& value : around) value = std::abs(value - background);
  const float deviation = 1.48F * median_of(around);
  const float excess = average(cluster) - background;
  const auto is_plateau = [&](Index pixel) { return std::abs(mean[pixel] - background - excess) < excess / 3; };
  return excess > least_deviations * deviation && std::ranges::all_of(cluster, is_plateau) &&
         average(rim) - background < std::clamp(2 * deviation, faintest_skirt * excess, least_skirt / 2 * excess);
}

/// The bad cluster that has a corner here, if any.
Pixels cluster_from(const Evidence& seen, int y, int x) {
  const Signed& floor = seen.floor;
  const float outside = std::max(floor(y > 0 ? y - 1 : widest, x), floor(y, x > 0 ? x - 1 : widest));
  const float excess = floor(y, x) - outside;
  if (excess <= least_deviations * seen.roughness || excess <= least_deviations * seen.noise_at(outside)) return {};
  Pixels cluster = cluster_at(floor, y * floor.columns + x, outside + excess / 2);
  return cluster.size() > 1 && has_hard_edge(cluster, seen.mean) ? cluster : Pixels{};
}

// ---- Bands, such as the seams between a detector's chips ----

constexpr Index stretch = 16;  // Pixels along a line.

/// The rows of an image, or its columns.
struct Lines {
  Index count = 0;
  Index length = 0;
  Index across = 0;
  Index along = 0;

  void add(Index line, Pixels& pixels) const {
    for (Index i = 0; i < length; ++i) pixels.push_back(line * across + i * along);
  }

  /// From the line before, over one stretch. The median ignores what merely crosses the lines.
  [[nodiscard]] float step(const Signed& image, Index line, Index start) const {
    std::array<float, stretch> steps{};
    for (Index i = 0; i < stretch; ++i) {
      const Index pixel = line * across + (start + i) * along;
      steps[i] = image[pixel] - image[pixel - across];
    }
    return median_of(steps);
  }

  /// Whether that step is over `least`, which is quicker to tell.
  [[nodiscard]] bool rises(const Signed& image, Index line, Index start, float least) const {
    const float* values = &image.plain.values[line * across + start * along];
    int above = 0;
    for (Index i = 0; i < stretch; ++i)
      above += int(image.sign * (values[i * along] - values[i * along - across]) > least);
    return 2 * above >= stretch;
  }
};

/// Counts a vote for each line that lies between a hard step up and one down, over one stretch.
void vote_on_bands(const Evidence& seen, const Lines& lines, Index start, std::span<std::atomic<Index>> votes) {
  const auto step = [&](Index line) { return lines.step(seen.mean, line, start); };
  for (Index first = 2; first < lines.count; ++first) {
    if (!lines.rises(seen.mean, first, start, least_deviations / 2 * seen.roughness)) continue;
    for (Index end = first + 2; end <= first + widest && end + 1 < lines.count; ++end) {
      const float height = std::min(step(first), -step(end));
      if (std::abs(step(first - 1)) + std::abs(step(end + 1)) >= 1.5F * least_skirt * height) continue;
      const float level = seen.mean[(first - 1) * lines.across + start * lines.along];
      if (height <= least_deviations / 2 * seen.noise_at(level)) continue;
      if (std::min(lines.step(seen.floor, first, start), -lines.step(seen.floor, end, start)) <= height / 2) continue;
      for (Index line = first; line < end; ++line) ++votes[line];
    }
  }
}

/// Only part of a band may be lit, as under a disc.
void find_bands(const Evidence& seen, const Lines& lines, Pixels& found) {
  std::vector<std::atomic<Index>> votes(lines.count);
  cpu::for_each_item(lines.length / stretch, [&](Index part) { vote_on_bands(seen, lines, part * stretch, votes); });
  for (Index line = 0; line < lines.count; ++line) {
    if (votes[line] >= std::max<Index>(2, lines.length / stretch / 16)) lines.add(line, found);
  }
}

/// A gap between modules holds one value all along, and has a hard step on both sides nearly everywhere.
void find_gaps(const Evidence& seen, const Lines& lines, Pixels& found) {
  const auto is_level = [&](Index line) {
    Index i = 1;
    const float* values = &seen.mean.plain.values[line * lines.across];
    while (i < lines.length && values[i * lines.along] == values[0]) ++i;
    return i == lines.length;
  };
  for (Index first = 1, end = 1; first < lines.count; first = ++end) {
    while (end < lines.count && is_level(end)) ++end;
    if (end - first <= widest || end == lines.count) continue;
    Index hard = 0;
    for (Index start = 0; start + stretch <= lines.length; start += stretch) {
      const float height = std::min(lines.step(seen.floor, first, start), -lines.step(seen.floor, end, start));
      hard += Index(height > least_deviations / 2 * seen.noise_at(0));
    }
    for (Index line = first; line < end && 2 * hard > lines.length / stretch; ++line) lines.add(line, found);
  }
}

struct Defects {
  Pixels narrow;
  Pixels gaps;
};

Defects defects_in(const Evidence& seen) {
  const Index rows = seen.floor.rows;
  const Index columns = seen.floor.columns;
  // The first tests of `stands_alone` and `cluster_from`.
  const auto may_be = [columns, sign = seen.floor.sign, roughness = seen.roughness](const float* at) {
    const float above = sign * at[-columns];
    const float left = sign * at[-1];
    const float own = sign * at[0];
    const float pair = lesser(above + sign * at[columns], left + sign * at[1]);
    return int(own - pair / 2 > (least_deviations - 1) * roughness) |
           int(!(own - greater(above, left) <= least_deviations * roughness));
  };
  Defects found{find_in<Index>(seen.floor.plain, 1, may_be, [&](int y, int x, Pixels& narrow) {
    if (stands_alone(seen, y, x)) narrow.push_back(y * columns + x);
    for (const Index pixel : cluster_from(seen, y, x)) narrow.push_back(pixel);
  })};
  for (const Lines& lines : {Lines{rows, columns, columns, 1}, Lines{columns, rows, 1, columns}}) {
    find_bands(seen, lines, found.narrow);
    find_gaps(seen, lines, found.gaps);
  }
  return found;
}

}  // namespace

bool find_bad_pixels(const Survey& frames, Calibration& calibration) {
  std::array<Defects, 2> found;  // Hot, and dead.
  cpu::for_each_item(2, [&](Index kind) {
    const float sign = kind == 0 ? 1 : -1;
    found[kind] =
        defects_in({{kind == 0 ? frames.floor : frames.ceiling, sign}, {frames.mean, sign}, calibration.are_counts});
  });
  for (const auto& [pixels, gaps] : found) {
    if (!pixels.empty() && calibration.gain.empty()) calibration.gain = Image(frames.mean.rows, frames.mean.columns, 1);
    for (const Index pixel : pixels) calibration.gain.values[pixel] = to_repair;
    if (gaps.empty()) continue;
    Image mask(frames.mean.rows, frames.mean.columns);
    for (const Index pixel : gaps) mask.values[pixel] = 1;
    add_mask(mask, calibration);
  }
  return std::ranges::any_of(found, [](const Defects& kind) { return !kind.narrow.empty() || !kind.gaps.empty(); });
}

}  // namespace raymill::reg
