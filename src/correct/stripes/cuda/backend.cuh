// What a GPU's stripe kernels share.
#pragma once

#include "correct/for_each.cuh"
#include "correct/stripes/operations.hpp"

namespace raymill::cuda {

struct ProfileWork {
  static constexpr Backend backend = Backend::cuda;

  template <class Work>
  static void for_each(Queue& queue, Index count, const Work& work) {
    for_each_index(queue, count, work);
  }
};

std::unique_ptr<LineSorter> make_line_sorter(Index most_lines, Index length, Layout& layout);

}  // namespace raymill::cuda
