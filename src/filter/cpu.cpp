#include "filter/cpu.hpp"

#include <algorithm>
#include <array>

#include "device/cpu/lanes.hpp"

namespace raymill::cpu {
namespace {

/// Once there is room above it, the Nyquist term counts twice: as itself and as its mirror image.
std::vector<float> gains_for(std::vector<float> response, int oversample) {
  if (oversample > 1) response.back() /= 2;
  return response;
}

}  // namespace

RowBatches::RowBatches(PaddedRow row, int depth, Layout& layout)
    : row_(row), lanes_(lane_count()), depth_(depth), fft_(real_forward_fft(row.padded)) {
  layout.allow_for(fft_table_bytes(row.padded));
}

Range RowBatches::frames_of(Index batch, Index frames) const {
  const Index each = lanes_ / depth_;
  return {batch * each, std::min(frames, (batch + 1) * each)};
}

void RowBatches::transform(View3<const float> rows, Range frames, float* spectra, float* scratch) const {
  std::array<const float*, most_lanes> sources{};
  for (Index frame = 0; frame < frames.size(); ++frame) {
    for (Index row = 0; row < rows.rows; ++row) sources[frame * depth_ + row] = rows.row(frames.begin + frame, row);
  }
  const auto bin = [&](Index index) { return spectra + (first_real_vector + index) * lanes_; };
  rows_to_lanes(std::span(sources).first(lanes_), row_.columns, bin(0));
  for (const Range margin : {Range{row_.columns, row_.seam()}, Range{row_.seam(), row_.padded}}) {
    const int column = row_.column_of(int(margin.begin));
    const std::array<float, most_lanes> zeros{};
    fill_lanes(column < 0 ? zeros.data() : bin(column), margin.size(), bin(margin.begin));
  }
  fft_->run(spectra, scratch);
}

RowFilter::RowFilter(PaddedRow row, const std::vector<float>& response, int oversample, int depth, Index most_frames,
                     Layout& layout)
    : batches_(row, depth, layout),
      period_(Index{row.padded} * oversample),
      floats_((period_ + 2) * batches_.lanes()),
      frequencies_(std::ssize(response)),
      gains_(layout.table(gains_for(response, oversample))),
      inverse_(real_inverse_fft(period_)),
      team_(2 * floats_, batches_.count(most_frames), layout) {
  layout.allow_for(fft_table_bytes(period_));
}

void RowFilter::apply(View3<const float> rows, const Workspace& workspace, const Take& take) const {
  team_.for_each_item(batches_.count(rows.frames), workspace, [&](Index batch, float* line) {
    const Range frames = batches_.frames_of(batch, rows.frames);
    batches_.transform(rows, frames, line, line + floats_);
    take(frames, filtered(line, workspace));
  });
}

void RowFilter::apply(Index frames, const Workspace& workspace, const std::function<void(Range, View3<float>)>& make,
                      const Take& take) const {
  team_.for_each_item(batches_.count(frames), workspace, [&](Index batch, float* line) {
    const Range some = batches_.frames_of(batch, frames);
    const View3<float> rows{line + floats_, some.size(), batches_.depth(), batches_.columns()};
    make(some, rows);
    batches_.transform(rows, {0, some.size()}, line, line + floats_);
    take(some, filtered(line, workspace));
  });
}

const float* RowFilter::filtered(float* line, const Workspace& workspace) const {
  scale_lanes({workspace[gains_], std::size_t(frequencies_)}, 2, line);
  std::fill(line + batches_.floats(), line + floats_, 0.0F);
  inverse_->run(line, line + floats_);
  return line + first_real_vector * batches_.lanes();
}

}  // namespace raymill::cpu
