#include "device/cpu/team.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>

#include "core/box.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/lanes.hpp"
#include "raymill/error.hpp"

namespace raymill::cpu {
namespace {

/// Workers are numbered here and not by TBB, so that a layout holds in an arena of any size.
template <class Work>
void share_out(Index count, Index workers, const Work& work) {
  std::atomic<Index> next = 0;
  const auto take_items = [&](Index worker) {
    // TBB cancels only between tasks, and a worker is one task.
    for (Index item = next++; item < count && !tbb::is_current_task_group_canceling(); item = next++) {
      work(item, worker);
    }
  };
  workers = std::min(workers, count);
  if (workers > 1) {
    tbb::parallel_for(Index{0}, workers, take_items, tbb::simple_partitioner());
  } else {
    take_items(0);
  }
  // What follows must not see unfinished results. The group, being cancelled already, discards the exception.
  if (tbb::is_current_task_group_canceling()) throw Cancelled();
}

}  // namespace

void for_each_item(Index count, const std::function<void(Index)>& work) {
  share_out(count, thread_count(), [&](Index item, Index /*worker*/) { work(item); });
}

void for_each_run_of_rows(const Shape& shape, const std::function<void(Range)>& work) {
  constexpr Index values_per_run = 1 << 14;
  const Index rows = shape[0] * shape[1];
  const Index run = ceil_div(values_per_run, std::max<Index>(shape[2], 1));
  for_each_item(ceil_div(rows, run), [&](Index item) { work({item * run, std::min(rows, (item + 1) * run)}); });
}

Team::Team(Index floats, Index most_items, Layout& layout)
    : workers_(std::clamp<Index>(most_items, 1, thread_count())),
      floats_(round_up(floats, most_lanes)),
      scratch_(layout.scratch<float>(workers_ * floats_)) {}

void Team::for_each_item(Index count, const Workspace& workspace,
                         const std::function<void(Index, float*)>& work) const {
  share_out(count, workers_, [&](Index item, Index worker) { work(item, workspace[scratch_] + worker * floats_); });
}

}  // namespace raymill::cpu
