// Detector rows that hold no measurement: dead in the flats, or not finite in the projections.
#pragma once

#include "device/pool.hpp"
#include "jobs/reconstruction.hpp"

namespace raymill {

/// Both lists ascend.
struct BadRows {
  std::vector<Index> filled;  ///< They take a live row's samples.
  std::vector<Index> empty;   ///< They count as air, or hold only noise.
};

/// For `steps` that have their flats: fills the bad rows under these binned ones that it can.
BadRows mend_rows(Runner& runner, const Scan& scan, const Range& rows, Preprocessing& steps);

inline constexpr std::string_view fate_of_filled = "filled from the nearest live row";
inline constexpr std::string_view fate_of_empty = "counted as empty: what looks like air there was not measured";

std::string warning_of(const std::vector<Index>& rows, std::string_view fate);

/// The rows that `mend_rows` could not look at cheaply, if a pass has `repaired` enough samples to fill one.
std::vector<Index> rows_lost_unseen(Runner& runner, DevicePool& devices, const Scan& scan, const Reconstruction& plan,
                                    Index repaired);

/// The slices that are made from any of the detector's `rows`, numbered from the volume's `first_slice`.
std::vector<Index> slices_from(const Reconstruction& plan, const std::vector<Index>& rows);

/// Ascending numbers as in `0:3,7`.
std::string runs_text(const std::vector<Index>& numbers);

}  // namespace raymill
