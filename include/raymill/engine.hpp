#pragma once

#include <memory>

#include "raymill/center.hpp"
#include "raymill/recon.hpp"
#include "raymill/run.hpp"

namespace raymill {

class DevicePool;
struct RtkFdkJob;

/// Runs jobs. It opens devices when a job first needs them and keeps them warm for the next.
/// Any number of threads may share one.
class Engine {
 public:
  Engine();

  /// From `job.scan.input` to `job.output`.
  [[nodiscard]] ReconReport reconstruct(const ReconJob& job, const Control& control = {}) const;

  /// The same, as RTK's `rtkfdk` would do it.
  [[nodiscard]] ReconReport reconstruct(const RtkFdkJob& job, const Control& control = {}) const;

  /// From memory to memory, on the host or a GPU. The job's input, output and type are not used.
  /// `volume` has the shape that a dry run reports. It is complete when the call returns.
  [[nodiscard]] ReconReport reconstruct(const ScanArrays& scan, const Array& volume, const ReconJob& job,
                                        const Control& control = {}) const;

  /// Searches even where the input states a centre. Throws an `InputError` if there is no confident answer.
  [[nodiscard]] CenterReport find_center(const CenterJob& job, const Control& control = {}) const;
  [[nodiscard]] CenterReport find_center(const ScanArrays& scan, const CenterJob& job,
                                         const Control& control = {}) const;

 private:
  /// For jobs that are declared in headers of their own.
  friend DevicePool& devices_of(const Engine& engine) { return *engine.devices_; }

  std::shared_ptr<DevicePool> devices_;
};

}  // namespace raymill
