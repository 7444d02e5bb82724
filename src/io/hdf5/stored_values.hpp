// HDF5 gives the fill value or zeros, and no error, for values that are not stored.
#pragma once

#include "io/hdf5/data_set.hpp"

namespace raymill::hdf5 {

/// Refuses a data set of any rank that was never written, lacks a chunk, or has too short an external file. Adds
/// external files to its other files. Says nothing of a virtual one. Needs a `Turn`.
void require_stored_values(DataSet& set);

}  // namespace raymill::hdf5
