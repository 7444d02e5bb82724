#include "parallel/align.hpp"

#include "device/opencl/launch.hpp"

namespace raymill::opencl {

extern const char* const align_text;

void align(const AlignWork& work, Queue& queue) {
  launch_rows(queue, {align_text}, "align", work.output.frames * work.output.rows, work.input, work.output,
              work.first_row, work.views, work.rows, work.blend);
}

}  // namespace raymill::opencl
