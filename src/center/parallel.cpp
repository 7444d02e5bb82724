#include "center/parallel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "center/junctions.hpp"
#include "device/cpu/team.hpp"
#include "filter/gap_weights.hpp"

namespace raymill::center {
namespace {

using std::numbers::pi;

/// The junctions whose views are close enough together for one octave.
struct Octave {
  int number;
  std::vector<std::pair<const Junction*, std::vector<double>>> weighted;
};

std::vector<Octave> usable_octaves(const std::vector<Junction>& junctions, Index columns) {
  std::vector<Octave> octaves(last_octave(columns));
  cpu::for_each_item(std::ssize(octaves), [&](Index i) {
    Octave& octave = octaves[i] = {int(i + 1)};
    // A feature moves by its distance from the axis for each radian. Few are further off than this.
    const double radius = 0.6 * double(columns);
    for (const Junction& junction : junctions) {
      auto weights = junction_weights(junction, frequency_of(octave.number) * radius);
      if (weights) octave.weighted.emplace_back(&junction, std::move(*weights));
    }
  });
  std::erase_if(octaves, [](const Octave& octave) { return octave.weighted.empty(); });
  return octaves;
}

std::vector<Range> spread_bands(Index rows, Index count, Index height) {
  std::vector<Range> bands;
  for (Index i = 0; i < count; ++i) {
    const Index first = ((2 * i + 1) * rows / count - height) / 2;
    bands.push_back({first, first + height});
  }
  return bands;
}

double height_of(const Range& band, Index rows) { return double(band.begin + band.end - rows) / 2; }

class Search {
 public:
  Search(const Sampler& sampler, std::span<const double> angles, Index bands)
      : sampler_(sampler), columns_(sampler.shape[2]), matcher_(columns_) {
    // Many rows make up for few views, which saves decoding where frames are compressed whole.
    const Index junctions = std::clamp<Index>(std::clamp<Index>(columns_ / 2, 64, 512) / bands, 8, 128);
    junctions_ = find_junctions(angles, junctions, bands < 16 ? 128 : 64);
    octaves_ = usable_octaves(junctions_, columns_);
    views_ = spread_ = spread_over(std::ssize(angles), 32);
    for (const Junction& junction : junctions_) {
      for (const Neighbour& neighbour : junction) views_.push_back(neighbour.view);
    }
    std::ranges::sort(views_);
    views_.erase(std::ranges::unique(views_).begin(), views_.end());
    for (Index& view : spread_) view = place_of(view);
  }

  [[nodiscard]] bool is_possible() const { return !octaves_.empty(); }

  /// One part for each band.
  [[nodiscard]] std::vector<Evidence> weigh(const std::vector<Range>& bands) const {
    const Samples samples(sampler_, {views_, bands}, spread_);
    std::vector<Evidence> parts(bands.size(), Evidence({}, columns_));
    cpu::for_each_item(std::ssize(bands), [&](Index band) {
      std::vector<Match> matches(octaves_.size());
      cpu::for_each_item(std::ssize(octaves_), [&](Index i) {
        sampler_.check();
        matches[i] = matcher_.match(opposites(samples.lines(), band, octaves_[i]), octaves_[i].number);
      });
      parts[band] = Evidence(std::move(matches), columns_);
    });
    return parts;
  }

 private:
  [[nodiscard]] Index place_of(Index view) const { return std::ranges::lower_bound(views_, view) - views_.begin(); }

  [[nodiscard]] std::vector<Opposites> opposites(const View3<float>& lines, Index band, const Octave& octave) const {
    const Range valid = valid_columns(sampler_);
    std::vector<Opposites> pairs;
    for (const auto& [junction, weights] : octave.weighted) {
      Opposites& pair = pairs.emplace_back(Opposites{Line(columns_), Line(columns_), valid, valid});
      for (std::size_t i = 0; i < weights.size(); ++i) {
        const Neighbour& neighbour = (*junction)[i];
        add_scaled(line_of(lines, place_of(neighbour.view), band), float(weights[i]),
                   neighbour.behind ? pair.behind : pair.ahead);
      }
    }
    return pairs;
  }

