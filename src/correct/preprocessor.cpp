#include "correct/preprocessor.hpp"

#include <algorithm>

#include "correct/paganin/kernels.hpp"
#include "correct/step_site.hpp"
#include "correct/stripes/kernels.hpp"
#include "correct/zingers/kernels.hpp"
#include "device/backends.hpp"

namespace raymill {
namespace {

Index zinger_halo(const Preprocessing& steps) { return steps.zinger_threshold ? 1 : 0; }

/// For the steps after zinger removal.
Index held_halo(const Preprocessing& steps) {
  Index to_live_row = 0;
  for (const auto [dead, live] : steps.correction.stand_ins) to_live_row = std::max(to_live_row, std::abs(dead - live));
  return to_live_row + (steps.paganin ? steps.paganin->halo : 0);
}

/// The raw rows under these binned ones, and as much of a halo as the detector has.
Range rows_under(const Preprocessing& steps, const Range& rows, Index halo = 0) {
  const Index bin = steps.binning.rows;
  return intersect(Range{rows.begin * bin - halo, rows.end * bin + halo}, Range{0, steps.raw[1]});
}

Range counted_from(Index first, const Range& range) { return {range.begin - first, range.end - first}; }

std::vector<std::string> names_of(const Preprocessing& steps) {
  std::vector<std::string> names;
  if (steps.zinger_threshold) names.emplace_back("zinger removal");
  if (!steps.correction.stand_ins.empty()) names.emplace_back("the repair of dead rows");
  if (steps.stripes) names.emplace_back("stripe removal");
  if (steps.paganin) names.emplace_back("phase retrieval");
  return names;
}

/// Holds a part as floats, and runs the steps that look at a sample's neighbours.
class PartSteps {
 public:
  PartSteps(const Preprocessing& steps, const PartLimits& limits, const Device& device, Layout& layout)
      : steps_(steps),
        most_{limits.part_views, std::min(limits.part_rows * steps.binning.rows + 2 * held_halo(steps), steps.raw[1]),
              steps.raw[2]},
        corrector_(steps.correction, {.as_transmission = true}, device, layout),
        site_(device, layout, names_of(steps)),
        held_(site_.scratch(count_of(most_))),
        remove_zingers_(RM_FOR_BACKEND(site_.device(), remove_zingers)) {
    if (steps.zinger_threshold) {
      const Index frame = (most_[1] + 2) * most_[2];
      zinger_views_ = std::clamp<Index>(samples_per_step(device.backend()) / frame, 1, ceil_div(most_[0], 8));
      with_zingers_ = site_.scratch(zinger_views_ * frame);
    }
    if (steps.stripes) {
      const auto make = steps.stripes->modes > 0 ? RM_FOR_BACKEND(site_.device(), make_mode_remover)
                                                 : RM_FOR_BACKEND(site_.device(), make_sorting_remover);
      stripes_ = make(*steps.stripes, most_, site_.layout());
    }
    if (steps.paganin)
      paganin_ = RM_FOR_BACKEND(site_.device(), make_phase_retriever)(*steps.paganin, most_, site_.layout());
  }

  void run(const RawPart& part, Workspace& workspace) const {
    const View3<float> frames = held(part, workspace);
    const View3<float> twin = site_.twin_of(frames, held_, workspace);
    if (steps_.zinger_threshold) {
      correct_without_zingers(part, twin, workspace);
    } else {
      corrector_.apply(part.samples, {part.views.begin, held_rows(part).begin, part.counted_rows}, frames, workspace);
      site_.fetch(frames, twin, workspace);
    }
    site_.run(workspace, [&](Workspace& at_site) {
      fill_dead_rows(twin, held_rows(part), at_site.queue());
      if (stripes_) stripes_->apply(twin, at_site);
      if (paganin_) paganin_->apply(twin, counted_from(held_rows(part).begin, rows_under(steps_, part.rows)), at_site);
    });
    site_.send_back(twin, frames, workspace);
  }

  [[nodiscard]] Range held_rows(const RawPart& part) const { return rows_under(steps_, part.rows, held_halo(steps_)); }

  [[nodiscard]] View3<float> held(const RawPart& part, const Workspace& workspace) const {
    return {workspace[held_.on_device], part.views.size(), held_rows(part).size(), steps_.raw[2]};
  }

  [[nodiscard]] RepairCounts counts(const Workspace& workspace) const { return corrector_.counts(workspace); }

 private:
  void fill_dead_rows(View3<float> frames, const Range& rows, Queue& queue) const {
    const auto row_of = [&](Index row) {
      return Array{.data = frames.row(0, row - rows.begin),
                   .shape = {frames.frames, 1, frames.columns},
                   .strides = {frames.frame_stride, frames.row_stride, 1},
                   .gpu = site_.device().gpu()};
    };
    for (const auto [dead, live] : steps_.correction.stand_ins) {
      if (std::min(dead, live) >= rows.begin && std::max(dead, live) < rows.end) queue.copy(row_of(live), row_of(dead));
    }
  }

