#include "registration/rays.hpp"

#include <numeric>

#include "device/cpu/team.hpp"
#include "registration/defects.hpp"
#include "registration/pixel_formulas.hpp"

namespace raymill::reg {
namespace {

constexpr float least_deviations = 10;
constexpr Index most_compared = 8;

struct Spike {
  int y;
  int x;
  float background;
};

/// One frame of a stack, with its edges continued.
struct Frame {
  Frame(const Stack& stack, Index at)
      : rows(int(stack.shape[1])),
        columns(int(stack.shape[2])),
        values(&stack.values[at * rows * columns], std::size_t(rows) * columns) {}

  float operator()(int y, int x) const { return values[Index{within(y, rows)} * columns + within(x, columns)]; }

  /// The pixels two steps from one.
  [[nodiscard]] std::array<float, 16> ring(int y, int x) const {
    std::array<float, 16> around{};
    for (int count = 0, near = 0; near < 25; ++near) {
      const int down = near / 5 - 2;
      const int right = near % 5 - 2;
      if (std::max(std::abs(down), std::abs(right)) == 2) around[count++] = (*this)(y + down, x + right);
    }
    return around;
  }

  /// How far the highest pixel beside a place stands above its background.
  [[nodiscard]] float height_near(int y, int x) const {
    float highest = -INFINITY;
    for (int near = 0; near < 9; ++near) highest = std::max(highest, (*this)(y + near / 3 - 1, x + near % 3 - 1));
    std::array around = ring(y, x);
    return highest - median_of(around);
  }

  /// The mean distance from the mean, which a few rays hardly change.
  [[nodiscard]] float contrast() const {
    const auto count = double(values.size());
    const auto mean = float(std::reduce(values.begin(), values.end(), 0.0) / count);
    const auto distance = [=](float value) { return double(std::abs(value - mean)); };
    return float(std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), distance) / count);
  }

  int rows;
  int columns;
  std::span<const float> values;
};

/// Points and thin tracks that stand out from both the noise and the scene.
std::vector<Spike> spikes_in(const Frame& frame, bool are_counts) {
  const float least = std::max(3 * frame.contrast(), are_counts ? least_deviations : 0);
  std::vector<Spike> spikes;
  for (int y = 0; y < frame.rows; ++y) {
    for (int x = 0; x < frame.columns; ++x) {
      const float value = frame(y, x);
      // A track hides one of these pairs at most, or one of each at its end.
      const float beside = std::min(frame(y - 2, x) + frame(y + 2, x), frame(y, x - 2) + frame(y, x + 2)) / 2;
      if (!(value - beside > least)) continue;
      std::array around = frame.ring(y, x);
      const float background = median_of(around);
      for (float& other : around) other = std::abs(other - background);
      const float deviation = std::max(1.48F * median_of(around), are_counts ? std::sqrt(std::abs(background)) : 0);
      if (value - background > std::max(least, least_deviations * deviation)) spikes.push_back({y, x, background});
    }
  }
  return spikes;
}

/// Frames that are aligned without their spikes.
struct Jury {
  const Stack& frames;
  std::vector<FrameShift> shifts;
  std::vector<float> contrasts;

  /// Those spikes of one frame that are under a quarter as high in most others. Rays of two frames can coincide.
  [[nodiscard]] std::vector<Spike> rays_among(std::vector<Spike> spikes, Index at) const {
    const Frame own(frames, at);
    std::vector<Index> others;
    for (Index step = 1; step < frames.shape[0] && std::ssize(others) < most_compared; ++step) {
      const Index other = (at + step) % frames.shape[0];
      if (is_good(shifts[other]) && !std::ranges::equal(own.values, Frame(frames, other).values))
        others.push_back(other);
    }
    if (!is_good(shifts[at]) || others.empty()) return {};
    std::erase_if(spikes, [&](const Spike& spike) {
      std::vector<float> heights;
      for (const Index other : others) {
        const int y = spike.y + int(std::lround(shifts[other].dy - shifts[at].dy));
        const int x = spike.x + int(std::lround(shifts[other].dx - shifts[at].dx));
        heights.push_back(Frame(frames, other).height_near(y, x) / contrasts[other]);
      }
      return 4 * median_of(heights) > (own(spike.y, spike.x) - spike.background) / contrasts[at];
    });
    return spikes;
  }
};

void level(const std::vector<Spike>& spikes, View3<float> frame) {
  for (const Spike& spike : spikes) frame(0, spike.y, spike.x) = spike.background;
}

}  // namespace

void remove_rays(Stack& base, const Stack& witnesses, const Calibration& calibration, const Aligner& align) {
  const Index own = base.shape[0];
  const Index count = own > most_compared ? own : own + witnesses.shape[0];
  std::vector<std::vector<Spike>> spikes(count);
  cpu::for_each_item(own, [&](Index at) { spikes[at] = spikes_in({base, at}, calibration.are_counts); });
  if (std::ranges::all_of(spikes, &std::vector<Spike>::empty)) return;

  Stack frames = base;
  frames.shape[0] = count;
  if (count > own) frames.values.insert(frames.values.end(), witnesses.values.begin(), witnesses.values.end());
  Stack levelled = frames;
  Jury jury{frames, {}, std::vector<float>(count)};
  cpu::for_each_item(count, [&](Index at) {
    if (at >= own) spikes[at] = spikes_in({frames, at}, calibration.are_counts);
    level(spikes[at], levelled.frame(at));
    jury.contrasts[at] = Frame(levelled, at).contrast();
  });
  jury.shifts = align(levelled, calibration);
  if (2 * good_among(jury.shifts) <= count) return;  // The points may be all that there is.
  cpu::for_each_item(own, [&](Index at) { level(jury.rays_among(spikes[at], at), base.frame(at)); });
}

Stack without_spikes(Stack frames, bool are_counts) {
  cpu::for_each_item(frames.shape[0], [&](Index at) { level(spikes_in({frames, at}, are_counts), frames.frame(at)); });
  return frames;
}

Index match_without_rays(const Plan& plan, const Stack& frames, std::span<FrameShift> shifts) {
  constexpr float clearly = 1.1F;
  Stack levelled = without_spikes(frames, plan.calibration.are_counts);
  if (levelled.values == frames.values) return 0;
  for (Index at = 0; at < frames.shape[0]; ++at) {
    std::ranges::copy(uncalibrated(levelled.image(at), plan.calibration).values, levelled.frame(at).data);
  }
  const std::vector<FrameShift> again = match_on_host(plan, levelled);
  Index surer = 0;
  for (std::size_t at = 0; at < shifts.size(); ++at) {
    if (!(again[at].confidence > clearly * shifts[at].confidence)) continue;
    shifts[at] = again[at];
    ++surer;
  }
  return surer;
}

}  // namespace raymill::reg
