// The keys that say how to reconstruct, and where to.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.hpp"
#include "io/read/listing.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"
#include "pyhst/translation.hpp"

namespace raymill::pyhst {
namespace {

namespace fs = std::filesystem;

constexpr Index widest_region = 1 << 16;

void refuse(Translation& translation, std::string_view key, std::string_view complaint) {
  translation.refusals.push_back(fmt::format("{} {}", translation.par.origin(key), complaint));
}

/// In the detector's pixels, from 0.
Range voxels_along(int axis, const Translation& translation) {
  const auto [least, most] = axis == 3 ? std::pair(Index{1}, largest_number) : std::pair(-widest_region, widest_region);
  const std::string end_key = fmt::format("END_VOXEL_{}", axis);
  const Index start = translation.par.integer_or(fmt::format("START_VOXEL_{}", axis), 1, least, most);
  const Index end = translation.par.integer_or(end_key, 1, start, most);
  if (end < start) translation.par.reject_value(end_key, "");
  return {(start - 1) * translation.binning, end * translation.binning};
}

/// An entry of `OPTIONS`, or else the key of its name.
std::string option_word(const ParFile& par, const std::string& entry, const std::string& key, const char* absent) {
  const Settings options = par.dictionary("OPTIONS");
  return options.has(entry) ? options.word(entry) : lower_case(par.has("OPTIONS") ? par.text_or(key, absent) : absent);
}

void translate_grid(Translation& translation) {
  const ParFile& par = translation.par;
  ReconJob& job = translation.job;
  const auto binning = double(translation.binning);
  if (translation.takes("bin", "BINNING")) job.steps.bin = int(translation.binning);
  if (translation.takes("pixel-size", "IMAGE_PIXEL_SIZE_1")) {
    const double micrometres = par.positive_or("IMAGE_PIXEL_SIZE_1", 10);
    job.scan.pixel_size = micrometres / 1000 / binning;
    if (std::abs(par.number_or("IMAGE_PIXEL_SIZE_2", micrometres) / micrometres - 1) > 1e-3) {
      translation.warnings.push_back(par.origin("IMAGE_PIXEL_SIZE_2") + " is not used: pixels are taken to be square");
    }
  }
  if (par.has("ROTATION_AXIS_POSITION") && translation.takes("center", "ROTATION_AXIS_POSITION")) {
    job.center = par.number("ROTATION_AXIS_POSITION") * binning + (binning - 1) / 2;
  }
  if (translation.takes("rows", "START_VOXEL_3")) job.rows = voxels_along(3, translation);
  if (translation.takes("roi", "START_VOXEL_1")) {
    job.parallel.voxels = {voxels_along(1, translation), voxels_along(2, translation)};
  }
  if (translation.takes("mask", "ZEROOFFMASK")) job.mask = par.flag("ZEROOFFMASK", true);

  // PyHST's default dictionary holds 1, which it does not take for 'Y'.
  const Settings options = par.dictionary("OPTIONS");
  job.parallel.axis_in_middle = options.has("axis_to_the_center")
                                    ? options.word("axis_to_the_center") == "y"
                                    : par.has("OPTIONS") && par.flag("AXIS_TO_THE_CENTER", true);
  job.per_centimetre = true;
}

void translate_half_acquisition(Translation& translation) {
  const ParFile& par = translation.par;
  ParallelOptions& parallel = translation.job.parallel;
  parallel.edge_blend = std::max(par.number_or("PENTEZONE", 10), 1.0) * double(translation.binning);
  if (!translation.takes("half-acquisition", "OPTIONS")) return;
  const std::string avoid = option_word(par, "avoidhalftomo", "AVOIDHALFTOMO", "0");
  const auto* span = std::get_if<AngleSpan>(&translation.job.scan.angles);
  if (is_one_of(avoid, {"y", "yes", "1"})) {
    parallel.half_acquisition = Choice::off;
  } else if (is_one_of(avoid, {"f", "-1"})) {
    parallel.half_acquisition = Choice::on;
  } else if (span != nullptr && !translation.overrides({"angles", "projections", "exclude"})) {
    const bool is_whole_turn = std::abs(std::abs(span->last - span->first) - 360) < 0.001 * 180 / std::numbers::pi;
    parallel.half_acquisition = is_whole_turn ? Choice::on : Choice::off;
  }
}

void translate_filter(Translation& translation) {
  const ParFile& par = translation.par;
  if (translation.takes("padding", "OPTIONS")) {
    const std::string padding = option_word(par, "padding", "PADDING", "e");
    if (!is_one_of(padding, {"e", "0"})) reject("{}: padding is '{}', not 'E' or '0'", par.origin("OPTIONS"), padding);
    translation.job.padding = padding == "e" ? Padding::edge : Padding::zero;
  }
  if (!translation.takes("filter", "FBFILTER")) return;
  const double filter = par.flag("NO_SINOGRAM_FILTERING") ? -1 : par.number_or("FBFILTER", 0);
  if (filter == -1) {
    translation.job.filter = Filter::none;
  } else if (filter != 0 && filter != 1) {
    refuse(translation, "FBFILTER", fmt::format("is {}, and raymill has -1, 0 and 1; or give --filter", filter));
  }
}

void translate_samples(Translation& translation) {
  const ParFile& par = translation.par;
  StepOptions& steps = translation.job.steps;
  steps.logarithm = steps.logarithm && par.flag("TAKE_LOGARITHM", true);
  if (!steps.clip_low) steps.clip_low = par.number_or("ZEROCLIPVALUE", 1e-9);
  if (!steps.clip_high) steps.clip_high = par.positive_or("ONECLIPVALUE", 10);
  if (!translation.takes("zingers", "CCD_FILTER_PARA") || !par.flag("DO_CCD_FILTER")) return;
  if (lower_case(par.text_or("CCD_FILTER", "CCD_Filter")) != "ccd_filter") {
    refuse(translation, "CCD_FILTER", "is not \"CCD_Filter\", the one that raymill has");
    return;
  }
  steps.zingers = par.dictionary("CCD_FILTER_PARA").number("threshold");
}

void translate_phase(Translation& translation) {
  const ParFile& par = translation.par;
  StepOptions& steps = translation.job.steps;
  if (!par.flag("DO_PAGANIN")) return;
  if (!steps.delta_beta && translation.takes("paganin-length", "PAGANIN_Lmicron")) {
    steps.paganin_length = par.positive_or("PAGANIN_Lmicron", 0) / 1000;
  }
  if (!par.seems_on("PUS")) return;
  if (translation.takes("unsharp-sigma", "PUS")) steps.unsharp_sigma = par.number("PUS") * double(translation.binning);
  if (!translation.takes("unsharp", "PUC")) return;
  steps.unsharp = par.number_or("PUC", 0);
  if (steps.unsharp != 0 && par.flag("UNSHARP_LOG")) {
    refuse(translation, "UNSHARP_LOG",
           "asks for a Laplacian, and raymill has the Gaussian mask; switch it off, or give --unsharp");
  }
}

void translate_wavelet(Translation& translation) {
  const ParFile& par = translation.par;
  StepOptions& steps = translation.job.steps;
  steps.stripes = Stripes::wavelet;
  if (translation.takes("wavelet-levels", "FW_LEVELS")) {
    // Stripes are removed before binning.
    steps.wavelet_levels = int(par.integer_or("FW_LEVELS", 1, 1, 15) + std::ilogb(double(translation.binning)));
  }
  if (translation.takes("wavelet-sigma", "FW_SIGMA")) steps.wavelet_sigma = par.number_or("FW_SIGMA", 1);
  if (!translation.takes("wavelet-order", "FW_WNAME")) return;
  const std::string name = lower_case(par.text_or("FW_WNAME", "db15"));
  for (int order = 1; order <= 20; ++order) {
    if (name != fmt::format("db{}", order) && (name != "haar" || order > 1)) continue;
    steps.wavelet_order = order;
    return;
  }
  refuse(translation, "FW_WNAME", fmt::format("is {}, and raymill has haar and db1 to db20", name));
}

void translate_double_flat(Translation& translation) {
  const ParFile& par = translation.par;
  StepOptions& steps = translation.job.steps;
  for (const char* key : {"DOUBLEFFCORRECTION", "DOUBLEFFCORRECTION_ONTHEFLY"}) {
    const std::string word = par.seems_on(key) ? lower_case(par.text(key)) : "yes";
    if (is_one_of(word, {"yes", "true"}) || number_in(word) || number_in(word, ',')) continue;
    refuse(translation, key,
           "is not a number, YES or NO, and raymill does not support a file there; set it to 1, or give --stripes");
  }
  steps.stripes = Stripes::double_flat;
  if (!translation.takes("stripe-window", "FF2_SIGMA")) return;
  if (!par.seems_on("FF2_SIGMA")) {
    translation.warnings.push_back(fmt::format(
        "{} is 0, but raymill's double flat removes only stripes under {} columns wide; see --stripe-window",
        par.origin("FF2_SIGMA"), steps.stripe_window / 2 + 1));
    return;
  }
  // The window whose standard deviation is that of the Gaussian.
  const double width = std::sqrt(12) * par.positive_or("FF2_SIGMA", 0) * double(translation.binning);
  steps.stripe_window = int(std::clamp<double>(width, 3, widest_stripe_window)) | 1;
}

void translate_stripes(Translation& translation) {
  const ParFile& par = translation.par;
  if (translation.overrides({"stripes"})) return;
  const bool has_double_flat = par.seems_on("DOUBLEFFCORRECTION") || par.seems_on("DOUBLEFFCORRECTION_ONTHEFLY");
  if (has_double_flat && par.seems_on("FW_LEVELS")) {
    refuse(translation, "FW_LEVELS", "and DOUBLEFFCORRECTION are both on, and raymill runs one; choose with --stripes");
  } else if (has_double_flat) {
    translate_double_flat(translation);
  } else if (par.seems_on("FW_LEVELS")) {
    translate_wavelet(translation);
  }
}

void translate_output(Translation& translation) {
  if (!translation.takes("output", "OUTPUT_FILE")) return;
  const fs::path& input = translation.job.scan.input;
  fs::path name = translation.par.text_or("OUTPUT_FILE", input.stem().string() + ".vol");
  std::error_code unreachable;
  if (name.is_absolute() && !fs::is_directory(name.parent_path(), unreachable)) {
    translation.warnings.push_back(fmt::format("there is no folder {}, so the output goes beside {}",
                                               name.parent_path().string(), input.string()));
    name = name.filename();
  }
  if (extension_of(name) == ".edf") {
    name.replace_extension() += "_####.edf";
  } else if (extension_of(name) != ".vol") {
    name += "_####.edf";
  }
  translation.job.output = input.parent_path() / name;
}

}  // namespace

void translate_settings(Translation& translation) {
  for (const auto step : {translate_grid, translate_half_acquisition, translate_filter, translate_samples,
                          translate_phase, translate_stripes, translate_output}) {
    step(translation);
  }
}

}  // namespace raymill::pyhst
