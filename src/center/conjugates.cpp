#include "center/conjugates.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <numeric>

#include "device/cpu/team.hpp"
#include "filter/gap_weights.hpp"

namespace raymill::center {
namespace {

using std::numbers::pi;

Index line_count(Index columns) { return std::clamp<Index>(columns / 4, 32, 64); }

/// A cubic B-spline's. Unlike those of linear interpolation, they pass about the same noise wherever they lie.
struct Taps {
  Taps(double place, Index count) {
    place = std::clamp(place, -2.0, double(count + 1));
    const double whole = std::floor(place);
    const auto t = float(place - whole);
    const float s = 1 - t;
    weights = {s * s * s / 6, (4 - 3 * t * t * (1 + s)) / 6, (4 - 3 * s * s * (1 + t)) / 6, t * t * t / 6};
    for (int i = 0; i < 4; ++i) at[i] = std::clamp<Index>(Index(whole) - 1 + i, 0, count - 1);
  }

  std::array<float, 4> weights;
  std::array<Index, 4> at{};
};

struct Spot {
  Taps rows;
  Taps columns;

  [[nodiscard]] float in(const View3<const float>& images, Index frame) const {
    float sum = 0;
    for (int i = 0; i < 4; ++i) {
      const float* row = images.row(frame, rows.at[i]);
      float along = 0;
      for (int j = 0; j < 4; ++j) along += columns.weights[j] * row[columns.at[j]];
      sum += rows.weights[i] * along;
    }
    return sum;
  }
};

/// The bands are adjacent and of one height.
Spot spot_at(double row, double column, const std::vector<Range>& bands, Index columns) {
  const double band = (row + 0.5 - double(bands[0].begin)) / double(bands[0].size()) - 0.5;
  return {{band, std::ssize(bands)}, {column, columns}};
}

/// Whole bands only.
std::vector<Range> bands_in(const Range& rows, Index height) {
  height = std::clamp<Index>(height, 1, rows.size());
  return runs_of({rows.begin, rows.end - rows.size() % height}, height);
}

/// Along an image's axis of `length` values that lie `stride` apart. Each pass adds a variance of a half.
void blur(Line& image, Index stride, Index length, Index passes) {
  for (Index pass = 0; pass < passes; ++pass) {
    const Line old = image;
    for (Index first = 0; first < std::ssize(image); first += stride * length) {
      for (Index i = first + stride; i < first + stride * (length - 1); ++i) {
        image[i] = (old[i - stride] + 2 * old[i] + old[i + stride]) / 4;
      }
    }
  }
}

double within_turn(double angle) { return angle - 2 * pi * std::floor(angle / (2 * pi)); }

/// The views in order round the orbit, with those left out that follow another by less than `step`.
std::vector<Index> views_round(const Fan& fan, double start, double step) {
  std::vector<Index> order(fan.angles.size());
  std::iota(order.begin(), order.end(), 0);
  const auto turned = [&](Index view) { return within_turn(fan.angles[view] - start + 1e-9); };
  std::ranges::stable_sort(order, {}, turned);
  std::vector<Index> views;
  for (const Index view : order) {
    if (views.empty() || (turned(view) - turned(views.back()) >= step && turned(view) < 2 * pi - step / 2)) {
      views.push_back(view);
    }
  }
  return views;
}

}  // namespace

bool is_whole_turn(const Fan& fan) { return gap_weights(fan.angles, 2 * pi).missing == 0; }

MidPlane::MidPlane(const Sampler& sampler, const Fan& fan, double roll_reach)
    : fan_(fan),
      valid_(valid_columns(sampler)),
      picks_(choose(sampler, roll_reach)),
      samples_(sampler, picks_, spread_over(std::ssize(picks_.views), 128)) {}

Picks MidPlane::choose(const Sampler& sampler, double roll_reach) {
  constexpr double finest_step = 2 * pi / 1500;
  constexpr double view_budget = 400;
  const auto [views, rows, columns] = sampler.shape;
  const GapWeights gaps = gap_weights(fan_.angles, 2 * pi);
  const double least_step = std::max(finest_step, gaps.usual / 4);
  const double step = gaps.usual > 0 ? gaps.usual * std::ceil(least_step / gaps.usual) : least_step;
  widest_step_ = 2.5 * step;

  // A short scan has opposites only where its two ends overlap.
  const double overlap = is_whole_turn(fan_) ? pi : pi - gaps.widest.size;
  const double middle = gaps.widest.end + overlap / 2;
  const double fan_reach = std::atan(double(columns) / 2 / std::abs(fan_.focal_length)) + 3 * step;
  const double affordable = view_budget * step >= 2 * pi ? pi : view_budget / 2 * step - 2 * fan_reach;
  const double sector = std::max(std::min(overlap, affordable), 4 * step);
  const Index count = std::min(line_count(columns), Index(std::ceil(sector / step)));
  for (Index i = 0; i < count; ++i) directions_.push_back(middle + sector * ((double(i) + 0.5) / double(count) - 0.5));

  Picks picks{views_round(fan_, gaps.widest.end, least_step)};
  std::erase_if(picks.views, [&](Index view) {
    return std::abs(std::remainder(fan_.angles[view] - middle, pi)) > sector / 2 + fan_reach;
  });
  std::ranges::sort(picks.views);
  for (Index place = 0; place < std::ssize(picks.views); ++place) {
    const double angle = within_turn(fan_.angles[picks.views[place]]);
    for (const int turns : {-1, 0, 1}) orbit_.emplace_back(angle + turns * 2 * pi, place);
  }
  std::ranges::sort(orbit_);

  const Index height = std::max<Index>(std::lround(double(columns) / 256 / std::abs(fan_.aspect)), 1);
  const double rise = double(columns) / 2 * std::tan(std::abs(fan_.roll) + roll_reach) / std::abs(fan_.aspect);
  const Index reach = std::lround(std::min(rise, double(rows))) + 3 * height;
  const Index row = std::lround(std::clamp(fan_.source_row, 0.0, double(rows - 1)));
  picks.bands = bands_in(intersect(Range{0, rows}, {row - reach, row + reach + 1}), height);
  return picks;
}

/// Returns the longest run of columns that have views on both sides.
Range MidPlane::rebin(const View3<float>& sinogram, std::span<const double> fan_angles, double direction,
                      Line& line) const {
  line.resize(sinogram.columns);
  direction = within_turn(direction);
  Range longest;
  Index start = valid_.begin;
  Index after = std::ranges::lower_bound(orbit_, std::pair(direction, Index{0})) - orbit_.begin();
  after = std::clamp<Index>(after, 1, std::ssize(orbit_) - 1);
  for (Index column = valid_.begin; column < valid_.end; ++column) {
    const double angle = direction + fan_angles[column];
    while (after > 1 && orbit_[after - 1].first > angle) --after;
    while (after + 1 < std::ssize(orbit_) && orbit_[after].first < angle) ++after;
    const auto [early_angle, early] = orbit_[after - 1];
    const auto [late_angle, late] = orbit_[after];
    if (late_angle - early_angle > widest_step_) {
      start = column + 1;
      continue;
    }
    const auto share = float((angle - early_angle) / (late_angle - early_angle));
    line[column] = sinogram(early, 0, column) + share * (sinogram(late, 0, column) - sinogram(early, 0, column));
    if (column + 1 - start > longest.size()) longest = {start, column + 1};
  }
  return longest;
}

std::vector<Opposites> MidPlane::opposites(const Pose& pose) const {
  const View3<const float> lines = samples_.lines();
  if (lines.frames < 2) return {};
  // Columns become those of a detector that faces the axis squarely, and has no roll.
  std::vector<double> fan_angles;
  std::vector<Spot> spots;
  for (Index column = 0; column < lines.columns; ++column) {
    const double tangent = (double(column) - pose.column) / fan_.focal_length;
    const double along =
        fan_.focal_length * (std::tan(std::atan(tangent) + std::atan(fan_.axis_tangent)) - fan_.axis_tangent);
    fan_angles.push_back((pose.reversed ? -1 : 1) * std::atan(tangent / std::cos(pose.roll)));
    spots.push_back(spot_at(fan_.source_row - along * std::tan(pose.roll) / fan_.aspect, pose.column + along,
                            picks_.bands, lines.columns));
  }
  Line values(lines.frames * lines.columns);
  const View3<float> sinogram{values.data(), lines.frames, 1, lines.columns};
  cpu::for_each_run_of_rows({lines.frames, 1, lines.columns}, [&](Range views) {
    for (Index view = views.begin; view < views.end; ++view) {
      for (Index column = 0; column < lines.columns; ++column)
        sinogram(view, 0, column) = spots[column].in(lines, view);
    }
  });
  std::vector<Opposites> pairs(directions_.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i].ahead_valid = rebin(sinogram, fan_angles, directions_[i], pairs[i].ahead);
    pairs[i].behind_valid = rebin(sinogram, fan_angles, directions_[i] + pi, pairs[i].behind);
  }
  return pairs;
}

