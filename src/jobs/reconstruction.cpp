#include "jobs/reconstruction.hpp"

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
