#include "device/cuda/launch.cuh"
#include "narrow/kernels.hpp"

namespace raymill::cuda {
namespace {

template <class Code>
void narrow_to(View3<const float> values, const Narrowing& narrowing, View3<Code> codes, ClipCount* count,
               Queue& queue) {
  transform(
      queue, {values.frames, values.rows, values.columns},
      [=] __device__(int slice, int y, int x) -> float { return values(slice, y, x); },
      [=] __device__(int slice, int y, int x, float value) {
        bool clipped = false;
        codes(slice, y, x) = narrowed<Code>(value, narrowing, clipped);
        if (clipped) atomicAdd(count, 1);
      });
}

}  // namespace

void narrow(View3<const float> values, const Narrowing& narrowing, const Array& codes, ClipCount* clipped,
            Queue& queue) {
  if (codes.type == DataType::float16) {
    narrow_to(values, narrowing, view_as<Half>(codes), clipped, queue);
  } else if (codes.type == DataType::uint16) {
    narrow_to(values, narrowing, view_as<std::uint16_t>(codes), clipped, queue);
  } else {
    narrow_to(values, narrowing, view_as<std::uint8_t>(codes), clipped, queue);
  }
}

}  // namespace raymill::cuda