MeanView::MeanView(const Sampler& sampler, const Fan& fan, double roll_reach)
    : fan_(fan), valid_(valid_columns(sampler)), steepest_(std::tan(std::abs(fan.roll) + roll_reach)) {
  constexpr double views_a_turn = 120;
  const Index columns = sampler.shape[2];
  bands_ = bands_in({0, sampler.shape[1]}, ceil_div(sampler.shape[1], 256));
  Picks picks{views_round(fan, 0, 0.75 * 2 * pi / views_a_turn), bands_};
  std::ranges::sort(picks.views);
  std::vector<double> angles;
  angles.reserve(picks.views.size());
  for (const Index view : picks.views) angles.push_back(fan.angles[view]);
  const std::vector<double> weights = gap_weights(angles, 2 * pi, Wedges::bridge).weights;

  sampler.reserve(std::ssize(bands_) * columns * Index{sizeof(double) + sizeof(float)});
  std::vector<double> sums(bands_.size() * columns);
  std::vector<std::mutex> locks(bands_.size());
  sampler.read(picks, [&](Index view, Index band, std::span<float> line) {
    undo_shift(line, sampler.shifts[picks.views[view]]);
    const std::scoped_lock lock(locks[band]);
    for (Index column = 0; column < columns; ++column) sums[band * columns + column] += weights[view] * line[column];
  });
  image_.assign(sums.begin(), sums.end());
  for (Index band = 0; band < std::ssize(bands_); ++band) {
    remove_spikes(std::span(image_).subspan(band * columns, columns));
  }
  // Aliased edges line up with the pixels, and would draw the roll towards zero. Thick bands are smooth already.
  constexpr Index passes = 3;
  blur(image_, 1, columns, passes);
  blur(image_, columns, std::ssize(bands_), passes / (bands_[0].size() * bands_[0].size()));
}

