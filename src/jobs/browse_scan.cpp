// Single slices of a scan that stays open.
#include <mutex>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "jobs/browse.hpp"
#include "jobs/center.hpp"
#include "jobs/data.hpp"
#include "jobs/recon.hpp"
#include "raymill/correct.hpp"

namespace raymill {
namespace {

bool covers(const Range& held, const Range& wanted) { return intersect(held, wanted) == wanted; }

/// Some rows of every frame, in memory, under the whole array's indices.
class Band final : public Source {
 public:
  /// Other rows are read from `origin`, as when a dead row needs its neighbour.
  Band(const Shape& shape, DataType type, const Range& rows, std::shared_ptr<const Source> origin = nullptr)
      : origin_(std::move(origin)),
        shape_(shape),
        box_{Range{0, shape[0]}, rows, Range{0, shape[2]}},
        bytes_(std::make_unique_for_overwrite<std::byte[]>(count_of(box_) * bytes_of(type))),
        array_{bytes_.get(), type, shape_of(box_)} {}

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] const Range& rows() const { return box_[1]; }
  [[nodiscard]] Array part(const Box& box) const { return crop(array_, relative_to(box, box_)); }

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] DataType type() const override { return array_.type; }
  void read(const Box& box, const Array& into) const override {
    if (count_of(box) == 0) return;
    if (origin_ && !covers(rows(), box[1])) return origin_->read(box, into);
    if (!covers(rows(), box[1])) fail("rows {}:{} of the scan were not loaded", box[1].begin, box[1].end);
    copy_array(part(box), into);
  }

 private:
  std::shared_ptr<const Source> origin_;
  Shape shape_;
  Box box_;
  std::unique_ptr<std::byte[]> bytes_;
  Array array_;
};

/// `wanted` and as many of its neighbours as cost little more to read, within `most` rows.
Range worth_holding(const Source& source, const Range& wanted, Index most) {
  const Index margin = wanted.size() / 4;
  const Index unit = source.unit()[1];
  const Index spare = (most - wanted.size()) / 2;
  const Range cheap{std::max<Index>(wanted.begin - margin, 0) / unit * unit, round_up(wanted.end + margin, unit)};
  return intersect(intersect(cheap, {wanted.begin - spare, wanted.end + spare}), {0, source.shape()[1]});
}

/// Keeps a band of one source.
class Holder {
 public:
  /// The source itself where the rows would take more than `budget` bytes.
  std::shared_ptr<const Source> with_rows(const std::shared_ptr<const Source>& source, const Range& rows, Index budget,
                                          Runner& runner) {
    if (!source) return nullptr;
    if (band_ && covers(band_->rows(), rows)) return band_;
    band_.reset();
    const Shape shape = source->shape();
    const Index most = budget / (shape[0] * shape[2] * bytes_of(source->type()));
    if (rows.size() > most || rows.size() == 0) return source;
    const auto band = std::make_shared<Band>(shape, source->type(), worth_holding(*source, rows, most), source);
    runner.scan(*source, band->box(), "reading",
                [&](const Box& piece, const ConstArray& data) { copy_array(data, band->part(piece)); });
    return band_ = band;
  }

 private:
  std::shared_ptr<const Band> band_;
};

ScanOutline outline_of(const Scan& scan, const ReconJob& job) {
  ScanOutline outline{.info = {scan.projections->shape(), scan.projections->type(), scan.facts, scan.warnings},
                      .missing = missing_from(scan),
                      .is_bare = !scan.flats && !scan.darks && !scan.cone && job.scan.angles.index() == 0,
                      .is_cone = scan.cone.has_value(),
                      .angles = scan.cone ? std::vector<double>() : scan.angles,
                      .energy = scan.energy,
                      .distance = scan.distance,
                      .pixel_size = scan.pixel_size};
  if (outline.missing.empty() && !lacks_center(scan, job)) outline.center = stated_center(scan, job);
  return outline;
}

OpenJob open_checked(const ReconJob& job, const FileCheck& check) {
  validate(job);
  const FileCheck check_links = with_links(check);
  check_links(job.scan.input);
  OpenJob open = open_job(job);
  std::ranges::for_each(std::exchange(open.scan.files, {}), check_links);
  return open;
}

/// For one float32 slice in memory.
ReconJob job_for_slice(ReconJob job, Index number) {
  job.rows = Range{number, number + 1};
  job.type = DataType::float32;
  job.range.reset();
  job.output.clear();
  job.find_center = job.dry_run = false;
  job.scan.order.reset();  // The open scan is in the order of projections.
  return job;
}

/// All that the corrected rows depend on.
std::string corrections_text(ReconJob job) {
  std::string text = fmt::format("{} {} {} {}", job.scan.energy.value_or(0), job.scan.distance.value_or(0),
                                 job.scan.pixel_size.value_or(0), job.steps.logarithm);
  for (const Option& option : options_of(job.steps)) text += " " + option.print().value_or("-");
  return text;
}

MakeOutput into_plane(Plane& plane) {
  return [&plane](const Shape& shape) {
    const std::shared_ptr<float[]> values = std::make_unique_for_overwrite<float[]>(count_of(shape));
    plane = {.rows = shape[0] * shape[1], .columns = shape[2], .values = values};
    return Array{.data = values.get(), .shape = shape};
  };
}

}  // namespace

class OpenScan::State {
 public:
  State(Engine engine, OpenJob open)
      : engine(std::move(engine)), open(std::move(open)), outline(outline_of(this->open.scan, this->open.job)) {}

