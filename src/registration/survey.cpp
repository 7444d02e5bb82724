#include "registration/survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

constexpr Index tile = 512;  // Pixels, whose seven results stay in the nearest cache.
enum Layer : std::uint8_t { of_least, of_most, of_mean, of_even, of_odd, of_floor, of_ceiling, layers };

struct Witness {
  ImageView frame;
  bool is_blank = false;
};

/// Of the steps between some neighbours. Their roots are summed, so that a few hard edges have little say.
double contrast_of(ImageView frame) {
  const Index stride = frame.pixels() / 2048 * 2 + 1;
  double roots = 0;
  for (Index i = 1; i < frame.pixels(); i += stride)
    roots += std::sqrt(std::abs(frame.values[i] - frame.values[i - 1]));
  return roots * roots;
}

/// Without frames of far more contrast than three quarters have, such as a flash. They would drown those in a mean.
std::vector<Witness> witnesses_among(const Stack& frames) {
  constexpr double most_ratio = 4;
  std::vector<double> contrasts(frames.shape[0]);
  cpu::for_each_item(frames.shape[0], [&](Index at) { contrasts[at] = contrast_of(frames.view(at)); });
  std::vector<double> sorted = contrasts;
  std::ranges::sort(sorted);
  const double usual = sorted[3 * sorted.size() / 4];
  std::vector<Witness> witnesses;
  for (Index at = 0; at < frames.shape[0]; ++at) {
    if (usual > 0 && contrasts[at] > most_ratio * usual) continue;
    witnesses.push_back({frames.view(at), frames.is_blank(at)});
  }
  return witnesses;
}

void survey_tile(std::span<const Witness> witnesses, Range pixels, Stack& results) {
  constexpr float huge = std::numeric_limits<float>::max();
  const Index total = std::ssize(witnesses);
  const Index size = pixels.size();
  std::array<std::array<float, tile>, layers> seen{};
  for (const Layer layer : {of_least, of_floor}) seen[layer].fill(huge);
  for (const Layer layer : {of_most, of_ceiling}) seen[layer].fill(-huge);
  for (Index at = 0; at < total; ++at) {
    const float* values = &witnesses[at].frame.values[pixels.begin];
    const auto add = [&](Layer layer, Index among) {
      const float share = 1 / float(among);
      for (Index i = 0; i < size; ++i) seen[layer][i] += share * values[i];
    };
    add(of_mean, total);
    if (at % 2 == 0) add(of_even, ceil_div(total, 2));
    if (at % 2 == 1 || total == 1) add(of_odd, std::max<Index>(total / 2, 1));
    if (witnesses[at].is_blank) continue;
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
  const std::vector<Witness> witnesses = witnesses_among(frames);
  const bool spares_one = std::ranges::count(witnesses, false, &Witness::is_blank) >= fewest_to_spare_one;
  if (const Shape shape{spares_one ? layers : of_floor, frames.shape[1], frames.shape[2]}; layers_.shape != shape) {
    layers_ = Stack(shape);
  }
  for_each_run(frames.view(0).pixels(), [&](Range run) {
    for (Index first = run.begin; first < run.end; first += tile) {
      survey_tile(witnesses, {first, std::min(first + tile, run.end)}, layers_);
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
