#include "registration/survey.hpp"

#include <algorithm>
#include <limits>

#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

constexpr Index tile = 512;  // Pixels, whose seven results stay in the nearest cache.
enum Layer : std::uint8_t { of_least, of_most, of_mean, of_even, of_odd, of_floor, of_ceiling, layers };

void survey_tile(const Stack& frames, const std::vector<bool>& counts, Range pixels, Stack& results) {
  constexpr float huge = std::numeric_limits<float>::max();
  const Index total = frames.shape[0];
  const Index size = pixels.size();
  std::array<std::array<float, tile>, layers> seen{};
  for (const Layer layer : {of_least, of_floor}) seen[layer].fill(huge);
  for (const Layer layer : {of_most, of_ceiling}) seen[layer].fill(-huge);
  for (Index at = 0; at < total; ++at) {
    const float* values = &frames.view(at).values[pixels.begin];
    const auto add = [&](Layer layer, Index among) {
      const float share = 1 / float(among);
      for (Index i = 0; i < size; ++i) seen[layer][i] += share * values[i];
    };
    add(of_mean, total);
    if (at % 2 == 0) add(of_even, ceil_div(total, 2));
    if (at % 2 == 1 || total == 1) add(of_odd, std::max<Index>(total / 2, 1));
    if (!counts[at]) continue;
    for (Index i = 0; i < size; ++i) {
      const float value = values[i];
      seen[of_floor][i] = lesser(seen[of_floor][i], greater(seen[of_least][i], value));
      seen[of_ceiling][i] = greater(seen[of_ceiling][i], lesser(seen[of_most][i], value));
      seen[of_least][i] = lesser(seen[of_least][i], value);
      seen[of_most][i] = greater(seen[of_most][i], value);
    }
  }
  for (Index layer = 0; layer < results.shape[0]; ++layer) {
    std::copy_n(seen[layer].begin(), size, results.frame(layer).data + pixels.begin);
  }
}

}  // namespace

void Survey::take(const Stack& frames) {
  std::vector<bool> counts(frames.shape[0]);
  for (Index at = 0; at < frames.shape[0]; ++at) counts[at] = !frames.is_blank(at);
  const bool spares_one = std::ranges::count(counts, true) >= 8;
  if (const Shape shape{spares_one ? layers : of_floor, frames.shape[1], frames.shape[2]}; layers_.shape != shape) {
    layers_ = Stack(shape);
  }
  for_each_run(frames.view(0).pixels(), [&](Range run) {
    for (Index first = run.begin; first < run.end; first += tile) {
      survey_tile(frames, counts, {first, std::min(first + tile, run.end)}, layers_);
    }
  });
  least = layers_.view(of_least);
  most = layers_.view(of_most);
  floor = layers_.view(spares_one ? of_floor : of_least);
  ceiling = layers_.view(spares_one ? of_ceiling : of_most);
  mean = layers_.view(of_mean);
  halves = {layers_.view(of_even), layers_.view(of_odd)};
}

}  // namespace raymill::reg
