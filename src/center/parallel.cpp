#include "center/parallel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "center/arc.hpp"
#include "center/junctions.hpp"
#include "center/misfit.hpp"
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
  /// The `strays` are not used.
  Search(const Sampler& sampler, std::span<const double> all_angles, Index bands, const std::vector<Index>& strays)
      : sampler_(sampler), angles_(all_angles), columns_(sampler.shape[2]), matcher_(columns_) {
    std::vector<Index> kept;
    std::vector<double> angles;
    for (Index view = 0; view < std::ssize(all_angles); ++view) {
      if (std::ranges::binary_search(strays, view)) continue;
      kept.push_back(view);
      angles.push_back(all_angles[view]);
    }
    // Many rows make up for few views, which saves decoding where frames are compressed whole.
    const Index junctions = std::clamp<Index>(std::clamp<Index>(columns_ / 2, 64, 512) / bands, 8, 128);
    junctions_ = find_junctions(angles, junctions, bands < 16 ? 128 : 64);
    octaves_ = usable_octaves(junctions_, columns_);
    views_ = spread_ = spread_over(std::ssize(angles), views_for_arc);
    for (const Junction& junction : junctions_) {
      for (const Neighbour& neighbour : junction) views_.push_back(neighbour.view);
    }
    std::ranges::sort(views_);
    views_.erase(std::ranges::unique(views_).begin(), views_.end());
    for (Index& view : spread_) view = place_of(view);
    for (Junction& junction : junctions_) {
      for (Neighbour& neighbour : junction) neighbour.view = place_of(neighbour.view);
    }
    for (Index& view : views_) view = kept[view];
  }

  [[nodiscard]] bool is_possible() const { return !octaves_.empty(); }

  [[nodiscard]] Samples read(const std::vector<Range>& bands) const { return {sampler_, {views_, bands}, spread_}; }

  [[nodiscard]] std::vector<Index> strays_in(const Samples& samples) const {
    constexpr double steps = 3.5;
    std::vector<Index> strays = stray_views(samples.lines(), junctions_, steps * 2 * pi / double(sampler_.shape[0]));
    for (Index& view : strays) view = views_[view];
    return strays;
  }

  [[nodiscard]] MirrorFit fit(const Samples& samples, std::span<const double> axes) const {
    return mirror_fit(samples.lines(), junctions_, axes);
  }

  [[nodiscard]] ArcFit arc(const Samples& samples) const {
    std::vector<Index> views = spread_;
    for (Index& view : views) view = views_[view];
    return fit_arc(samples.lines(), spread_, views, angles_);
  }

  /// One part for each band.
  [[nodiscard]] std::vector<Evidence> weigh(const Samples& samples) const {
    std::vector<Evidence> parts(samples.lines().rows, Evidence({}, columns_));
    cpu::for_each_item(std::ssize(parts), [&](Index band) {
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
        add_scaled(line_of(lines, neighbour.view, band), float(weights[i]),
                   neighbour.behind ? pair.behind : pair.ahead);
      }
    }
    return pairs;
  }

  const Sampler& sampler_;
  std::span<const double> angles_;
  Index columns_;
  Matcher matcher_;
  std::vector<Junction> junctions_;  ///< Their views are places in `views_`.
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

/// What the scan gives if its angles are taken to be certain ones.
struct Reading {
  Finding finding;
  MirrorFit fit;
  ArcFit arc;
};

Reading find_in(const Search& search, const std::vector<Range>& bands, Index detector_rows,
                std::optional<double> stated_slope) {
  const Samples samples = search.read(bands);
  Rows rows{search.weigh(samples)};
  for (const Range& band : bands) rows.heights.push_back(height_of(band, detector_rows));
  const std::optional<double> slope = stated_slope ? std::nullopt : clear_slope(rows);
  rows.lean(stated_slope.value_or(slope.value_or(0)));
  Finding finding = judge(rows.parts);
  finding.estimate.slope = slope;
  finding.strays = search.strays_in(samples);
  std::vector<double> axes;
  axes.reserve(bands.size());
  for (const Evidence& part : rows.parts) axes.push_back(finding.estimate.column + part.offset);
  return {finding, search.fit(samples, axes), search.arc(samples)};
}

Reading read_as(const Sampler& sampler, std::span<const double> angles, std::optional<double> slope,
                const std::vector<Index>& strays) {
  const auto [views, rows, columns] = sampler.shape;
  const Index count = std::min(rows, std::clamp<Index>(columns / 16, 8, 32));
  const Search search(sampler, angles, count, strays);
  if (!search.is_possible()) {
    const double covered = 360 - gap_weights(angles, 2 * pi).widest.size * 180 / pi;
    return {{.doubt = fmt::format("{} views over {:.1f} degrees have none near enough to opposite", views, covered)}};
  }
  const Index thickest = rows / count;
  const Index thin = std::min<Index>(thickest, 4);
  Reading reading = find_in(search, spread_bands(rows, count, thin), rows, slope);
  if (reading.finding.doubt.empty() || !reading.finding.strays.empty() || thickest == thin) return reading;
  // The sample may be faint, or lie between the bands.
  return find_in(search, spread_bands(rows, count, thickest), rows, slope);
}

/// With wrong angles, one feature can mirror another by chance while the rest of the views disagree. Returns a doubt
/// if the angles fit far better when stretched to another usual arc. A symmetric sample fits them all alike.
std::string doubt_of_arc(const Sampler& sampler, std::span<const double> angles, std::optional<double> slope,
                         const Reading& stated) {
  constexpr double far_better = 3;
  const double arc = arc_of(angles);
  for (const auto& [degrees, name] :
       {std::pair(360, "a whole turn"), {180, "half a turn"}, {270, "three quarters of a turn"}, {720, "two turns"}}) {
    if (std::abs(degrees - arc) < 0.04 * arc) continue;
    std::vector<double> stretched(angles.begin(), angles.end());
    for (double& angle : stretched) angle *= degrees / arc;
    const Reading other = read_as(sampler, stretched, slope, stated.finding.strays);
    if (other.finding.doubt.empty() && far_better * other.fit.opposite.share() < stated.fit.opposite.share()) {
      return fmt::format("the scan looks like {}, which its angles are not; if it is, give --angles 0:{}", name,
                         degrees);
    }
  }
  return "";
}

}  // namespace

Finding find_parallel_axis(const Sampler& sampler, std::span<const double> angles, std::optional<double> slope) {
  Reading reading = read_as(sampler, angles, slope, {});
  if (const std::vector<Index> strays = reading.finding.strays; !strays.empty()) {
    reading = read_as(sampler, angles, slope, strays);
    reading.finding.strays = strays;
  }
  if (reading.arc.is_sure()) reading.finding.odd_arc = reading.arc.text();
  if (reading.fit.is_close()) return reading.finding;
  reading.finding.partial = reading.fit.is_far();
  if (std::string doubt = doubt_of_arc(sampler, angles, slope, reading); !doubt.empty()) {
    reading.finding.doubt = std::move(doubt);
  } else if (reading.arc.is_likely()) {
    reading.finding.doubt = reading.arc.text();
  }
  return reading.finding;
}

}  // namespace raymill::center
