// One process's turn at a volume, which earlier runs may have begun and other ranks may share.
#pragma once

#include "cluster/cluster.hpp"
#include "engine/runner.hpp"
#include "io/scan.hpp"
#include "io/write/journal.hpp"
#include "io/write/volume_sink.hpp"

namespace raymill {

/// Runs the last pass into a sink.
using Fill = std::function<PassResult(Sink&, const Assignment&)>;

/// All ranks make the same calls in the same order.
class Sitting {
 public:
  explicit Sitting(Cluster& cluster) : cluster_(cluster) {}

  [[nodiscard]] const Seat& seat() const { return cluster_.seat(); }
  [[nodiscard]] bool leads() const { return cluster_.leads(); }

  /// Makes the job resumable. Throws if it may neither continue nor discard what an interrupted one left.
  void look_back(const Scan& scan, const ReconJob& job);

  /// The slices that earlier runs made. Only rank 0 knows.
  [[nodiscard]] Index slices_done() const { return earlier_.slices(); }

  /// Whether `settle` would call `find` in this process.
  [[nodiscard]] bool must_find(std::string_view term) const;

  /// The value that the first run's rank 0 found.
  std::string settle(std::string_view term, const std::function<std::string()>& find);

  /// Another kind of CPU can round the search differently, so `own` gets the first column that was found. The search
  /// has turned the geometry already, so that must agree.
  double settle_center(CenterEstimate& own);

  Assignment assignment(Index slices);

  /// Opens the output and fills this process's part. Rank 0 then finishes it, and returns the whole job's result.
  PassResult write(const ReconJob& job, const VolumeInfo& volume, Assignment assignment, Runner& runner,
                   const Fill& fill);

  /// For a `catch` around the whole job. Keeps what is worth resuming, and throws what all ranks agree went wrong.
  [[noreturn]] void give_up();

 private:
  void open(const ReconJob& job, const VolumeInfo& volume, Entry entry);
  void open_first(const ReconJob& job, const VolumeInfo& volume);
  Counts adopt_others(Runner& runner);
  std::string keep_if_worthwhile();

  Cluster& cluster_;
  std::filesystem::path partial_;  ///< Empty if the job keeps no journal.
  History earlier_;
  Fields terms_;
  std::unique_ptr<Sink> sink_;
  VolumeSink* volume_ = nullptr;  ///< `sink_`, or what it wraps.
  std::optional<Journal> journal_;
  Stopwatch watch_;
};

}  // namespace raymill
