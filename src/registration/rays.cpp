#include "registration/rays.hpp"

#include <atomic>
#include <numeric>
#include <ranges>

#include "device/cpu/cpu_device.hpp"
#include "registration/defects.hpp"
#include "registration/likeness.hpp"
#include "registration/pixel_formulas.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

constexpr float least_deviations = 10;
constexpr Index most_compared = 8;

struct Spike {
  int y;
  int x;
  float background;
};

/// One frame, with its edges continued.
struct Frame : ImageView {
  Frame(const Stack& stack, Index at) : ImageView(stack.view(at)) {}
  explicit Frame(ImageView image) : ImageView(image) {}

  float operator()(int y, int x) const { return values[within(y, int(rows)) * columns + within(x, int(columns))]; }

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
    const auto distance = [first = values.data(), middle = float(mean())](Index i) {
      return std::abs(first[i] - middle);
    };
    return float(total_of(pixels(), distance) / double(pixels()));
  }
};

/// About the same from every seventh run of a large frame's pixels, which spares reading it twice over.
float rough_contrast(const Frame& frame) {
  constexpr Index run = 1 << 10;
  constexpr Index step = 7 * run;
  if (frame.pixels() < 128 * step) return frame.contrast();
  const auto average = [&](const auto& term) {
    double sum = 0;
    for (Index at = 0; at < frame.pixels() / step; ++at)
      sum += fold<float>({at * step, at * step + run}, term, std::plus());
    return float(sum / double(frame.pixels() / step * run));
  };
  const float* values = frame.values.data();
  const float middle = average([=](Index i) { return values[i]; });
  return average([=](Index i) { return std::abs(values[i] - middle); });
}

/// Points and thin tracks that stand out from both the noise and the scene.
std::vector<Spike> spikes_in(const Frame& frame, bool are_counts) {
  const float least = std::max(3 * rough_contrast(frame), are_counts ? least_deviations : 0);
  // A track hides one of these pairs at most, or one of each at its end.
  const auto stands_out = [least](const auto& at) {
    return at(0, 0) - lesser(at(-2, 0) + at(2, 0), at(0, -2) + at(0, 2)) / 2 > least;
  };
  const auto may_be = [stands_out, columns = frame.columns](const float* pixel) {
    return stands_out([=](int down, int right) { return pixel[down * columns + right]; });
  };
  return find_in<Spike>(frame, 2, may_be, [&](int y, int x, std::vector<Spike>& spikes) {
    if (!stands_out([&](int down, int right) { return frame(y + down, x + right); })) return;
    std::array around = frame.ring(y, x);
    const float background = median_of(around);
    for (float& other : around) other = std::abs(other - background);
    const float deviation = std::max(1.48F * median_of(around), are_counts ? std::sqrt(std::abs(background)) : 0);
    if (frame(y, x) - background > std::max(least, least_deviations * deviation)) spikes.push_back({y, x, background});
  });
}

void level(const std::vector<Spike>& spikes, View3<float> frame) {
  for (const Spike& spike : spikes) frame(0, spike.y, spike.x) = spike.background;
}

void level(const std::vector<Spike>& spikes, Retouching& frames, Index at) {
  for (const Spike& spike : spikes) frames.set(at, spike.y, spike.x, spike.background);
}

/// A frame in which a real point of another would lie `move` away.
struct Witness {
  Frame frame;
  Move move;
  float contrast;
};

/// Whether a spike is over a quarter as high in most witnesses. Rays of two frames can coincide.
bool is_shown(const Spike& spike, const Frame& own, float contrast, std::span<const Witness> witnesses) {
  std::vector<float> heights;
  for (const Witness& other : witnesses) {
    heights.push_back(other.frame.height_near(spike.y + other.move.down, spike.x + other.move.right) / other.contrast);
  }
  return 4 * median_of(heights) > (own(spike.y, spike.x) - spike.background) / contrast;
}

