#include "simulate/recorder.hpp"

#include <tbb/parallel_for.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "raymill/error.hpp"

namespace raymill {
namespace {

// Large enough for an efficient write, and small enough to be in cache for it.
constexpr Index piece_bytes = 1 << 20;

/// Counts frames from any thread, and tells `control` on the one that made it.
class Tally {
 public:
  Tally(const Control& control, Index frames) : control_(control), total_(frames) {}

  void add(double frames) {
    done_ += frames;
    if (control_.stop.stop_requested()) throw Cancelled();
    if (std::this_thread::get_id() != caller_ || Clock::now() < next_report_) return;
    next_report_ = Clock::now() + std::chrono::milliseconds(100);
    report(done_);
  }

  void finish() const { report(total_); }

 private:
  using Clock = std::chrono::steady_clock;

  void report(double done) const {
    if (control_.on_progress) control_.on_progress({"simulating", "frames", std::min(done, total_), total_});
  }

  const Control& control_;
  double total_;
  std::atomic<double> done_ = 0;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_report_;
};

void record_frames(const RowFiller& fill, Sink& sink, Tally& tally) {
  const Shape shape = sink.shape();
  const Index row_bytes = shape[2] * bytes_of(sink.type());
  const Index band_rows = round_up(ceil_div(piece_bytes, row_bytes), sink.unit()[1]);
  const std::vector<Range> bands = runs_of({0, shape[1]}, band_rows);
  const auto count = static_cast<Index>(bands.size());
  tbb::parallel_for(tbb::blocked_range<Index>(0, shape[0] * count), [&](const tbb::blocked_range<Index>& pieces) {
    std::vector<std::byte> buffer(bands[0].size() * row_bytes);
    for (Index piece = pieces.begin(); piece < pieces.end() && !tbb::is_current_task_group_canceling(); ++piece) {
      const Box box{Range{piece / count, piece / count + 1}, bands[piece % count], Range{0, shape[2]}};
      const Array rows{buffer.data(), sink.type(), shape_of(box)};
      fill(box, rows);
      sink.write(box, rows);
      tally.add(static_cast<double>(box[1].size()) / shape[1]);
    }
  });
}

}  // namespace

void record_scan(const Detector& detector, const RowProjector& project, ScanSinks& sinks, const Control& control) {
  Tally tally(control, sinks.darks().shape()[0] + sinks.flats().shape()[0] + sinks.projections().shape()[0]);
  const auto record = [&](Subject subject, Sink& sink) {
    record_frames([&](const Box& box, const Array& into) { detector.record(subject, project, box, into); }, sink,
                  tally);
  };
  record(Subject::darkness, sinks.darks());
  record(Subject::beam, sinks.flats());
  record(Subject::sample, sinks.projections());
  tally.finish();
  sinks.finish();
}

void record_views(const RowFiller& fill, Sink& sink, const Control& control) {
  Tally tally(control, sink.shape()[0]);
  record_frames(fill, sink, tally);
  tally.finish();
  sink.finish();
}

}  // namespace raymill
