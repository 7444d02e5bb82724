// Where an HDF5 file keeps the parts of its scan.
#pragma once

#include <string>
#include <vector>

#include "io/hdf5/reader.hpp"
#include "io/read/found_scan.hpp"

namespace raymill {

struct FieldPaths {
  std::string frames;
  std::string level;
  bool is_named = false;  ///< By the user, so it must be there.
};

struct QuantityPath {
  std::string path;
  std::string usual_unit;  ///< Holds where the file states none. Empty if there is no such custom.
};

/// A path is empty where the convention has no place for that part.
struct Hdf5Contents {
  std::string format = "HDF5";
  std::string entry;
  std::string projections;
  std::string keys;
  FieldPaths flats;
  FieldPaths darks;
  std::string angles;
  std::string first_angle;
  std::string angle_step;
  bool assumes_half_turn = false;
  bool holds_counts = false;
  QuantityPath pixel_size;
  std::string row_pitch;
  QuantityPath energy;
  QuantityPath distance;
  std::vector<std::string> flips;
};

/// By the file's convention and the user's names. Refuses a file whose projections neither gives.
Hdf5Contents contents_of(const hdf5::Reader& file, const ScanOptions& options);

/// Of a file that `--flats` or `--darks` names.
Hdf5Contents field_contents_of(const hdf5::Reader& file, const ScanOptions& options);

}  // namespace raymill
