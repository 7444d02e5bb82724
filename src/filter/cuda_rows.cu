#include "filter/cuda_rows.cuh"

namespace raymill::cuda {

RowFilter::RowFilter(const PaddedRow& row, const std::vector<float>& response, int oversample, Index most_rows,
                     Layout& layout)
    : row_(row),
      length_(oversample * row.padded),
      transform_(row.padded, most_rows, layout),
      response_(layout.table(response)) {
  if (oversample == 1) return;
  resampling_.emplace(length_, most_rows, layout);
  spectra_ = layout.scratch<float2>(most_rows * row.padded);
}

}  // namespace raymill::cuda
