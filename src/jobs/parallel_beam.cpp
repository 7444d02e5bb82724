#include "jobs/parallel_beam.hpp"

#include <limits>
#include <numbers>

#include "core/fail.hpp"
#include "device/backends.hpp"
#include "filter/gap_weights.hpp"
#include "parallel/kernels.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

using std::numbers::pi;

constexpr Index most_columns = 32768;
constexpr Index most_views = 200'000;

class ParallelProgram final : public Program {
 public:
  ParallelProgram(const ParallelPlan& plan, const Correction& correction, Tally& tally, const Device& device,
                  Index depth, Layout& layout)
      : tally_(tally),
        corrector_(correction, device, layout),
        backprojector_(RM_FOR_BACKEND(device, make_backprojector)(plan, depth, device, layout)),
        line_integrals_(layout.scratch<float>(backprojector_->views_per_add() * depth * plan.columns)) {}

  void add(const Batch& batch, std::size_t part, const ConstArray& input, const Array& /*output*/,
           Workspace& workspace) const override {
    for (const Range& views : runs_of({0, input.shape[0]}, backprojector_->views_per_add())) {
      const ConstArray raw = crop(input, {views, {0, input.shape[1]}, {0, input.shape[2]}});
      const View3<float> line_integrals{workspace[line_integrals_], raw.shape[0], raw.shape[1], raw.shape[2]};
      corrector_.apply(raw, batch.inputs[part][1].begin, line_integrals, workspace);
      backprojector_->add(line_integrals, views.begin, workspace);
    }
  }

  void finish(const Batch& /*batch*/, const Array& output, Workspace& workspace) const override {
    backprojector_->finish(view_as<float>(output), workspace);
  }

  void close(const Workspace& workspace) const override { tally_.add(corrector_.counts(workspace)); }

 private:
  Tally& tally_;
  Corrector corrector_;
  std::unique_ptr<Backprojector> backprojector_;
  Slot<float> line_integrals_;
};

/// A batch is a slab of slices, and takes its sinograms whole.
class ParallelPass final : public Pass {
 public:
  ParallelPass(ParallelPlan plan, const Range& rows, Correction correction, Tally& tally)
      : plan_(std::move(plan)), rows_(rows), correction_(std::move(correction)), tally_(tally) {}

  [[nodiscard]] Index items() const override { return rows_.size(); }

  [[nodiscard]] Batch batch(const Range& slices) const override {
    const Range rows{rows_.begin + slices.begin, rows_.begin + slices.end};
    return {.output = {slices, {0, plan_.size}, {0, plan_.size}},
            .inputs = {Box{Range{0, plan_.views()}, rows, Range{0, plan_.columns}}}};
  }

  [[nodiscard]] std::vector<Index> depths(const Device& device) const override {
    return RM_FOR_BACKEND(device, parallel_depths)(plan_);
  }

  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override {
    return std::make_unique<ParallelProgram>(plan_, correction_, tally_, device, depth, layout);
  }

 private:
  ParallelPlan plan_;
  Range rows_;
  Correction correction_;
  Tally& tally_;
};

Range chosen_rows(const ReconJob& job, Index detector_rows) {
  Range rows = job.rows.value_or(Range{0, detector_rows});
  const bool to_the_end = rows.end == std::numeric_limits<Index>::max();
  if (rows.begin >= detector_rows || (rows.end > detector_rows && !to_the_end)) {
    reject("--rows {}:{} lies beyond the detector, which has {} rows (0:{})", rows.begin,
           to_the_end ? "" : std::to_string(rows.end), detector_rows, detector_rows);
  }
  if (to_the_end) rows.end = detector_rows;
  return rows;
}

double chosen_center(const ReconJob& job, Index columns, Reconstruction& result) {
  const auto last = double(columns - 1);
  const double center = job.center.value_or(last / 2);
  if (center < -0.5 || center > last + 0.5) {
    reject("--center {} lies outside the detector, whose columns are 0 to {}", center, columns - 1);
  }
  result.facts.push_back({"center", fmt::format("{}", center), job.center ? "--center" : "the detector's middle"});
  if (!job.center) {
    result.warnings.push_back(
        fmt::format("the axis is taken to be the middle column, {}; a real scan needs --center", center));
  }
  if (const double radius = std::min(center, last - center) + 0.5; 4 * radius < double(columns)) {
    result.warnings.push_back(fmt::format(
        "the axis is near the detector's edge, so only pixels within {:.0f} of it are seen from every angle", radius));
  }
  return center;
}

/// They add up to pi even round a missing wedge, which keeps each slice's sum.
std::vector<double> view_weights(const std::vector<double>& angles, double pixel_size, Reconstruction& result) {
  GapWeights gaps = gap_weights(angles, pi);
  for (double& weight : gaps.weights) weight *= pi / (pi - gaps.missing) / pixel_size;
  if (gaps.missing > 0) {
    result.warnings.push_back(
        fmt::format("the views leave {:.1f} of 180 degrees uncovered, so edges along that wedge are lost",
                    gaps.missing * 180 / pi));
  }
  return std::move(gaps.weights);
}

}  // namespace

Reconstruction plan_parallel_beam(const Scan& scan, const ReconJob& job) {
  const auto [views, detector_rows, columns] = scan.projections->shape();
  if (columns > most_columns || views > most_views || views * columns > std::numeric_limits<int>::max()) {
    reject("{} views of {} columns is past the limit: {} views, {} columns and 2^31 samples a sinogram", views, columns,
           most_views, most_columns);
  }
  Reconstruction result{.rows = chosen_rows(job, detector_rows)};
  std::vector<double> angles = scan.angles;
  for (double& angle : angles) angle *= pi / 180;
  const ParallelPlan plan({.columns = columns,
                           .size = columns,
                           .center = chosen_center(job, columns, result),
                           .angles = angles,
                           .weights = view_weights(angles, scan.pixel_size.value_or(1), result),
                           .method = job.method,
                           .filter = job.filter,
                           .padding = job.padding.value_or(Padding::edge),
                           .oversample = job.oversample,
                           .precision = job.precision});

  result.method = name_of(plan.method);
  result.facts.push_back(
      {"method", result.method, job.method == plan.method ? "--method" : "the width and view count"});
  result.volume = {.shape = {result.rows.size(), plan.size, plan.size},
                   .first_slice = result.rows.begin,
                   .unit = scan.pixel_size ? "1/mm" : "1/pixel"};
  if (const auto size = scan.pixel_size) result.volume.voxel_size = {*size, *size, *size};
  result.pass = [plan, rows = result.rows](const Correction& correction, Tally& tally) {
    return std::make_unique<ParallelPass>(plan, rows, correction, tally);
  };
  return result;
}

}  // namespace raymill
