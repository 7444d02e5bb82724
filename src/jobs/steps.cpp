#include "jobs/steps.hpp"

#include <algorithm>
#include <numbers>

#include "core/fail.hpp"
#include "correct/flat_field.hpp"
#include "jobs/bad_rows.hpp"

namespace raymill {
namespace {

using std::numbers::pi;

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

std::vector<double> degrees_of(const Scan& scan) {
  if (!scan.cone) return scan.angles;
  std::vector<double> degrees(scan.cone->views.size());
  std::ranges::transform(scan.cone->views, degrees.begin(),
                         [](const ConeView& view) { return std::atan2(view.source.x, view.source.z) * 180 / pi; });
  return degrees;
}

/// The parallel beam that gives the same Fresnel pattern as the scan's own. Lengths are millimetres.
struct PlaneWave {
  double column_pitch = 0;
  double row_pitch = 0;
  std::optional<double> distance;
};

PlaneWave plane_wave_for(const Scan& scan) {
  if (!scan.cone) {
    if (!scan.pixel_size) reject("phase retrieval needs the pixel size, which the input lacks; give --pixel-size");
    return {*scan.pixel_size, *scan.pixel_size, scan.distance};
  }
  const ConeView& view = scan.cone->views.front();
  if (scan.cone->parallel) return {length(view.column_step), length(view.row_step), scan.distance};
  const Vector3 normal = normalised(cross(view.column_step, view.row_step));
  const double to_axis = std::abs(dot(view.source, normal));
  const double to_detector = std::abs(dot(view.first_pixel - view.source, normal));
  const double magnification = to_detector / to_axis;
  return {length(view.column_step) / magnification, length(view.row_step) / magnification,
          scan.distance.value_or(to_detector - to_axis) / magnification};
}

double paganin_length(const Scan& scan, const StepOptions& options, const PlaneWave& wave) {
  constexpr double millimetre_kilo_electronvolts = 1.23984198e-6;
  if (options.paganin_length && options.delta_beta) reject("give --delta-beta or --paganin-length, not both");
  if (options.paganin_length) return *options.paganin_length;
  if (!(scan.energy > 0)) reject("--delta-beta needs the beam's energy, which the input lacks; give --energy");
  if (!(wave.distance > 0)) {
    reject("--delta-beta needs the distance from the sample to the detector, which the input lacks; give --distance");
  }
  return std::sqrt(pi * millimetre_kilo_electronvolts / *scan.energy * *wave.distance * *options.delta_beta);
}

std::optional<PaganinPlan> plan_paganin(const Scan& scan, const StepOptions& options, Domain domain, Notes& notes) {
  constexpr double longest = 10'000;  // Pixels. Its kernel reaches across any detector.
  if (!options.delta_beta && !options.paganin_length) {
    if (options.unsharp != 0) reject("--unsharp sharpens a retrieved phase, so it needs --delta-beta");
    return std::nullopt;
  }
  const PlaneWave wave = plane_wave_for(scan);
  const double millimetres = paganin_length(scan, options, wave);
  const PaganinFilter filter{millimetres / wave.column_pitch, millimetres / wave.row_pitch, options.unsharp,
                             options.unsharp_sigma};
  const std::string size = fmt::format("{:.4g} um, or {:.4g} pixels", 1e3 * millimetres, filter.length_in_columns);
  const char* origin = options.delta_beta ? "--delta-beta, --energy and --distance" : "--paganin-length";
  if (!(std::max(filter.length_in_columns, filter.length_in_rows) <= longest)) {
    reject("Paganin's length is {}, and the limit is {} pixels; check --pixel-size and {}", size, longest, origin);
  }
  notes.facts.push_back({"Paganin's length", size, origin});
  const Shape raw = scan.projections->shape();
  return PaganinPlan(filter, raw[1], raw[2], domain);
}

std::vector<float> mean_frame(Runner& runner, const Source& source, const Range& frames, const Range& rows,
                              bool are_flats = true) {
  const Box box{frames, rows, Range{0, source.shape()[2]}};
  FrameMean mean(box, are_flats);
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

void set_fact(std::vector<Fact>& facts, const Fact& fact) {
  const auto old = std::ranges::find(facts, fact.name, &Fact::name);
  (old == facts.end() ? facts.emplace_back() : *old) = fact;
}

Preprocessing plan_steps(const Scan& scan, const ReconJob& job, const Binning& binning, Notes& notes) {
  const Shape raw = scan.projections->shape();
  if (binning.columns > raw[2] || binning.rows > raw[1]) {
    reject("--bin: blocks of {} columns by {} rows do not fit a detector of {} by {}", binning.columns, binning.rows,
           raw[2], raw[1]);
  }
  const StepOptions& options = job.steps;
  const Domain domain = scan.values == Values::line_integrals ? Domain::line_integrals : Domain::transmission;
  Preprocessing steps{.raw = raw,
                      .binning = binning,
                      .correction = {.rules = rules_for(scan, job)},
                      .domain = domain,
                      .zinger_threshold = options.zingers,
                      .paganin = plan_paganin(scan, options, domain, notes),
                      .polynomial = {options.polynomial.begin(), options.polynomial.end()}};
  if (options.stripes != Stripes::none) steps.stripes.emplace(options, degrees_of(scan), domain);
  return steps;
}

void average_flats(Runner& runner, const Scan& scan, const Range& rows, Preprocessing& steps) {
  if (!scan.flats && !scan.darks) return;
  Correction& correction = steps.correction;
  const Range held = correction.rows = steps.raw_rows(rows);
  const Index pixels = held.size() * steps.raw[2];
  const Index series = scan.flats ? std::max<Index>(std::ssize(scan.flat_series), 1) : 1;
  runner.set_aside((series + (scan.darks ? 1 : 0)) * pixels * Index{sizeof(float)}, "the flats and the dark");

  std::vector<float> dark;
  if (scan.darks) dark = mean_frame(runner, *scan.darks, {0, scan.darks->shape()[0]}, held, false);
  if (scan.values != Values::counts) {  // Only a PyHST file has a dark and nothing to divide by.
    correction.dark = std::make_shared<const std::vector<float>>(std::move(dark));
    return;
  }
  std::vector<float> flats = mean_flats(runner, scan, held);
  correction.dead_pixels = to_responses(flats, series, steps.raw[2], dark, correction.rules.dark_level);
  correction.response = std::make_shared<const std::vector<float>>(std::move(flats));
  if (scan.darks) correction.dark = std::make_shared<const std::vector<float>>(std::move(dark));
  if (series == 1) return;
  std::vector<double> moments(series);
  std::ranges::transform(scan.flat_series, moments.begin(), &FlatSeries::view);
  correction.blends = flat_blends(moments, steps.raw[0]);
}

void find_flats(Runner& runner, const Scan& scan, const Range& rows, Preprocessing& steps) {
  average_flats(runner, scan, rows, steps);
  const BadRows bad = mend_rows(runner, scan, rows, steps);
  if (!bad.filled.empty()) runner.warn(warning_of(bad.filled, fate_of_filled));
  if (!bad.empty.empty()) runner.warn(warning_of(bad.empty, fate_of_empty));
}

}  // namespace raymill
