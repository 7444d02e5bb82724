#include "jobs/center_sampler.hpp"

#include <algorithm>
#include <cmath>

#include "device/cpu/cpu_device.hpp"
#include "engine/crew.hpp"
#include "engine/pieces.hpp"
#include "raymill/error.hpp"

namespace raymill {
namespace {

/// Places in a list of ranges, and the range that holds them all.
struct Cluster {
  Range places;
  Range hull;
};

/// Joins ascending ranges that share a `unit`, so that it is decoded once, or that touch and stay within `longest`.
std::vector<Cluster> clusters_of(const std::vector<Range>& ranges, Index unit, Index longest) {
  std::vector<Cluster> clusters;
  for (Index place = 0; place < std::ssize(ranges); ++place) {
    const Range& range = ranges[place];
    const auto joins = [&](const Range& hull) {
      return (unit > 1 && range.begin / unit == hull.begin / unit) ||
             (range.begin <= hull.end && range.end - hull.begin <= longest);
    };
    if (clusters.empty() || !joins(clusters.back().hull)) clusters.push_back({{place, place}, range});
    clusters.back().places.end = place + 1;
    clusters.back().hull.end = range.end;
  }
  return clusters;
}

class Reading {
 public:
  Reading(const Source& source, const std::vector<ViewOffset>& shifts, const center::Picks& picks)
      : source_(source), shifts_(shifts), picks_(picks), columns_(source.shape()[2]) {
    double least = 0;
    double most = 0;
    for (const Index view : picks.views) {
      least = std::min(least, shifts[view].rows);
      most = std::max(most, shifts[view].rows);
    }
    for (const Range& band : picks.bands) reaches_.push_back({rows_of(band, least).begin, rows_of(band, most).end});
  }

  void find_corrections(const Scan& scan, const Preprocessing& plain, Runner& runner) {
    const Index unit = std::max(scan.flats ? scan.flats->unit()[1] : 1, scan.darks ? scan.darks->unit()[1] : 1);
    bool any_alive = false;
    for (const auto& [places, hull] : clusters_of(reaches_, unit, source_.shape()[1])) {
      Preprocessing steps = plain;
      // Rows outside the beam are no fault, unless there are no others.
      const bool is_last = places.end == std::ssize(reaches_);
      (is_last && !any_alive ? find_flats : average_flats)(runner, scan, hull, steps);
      any_alive = any_alive || steps.correction.dead_pixels < hull.size() * columns_;
      corrections_.insert(corrections_.end(), places.size(), std::make_shared<Correction>(steps.correction));
    }
  }

  void run(const center::LineVisitor& visit, Runner& runner, const Control& control) const {
    constexpr Index piece_bytes = Index{1} << 20;
    const Storage storage = storage_of(source_);
    std::vector<Range> frames;
    frames.reserve(picks_.views.size());
    for (const Index view : picks_.views) frames.push_back({view, view + 1});
    const Index rows_a_piece = piece_bytes / (columns_ * storage.element_bytes);
    const std::vector<Cluster> bands = clusters_of(reaches_, storage.unit[1], rows_a_piece);
    const auto longest = [](const std::vector<Cluster>& clusters) {
      return std::ranges::max(clusters, {}, [](const Cluster& cluster) { return cluster.hull.size(); }).hull.size();
    };
    const std::vector<Cluster> views = clusters_of(frames, storage.unit[0], rows_a_piece / longest(bands) / 8);
    const Index buffer_bytes = longest(views) * longest(bands) * columns_ * storage.element_bytes;
    const Index tiles = std::ssize(views) * std::ssize(bands);
    const Index affordable = runner.spare_memory() / (buffer_bytes + 2 * storage.bytes_in(whole(storage.unit)));
    const Index worthwhile = std::min(tiles, 1 + tiles * buffer_bytes / (piece_bytes / 4));

    Crew crew(control, {.pass = "centring", .unit = "views", .total = double(frames.size())});
    std::atomic<Index> next = 0;
    crew.run_together(int(std::clamp<Index>(std::min(affordable, worthwhile), 1, cpu::thread_count())), [&](int) {
      const Buffer buffer = cpu::allocate(buffer_bytes);
      const QueueLease queue = cpu_->lease_queue();
      for (Index tile = next++; tile < tiles; tile = next++) {
        crew.check();
        // Threads start in different views, which are often different files.
        read_tile(views[tile % std::ssize(views)], bands[tile / std::ssize(views)], buffer.get(), *queue, visit);
        crew.advance(1 / double(tiles));
      }
    });
    crew.report_end();
  }

