#include "jobs/stated_arc.hpp"

#include <numbers>

#include "center/arc.hpp"
#include "jobs/center_sampler.hpp"
#include "raymill/error.hpp"

namespace raymill {

std::optional<std::string> doubt_of_stated_arc(const Scan& scan, const ReconJob& job, const Reconstruction& plan,
                                               const Control& control) {
  constexpr Index most_rows = 8;
  const Source& source = *scan.projections;
  const Index views = source.shape()[0];
  if (scan.cone || source.resident() || job.output.empty() || views < center::views_for_arc) return std::nullopt;
  const Range rows = plan.steps.raw_rows(plan.rows);
  const Index height = std::min(rows.size(), most_rows);
  const Index first = rows.begin + (rows.size() - height) / 2;
  const center::Picks picks{center::spread_over(views, center::views_for_arc), {{first, first + height}}};
  std::vector<ViewOffset> shifts = scan.shifts;
  shifts.resize(views);
  std::vector<double> angles = scan.angles;
  for (double& angle : angles) angle *= std::numbers::pi / 180;

  const Control silent{.stop = control.stop};
  try {
    Runner runner(job.run, silent, {});
    const center::Samples samples(sampler_of(scan, source, shifts, job, runner, silent), picks, {});
    const center::ArcFit fit = center::fit_arc(
        samples.lines(), center::spread_over(center::views_for_arc, center::views_for_arc), picks.views, angles);
    return fit.is_sure() ? std::optional(fit.text()) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // These rows may be dead. Any fault that matters stops the job itself.
  }
}

}  // namespace raymill