  /// With the values that the job may change.
  [[nodiscard]] Scan scan_for(const ReconJob& job) const {
    Scan scan = open.scan;
    if (job.scan.energy) scan.energy = job.scan.energy;
    if (job.scan.distance) scan.distance = job.scan.distance;
    if (job.scan.pixel_size) scan.pixel_size = job.scan.pixel_size;
    check_scan(scan, job);
    return scan;
  }

  Plane slice(ReconJob job, const Control& control) {
    const std::scoped_lock lock(mutex_);
    if (control.stop.stop_requested()) throw Cancelled();
    Scan scan = scan_for(job);
    if (lacks_center(scan, job)) reject("a slice needs a centre; give --center");
    const Reconstruction plan = plan_reconstruction(scan, job);
    std::vector<std::string> warnings;
    if (corrects_apart(job)) {
      scan.projections = corrected(scan, job, plan.rows, control);
      scan.values = Values::line_integrals;
      scan.flats = scan.darks = nullptr;
      job.steps = {};
      warnings = correction_warnings_;
    } else {
      hold(scan, job, plan.steps.raw_rows(plan.rows), control);
    }
    scan.warnings.clear();
    Plane plane;
    const ReconReport report = reconstruct_open(engine, {job, std::move(scan)}, into_plane(plane), control, {});
    plane.unit = report.unit;
    if (plan.volume.voxel_size) plane.pixel_size = (*plan.volume.voxel_size)[2];
    plane.devices = report.devices;
    plane.warnings = std::move(warnings);
    plane.warnings.insert(plane.warnings.end(), report.warnings.begin(), report.warnings.end());
    return plane;
  }

  Plane sinogram(const ReconJob& job, const Control& control) {
    const std::scoped_lock lock(mutex_);
    if (control.stop.stop_requested()) throw Cancelled();
    Scan scan = scan_for(job);
    const Range row = chosen_rows(job, outline.info.shape[1], "detector", "rows");
    Plane plane;
    if (corrects_apart(job)) {
      const Box box{Range{0, outline.info.shape[0]}, row, Range{0, outline.info.shape[2]}};
      corrected(scan, job, row, control)->read(box, std::get<Array>(into_plane(plane)(shape_of(box))));
    } else {
      correct_scan(engine, std::move(scan), into_plane(plane), job, control, {});
    }
    return plane;
  }

  const Engine engine;
  const OpenJob open;
  const ScanOutline outline;

 private:
  /// Whether a slice comes from a few corrected rows that keep their indices. A new centre or filter then repeats none
  /// of the corrections.
  [[nodiscard]] bool corrects_apart(const ReconJob& job) const {
    return !outline.is_cone && job.steps.bin == 1 && job.steps.logarithm;
  }

  /// Takes under half of the budget, and leaves the rest to the job.
  void hold(Scan& scan, const ReconJob& job, const Range& rows, const Control& control) {
    Runner runner(job.run, control, ".");
    const Index budget = runner.spare_memory();
    scan.projections = projections_.with_rows(scan.projections, rows, budget / 4, runner);
    scan.flats = flats_.with_rows(scan.flats, rows, budget / 16, runner);
    scan.darks = darks_.with_rows(scan.darks, rows, budget / 16, runner);
  }

  std::shared_ptr<const Band> corrected(Scan scan, ReconJob job, const Range& rows, const Control& control) {
    const std::string corrections = corrections_text(job);
    if (corrected_ && corrections == corrections_ && covers(corrected_->rows(), rows)) return corrected_;
    corrected_.reset();
    Notes unused;
    hold(scan, job, plan_steps(scan, job, square_binning(scan, job), unused).raw_rows(rows), control);
    job.rows = rows;
    scan.warnings.clear();
    const auto band = std::make_shared<Band>(outline.info.shape, DataType::float32, rows);
    const auto into_band = [&](const Shape& /*shape*/) { return band->part(band->box()); };
    correction_warnings_ = correct_scan(engine, std::move(scan), into_band, job, control, {}).warnings;
    corrections_ = corrections;
    return corrected_ = band;
  }

  std::mutex mutex_;
  Holder projections_;
  Holder flats_;
  Holder darks_;
  std::shared_ptr<const Band> corrected_;
  std::string corrections_;
  std::vector<std::string> correction_warnings_;
};

OpenScan::OpenScan(const Engine& engine, const ReconJob& job, const FileCheck& check)
    : state_(std::make_unique<State>(engine, open_checked(job, check))) {}

OpenScan::~OpenScan() = default;

const ReconJob& OpenScan::job() const { return state_->open.job; }
const ScanOutline& OpenScan::outline() const { return state_->outline; }
ArrayReader OpenScan::projections() const { return float_reader(state_->open.scan.projections); }

Index OpenScan::slices(const ReconJob& job) const {
  if (!outline().is_cone) return outline().info.shape[1];
  ReconJob whole = job_for_slice(job, 0);
  whole.rows.reset();
  return plan_reconstruction(state_->scan_for(whole), whole).volume.shape[0];
}

Plane OpenScan::slice(const ReconJob& job, Index number, const Control& control) {
  const ReconJob own = job_for_slice(job, number);
  validate(own);
  return state_->slice(own, control);
}

Plane OpenScan::sinogram(const ReconJob& job, Index row, const Control& control) {
  const ReconJob own = job_for_slice(job, row);
  validate(own);
  return state_->sinogram(own, control);
}

CenterReport OpenScan::find_center(const ReconJob& job, const Control& control) const {
  CenterJob search{job_for_slice(job, 0)};
  search.recon.rows.reset();
  search.recon.center = this->job().center;
  validate(search);
  return run_center_job(devices_of(state_->engine), state_->scan_for(search.recon), search, control, {});
}

}  // namespace raymill
