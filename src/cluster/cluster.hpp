// The processes that share a job.
#pragma once

#include <exception>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "cluster/module.hpp"
#include "raymill/error.hpp"

namespace raymill {

/// Another rank has failed. Whoever catches this calls `abandon`, which gives the reason.
class Summoned : public Cancelled {};

/// This base is a process on its own. Only one thread may use a cluster.
class Cluster {
 public:
  virtual ~Cluster() = default;

  [[nodiscard]] const Seat& seat() const { return seat_; }
  [[nodiscard]] bool leads() const { return seat_.rank == 0; }

  /// Waits for all ranks, and gives each one's text.
  virtual std::vector<std::string> meet(const std::string& text) { return {text}; }

  /// Throws if another rank has failed. Never waits.
  virtual void check() {}

  /// After any failure, every rank comes here once. Gives all the same reason, and lets them start afresh.
  virtual std::exception_ptr abandon(const std::exception_ptr& failure) { return failure; }

  /// Whether a rank has stopped answering, after which nothing more can be agreed.
  [[nodiscard]] virtual bool is_lost() const { return false; }

 protected:
  Seat seat_;
};

/// Joins the ranks that mpirun or srun started, or returns null if there is only this one. Once `stop` is requested,
/// which is how launchers answer the death of a rank, it no longer waits for those that are silent.
std::unique_ptr<Cluster> join_launched_ranks(std::stop_token stop);

}  // namespace raymill
