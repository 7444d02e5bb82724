#include "registration/faults.hpp"

#include <algorithm>
#include <cmath>

#include "registration/defects.hpp"
#include "registration/exposure.hpp"
#include "registration/line_pattern.hpp"
#include "registration/shadows.hpp"
#include "registration/stuck_areas.hpp"

namespace raymill::reg {
namespace {

using Group = std::vector<Index>;

/// First all frames but the rare flashes, which would drown the rest. Unlit frames can hide a fault there, and the
/// flashes may be the only lit ones, so the usual frames and the flashes each follow by themselves.
std::vector<Group> groups_of(const Stack& frames) {
  using enum Exposure;
  const std::vector<Exposure> exposures = exposures_of(frames);
  const auto those = [&](std::initializer_list<Exposure> kinds) {
    Group group;
    for (Index at = 0; at < frames.shape[0]; ++at) {
      if (std::ranges::count(kinds, exposures[at]) > 0) group.push_back(at);
    }
    return group;
  };
  std::vector<Group> groups{are_flashes_rare(exposures) ? those({usual, faint}) : those({usual, faint, flash})};
  if (groups[0].empty()) return {Group{0}};
  for (const Group& group : {those({usual}), those({flash})}) {
    if (group.size() > 1 && group != groups[0]) groups.push_back(group);
  }
  return groups;
}

/// The good frames that lie away from the group's first good one.
Group moved_in(const std::vector<FrameShift>& shifts, const Group& group) {
  constexpr float least_move = 0.5F;
  const auto origin = std::ranges::find_if(group, [&](Index at) { return !shifts.empty() && is_good(shifts[at]); });
  Group moved;
  for (Index at = 0; origin != group.end() && at < std::ssize(shifts); ++at) {
    const float distance = std::hypot(shifts[at].dy - shifts[*origin].dy, shifts[at].dx - shifts[*origin].dx);
    if (is_good(shifts[at]) && distance > least_move) moved.push_back(at);
  }
  return moved;
}

/// Where a group rests while other frames move, its repair must set it moving and keep most of those. If not, it has
/// taken out sharp features of the scene.
bool takes_the_scene(const Alignment& before, const Alignment& after, const Group& group) {
  const Index spared = std::ssize(group) < Survey::fewest_to_spare_one ? 0 : 1;
  const auto moves_group = [&](const Group& moved) {
    return std::ranges::count_if(moved, [&](Index at) { return std::ranges::binary_search(group, at); }) > spared;
  };
  const Group moved = moved_in(before.shifts, group);
  if (moved.empty() || moves_group(moved)) return false;
  if (!moves_group(moved_in(after.shifts, group))) return true;
  return 2 * std::ranges::count_if(moved, [&](Index at) { return is_good(after.shifts[at]); }) <= std::ssize(moved);
}

}  // namespace

Alignment find_faults(Stack& frames, const std::function<void(const Calibration&)>& calibrate, Calibration& calibration,
                      const Aligner& align) {
  Survey seen;
  const auto repair = [&](const Group& group, Calibration& repaired) {
    const auto look_again = [&] {
      calibrate(repaired);
      seen.take(frames, group);
    };
    seen.take(frames, group);
    const bool has_bad_pixels = find_bad_pixels(seen, repaired);
    if (has_bad_pixels) look_again();
    const bool has_stuck_areas = mask_stuck_areas(frames, seen, repaired, align);
    if (has_stuck_areas) look_again();
    const bool has_changed = has_bad_pixels || has_stuck_areas;
    // A group that shows no pattern is no proof against one, since flashes drown offsets.
    auto lines = has_changed || !repaired.lines ? find_line_pattern(seen) : std::nullopt;
    if (lines) repaired.lines = std::move(lines);
    return has_changed;
  };
  calibrate(calibration);
  const std::vector<Group> groups = groups_of(frames);
  repair(groups[0], calibration);
  for (const Group& group : std::span(groups).subspan(1)) {
    Calibration repaired = calibration;
    if (repair(group, repaired)) {
      const Alignment after = align(frames, repaired);
      calibrate(calibration);
      if (takes_the_scene(align(frames, calibration), after, group)) continue;
      calibrate(repaired);
    }
    calibration = std::move(repaired);
  }
  if (groups.size() > 1) seen.take(frames, groups[0]);
  return refuse_shadows(frames, seen, calibration, align);
}

}  // namespace raymill::reg