  const Sampler& sampler_;
  Index columns_;
  Matcher matcher_;
  std::vector<Junction> junctions_;
  std::vector<Octave> octaves_;
  std::vector<Index> views_;
  std::vector<Index> spread_;
};

/// The bands' evidence, with each one's rows above the middle.
struct Rows {
  std::vector<Evidence> parts;
  std::vector<double> heights;

  void lean(double slope) {
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i].offset = slope * heights[i];
  }
};

/// To within a column at the detector's top and bottom.
double rough_slope(Rows& rows) {
  constexpr double steepest = 0.05;
  const double step = 0.5 / rows.heights.back();
  double best = 0;
  float most = -INFINITY;
  for (Index i = 0; double(i / 2) * step <= steepest; ++i) {
    const double slope = double(i % 2 == 0 ? i / 2 : -(i + 1) / 2) * step;
    rows.lean(slope);
    const float score = std::ranges::max(total_scores(rows.parts));
    if (score > most) std::tie(best, most) = std::pair(slope, score);
  }
  return best;
}

/// A line through the bands' own axes, if it leans by more than their scatter explains, and enough to matter.
std::optional<double> clear_slope(Rows& rows) {
  constexpr std::size_t least_bands = 4;
  if (rows.parts.size() < least_bands) return std::nullopt;
  const double rough = rough_slope(rows);
  rows.lean(rough);
  const double column = best_peak(rows.parts).column;
  struct Point {
    double height, column, weight;
  };
  std::vector<Point> points;
  for (std::size_t i = 0; i < rows.parts.size(); ++i) {
    const Peak peak = peak_near({&rows.parts[i], 1}, column);
    // No band is known to better than a twentieth of a pixel, however clean it looks.
    if (peak.score > 10)
      points.push_back({rows.heights[i], peak.column, 1 / std::pow(std::hypot(peak.error, 0.05), 2)});
  }
  if (points.size() < least_bands) return std::nullopt;
  const auto sum = [&](const auto& term) {
    double total = 0;
    for (const Point& point : points) total += point.weight * term(point);
    return total;
  };
  const double weights = sum([](const Point&) { return 1.0; });
  const double mean_height = sum([](const Point& p) { return p.height; }) / weights;
  const double mean_column = sum([](const Point& p) { return p.column; }) / weights;
  const double leverage = sum([&](const Point& p) { return std::pow(p.height - mean_height, 2); });
  const double extra = sum([&](const Point& p) { return (p.height - mean_height) * p.column; }) / leverage;
  const double misfit =
      sum([&](const Point& p) { return std::pow(p.column - mean_column - extra * (p.height - mean_height), 2); });
  const double error = std::sqrt(std::max(misfit / double(points.size() - 2), 1.0) / leverage);
  const double slope = rough + extra;
  if (std::abs(slope) < 5 * error || std::abs(slope) * rows.heights.back() < 0.4) return std::nullopt;
  return slope;
}

Finding find_in(const Search& search, const std::vector<Range>& bands, Index detector_rows,
                std::optional<double> stated_slope) {
  Rows rows{search.weigh(bands)};
  for (const Range& band : bands) rows.heights.push_back(height_of(band, detector_rows));
  const std::optional<double> slope = stated_slope ? std::nullopt : clear_slope(rows);
  rows.lean(stated_slope.value_or(slope.value_or(0)));
  Finding finding = judge(rows.parts);
  finding.estimate.slope = slope;
  return finding;
}

}  // namespace

Finding find_parallel_axis(const Sampler& sampler, std::span<const double> angles, std::optional<double> slope) {
  const auto [views, rows, columns] = sampler.shape;
  const Index count = std::min(rows, std::clamp<Index>(columns / 16, 8, 32));
  const Search search(sampler, angles, count);
  if (!search.is_possible()) {
    const double covered = 360 - gap_weights(angles, 2 * pi).widest.size * 180 / pi;
    return {.doubt = fmt::format("{} views over {:.1f} degrees have none near enough to opposite", views, covered)};
  }
  const Index thickest = rows / count;
  const Index thin = std::min<Index>(thickest, 4);
  Finding finding = find_in(search, spread_bands(rows, count, thin), rows, slope);
  if (finding.doubt.empty() || thickest == thin) return finding;
  // The sample may be faint, or lie between the bands.
  return find_in(search, spread_bands(rows, count, thickest), rows, slope);
}

}  // namespace raymill::center