std::vector<Opposites> MeanView::opposites(const Pose& pose) const {
  const Index columns = std::ssize(image_) / std::ssize(bands_);
  const View3<const float> image{image_.data(), 1, std::ssize(bands_), columns};
  // Every roll gets the same lines and columns, or their scores could not be compared.
  const double margin = steepest_ * double(columns) / 2 / std::abs(fan_.aspect) + 3 * double(bands_[0].size());
  const double height = double(bands_.back().end - 1) - 2 * margin;
  std::vector<Opposites> pairs(std::clamp<Index>(Index(height) / bands_[0].size(), 0, line_count(columns)));
  cpu::for_each_item(std::ssize(pairs), [&](Index i) {
    const double row = margin + height * (double(i) + 0.5) / double(pairs.size());
    const double drift = fan_.axis_slope(pose.roll) * (row - fan_.source_row);
    Line line(columns);
    for (Index column = 0; column < columns; ++column) {
      const double rise = (pose.column - double(column)) * std::tan(pose.roll) / fan_.aspect;
      line[column] = spot_at(row + rise, double(column) + drift, bands_, columns).in(image, 0);
    }
    const Index lost = std::min(Index(std::abs(steepest_ * fan_.aspect * (row - fan_.source_row))), valid_.size() / 2);
    const Range valid{valid_.begin + lost, valid_.end - lost};
    pairs[i] = {line, line, valid, valid};
  });
  return pairs;
}

}  // namespace raymill::center