  void correct_without_zingers(const RawPart& part, View3<float> frames, Workspace& workspace) const {
    const Range rows = steps_.raw_rows(part.rows);
    for (Index first = 0; first < frames.frames; first += zinger_views_) {
      const Range views{first, std::min(first + zinger_views_, frames.frames)};
      const View3<float> corrected{workspace[with_zingers_.on_device], views.size(), rows.size(), frames.columns};
      corrector_.apply(crop(part.samples, {views, {0, rows.size()}, {0, frames.columns}}),
                       {part.views.begin + first, rows.begin, part.counted_rows}, corrected, workspace);
      const View3<float> twin = site_.twin_of(corrected, with_zingers_, workspace);
      site_.fetch(corrected, twin, workspace);
      site_.run(workspace, [&](const Workspace& at_site) {
        remove_zingers_(twin, held_rows(part).begin - rows.begin, {*steps_.zinger_threshold, steps_.domain},
                        frames_of(frames, views), at_site.queue());
      });
    }
  }

  const Preprocessing& steps_;
  Shape most_;
  Corrector corrector_;
  StepSite site_;
  StepSite::Twins held_;
  decltype(&cpu::remove_zingers) remove_zingers_;
  Index zinger_views_ = 0;
  StepSite::Twins with_zingers_;
  std::unique_ptr<StripeRemover> stripes_;
  std::unique_ptr<PhaseRetriever> paganin_;
};

/// What is left of the correction once `PartSteps` has run.
Correction logarithm_alone(const Preprocessing& steps) {
  const SampleRules& rules = steps.correction.rules;
  const bool exponentiated = steps.paganin && steps.domain == Domain::line_integrals;
  return {.rules = {.take_logarithm = rules.take_logarithm || exponentiated,
                    .clip_low = rules.clip_low,
                    .clip_high = rules.clip_high}};
}

std::optional<PartSteps> part_steps_for(const Preprocessing& steps, const PartLimits& limits, const Device& device,
                                        Layout& layout) {
  if (!steps.zinger_threshold && !steps.stripes && !steps.paganin && steps.correction.stand_ins.empty())
    return std::nullopt;
  return PartSteps(steps, limits, device, layout);
}

}  // namespace

Index Preprocessing::halo() const { return zinger_halo(*this) + held_halo(*this); }

Range Preprocessing::raw_rows(const Range& rows) const { return rows_under(*this, rows, rows.size() > 0 ? halo() : 0); }

bool Preprocessing::needs_all_views() const { return stripes.has_value(); }

struct Preprocessor::Kernels {
  Kernels(const Preprocessing& steps, const PartLimits& limits, const Device& device, Layout& layout)
      : steps(steps),
        part_steps(part_steps_for(steps, limits, device, layout)),
        finisher(part_steps ? logarithm_alone(steps) : steps.correction,
                 {steps.polynomial, steps.binning, steps.as_transmission}, device, layout),
        taken(layout.scratch<float>(limits.views_per_take * limits.rows_per_take *
                                    (steps.raw[2] / steps.binning.columns))) {}

  const Preprocessing& steps;
  std::optional<PartSteps> part_steps;
  Corrector finisher;
  Slot<float> taken;
};

Preprocessor::Preprocessor(const Preprocessing& steps, const PartLimits& limits, const Device& device, Layout& layout)
    : kernels_(std::make_unique<Kernels>(steps, limits, device, layout)) {}

Preprocessor::~Preprocessor() = default;

void Preprocessor::prepare(const RawPart& part, Workspace& workspace) const {
  if (kernels_->part_steps && part.views.size() > 0 && part.rows.size() > 0) kernels_->part_steps->run(part, workspace);
}

View3<float> Preprocessor::take(const RawPart& part, const Range& views, const Range& rows,
                                Workspace& workspace) const {
  const Preprocessing& steps = kernels_->steps;
  const View3<float> taken{workspace[kernels_->taken], views.size(), rows.size(), steps.raw[2] / steps.binning.columns};
  take_into(taken, part, views, rows, workspace);
  return taken;
}

void Preprocessor::take_into(View3<float> taken, const RawPart& part, const Range& views, const Range& rows,
                             Workspace& workspace) const {
  const Preprocessing& steps = kernels_->steps;
  const Range columns{0, steps.raw[2]};
  ConstArray samples = part.samples;
  Box held{part.views, steps.raw_rows(part.rows), columns};
  if (const auto& part_steps = kernels_->part_steps) {
    held[1] = part_steps->held_rows(part);
    samples = {.data = part_steps->held(part, workspace).data, .shape = shape_of(held), .gpu = samples.gpu};
  }
  const Box wanted{views, rows_under(steps, rows), columns};
  kernels_->finisher.apply(crop(samples, relative_to(wanted, held)), {views.begin, wanted[1].begin, part.counted_rows},
                           taken, workspace);
}

RepairCounts Preprocessor::counts(const Workspace& workspace) const {
  const RepairCounts late = kernels_->finisher.counts(workspace);
  const RepairCounts early = kernels_->part_steps ? kernels_->part_steps->counts(workspace) : RepairCounts{};
  return {early.repaired + late.repaired, early.clipped + late.clipped};
}

}  // namespace raymill
