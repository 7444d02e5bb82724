#include "registration/shadows.hpp"

#include <numeric>
#include <ranges>

#include "core/fail.hpp"
#include "registration/defects.hpp"
#include "registration/likeness.hpp"
#include "registration/rays.hpp"
#include "registration/sweeps.hpp"

namespace raymill::reg {
namespace {

constexpr Index least_frames = 4;
constexpr float brightest_shadow = 0.85F;  // Of what lies round it. Shadows of 0.8 cost a smooth scene 0.05 px.

struct Pixel {
  int y;
  int x;
};

struct Spot {
  /// Of what is painted out.
  [[nodiscard]] Index area() const { return Index{7} * radius * radius; }

  Pixel at;
  int radius;
  float darkness;
};

float value_at(View3<const float> frames, Index frame, Pixel pixel) {
  return frames(frame, within(pixel.y, int(frames.rows)), within(pixel.x, int(frames.columns)));
}

std::vector<Pixel> circle(Pixel middle, int radius) {
  std::vector<Pixel> pixels;
  for (int i = 0; i < 6 * radius; ++i) {
    const Complex way = phasor(float(i) / float(6 * radius)) * float(radius);
    pixels.push_back({middle.y + int(std::lround(way.im)), middle.x + int(std::lround(way.re))});
  }
  return pixels;
}

float middle_of(View3<const float> frames, Index frame, const Spot& spot) {
  float middle = 0;
  for (int near = 0; near < 9; ++near) {
    middle += value_at(frames, frame, {spot.at.y + near / 3 - 1, spot.at.x + near % 3 - 1}) / 9;
  }
  return middle;
}

float rim_of(View3<const float> frames, Index frame, const Spot& spot) {
  std::vector<float> rim;
  for (const Pixel pixel : circle(spot.at, spot.radius)) rim.push_back(value_at(frames, frame, pixel));
  return median_of(rim);
}

float share_of_rim(View3<const float> frames, Index frame, const Spot& spot) {
  return middle_of(frames, frame, spot) / rim_of(frames, frame, spot);
}

std::vector<float> shares_of_rim(View3<const float> frames, const Spot& spot) {
  std::vector<float> shares(frames.frames);
  for (Index at = 0; at < frames.frames; ++at) shares[at] = share_of_rim(frames, at, spot);
  return shares;
}

/// Of the darker half of the spot, from where the mean frame has it.
Complex centroid_of(View3<const float> frames, Index frame, const Spot& spot) {
  const float half = (middle_of(frames, frame, spot) + rim_of(frames, frame, spot)) / 2;
  Complex sum{};
  float depths = 0;
  for (int down = -spot.radius; down <= spot.radius; ++down) {
    for (int right = -spot.radius; right <= spot.radius; ++right) {
      const float depth = std::max(half - value_at(frames, frame, {spot.at.y + down, spot.at.x + right}), 0.0F);
      sum = sum + Complex{float(right), float(down)} * depth;
      depths += depth;
    }
  }
  return depths > 0 ? sum * (1 / depths) : sum;
}

/// Pits in the lit part of the mean frame, darkest first.
std::vector<Spot> pits_in(ImageView mean, const Image& weights) {
  constexpr std::array radii{4, 8};
  const auto level = float(mean.mean());
  if (!(level > 0)) return {};
  const auto view = view_as<const float>(mean.array());
  const auto may_be = [columns = mean.columns, radii](const float* at) {
    const auto lowest = [=](Index away) {
      return lesser(lesser(at[-away * columns], at[away * columns]), lesser(at[-away], at[away]));
    };
    return int(at[0] <= lowest(1)) & int(at[0] <= brightest_shadow * greater(lowest(radii[0]), lowest(radii[1])));
  };
  std::vector<Spot> pits = find_in<Spot>(mean, radii[1], may_be, [&](int y, int x, std::vector<Spot>& found) {
    if (y == 0 || x == 0 || y + 1 == mean.rows || x + 1 == mean.columns) return;
    const auto lowest = [&](int away) {
      return std::min({value_at(view, 0, {y - away, x}), value_at(view, 0, {y + away, x}),
                       value_at(view, 0, {y, x - away}), value_at(view, 0, {y, x + away})});
    };
    if (mean(y, x) > lowest(1) || (!weights.empty() && weights(y, x) == 0)) return;
    for (const int radius : radii) {
      const float rim = lowest(radius);
      if (4 * rim < level || mean(y, x) > brightest_shadow * rim) continue;
      Spot spot{{y, x}, radius, 0};
      spot.darkness = (1 - share_of_rim(view, 0, spot)) / float(radius);
      if (spot.darkness * float(radius) > 1 - brightest_shadow) found.push_back(spot);
    }
  });
  std::ranges::stable_sort(pits, std::greater(), &Spot::darkness);
  return pits;
}

/// Those pits that every frame has, as long as they leave most of it.
std::vector<Spot> steady_spots(const Stack& frames, ImageView mean, const Image& weights) {
  constexpr std::size_t most_tried = 256;
  const auto view = view_as<const float>(frames.array({0, frames.shape[0]}));
  std::vector<Spot> pits = pits_in(mean, weights);
  pits.resize(std::min(pits.size(), most_tried));
  std::vector<Index> seen(pits.size());
  cpu::for_each_item(std::ssize(pits), [&](Index pit) {
    for (const float share : shares_of_rim(view, pits[pit])) seen[pit] += Index(share < brightest_shadow);
  });
  std::vector<Spot> spots;
  Index room = frames.shape[1] * frames.shape[2] / 4;
  for (std::size_t at = 0; at < pits.size(); ++at) {
    const Spot& pit = pits[at];
    const auto covers = [&](const Spot& spot) {
      return std::hypot(spot.at.y - pit.at.y, spot.at.x - pit.at.x) < spot.radius;
    };
    if (4 * seen[at] < 3 * frames.shape[0] || std::ranges::any_of(spots, covers)) continue;
    room -= pit.area();
    if (room < 0) break;
    spots.push_back(pit);
  }
  return spots;
}

/// Weights of one over the squared distance from a circle give the smoothest surface within it.
void paint_out(const Spot& spot, Retouching& frames, Index at) {
  const auto frame = view_as<const float>(frames.frames().view(at).array());
  const int radius = spot.radius * 3 / 2;
  const std::vector<Pixel> rim = circle(spot.at, radius + 1);
  std::vector<float> values(rim.size());
  std::ranges::transform(rim, values.begin(), [&](Pixel pixel) { return value_at(frame, 0, pixel); });
  for (int y = std::max(spot.at.y - radius, 0); y <= within(spot.at.y + radius, int(frame.rows)); ++y) {
    for (int x = std::max(spot.at.x - radius, 0); x <= within(spot.at.x + radius, int(frame.columns)); ++x) {
      if (std::hypot(y - spot.at.y, x - spot.at.x) > radius) continue;
      float sum = 0;
      float weights = 0;
      for (std::size_t i = 0; i < rim.size(); ++i) {
        const float weight = 1 / power_of({float(rim[i].y - y), float(rim[i].x - x)});
        sum += weight * values[i];
        weights += weight;
      }
      frames.set(at, y, x, sum / weights);
    }
  }
}

/// The mean distance from their mean, as the two alignments may have chosen different frames to match.
double spread_of(const std::vector<Complex>& moves) {
  const Complex mean = std::reduce(moves.begin(), moves.end(), Complex{}) * (1 / float(moves.size()));
  const auto distance = [&](Complex move) { return std::sqrt(double(power_of(move - mean))); };
  return std::transform_reduce(moves.begin(), moves.end(), 0.0, std::plus(), distance) / double(moves.size());
}

/// Whether a spot goes where the frames go, as a bead does.
bool follows(const Spot& spot, const Stack& frames, const std::vector<FrameShift>& shifts) {
  constexpr double most_wobble = 0.25;  // Of dust, as the scene slides under it.
  const auto view = view_as<const float>(frames.array({0, frames.shape[0]}));
  std::vector<Complex> moves;
  std::vector<Complex> lags;
  for (Index at = 0; at < std::ssize(shifts); ++at) {
    if (!is_good(shifts[at])) continue;
    moves.push_back({shifts[at].dx, shifts[at].dy});
    lags.push_back(moves.back() - centroid_of(view, at, spot));
  }
  return !moves.empty() && spread_of(moves) > most_wobble && spread_of(lags) < 0.6 * spread_of(moves);
}

/// Whether the spots are few, and each keeps its depth far better if it is followed with the shifts than if it stays.
/// The scene then outweighs any dust even where that lies, and so by far over the whole frame.
bool are_pits_of_the_scene(const std::vector<Spot>& spots, const Stack& frames, const std::vector<FrameShift>& shifts) {
  constexpr Index least_frame_over_spots = 50;
  constexpr double least_ratio = 2;
  const Index area = std::transform_reduce(spots.begin(), spots.end(), Index{0}, std::plus(), std::mem_fn(&Spot::area));
  const Index good = good_among(shifts);
  if (least_frame_over_spots * area > frames.view(0).pixels() || 2 * good <= frames.shape[0]) return false;
  FrameShift middle{};  // Where the mean frame lies, and so the spots.
  for (const FrameShift& shift : shifts | std::views::filter(is_good)) {
    middle.dy += shift.dy / float(good);
    middle.dx += shift.dx / float(good);
  }
  const auto view = view_as<const float>(frames.array({0, frames.shape[0]}));
  const auto variance_of = [&](const Spot& spot, bool is_followed) {
    double sum = 0;
    double squares = 0;
    for (Index at = 0; at < frames.shape[0]; ++at) {
      if (!is_good(shifts[at])) continue;
      const Move move(middle, is_followed ? shifts[at] : middle);
      const double share = share_of_rim(view, at, {{spot.at.y + move.down, spot.at.x + move.right}, spot.radius, 0});
      sum += share;
      squares += share * share;
    }
    return (squares - sum * sum / double(good)) / double(good);
  };
  std::vector<double> margins(spots.size());
  cpu::for_each_item(std::ssize(spots), [&](Index at) {
    margins[at] = variance_of(spots[at], false) - least_ratio * variance_of(spots[at], true);
  });
  return std::ranges::min(margins) > 0;
}

/// Whether frames match away from the spots. If not, their shifts come from what painting left of those.
bool has_scene(const Stack& frames, const std::vector<Spot>& spots, const std::vector<FrameShift>& shifts) {
  const auto rest_of = [&](Index at) {
    Image rest = frames.image(at);
    for (const Spot& spot : spots) {
      for (int y = spot.at.y - 2 * spot.radius; y <= spot.at.y + 2 * spot.radius; ++y) {
        for (int x = spot.at.x - 2 * spot.radius; x <= spot.at.x + 2 * spot.radius; ++x)
          rest(within(y, int(rest.rows)), within(x, int(rest.columns))) = NAN;
      }
    }
    return rest;
  };
  std::vector<float> margins;
  for (Index at = 0, last = -1; at < std::ssize(shifts); ++at) {
    if (!is_good(shifts[at])) continue;
    if (last >= 0) {
      const Image rest = rest_of(at);
      margins.push_back(float(likeness(rest_of(last), rest, {shifts[last], shifts[at]}) - likeness_by_chance(rest)));
    }
    last = at;
  }
  return !margins.empty() && median_of(margins) > 0;
}

/// `with` is the alignment of the frames as they are.
void refuse_if_held(Stack& frames, const std::vector<Spot>& spots, const std::vector<FrameShift>& with,
                    const Calibration& calibration, const Aligner& align) {
  constexpr double least_move = 0.8;
  constexpr double least_pull = 0.15;
  const std::vector<FrameShift> without = [&] {
    Retouching painted(frames);
    cpu::for_each_item(frames.shape[0], [&](Index at) {
      for (const Spot& spot : spots) paint_out(spot, painted, at);
    });
    return align(frames, calibration).shifts;
  }();
  std::vector<Complex> held;
  std::vector<Complex> freed;
  std::vector<Complex> pulls;
  for (std::size_t at = 0; at < std::min(with.size(), without.size()); ++at) {
    if (!is_good(with[at]) || !is_good(without[at])) continue;
    held.push_back({with[at].dx, with[at].dy});
    freed.push_back({without[at].dx, without[at].dy});
    pulls.push_back(freed.back() - held.back());
  }
  if (2 * std::ssize(pulls) <= frames.shape[0]) return;
  // Painting draws shifts towards zero, so sound frames hardly ever move further for it.
  if (spread_of(freed) < std::max(least_move, spread_of(held) + least_pull) || spread_of(pulls) < 1.5 * least_pull)
    return;
  if (!has_scene(frames, spots, without)) return;
  reject(
      "dark spots, such as the one at row {}, column {}, stay in place while the rest moves, and pull the shifts by "
      "{:.1f} px or more. For dust give --flats or --mask; --repair off takes the frames as they are",
      spots.front().at.y, spots.front().at.x, spread_of(pulls));
}

}  // namespace

Alignment refuse_shadows(Stack& frames, const Survey& seen, const Calibration& calibration, const Aligner& align) {
  if (frames.shape[0] < least_frames) return {};
  std::vector<Spot> spots = steady_spots(frames, seen.mean, calibration.weights);
  if (spots.empty()) return {};
  Retouching calm(frames);
  const bool has_spikes = level_spikes(calm, calibration.are_counts);  // Rays would match each other at random.
  const Alignment with = align(frames, calibration);
  if (!are_pits_of_the_scene(spots, frames, with.shifts)) {
    std::erase_if(spots, [&](const Spot& spot) { return follows(spot, frames, with.shifts); });
    if (!spots.empty()) refuse_if_held(frames, spots, with.shifts, calibration, align);
  }
  return has_spikes ? Alignment() : with;
}

}  // namespace raymill::reg
