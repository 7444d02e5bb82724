#include "filter/opencl_rows.hpp"

#include "device/opencl/launch.hpp"

namespace raymill::opencl {

extern const char* const rows_text;

RowTransform::RowTransform(const PaddedRow& row, Index most_rows, Layout& layout)
    : row_(row),
      rows_(layout.scratch<Complex>(fft_room(row.padded, most_rows))),
      spare_(layout.scratch<Complex>(fft_room(row.padded, most_rows))) {}

PairedRows RowTransform::room(Index views, Index rows, const Workspace& workspace) const {
  return {{workspace[rows_], ceil_div(views, 2), rows, row_.padded}, workspace[spare_]};
}

void RowTransform::transform(const PairedRows& rows, Workspace& workspace) {
  const View3<Complex>& values = rows.values;
  fft(workspace.queue(), values.data, values.columns, values.frames * values.rows, rows.spare);
}

PairedRows RowTransform::forward(View3<const float> views, Workspace& workspace) const {
  const PairedRows packed = room(views.frames, views.rows, workspace);
  launch_rows(workspace.queue(), {rows_text}, "pack_rows", packed.values.frames * views.rows, views, row_.columns,
              int(row_.padding == Padding::edge), packed.values);
  transform(packed, workspace);
  return packed;
}

RowFilter::RowFilter(const std::vector<float>& response, int oversample, Index most_rows, Layout& layout)
    : oversample_(oversample), response_(layout.table(response)) {
  if (oversample == 1) return;
  const Index room = fft_room(Index{oversample} * 2 * (std::ssize(response) - 1), most_rows);
  resampled_ = layout.scratch<Complex>(room);
  spare_ = layout.scratch<Complex>(room);
}

View3<const Complex> RowFilter::apply(const PairedRows& spectra, Workspace& workspace) const {
  const View3<Complex>& from = spectra.values;
  const bool resamples = oversample_ > 1;
  const PairedRows filtered{
      {resamples ? workspace[resampled_] : spectra.spare, from.frames, from.rows, oversample_ * from.columns},
      resamples ? workspace[spare_] : from.data};
  launch_rows(workspace.queue(), {rows_text}, "filter_spectra", from.frames * from.rows, from, workspace[response_],
              filtered.values);
  RowTransform::transform(filtered, workspace);
  return filtered.values;
}

}  // namespace raymill::opencl