/// Frames with one of their alignments.
struct Jury {
  /// Takes the contrasts of the frames as they are now.
  Jury(const Stack& all, std::vector<FrameShift> found)
      : frames(all), shifts(std::move(found)), contrasts(all.shape[0]) {
    cpu::for_each_item(all.shape[0], [&](Index at) { contrasts[at] = Frame(all, at).contrast(); });
  }

  [[nodiscard]] bool has_quorum() const { return 2 * good_among(shifts) > frames.shape[0]; }

  [[nodiscard]] std::vector<Witness> witnesses_of(Index at) const {
    std::vector<Witness> others;
    for (Index step = 1; step < frames.shape[0] && is_good(shifts[at]) && std::ssize(others) < most_compared; ++step) {
      const Index other = (at + step) % frames.shape[0];
      if (is_good(shifts[other]) && !std::ranges::equal(Frame(frames, at).values, Frame(frames, other).values))
        others.push_back({{frames, other}, {shifts[at], shifts[other]}, contrasts[other]});
    }
    return others;
  }

  /// Those spikes of one frame that the others show, or else lack. There are none of either if no other matches.
  [[nodiscard]] std::vector<Spike> among(std::vector<Spike> spikes, Index at, bool shown) const {
    const std::vector<Witness> others = witnesses_of(at);
    std::erase_if(spikes, [&](const Spike& spike) {
      return others.empty() || is_shown(spike, {frames, at}, contrasts[at], others) != shown;
    });
    return spikes;
  }

  const Stack& frames;
  std::vector<FrameShift> shifts;
  std::vector<float> contrasts;
};

/// A frame with NaN over its spikes and their skirts.
Image scene_of(Image frame, const std::vector<Spike>& spikes) {
  for (const Spike& spike : spikes) {
    for (int near = 0; near < 49; ++near) {
      frame(within(spike.y + near / 7 - 3, int(frame.rows)), within(spike.x + near % 7 - 3, int(frame.columns))) = NAN;
    }
  }
  return frame;
}

/// Whether `with` has only laid a ray of each frame on a ray of the next. It has not if points far apart move as one,
/// nor unless the rest of the scene fits `without` better.
bool follows_rays(const Jury& with, const Jury& without, const std::vector<std::vector<Spike>>& spikes) {
  constexpr int longest_ray = 16;
  const Stack& frames = with.frames;
  std::vector<Index> both;
  for (Index at = 0; at < frames.shape[0] && std::ssize(both) <= most_compared; ++at) {
    if (is_good(with.shifts[at]) && is_good(without.shifts[at])) both.push_back(at);
  }
  if (both.size() < 2) return false;
  std::vector<int> misled(both.size() - 1);
  cpu::for_each_item(std::ssize(misled), [&](Index pair) {
    const Index at = both[pair];
    const Index next = both[pair + 1];
    const Move of_points(with.shifts[at], with.shifts[next]);
    const Move of_rest(without.shifts[at], without.shifts[next]);
    if (std::hypot(of_points.down - of_rest.down, of_points.right - of_rest.right) < 1.5) return;
    const std::vector<Spike> shown = with.among(spikes[at], at, true);
    const auto is_far = [&](const Spike& spike) {
      return std::hypot(spike.y - shown.front().y, spike.x - shown.front().x) > longest_ray;
    };
    if ((of_points.down != 0 || of_points.right != 0) && std::ranges::any_of(shown, is_far)) return;
    const Image first = scene_of(frames.image(at), spikes[at]);
    const Image second = scene_of(frames.image(next), spikes[next]);
    const double best = likeness(first, second, of_rest);
    const double by_chance = (1 - best) * likeness_by_chance(first);
    misled[pair] = int(best - likeness(first, second, of_points) > by_chance);
  });
  return 2 * std::reduce(misled.begin(), misled.end()) >= std::ssize(misled);
}

}  // namespace

