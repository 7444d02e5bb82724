#pragma once

#include <map>
#include <mutex>
#include <string>

#include "device/opencl/context.hpp"
#include "device/opencl/disk_cache.hpp"
#include "device/opencl/launch.hpp"

namespace raymill::opencl {

/// A device's built programs. Any number of threads may share it.
class Programs {
 public:
  explicit Programs(const Context& context);

  /// Built once, behind the preamble. It lasts as long as the device.
  cl_program find(const Code& code);

  /// The same for text that a library has written, which gets no preamble.
  cl_program find_generated(const std::string& text);

  /// Any text, from the disk if it was built before. A failure shows the compiler's log.
  [[nodiscard]] Owned<cl_program> build(const std::string& text, const std::string& options) const;

 private:
  struct Entry {
    std::mutex mutex;
    Owned<cl_program> program;
  };

  template <class Key, class Build>
  cl_program once(std::map<Key, Entry>& entries, const Key& key, Build make);

  [[nodiscard]] Owned<cl_program> from_binary(const std::string& binary, const std::string& options) const;
  [[nodiscard]] Owned<cl_program> from_text(const std::string& text, const std::string& options) const;
  [[nodiscard]] cl_int compile(cl_program program, const std::string& options) const;

  const Context& context_;
  DiskCache disk_;
  std::mutex mutex_;
  std::map<Code, Entry> entries_;
  std::map<std::string, Entry> generated_;
};

}  // namespace raymill::opencl
