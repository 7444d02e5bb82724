#include "device/affinity.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <hwloc/linux.h>

#include <memory>

namespace raymill {

// Reading one mask takes microseconds, where loading the machine's topology would add to every start.
NearCores::NearCores(const std::filesystem::path& mask) {
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> set(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_linux_read_path_as_cpumask(mask.c_str(), set.get()) != 0) return;
  hwloc_cpuset_to_glibc_sched_affinity(nullptr, set.get(), &cores_, sizeof cores_);
}

void NearCores::move_thread() const {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  CPU_AND(&allowed, &allowed, &cores_);
  if (CPU_COUNT(&allowed) > 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace raymill
