// The chunk filters that raymill undoes itself, outside HDF5's lock.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/data_set.hpp"

namespace raymill::hdf5 {

/// Bytes that keep their memory from one chunk to the next, and are never cleared.
class Buffer {
 public:
  /// Shrinking keeps the contents; growing may not.
  std::span<std::byte> resize(std::size_t size) {
    if (size > capacity_) {
      data_.reset();
      data_ = std::make_unique_for_overwrite<std::byte[]>(size);
      capacity_ = size;
    }
    size_ = size;
    return bytes();
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<std::byte[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// A chunk on its way from stored bytes to values.
struct Decoding {
  std::size_t chunk_bytes = 0;
  std::size_t value_bytes = 0;
  Buffer data;
  Buffer spare;
};

struct Filter {
  std::string name;
  bool (*undo)(Decoding&) = nullptr;  ///< Leaves its result in `data`. False if the chunk is damaged.

  [[nodiscard]] bool is_built_in() const { return undo != nullptr; }
};

/// In the order in which they were applied. Refuses one that HDF5 has no plugin for either.
std::vector<Filter> filters_of(const DataSet& set);

}  // namespace raymill::hdf5
