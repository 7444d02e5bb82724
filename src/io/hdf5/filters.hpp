// The chunk filters that raymill undoes itself, outside HDF5's lock.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/hdf5/codecs.hpp"
#include "io/hdf5/data_set.hpp"

namespace raymill::hdf5 {

struct Filter {
  std::string name;
  std::function<Decoded(Stored, Room)> undo;  ///< Empty if that takes a plugin.
  Bitshuffle bitshuffle{};                    ///< Its settings, if it is that filter.

  [[nodiscard]] bool is_built_in() const { return undo != nullptr; }
};

/// In the order in which they were applied. Refuses one that HDF5 has no plugin for either.
std::vector<Filter> filters_of(const DataSet& set);

}  // namespace raymill::hdf5
