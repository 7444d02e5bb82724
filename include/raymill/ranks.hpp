// One reconstruction on many machines. Nothing else in the library touches MPI.
#pragma once

#include <memory>
#include <span>
#include <stop_token>

#include "raymill/recon.hpp"

namespace raymill {

/// The processes that mpirun or srun started. Rank 0 gives the jobs, and the others serve it.
/// MPI is started and ended here, once for the process, and all calls come from one thread.
class Ranks {
 public:
  /// Null where there is only this process. Every rank must have the same `arguments`. Once `stop` is requested, no
  /// rank waits for a silent one.
  static std::unique_ptr<Ranks> join(std::span<const char* const> arguments, const std::stop_token& stop);

  /// On rank 0, sends the others home.
  virtual ~Ranks() = default;

  [[nodiscard]] virtual bool leads() const = 0;

  /// For the other ranks: takes part in each job until rank 0 ends. It reports their failures, unless it no longer
  /// answers, and then this returns false.
  virtual bool serve() = 0;

  /// For rank 0: `Engine::reconstruct`, shared. Only what options can set reaches the other ranks.
  [[nodiscard]] virtual ReconReport reconstruct(const ReconJob& job, const Control& control) const = 0;
};

}  // namespace raymill
