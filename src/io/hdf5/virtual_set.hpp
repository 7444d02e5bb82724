// Virtual data sets, whose values lie in other data sets.
#pragma once

#include "io/hdf5/data_set.hpp"

namespace raymill::hdf5 {

/// Refuses a missing source, and frames that have none: HDF5 would give the fill value, and no error. Adds the sources'
/// files to `files`. Where each source gives a run of whole frames, returns a source that reads them directly; else
/// null. Needs a `Turn`.
std::shared_ptr<const Source> open_virtual(const DataSet& set, std::vector<std::filesystem::path>& files);

/// The same refusals for a data set of any rank that HDF5 will read. Fills in its other files. Needs a `Turn`.
/// Returns a file for each time that one was reached.
std::vector<std::filesystem::path> require_sources(DataSet& set);

}  // namespace raymill::hdf5
