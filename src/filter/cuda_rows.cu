#include "filter/cuda_rows.cuh"

namespace raymill::cuda {

RowTransform::RowTransform(const PaddedRow& row, Index most_rows, Layout& layout)
    : row_(row), rows_(layout.zeroed<float2>(most_rows * row.padded)) {
  layout.allow_for(most_rows * row.padded * Index{sizeof(float2)});
}

PairedRows RowTransform::forward(View3<const float> views, Index capacity, Workspace& workspace) const {
  return forward(int(views.frames), int(views.rows), capacity, views, workspace);
}

RowFilter::RowFilter(const std::vector<float>& response, int oversample, Index most_rows, Layout& layout)
    : oversample_(oversample), response_(layout.table(response)) {
  if (oversample == 1) return;
  const Index bins = most_rows * oversample * 2 * (std::ssize(response) - 1);
  resampled_ = layout.zeroed<float2>(bins);
  layout.allow_for(bins * Index{sizeof(float2)});
}

PairedRows RowFilter::apply(const PairedRows& spectra, int views, Index capacity, Workspace& workspace) const {
  const PairedRows filtered =
      oversample_ == 1 ? spectra : PairedRows{workspace[resampled_], spectra.rows, oversample_ * spectra.length};
  const float* response = workspace[response_];
  const int nyquist = spectra.length / 2;
  const bool is_resampled = oversample_ > 1;
  transform(
      workspace.queue(), {ceil_div(views, 2), spectra.rows, filtered.length},
      [=] __device__(int pair, int row, int bin) -> float2 {
        const int k = frequency_of(bin, filtered.length);
        if (abs(k) > nyquist) return {0, 0};
        const float gain = gain_at(abs(k), response, nyquist, is_resampled);
        const float2 value = spectra.periodic(pair, row, k);
        return {gain * value.x, gain * value.y};
      },
      [=] __device__(int pair, int row, int bin, float2 value) { filtered.row(pair, row)[bin] = value; });
  gpu_queue(workspace.queue()).fft(filtered.data, filtered.length, capacity, Direction::inverse);
  return filtered;
}

}  // namespace raymill::cuda
