#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "device/device.hpp"
#include "hog/plan.hpp"

namespace raymill::hog {

/// Patches whose images all lie on the host, or all on the worker's device.
struct Patches {
  std::span<const Patch> all;
  bool on_host = true;
  std::span<void* const> streams{};  ///< Those whose work must end first.
};

/// A window counts if `sign` times its sum is at least `least`.
struct Threshold {
  double sign = 1;
  double least = 0;

  [[nodiscard]] RM_HD bool passes(float sum) const { return sign * sum >= least; }
};

struct Hit {
  int patch = 0;
  int column = 0;  ///< Of the window's first block.
  int row = 0;
  float sum = 0;
};

/// A queue and scratch memory, for one thread at a time. Its calls have finished when they return.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Each patch is a window. `descriptors` has a row for each.
  virtual void describe(const Patches& patches, const Array& descriptors) = 0;

  /// Each patch is a window. `sums` takes each one's decision functions, without their `rho`.
  virtual void evaluate(const Patches& patches, std::span<double> sums) = 0;

  /// Every window of every patch under a linear model, in any order. After a request to stop, some may be missing.
  virtual std::vector<Hit> search(const Patches& patches, Threshold threshold, const std::stop_token& stop) = 0;
};

/// A plan's tables on one device. The plan and the device outlive it, and it outlives its workers.
class Kernels {
 public:
  virtual ~Kernels() = default;
  [[nodiscard]] virtual std::unique_ptr<Worker> make_worker() const = 0;
};

}  // namespace raymill::hog

namespace raymill::cpu {
std::unique_ptr<hog::Kernels> make_hog_kernels(const hog::Plan& plan, Device& device);
}

namespace raymill::cuda {
std::unique_ptr<hog::Kernels> make_hog_kernels(const hog::Plan& plan, Device& device);
}
