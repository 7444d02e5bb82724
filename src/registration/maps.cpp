#include "registration/maps.hpp"

#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <vector>

namespace raymill::reg {

void remove_descan(std::span<FrameShift> shifts, Index columns, bool tilts) {
  std::vector<Index> good;
  for (Index at = 0; at < std::ssize(shifts); ++at) {
    if (shifts[at].flag == ShiftFlag::good) good.push_back(at);
  }
  using Values = std::vector<double>;
  const auto values_of = [&](const std::function<double(Index)>& value) {
    Values values;
    for (const Index at : good) values.push_back(value(at));
    return values;
  };
  std::vector<Values> series{
      values_of([](Index) { return 1; }), values_of([&](Index at) { return double(at % columns); }),
      values_of([&](Index at) { return double(at / columns); }), values_of([&](Index at) { return shifts[at].dy; }),
      values_of([&](Index at) { return shifts[at].dx; })};
  // Gram-Schmidt: each term of the plane is taken out of all series after it. A single line has no slope across it.
  for (std::size_t term = 0; term < (tilts ? 3 : 1); ++term) {
    const auto dot = [&](const Values& other) {
      return std::inner_product(other.begin(), other.end(), series[term].begin(), 0.0);
    };
    const double square = dot(series[term]);
    for (std::size_t later = term + 1; later < series.size() && square > 1e-6; ++later) {
      const double share = dot(series[later]) / square;
      for (std::size_t i = 0; i < good.size(); ++i) series[later][i] -= share * series[term][i];
    }
  }
  for (std::size_t i = 0; i < good.size(); ++i) {
    shifts[good[i]].dy = float(series[3][i]);
    shifts[good[i]].dx = float(series[4][i]);
  }
}

void turn_shifts(std::span<FrameShift> shifts, bool flip_y, double degrees) {
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  for (FrameShift& shift : shifts) {
    const double y = flip_y ? -shift.dy : shift.dy;
    shift.dy = float(sine * shift.dx + cosine * y);
    shift.dx = float(cosine * shift.dx - sine * y);
  }
}

}  // namespace raymill::reg
