#include "center/misfit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace raymill::center {
namespace {

/// The other views that look from the same side as `view`, nearest first.
Junction beside(const Neighbour& view, Junction others) {
  std::erase_if(others, [&](const Neighbour& other) { return other.behind != view.behind || other.view == view.view; });
  std::ranges::stable_sort(others, {}, [&](const Neighbour& other) { return std::abs(other.angle - view.angle); });
  return others;
}

double lower_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

}  // namespace

void Misfit::add(std::span<const float> one, std::span<const float> other) {
  constexpr std::size_t enough = 128;
  const std::size_t stride = std::max<std::size_t>(one.size() / enough, 1);
  const std::size_t last = one.empty() ? 0 : (one.size() - 1) / stride * stride;
  const auto place = [&](std::size_t i) { return double(i) - double(last) / 2; };
  const auto trend_of = [&](std::span<const float> line) {
    double count = 0;
    double sum = 0;
    double moment = 0;
    double leverage = 0;
    for (std::size_t i = 0; i < line.size(); i += stride, ++count) {
      sum += line[i];
      moment += line[i] * place(i);
      leverage += place(i) * place(i);
    }
    return [&, level = sum / count, slope = moment / std::max(leverage, 0.5)](std::size_t i) {
      return level + slope * place(i);
    };
  };
  const auto one_trend = trend_of(one);
  const auto other_trend = trend_of(other);
  for (std::size_t i = 0; i < one.size(); i += stride) {
    const double a = one[i] - one_trend(i);
    const double b = other[i] - other_trend(i);
    difference += (a - b) * (a - b);
    energy += a * a + b * b;
  }
}

std::vector<Index> stray_views(const View3<float>& lines, const std::vector<Junction>& junctions, double reach) {
  constexpr std::size_t most_neighbours = 6;
  constexpr double unrelated = 0.8;
  std::map<Index, double> misfits;
  std::vector<double> all;
  for (const Junction& junction : junctions) {
    for (const Neighbour& view : junction) {
      std::vector<double> shares;
      for (const Neighbour& other : beside(view, junction)) {
        if (shares.size() == most_neighbours || std::abs(other.angle - view.angle) > reach) break;
        Misfit misfit;
        for (Index band = 0; band < lines.rows; ++band) {
          misfit.add(line_of(lines, view.view, band), line_of(lines, other.view, band));
        }
        shares.push_back(misfit.share());
      }
      if (shares.size() > 1) all.push_back(misfits[view.view] = lower_median(shares));
    }
  }
  // In a faint scan no view is much like the next.
  if (all.empty() || lower_median(all) > unrelated / 3) return {};
  std::vector<Index> strays;
  for (const auto& [view, misfit] : misfits) {
    if (misfit > unrelated) strays.push_back(view);
  }
  return strays;
}

MirrorFit mirror_fit(const View3<float>& lines, const std::vector<Junction>& junctions, std::span<const double> axes) {
  MirrorFit fit;
  for (const Junction& junction : junctions) {
    const Neighbour& view = junction[junction.size() / 2];
    const Neighbour& opposite = junction[junction.size() / 2 - 1];
    const Junction adjacent = beside(view, junction);
    for (Index band = 0; band < lines.rows; ++band) {
      const Index lag = std::lround(2 * axes[band]);
      const Range shared = intersect(Range{0, lines.columns}, {lag + 1 - lines.columns, lag + 1});
      if (shared.size() <= 0) continue;
      const auto part = [&](const Neighbour& of) {
        return line_of(lines, of.view, band).subspan(shared.begin, shared.size());
      };
      const std::span<const float> behind = part(opposite);
      Line mirrored(behind.rbegin(), behind.rend());
      undo_shift(mirrored, double(lag) - 2 * axes[band]);
      fit.opposite.add(part(view), mirrored);
      if (!adjacent.empty()) fit.adjacent.add(part(view), part(adjacent[0]));
    }
  }
  return fit;
}

}  // namespace raymill::center
