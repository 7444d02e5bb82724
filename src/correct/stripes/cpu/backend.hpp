// What the CPU's stripe kernels share.
#pragma once

#include <algorithm>

#include "correct/stripes/operations.hpp"
#include "device/cpu/team.hpp"

namespace raymill::cpu {

/// `work(index)` from 0 to `count` - 1, with `run` indices to a task.
template <class Work>
void for_each_index(Index count, Index run, const Work& work) {
  for_each_item(ceil_div(count, run), [&](Index item) {
    for (Index index = item * run; index < std::min(count, (item + 1) * run); ++index) work(index);
  });
}

struct ProfileWork {
  static constexpr Backend backend = Backend::cpu;

  template <class Work>
  static void for_each(Queue& /*queue*/, Index count, const Work& work) {
    for_each_index(count, 256, work);
  }
};

std::unique_ptr<LineSorter> make_line_sorter(Index most_lines, Index length, Layout& layout);

}  // namespace raymill::cpu
