#include "registration/survey.hpp"

#include <algorithm>

#include "registration/cpu/statistics.hpp"
#include "registration/exposure.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

using enum cpu::PixelStatistic;

std::vector<ImageView> witnesses_among(const Stack& frames) {
  const std::vector<Exposure> exposures = exposures_of(frames);
  std::vector<ImageView> witnesses;
  for (Index at = 0; at < frames.shape[0]; ++at) {
    if (exposures[at] == Exposure::usual) witnesses.push_back(frames.view(at));
  }
  return witnesses.empty() ? std::vector{frames.view(0)} : witnesses;
}

}  // namespace

void Survey::take(const Stack& frames) {
  const std::vector<ImageView> witnesses = witnesses_among(frames);
  frames_counted = std::ssize(witnesses);
  const Index spared = frames_counted < fewest_to_spare_one ? 0 : std::min(frames_counted / 4, cpu::most_spared);
  if (const Shape shape{spared > 0 ? all_statistics : of_floor, frames.shape[1], frames.shape[2]};
      layers_.shape != shape) {
    layers_ = Stack(shape);
  }
  for_each_run(frames.view(0).pixels(), [&](Range run) { cpu::take_statistics(witnesses, spared, run, layers_); });
  least = layers_.view(of_least);
  most = layers_.view(of_most);
  floor = layers_.view(spared > 0 ? of_floor : of_least);
  ceiling = layers_.view(spared > 0 ? of_ceiling : of_most);
  mean = layers_.view(of_mean);
  halves = {layers_.view(of_even), layers_.view(of_odd)};
}

}  // namespace raymill::reg
