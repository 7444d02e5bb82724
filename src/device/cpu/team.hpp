// Shares a kernel's work among the cores.
#pragma once

#include <functional>

#include "device/workspace.hpp"

namespace raymill::cpu {

/// Calls `work(item)` for items 0 to `count` - 1, starting them in order. A lone item runs on the caller's thread.
void for_each_item(Index count, const std::function<void(Index item)>& work);

/// Cuts an array's rows, counted through all its frames, into runs that are each worth a thread's while.
void for_each_run_of_rows(const Shape& shape, const std::function<void(Range rows)>& work);

/// `for_each_item` for work that needs scratch memory of its own.
class Team {
 public:
  /// Declares `floats` of scratch for each core, or for `most_items` workers if that is fewer.
  Team(Index floats, Index most_items, Layout& layout);

  /// `scratch` is aligned for any vector.
  void for_each_item(Index count, const Workspace& workspace,
                     const std::function<void(Index item, float* scratch)>& work) const;

 private:
  Index workers_;
  Index floats_;
  Slot<float> scratch_;
};

}  // namespace raymill::cpu
