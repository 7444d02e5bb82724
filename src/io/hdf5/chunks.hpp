// Reads a chunked data set with as little time under HDF5's lock as it can.
#pragma once

#include <memory>
#include <vector>

#include "io/hdf5/data_set.hpp"
#include "io/hdf5/filters.hpp"

namespace raymill::hdf5 {

/// The chunk, or as much of one as lies inside the data set.
Shape unit_of(const DataSet& set);

/// Whether `chunk_source` can take it. Both need a `Turn`.
bool can_decode(const DataSet& set, const std::vector<Filter>& filters);
std::shared_ptr<const Source> chunk_source(DataSet set, std::vector<Filter> filters);

}  // namespace raymill::hdf5
