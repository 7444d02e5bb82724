#include "registration/survey.hpp"

#include "registration/cpu/statistics.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {

void Survey::take(const Stack& frames, std::span<const Index> numbers) {
  using enum cpu::PixelStatistic;
  std::vector<ImageView> witnesses;
  for (const Index at : numbers) witnesses.push_back(frames.view(at));
  frames_counted = std::ssize(witnesses);
  const bool spares_one = frames_counted >= fewest_to_spare_one;
  if (const Shape shape{spares_one ? all_statistics : of_floor, frames.shape[1], frames.shape[2]};
      layers_.shape != shape) {
    layers_ = Stack(shape);
  }
  for_each_run(frames.view(0).pixels(), [&](Range run) { cpu::take_statistics(witnesses, run, layers_); });
  least = layers_.view(of_least);
  most = layers_.view(of_most);
  floor = layers_.view(spares_one ? of_floor : of_least);
  ceiling = layers_.view(spares_one ? of_ceiling : of_most);
  mean = layers_.view(of_mean);
  halves = {layers_.view(of_even), layers_.view(of_odd)};
}

}  // namespace raymill::reg
