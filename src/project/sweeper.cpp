#include "project/sweeper.hpp"

#include <algorithm>

#include "device/backends.hpp"

namespace raymill::project {
namespace {

/// Launches start at multiples of this, which every kernel's tiles divide.
constexpr Index tile_step = 16;

std::array<int, 3> detector_axes(const Plan& plan) {
  return plan.transposed ? std::array{0, 1, 2} : std::array{0, 2, 1};
}

}  // namespace

std::vector<Index> depths_for(const Plan& plan, const Device& device) { return RM_FOR_BACKEND(device, depths)(plan); }

Sweeper::Sweeper(const Plan& plan, Direction direction, Index depth, const Device& device, Layout& layout)
    : plan_(plan),
      direction_(direction),
      kernels_(RM_FOR_BACKEND(device, make_kernels)(plan, depth, device, layout)),
      capacity_(capacity_for(depth)),
      packed_(layout.scratch<float>(capacity_ + slack_floats)),
      views_(layout.table(plan.views)) {}

Index Sweeper::floats_per_source(Index middle, Index inner) const {
  if (plan_.kind != Kind::level) return middle * (inner + 2 * Packed::padding);
  const Kernels::Habits habits = kernels_->habits(inner);
  return (middle + 2 * Packed::padding) * round_up(inner, habits.lanes) * habits.bytes / Index{sizeof(float)};
}

/// Room for a full sweep of a usual batch, and for one source of any.
Index Sweeper::capacity_for(Index depth) const {
  const bool forward = direction_ == Direction::forward;
  const bool level = plan_.kind == Kind::level;
  const Shape& whole = forward ? plan_.volume : plan_.projections;
  Shape usual = whole;
  Index& deep = usual[forward ? 0 : 1];
  deep = std::min(deep, level ? depth : 3 * depth);
  Index capacity = 0;
  for (const Group& group : plan_.groups) {
    const auto [outer, middle, inner] = forward ? group.axes : detector_axes(plan_);
    const Index sources = std::min<Index>(forward ? usual[outer] : group.views.size(), kernels_->habits(depth).sources);
    capacity = std::max({capacity, sources * floats_per_source(usual[middle], usual[inner]),
                         level ? 0 : floats_per_source(whole[middle], whole[inner])});
  }
  return capacity;
}

template <class T, class Void>
Side<T> Sweeper::side_of(const BasicArray<Void>& array, const Box& box, bool is_volume, const Group& group,
                         const Workspace& workspace) const {
  Side<T> side{.data = static_cast<T*>(array.data)};
  const std::array<int, 3> axes = is_volume ? group.axes : detector_axes(plan_);
  for (int i = 0; i < 3; ++i) {
    side.strides[i] = array.strides[axes[i]];
    side.first[i] = int(box[axes[i]].begin);
    side.size[i] = int(box[axes[i]].size());
  }
  if (is_volume) return side;
  const std::span members = std::span(*plan_.views).subspan(group.views.begin, group.views.size());
  const auto before = [&](Index end) {
    return group.views.begin + std::ranges::count_if(members, [&](const ViewRays& view) { return view.number < end; });
  };
  side.views = workspace[views_];
  return side.part({before(box[0].begin), before(box[0].end)});
}

void Sweeper::add(const ConstArray& input, const Box& from, const Array& output, const Box& to, Workspace& workspace,
                  const std::stop_token& stop) const {
  const bool forward = direction_ == Direction::forward;
  kernels_->survey(view_as<const float>(forward ? input : swap_axes(input)), workspace);
  Index queued = 0;
  for (const Group& group : plan_.groups) {
    const auto sources = side_of<const float>(input, from, forward, group, workspace);
    const auto targets = side_of<float>(output, to, !forward, group, workspace);
    if (targets.size[0] == 0) continue;
    const auto [outer, middle, inner] = sources.size;
    const Kernels::Habits habits = kernels_->habits(inner);
    const Packed packed{workspace[packed_], habits.lanes, plan_.kind == Kind::level ? middle : inner};
    const Index section = std::max(Index{middle} * inner, Index{targets.size[1]} * targets.size[2]);

    for (const Range& run :
         runs_of({0, outer}, std::min<Index>(habits.sources, capacity_ / floats_per_source(middle, inner)))) {
      Sweep sweep{plan_.kind, direction_, sources.part(run), targets, packed, plan_.pixel};
      kernels_->pack(sweep, workspace, stop);
      const Index launches = ceil_div(targets.size[0] * run.size() * section, habits.samples);
      for (const Range& part :
           runs_of({0, targets.size[0]}, round_up(ceil_div(targets.size[0], launches), tile_step))) {
        // Queued work cannot be called back, so only a little is queued at a time.
        if (queued >= habits.samples) {
          workspace.queue().wait();
          queued = 0;
        }
        if (stop.stop_requested()) return;
        sweep.to = targets.part(part);
        kernels_->gather(sweep, workspace, stop);
        queued += part.size() * run.size() * section;
      }
    }
  }
}

}  // namespace raymill::project