void remove_rays(Stack& base, const Stack& witnesses, const Calibration& calibration, const Aligner& align) {
  const Index own = base.shape[0];
  const Index count = own > most_compared ? own : own + witnesses.shape[0];
  // A frame is no witness against itself, which is all that a `Registrar` has.
  const auto is_the_base = [&](Index at) { return std::ranges::equal(witnesses.view(at).values, base.values); };
  if (own == 1 && std::ranges::all_of(std::views::iota(Index{0}, witnesses.shape[0]), is_the_base)) return;
  std::vector<std::vector<Spike>> spikes(count);
  cpu::for_each_item(own, [&](Index at) { spikes[at] = spikes_in({base, at}, calibration.are_counts); });
  if (std::ranges::all_of(spikes, &std::vector<Spike>::empty)) return;

  Stack both = count > own ? joined(base, witnesses) : Stack();
  Stack& frames = count > own ? both : base;
  const Jury without = [&] {
    Retouching levelled(frames);
    cpu::for_each_item(count, [&](Index at) {
      if (at >= own) spikes[at] = spikes_in({frames, at}, calibration.are_counts);
      level(spikes[at], levelled, at);
    });
    return Jury(frames, align(frames, calibration).shifts);
  }();
  if (!without.has_quorum()) return;  // The points may be all that there is.
  std::vector<std::vector<Spike>> rays(own);
  cpu::for_each_item(own, [&](Index at) { rays[at] = without.among(spikes[at], at, false); });
  if (std::ranges::all_of(rays, &std::vector<Spike>::empty)) return;

  // What levelling leaves of real points matches well in the wrong place, so the frames have a say as they are.
  const Jury with(frames, align(frames, calibration).shifts);
  const bool is_heard = with.has_quorum() && !follows_rays(with, without, spikes);
  cpu::for_each_item(own, [&](Index at) {
    if (is_heard && is_good(with.shifts[at])) rays[at] = with.among(rays[at], at, false);
  });
  for (Index at = 0; at < own; ++at) level(rays[at], base.frame(at));
}

bool level_spikes(Retouching& frames, bool are_counts) {
  std::atomic<bool> has_any = false;
  cpu::for_each_item(frames.frames().shape[0], [&](Index at) {
    const std::vector<Spike> spikes = spikes_in({frames.frames(), at}, are_counts);
    level(spikes, frames, at);
    if (!spikes.empty()) has_any = true;
  });
  return has_any;
}

Index match_without_rays(const Plan& plan, const Image& base, const Stack& frames, std::span<FrameShift> shifts) {
  constexpr float clearly = 1.1F;
  const Frame of_base(base);
  const float base_contrast = of_base.contrast();
  Stack levelled = joined(frames);
  cpu::for_each_item(frames.shape[0], [&](Index at) {
    const Frame own(frames, at);
    const float contrast = own.contrast();
    const std::array witness{Witness{of_base, {shifts[at], FrameShift{}}, base_contrast}};
    std::vector<Spike> rays = spikes_in(own, plan.calibration.are_counts);
    std::erase_if(rays, [&](const Spike& spike) { return is_shown(spike, own, contrast, witness); });
    level(rays, levelled.frame(at));
  });
  if (levelled.values == frames.values) return 0;
  for (Index at = 0; at < frames.shape[0]; ++at) {
    std::ranges::copy(uncalibrated(levelled.image(at), plan.calibration).values, levelled.frame(at).data);
  }
  const std::vector<FrameShift> again =
      match_on_host(plan, levelled.array({0, levelled.shape[0]}), *cpu::open_device());
  Index surer = 0;
  for (std::size_t at = 0; at < shifts.size(); ++at) {
    if (!(again[at].confidence > clearly * shifts[at].confidence)) continue;
    shifts[at] = again[at];
    ++surer;
  }
  return surer;
}

}  // namespace raymill::reg
