#include "jobs/steps.hpp"

#include "core/fail.hpp"
#include "correct/flat_field.hpp"

namespace raymill {
namespace {

SampleRules rules_for(const Scan& scan, const ReconJob& job) {
  const StepOptions& options = job.steps;
  SampleRules rules{.take_logarithm = options.logarithm && scan.values != Values::line_integrals,
                    .clip_low = float(options.clip_low.value_or(0)),
                    .clip_high = float(std::min<double>(options.clip_high.value_or(INFINITY), largest_sample))};
  if (!(rules.clip_low < rules.clip_high && rules.clip_high > 0)) {
    reject("transmission cannot be clipped to between {} and {}", rules.clip_low, rules.clip_high);
  }
  if (scan.values != Values::counts) return rules;
  if (job.cone.as_rtk) rules.least_signal = 1;
  const double dark = scan.dark_level.value_or(0);
  const double flat = scan.flat_level.value_or(1);
  rules.dark_level = float(dark);
  rules.response_level = std::max(float(flat - dark), rules.least_signal);
  if (!scan.flats && !scan.darks && !(rules.response_level > 0)) {
    reject("the flat level, {}, is no brighter than the dark level, {}", flat, dark);
  }
  return rules;
}

std::vector<float> mean_frame(Runner& runner, const Source& source, const Range& frames, const Range& rows) {
  const Box box{frames, rows, Range{0, source.shape()[2]}};
  FrameMean mean(box);
  runner.scan(source, box, "flats", [&](const Box& piece, const ConstArray& data) { mean.add(piece, data); });
  return mean.mean();
}

/// The mean of each series, one after another.
std::vector<float> mean_flats(Runner& runner, const Scan& scan, const Range& rows) {
  const Index pixels = rows.size() * scan.projections->shape()[2];
  if (!scan.flats) return std::vector<float>(pixels, float(scan.flat_level.value_or(1)));
  if (scan.flat_series.empty()) return mean_frame(runner, *scan.flats, {0, scan.flats->shape()[0]}, rows);
  std::vector<float> flats;
  flats.reserve(scan.flat_series.size() * pixels);
  for (const FlatSeries& series : scan.flat_series) {
    const std::vector<float> mean = mean_frame(runner, *scan.flats, series.frames, rows);
    flats.insert(flats.end(), mean.begin(), mean.end());
  }
  return flats;
}

}  // namespace

Preprocessing plan_steps(const Scan& scan, const ReconJob& job, const Binning& binning, Notes& /*notes*/) {
  const Shape raw = scan.projections->shape();
  if (binning.columns > raw[2] || binning.rows > raw[1]) {
    reject("--bin: blocks of {} columns by {} rows do not fit a detector of {} by {}", binning.columns, binning.rows,
           raw[2], raw[1]);
  }
  return {.raw = raw,
          .binning = binning,
          .correction = {.rules = rules_for(scan, job)},
          .polynomial = {job.steps.polynomial.begin(), job.steps.polynomial.end()}};
}

void find_flats(Runner& runner, const Scan& scan, const Range& rows, Preprocessing& steps) {
  if (scan.values != Values::counts || (!scan.flats && !scan.darks)) return;
  Correction& correction = steps.correction;
  const Range held = correction.rows = steps.raw_rows(rows);
  const Index pixels = held.size() * steps.raw[2];
  const Index series = scan.flats ? std::max<Index>(std::ssize(scan.flat_series), 1) : 1;
  runner.set_aside((series + (scan.darks ? 1 : 0)) * pixels * Index{sizeof(float)}, "the flats and the dark");

  std::vector<float> dark;
  if (scan.darks) dark = mean_frame(runner, *scan.darks, {0, scan.darks->shape()[0]}, held);
  std::vector<float> flats = mean_flats(runner, scan, held);
  correction.dead_pixels = to_responses(flats, series, steps.raw[2], dark, correction.rules.dark_level);
  if (correction.dead_pixels == pixels) {
    reject("no pixel in rows {}:{} is brighter in the flats than in the darks; are they swapped?", held.begin,
           held.end);
  }
  correction.response = std::make_shared<const std::vector<float>>(std::move(flats));
  if (scan.darks) correction.dark = std::make_shared<const std::vector<float>>(std::move(dark));
  if (series == 1) return;
  std::vector<double> moments(series);
  std::ranges::transform(scan.flat_series, moments.begin(), &FlatSeries::view);
  correction.blends = flat_blends(moments, steps.raw[0]);
}

}  // namespace raymill
