// OpenCL's buffers have no addresses, so each is given a range of the host's that is reserved and never touched.
// Pointers and views then work as on any device, and a stray use of one on the host faults at once.
#pragma once

#include <map>
#include <shared_mutex>

#include "device/opencl/context.hpp"

namespace raymill::opencl {

struct Location {
  cl_mem buffer = nullptr;
  std::size_t offset = 0;  ///< In bytes.
};

/// Any number of threads may share one.
class Memory {
 public:
  explicit Memory(const Context& context) : context_(context), mapping_(context.make_queue()) {}

  std::byte* take(Index bytes);

  /// Real host memory, which drivers pin.
  std::byte* take_staging(Index bytes);
  void free(std::byte* address) noexcept;

  /// Throws unless `address` is null, or lies in memory from `take`, or just past its end.
  [[nodiscard]] Location locate(const void* address) const;
  [[nodiscard]] bool is_staging(const void* address) const;
  [[nodiscard]] Index taken_bytes() const;

 private:
  struct Block {
    Owned<cl_mem> buffer;
    Index bytes;
    bool is_staging;
  };

  std::byte* add(void* address, Block block);
  [[nodiscard]] Location find(const void* address, bool is_staging) const;

  const Context& context_;
  Owned<cl_command_queue> mapping_;
  mutable std::shared_mutex mutex_;
  std::map<const std::byte*, Block> blocks_;
};

}  // namespace raymill::opencl
