#include "jobs/reconstruction.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"

namespace raymill {

Range chosen_rows(const ReconJob& job, Index count, std::string_view owner, std::string_view unit) {
  Range rows = job.rows.value_or(Range{0, count});
  const bool to_the_end = rows.end == std::numeric_limits<Index>::max();
  if (rows.begin >= count || (rows.end > count && !to_the_end)) {
    reject("--rows {}:{} lies beyond the {}, which has {} {} (0:{})", rows.begin,
           to_the_end ? "" : std::to_string(rows.end), owner, count, unit, count);
  }
  if (to_the_end) rows.end = count;
  return rows;
}

Range binned(const Range& pixels, Index bin, Index count) {
  return {std::min(pixels.begin / bin, count - 1), std::min(ceil_div(pixels.end, bin), count)};
}

Binning square_binning(const Scan& scan, const ReconJob& job) {
  return {job.steps.bin, std::min<Index>(job.steps.bin, scan.projections->shape()[1])};
}

Range binned_rows(const ReconJob& job, const Preprocessing& steps) {
  return binned(chosen_rows(job, steps.raw[1], "detector", "rows"), steps.binning.rows,
                steps.raw[1] / steps.binning.rows);
}

std::vector<std::string> repair_warnings(const Counts& counts, Index dead_pixels) {
  std::vector<std::string> warnings;
  if (counts.repaired_samples > 0) {
    warnings.push_back(fmt::format("repaired {} dead or non-finite samples from their neighbours ({} dead pixels)",
                                   counts.repaired_samples, dead_pixels));
  }
  if (counts.clipped_samples > 0) {
    warnings.push_back(fmt::format("clipped {} samples with no signal to a transmission of {}", counts.clipped_samples,
                                   least_transmission));
  }
  return warnings;
}

void add_warning(const std::string& warning, const Control& control, std::vector<std::string>& warnings) {
  warnings.push_back(warning);
  if (control.on_warning) control.on_warning(warning);
}

void check_size(const Shape& scan, int bin) {
  constexpr Index most_columns = 32768;
  constexpr Index most_views = 200'000;
  const auto [views, rows, columns] = scan;
  if (columns > most_columns || views > most_views || views * columns > std::numeric_limits<int>::max()) {
    reject("{} views of {} columns is past the limit: {} views, {} columns and 2^31 samples a sinogram", views, columns,
           most_views, most_columns);
  }
  if (bin > columns) reject("--bin {} is more than the detector's {} columns", bin, columns);
}

}  // namespace raymill
