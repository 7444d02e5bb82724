#include "device/cpu/stream.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/view.hpp"
#include "device/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/stream.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace raymill::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void stream_bytes(const void* source, Index count, void* target) {
  const hn::ScalableTag<std::uint8_t> wide;
  const auto width = Index(hn::Lanes(wide));
  const auto* from = static_cast<const std::uint8_t*>(source);
  auto* to = static_cast<std::uint8_t*>(target);
  const auto address = reinterpret_cast<std::intptr_t>(to);
  Index done = std::min(count, round_up(address, width) - address);
  std::memcpy(to, from, done);
  for (; done + width <= count; done += width) hn::Stream(hn::LoadU(wide, from + done), wide, to + done);
  std::memcpy(to + done, from + done, count - done);
}

}  // namespace
}  // namespace raymill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace raymill::cpu {

HWY_EXPORT(stream_bytes);

void stream_array(const ConstArray& from, const Array& to) {
  const Index row_bytes = from.shape[2] * bytes_of(from.type);
  for (Index frame = 0; frame < from.shape[0]; ++frame) {
    for (Index row = 0; row < from.shape[1]; ++row) {
      HWY_DYNAMIC_DISPATCH(stream_bytes)(address_of(from, frame, row), row_bytes, address_of(to, frame, row));
    }
  }
  hwy::FlushStream();
}

}  // namespace raymill::cpu
#endif
