// Says where a data set's chunks lie in its file, so that they can be read without HDF5.
#pragma once

#include <memory>
#include <optional>

#include "io/hdf5/data_set.hpp"

namespace raymill::hdf5 {

struct ChunkPlace {
  Range bytes;
  unsigned skipped_filters = 0;  ///< A bit for each.
};

/// All of it needs a `Turn`.
class ChunkFinder {
 public:
  /// `set` must outlive it.
  ChunkFinder(const DataSet& set, Index chunks);
  ChunkFinder(const ChunkFinder&) = delete;
  ChunkFinder& operator=(const ChunkFinder&) = delete;
  ~ChunkFinder();

  /// Nothing if that chunk is not wholly in the file.
  [[nodiscard]] std::optional<ChunkPlace> find(const Box& chunk) const;

 private:
  class Tap;

  const DataSet& set_;
  std::unique_ptr<Tap> tap_;  ///< Null where HDF5 answers well enough itself.
};

}  // namespace raymill::hdf5
