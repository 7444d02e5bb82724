// For work that may be the first to write to its memory. Threads that meet on a fresh huge page each clear one, and all
// but one are thrown away. So threads that work side by side would get their memory at the pace of one core.
#pragma once

#include <numeric>

#include "device/cpu/cpu_device.hpp"
#include "device/cpu/team.hpp"

namespace raymill::cpu {

/// An order of `count` items in which those that run at one time lie far apart.
class FarApart {
 public:
  explicit FarApart(Index count) : count_(count), stride_(ceil_div(count, Index{thread_count()})) {
    while (std::gcd(stride_, count_) > 1) ++stride_;
  }

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index operator[](Index turn) const { return turn * stride_ % count_; }

 private:
  Index count_;
  Index stride_;
};

/// Has each huge page of some scratch cleared by one thread.
inline void touch_pages(float* scratch, Index floats) {
  constexpr Index page_floats = Index{1} << 19;
  for_each_item(ceil_div(floats, page_floats), [&](Index page) { scratch[page * page_floats] = 0; });
}

}  // namespace raymill::cpu
