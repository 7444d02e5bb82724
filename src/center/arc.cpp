// Whatever the sample, if all of it is in view: its mass is constant, its centroid follows one sine a turn, its
// variance two, and its skew one and three (Helgason's and Ludwig's conditions).
#include "center/arc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <valarray>

namespace raymill::center {
namespace {

using Series = std::valarray<double>;

/// Of each view. The three shapes are scaled to be lengths, in columns.
struct Moments {
  std::array<Series, 3> shapes;
  double doubt = 0;  ///< A variance that truncation and beam hardening may add to each, going by the mass.
};

/// The sum of a view's bands, less a straight line through the air at its ends.
Series profile_of(const View3<float>& lines, Index view) {
  Series profile(lines.columns);
  for (Index band = 0; band < lines.rows; ++band) {
    for (Index column = 0; column < lines.columns; ++column) profile[column] += lines(view, band, column);
  }
  const Index edge = std::max<Index>(lines.columns / 32, 3);
  const double left = std::reduce(begin(profile), begin(profile) + edge) / double(edge);
  const double right = std::reduce(end(profile) - edge, end(profile)) / double(edge);
  for (Index column = 0; column < lines.columns; ++column) {
    profile[column] -= std::lerp(left, right, (double(column) - double(edge - 1) / 2) / double(lines.columns - edge));
  }
  return profile;
}

double mean_of(const Series& values) { return values.sum() / double(values.size()); }

Moments moments_of(const View3<float>& lines, std::span<const Index> places) {
  Series columns(lines.columns);
  std::iota(begin(columns), end(columns), 0);
  Series mass(places.size());
  Moments moments{{mass, mass, mass}};
  auto& [centroid, variance, skew] = moments.shapes;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Series profile = profile_of(lines, places[i]);
    mass[i] = profile.sum();
    centroid[i] = (profile * columns).sum() / mass[i];
    const Series offsets = columns - centroid[i];
    variance[i] = (profile * offsets * offsets).sum() / mass[i];
    skew[i] = (profile * offsets * offsets * offsets).sum() / mass[i];
  }
  const double width = std::sqrt(std::abs(mean_of(variance)));
  variance /= 2 * width;
  skew /= 6 * width * width;
  const Series swings = mass / mean_of(mass) - 1.0;
  moments.doubt = 0.03 * 0.03 + 0.1 * width * width * mean_of(swings * swings);
  return moments;
}

/// The mean square that the best sum of `terms` leaves.
double residual_of(Series values, std::vector<Series> terms) {
  for (auto term = terms.begin(); term != terms.end(); ++term) {
    const double power = (*term * *term).sum() + 1e-12;
    const auto remove_from = [&](Series& other) { other -= (other * *term).sum() / power * *term; };
    std::for_each(term + 1, terms.end(), remove_from);
    remove_from(values);
  }
  return mean_of(values * values);
}

double log_misfit(const Moments& moments, const Series& angles) {
  const Series level(1, angles.size());
  const Series c = std::cos(angles);
  const Series s = std::sin(angles);
  const auto& [centroid, variance, skew] = moments.shapes;
  return std::log(residual_of(centroid, {level, c, s}) + moments.doubt) +
         std::log(residual_of(variance, {level, c * c, c * s}) + moments.doubt) +
         std::log(residual_of(skew, {c, s, c * c * c, s * s * s}) + moments.doubt);
}

}  // namespace

std::string ArcFit::text() const {
  return fmt::format(
      "the views change as if they covered about {:.0f} degrees, and their angles cover {:.4g}; check --angles, and "
      "whether the sample moved",
      degrees, stated);
}

double arc_of(std::span<const double> angles) {
  const auto [least, most] = std::ranges::minmax(angles);
  return (most - least) * 180 / std::numbers::pi * double(angles.size()) / double(angles.size() - 1);
}

ArcFit fit_arc(const View3<float>& lines, std::span<const Index> places, std::span<const Index> views,
               std::span<const double> angles) {
  constexpr int shortest = 90;
  constexpr int longest = 760;
  ArcFit fit{.stated = arc_of(angles)};
  if (std::ssize(views) < views_for_arc || lines.columns < 16 || !(fit.stated > 0 && fit.stated < longest)) return fit;
  Series picked(views.size());
  std::ranges::transform(views, begin(picked), [&](Index view) { return angles[view]; });
  const Moments moments = moments_of(lines, places);
  const double as_stated = log_misfit(moments, picked);
  for (int degrees = shortest; degrees <= longest; degrees += 3) {
    const double evidence = as_stated - log_misfit(moments, picked * (degrees / fit.stated));
    if (evidence > fit.evidence) fit = {fit.stated, double(degrees), evidence};
  }
  return fit;
}

}  // namespace raymill::center
