#include "registration/survey.hpp"

#include <algorithm>
#include <limits>

#include "registration/exposure.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

constexpr Index tile = 512;  // Pixels, whose results stay in the nearest cache.
constexpr Index most_spared = 3;
enum Layer : std::uint8_t { of_least, of_most, of_mean, of_even, of_odd, of_floor, of_ceiling, layers };

std::vector<ImageView> witnesses_among(const Stack& frames) {
  const std::vector<Exposure> exposures = exposures_of(frames);
  std::vector<ImageView> witnesses;
  for (Index at = 0; at < frames.shape[0]; ++at) {
    if (exposures[at] == Exposure::usual) witnesses.push_back(frames.view(at));
  }
  return witnesses.empty() ? std::vector{frames.view(0)} : witnesses;
}

/// The floor and the ceiling are each passed by `Spared` witnesses.
template <int Spared>
void survey_tile(std::span<const ImageView> witnesses, Range pixels, Stack& results) {
  using Values = std::array<float, tile>;
  constexpr float huge = std::numeric_limits<float>::max();
  const Index total = std::ssize(witnesses);
  const Index size = pixels.size();
  std::array<Values, Spared + 1> lowest;
  std::array<Values, Spared + 1> highest;
  Values mean{};
  std::array<Values, 2> halves{};
  for (Values& rank : lowest) rank.fill(huge);
  for (Values& rank : highest) rank.fill(-huge);
  for (Index at = 0; at < total; ++at) {
    const float* values = &witnesses[at].values[pixels.begin];
    const float share = 1 / float(total);
    const float share_of_half = 1 / float(ceil_div(total - at % 2, 2));
    Values& half = halves[at % 2];
    for (Index i = 0; i < size; ++i) {
      const float value = values[i];
      mean[i] += share * value;
      half[i] += share_of_half * value;
      for (int rank = Spared; rank > 0; --rank) {
        lowest[rank][i] = lesser(lowest[rank][i], greater(lowest[rank - 1][i], value));
        highest[rank][i] = greater(highest[rank][i], lesser(highest[rank - 1][i], value));
      }
      lowest[0][i] = lesser(lowest[0][i], value);
      highest[0][i] = greater(highest[0][i], value);
    }
  }
  const std::array<const Values*, layers> seen{
      &lowest.front(), &highest.front(), &mean, &halves.front(), &halves[total > 1 ? 1 : 0],
      &lowest.back(),  &highest.back()};
  for (Index layer = 0; layer < results.shape[0]; ++layer) {
    std::copy_n(seen[layer]->begin(), size, results.frame(layer).data + pixels.begin);
  }
}

}  // namespace

void Survey::take(const Stack& frames) {
  const std::vector<ImageView> witnesses = witnesses_among(frames);
  frames_counted = std::ssize(witnesses);
  const Index spared = frames_counted < fewest_to_spare_one ? 0 : std::min(frames_counted / 4, most_spared);
  if (const Shape shape{spared > 0 ? layers : of_floor, frames.shape[1], frames.shape[2]}; layers_.shape != shape) {
    layers_ = Stack(shape);
  }
  const auto survey = std::array{survey_tile<0>, survey_tile<1>, survey_tile<2>, survey_tile<most_spared>}[spared];
  for_each_run(frames.view(0).pixels(), [&](Range run) {
    for (Index first = run.begin; first < run.end; first += tile) {
      survey(witnesses, {first, std::min(first + tile, run.end)}, layers_);
    }
  });
  least = layers_.view(of_least);
  most = layers_.view(of_most);
  floor = layers_.view(spared > 0 ? of_floor : of_least);
  ceiling = layers_.view(spared > 0 ? of_ceiling : of_most);
  mean = layers_.view(of_mean);
  halves = {layers_.view(of_even), layers_.view(of_odd)};
}

}  // namespace raymill::reg
