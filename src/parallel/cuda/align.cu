#include "device/cuda/launch.cuh"
#include "parallel/align.hpp"

namespace raymill::cuda {

void align(const AlignWork& work, Queue& queue) {
  transform(
      queue, {work.output.frames, work.output.rows, work.output.columns},
      [=] __device__(int view, int row, int column) -> float {
        const RowPair pair{work.source(view, row, 0), work.source(view, row, 1), int(work.input.columns)};
        return aligned_at(pair, work.views[view], work.rows != nullptr ? work.rows + row : nullptr, work.blend, column);
      },
      [=] __device__(int view, int row, int column, float value) { work.output(view, row, column) = value; });
}

}  // namespace raymill::cuda
