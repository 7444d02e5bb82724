#include "device/opencl/launch.hpp"
#include "narrow/kernels.hpp"

namespace raymill::opencl {

extern const char* const narrow_text;

void narrow(View3<const float> values, const Narrowing& narrowing, const Array& codes, ClipCount* clipped,
            Queue& queue) {
  const Code code{narrow_text, codes.type == DataType::float16  ? "-DCODE=half -DIS_INTEGER=0"
                               : codes.type == DataType::uint16 ? "-DCODE=ushort -DIS_INTEGER=1"
                                                                : "-DCODE=uchar -DIS_INTEGER=1"};
  launch_rows(queue, code, "narrow", values.frames * values.rows, values, narrowing, codes, clipped);
}

}  // namespace raymill::opencl
