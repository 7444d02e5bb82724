#include "center/samples.hpp"

#include <algorithm>
#include <cmath>

#include "device/cpu/team.hpp"

namespace raymill::center {

Samples::Samples(const Sampler& sampler, const Picks& picks, std::span<const Index> spread) {
  const Shape shape{std::ssize(picks.views), std::ssize(picks.bands), sampler.shape[2]};
  sampler.reserve(count_of(shape) * Index{sizeof(float)});
  values_.resize(count_of(shape));
  lines_ = {values_.data(), shape[0], shape[1], shape[2]};
  sampler.read(picks,
               [&](Index view, Index band, std::span<float> line) { std::ranges::copy(line, lines_.row(view, band)); });
  // Stripes belong to the detector, so they go before the shifts.
  remove_stripes(lines_, spread);
  cpu::for_each_item(shape[0], [&](Index view) {
    for (Index band = 0; band < shape[1]; ++band) {
      remove_spikes(line_of(lines_, view, band));
      undo_shift(line_of(lines_, view, band), sampler.shifts[picks.views[view]]);
    }
  });
}

Range valid_columns(const Sampler& sampler) {
  const auto [least, most] = std::ranges::minmax(sampler.shifts);
  const Index columns = sampler.shape[2];
  return intersect(Range{0, columns}, {std::min(std::lround(-least), columns), columns - std::lround(most)});
}

}  // namespace raymill::center
