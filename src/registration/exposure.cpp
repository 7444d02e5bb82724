#include "registration/exposure.hpp"

#include <algorithm>
#include <cmath>

#include "device/cpu/team.hpp"

namespace raymill::reg {
namespace {

constexpr double most_ratio = 4;

/// Of some steps between pixels. Their roots are summed, so that a few hard edges have little say.
struct Contrast {
  void add(float step) {
    roots += std::sqrt(std::abs(step));
    steps += Index(step != 0);
  }

  double roots = 0;
  Index steps = 0;
};

/// Between neighbours, where whole rows and columns cancel and mostly noise is left; and between far pixels.
std::array<Contrast, 2> contrasts_of(ImageView frame) {
  const Index stride = frame.pixels() / 2048 * 2 + 1;
  const std::span values = frame.values;
  std::array<Contrast, 2> contrasts;
  for (Index i = frame.columns + 1; i < frame.pixels(); i += stride) {
    contrasts[0].add(values[i] - values[i - 1] - (values[i - frame.columns] - values[i - frame.columns - 1]));
    contrasts[1].add(values[i] - values[(i + frame.pixels() / 3) % frame.pixels()]);
  }
  return contrasts;
}

/// High in their order, since more frames may be unlit than flash. Of five or more, two may always lie above it.
Contrast usual_among(std::vector<Contrast> contrasts) {
  const Index count = std::ssize(contrasts);
  std::ranges::sort(contrasts, {}, &Contrast::roots);
  return contrasts[count < 5 ? 2 * count / 3 : std::min(2 * count / 3, count - 3)];
}

}  // namespace

std::vector<Exposure> exposures_of(const Stack& frames) {
  constexpr Index fewest_steps = 32;  // With fewer, it is chance whether a frame's few points were sampled.
  constexpr Index fewest_usual = 3;   // In fewer, a real point may not have moved.
  std::vector<Exposure> exposures(frames.shape[0]);
  std::vector<std::array<Contrast, 2>> contrasts(frames.shape[0]);
  cpu::for_each_item(frames.shape[0], [&](Index at) {
    if (frames.is_blank(at)) exposures[at] = Exposure::blank;
    contrasts[at] = contrasts_of(frames.view(at));
  });
  for (const int scale : {0, 1}) {
    std::vector<Index> left;
    std::vector<Contrast> theirs;
    for (Index at = 0; at < frames.shape[0]; ++at) {
      if (exposures[at] != Exposure::usual) continue;
      left.push_back(at);
      theirs.push_back(contrasts[at][scale]);
    }
    if (left.empty()) break;
    const Contrast usual = usual_among(theirs);
    if (usual.steps < fewest_steps) continue;
    for (const Index at : left) {
      const double ratio = std::pow(contrasts[at][scale].roots / usual.roots, 2);
      if (ratio > most_ratio) exposures[at] = Exposure::flash;
      if (ratio < 1 / most_ratio) exposures[at] = Exposure::faint;
    }
  }
  if (std::ranges::count(exposures, Exposure::usual) < fewest_usual) {
    std::ranges::replace(exposures, Exposure::faint, Exposure::usual);
  }
  return exposures;
}

bool are_flashes_rare(const std::vector<Exposure>& exposures) {
  return 4 * std::ranges::count(exposures, Exposure::flash) < std::ssize(exposures);
}

}  // namespace raymill::reg
