#include "correct/kernels.hpp"

#include "device/backends.hpp"

namespace raymill {

Corrector::Corrector(const Correction& correction, const Finish& finish, const Device& device, Layout& layout)
    : kernel_(RM_FOR_EVERY_BACKEND(device, correct)),
      correction_(correction),
      finish_(finish),
      counts_(layout.zeroed<RepairCounts>(1)) {
  if (correction.dark) dark_ = layout.table(correction.dark);
  if (correction.response) response_ = layout.table(correction.response);
  if (!correction.blends.empty()) blends_ = layout.table(correction.blends);
  if (!correction.is_empty_row.empty()) is_empty_row_ = layout.table(correction.is_empty_row);
  if (!finish.polynomial.empty()) polynomial_ = layout.table(finish.polynomial);
}

void Corrector::apply(const ConstArray& raw, const RawPlace& place, View3<float> corrected,
                      Workspace& workspace) const {
  const Index offset = (place.first_row - correction_.rows.begin) * raw.shape[2];
  const auto terms = int(finish_.polynomial.size());
  const CorrectionTables tables{
      .rules = correction_.rules,
      .dark = correction_.dark ? workspace[dark_] + offset : nullptr,
      .response = correction_.response ? workspace[response_] + offset : nullptr,
      .series_stride = correction_.rows.size() * raw.shape[2],
      .blends = correction_.blends.empty() ? nullptr : workspace[blends_] + place.first_view,
      .polynomial = {terms > 0 ? workspace[polynomial_] : nullptr, terms},
      .binning = finish_.binning,
      .as_transmission = finish_.as_transmission && correction_.rules.take_logarithm,
      .counted_rows = {place.counted_rows.begin - place.first_row, place.counted_rows.end - place.first_row},
      .is_empty_row = correction_.is_empty_row.empty() ? nullptr : workspace[is_empty_row_] + place.first_row,
      .counts = workspace[counts_]};
  kernel_(raw, tables, corrected, workspace.queue());
}

}  // namespace raymill
