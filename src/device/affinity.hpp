#pragma once

#include <sched.h>

#include <filesystem>

namespace raymill {

/// The cores on one PCI device's NUMA node.
class NearCores {
 public:
  /// `mask` is the device's `local_cpus` in sysfs.
  explicit NearCores(const std::filesystem::path& mask);

  /// Keeps the calling thread on those of them that it may use, if any. Memory that it touches first is then there too.
  void move_thread() const;

 private:
  cpu_set_t cores_{};
};

}  // namespace raymill