 private:
  /// The rows that a band's content lies in, in a view where it is displaced by `lift`.
  [[nodiscard]] Range rows_of(const Range& band, double lift) const {
    const Index rows = source_.shape()[1];
    return {std::clamp<Index>(band.begin + Index(std::floor(lift)), 0, rows - 1),
            std::clamp<Index>(band.end + Index(std::ceil(lift)), 1, rows)};
  }

  void read_tile(const Cluster& views, const Cluster& bands, void* buffer, Queue& queue,
                 const center::LineVisitor& visit) const {
    const Box box{views.hull, bands.hull, Range{0, columns_}};
    const Array raw{.data = buffer, .type = source_.type(), .shape = shape_of(box)};
    source_.read(box, raw);
    center::Line corrected(columns_);
    center::Line mean(columns_);
    for (Index place = views.places.begin; place < views.places.end; ++place) {
      const Index view = picks_.views[place];
      const double lift = shifts_[view].rows;
      for (Index band = bands.places.begin; band < bands.places.end; ++band) {
        std::ranges::fill(mean, 0);
        const Range& wanted = picks_.bands[band];
        const double top = double(wanted.begin) + lift;
        const double bottom = double(wanted.end) + lift;
        for (auto row = Index(std::floor(top)); double(row) < bottom; ++row) {
          const Index held = std::clamp<Index>(row, 0, source_.shape()[1] - 1);
          const Box line{Range{view, view + 1}, Range{held, held + 1}, box[2]};
          correct(crop(raw, relative_to(line, box)), view, held, *corrections_[band], corrected, queue);
          const double share = std::min(double(row + 1), bottom) - std::max(double(row), top);
          center::add_scaled(corrected, float(share / double(wanted.size())), mean);
        }
        visit(place, band, mean);
      }
    }
  }

  void correct(const ConstArray& raw, Index view, Index row, const Correction& correction, center::Line& line,
               Queue& queue) const {
    const Index offset = (row - correction.rows.begin) * columns_;
    RepairCounts unreported;
    const CorrectionTables tables{.rules = correction.rules,
                                  .dark = correction.dark ? correction.dark->data() + offset : nullptr,
                                  .response = correction.response ? correction.response->data() + offset : nullptr,
                                  .series_stride = correction.rows.size() * columns_,
                                  .blends = correction.blends.empty() ? nullptr : &correction.blends[view],
                                  .counts = &unreported};
    cpu::correct(raw, tables, {line.data(), 1, 1, columns_}, queue);
  }

  const Source& source_;
  const std::vector<ViewOffset>& shifts_;
  const center::Picks& picks_;
  Index columns_;
  std::shared_ptr<Device> cpu_ = cpu::open_device();
  std::vector<Range> reaches_;  ///< The rows that each band needs in any view.
  std::vector<std::shared_ptr<const Correction>> corrections_;
};

}  // namespace

center::Sampler sampler_of(const Scan& scan, const Source& projections, const std::vector<ViewOffset>& shifts,
                           const ReconJob& job, Runner& runner, const Control& control) {
  const ReconJob plain_job{
      .steps = {.clip_low = job.steps.clip_low, .clip_high = job.steps.clip_high, .logarithm = job.steps.logarithm}};
  Notes unreported;
  center::Sampler sampler{.shape = projections.shape()};
  for (const ViewOffset& shift : shifts) sampler.shifts.push_back(shift.columns);
  sampler.read = [&, plain = plan_steps(scan, plain_job, {}, unreported)](const center::Picks& picks,
                                                                          const center::LineVisitor& visit) {
    Reading reading(projections, shifts, picks);
    reading.find_corrections(scan, plain, runner);
    reading.run(visit, runner, control);
  };
  sampler.reserve = [&](Index bytes) { runner.set_aside(bytes, "the rows that show the centre"); };
  sampler.check = [&] {
    if (control.stop.stop_requested()) throw Cancelled();
  };
  return sampler;
}

}  // namespace raymill
