// What a PyHST file asks for beyond what raymill translates.
#include <algorithm>

#include "io/words.hpp"
#include "pyhst/translation.hpp"

namespace raymill::pyhst {
namespace {

struct Feature {
  std::string_view key;
  std::string_view meaning;
  std::string_view stand_in;  ///< The option that may be given in its place, if any.
};

constexpr auto unsupported = std::to_array<Feature>({
    {"CONICITY", "cone beam"},
    {"CONICITY_FAN", "fan beam"},
    {"DECT_PSI", "a turned detector"},
    {"DECT_TILT", "a tilted detector"},
    {"DZPERPROJ", "a helical scan"},
    {"DXPERPROJ", "a drifting axis", "shifts"},
    {"ITERATIVE_CORRECTIONS", "iterative reconstruction"},
    {"SF_ITERATIONS", "the SIRT filter", "filter"},
    {"FBFACTORS_FUNCTION", "a filter of your own", "filter"},
    {"FOURIER_FILTER", "a filter of your own", "filter"},
    {"DATA_IS_FILTERED", "data that are already filtered", "filter"},
    {"OUTPUT_SINOGRAMS", "writing sinograms"},
    {"RECONSTRUCT_FROM_SINOGRAMS", "reading sinograms"},
    {"STEAM_INVERTER", "projecting a volume"},
    {"DO_OUTPUT_PAGANIN", "writing retrieved projections"},
    {"MULTI_PAGANIN_PARS", "Paganin's method for two materials"},
    {"DO_V3D_UNSHARP", "sharpening a volume"},
    {"DO_SINO_FILTER", "a ring filter of your own", "stripes"},
    {"DO_RING_FILTER", "a ring filter of your own", "stripes"},
    {"FW_SCALING", "subtracting the sinogram's sum", "stripes"},
    {"IGNORE_FILE", "a file of views to leave out", "exclude"},
    {"BH_LUT_FILE", "a table against beam hardening", "polynomial"},
    {"DISTORTION_FILE", "distortion maps"},
    {"CORR_PROJ_FILE", "corrections for each projection"},
    {"CURRENT_NAME", "scaling by the ring's current"},
    {"FF_MATCHER_SPAN", "matching flats to projections"},
    {"OFFSETRADIOETFF", "an offset to the counts"},
    {"REFERENCES_HOTPIXEL_THRESHOLD", "hot pixels in the flats"},
    {"JP2EDF_DIR", "JPEG 2000 frames"},
    {"LT_KNOWN_REGIONS_FILE", "local tomography"},
    {"SUMRULE", "the sum rule"},
    {"STRAIGTHEN_SINOS", "straightening sinograms"},
    {"CUMSUM_INTEGRAL", "integrating rows"},
    {"RENORMALIZE_FOR_TALBOT", "grating interferometry"},
    {"FLUO_SINO", "fluorescence"},
});

constexpr std::string_view translated =
    "FILE_PREFIX FILE_POSTFIX LENGTH_OF_NUMERICAL_PART NUMBER_LENGTH_VARIES NUM_FIRST_IMAGE NUM_LAST_IMAGE "
    "FILE_INTERVAL MULTIFRAME PROJ_DS_NAME NUM_IMAGE_1 NUM_IMAGE_2 BINNING IMAGE_PIXEL_SIZE_1 IMAGE_PIXEL_SIZE_2 "
    "SUBTRACT_BACKGROUND BACKGROUND_FILE BACKGROUND_DS_NAME CORRECT_FLATFIELD FLATFIELD_CHANGING FLATFIELD_FILE "
    "FF_PREFIX FF_POSTFIX FF_LENGTH_OF_NUMERICAL_PART FF_NUMBER_LENGTH_VARIES FF_NUM_FIRST_IMAGE FF_NUM_LAST_IMAGE "
    "FF_FILE_INTERVAL FF_DS_NAME TAKE_LOGARITHM ZEROCLIPVALUE ONECLIPVALUE ANGLE_BETWEEN_PROJECTIONS ANGLE_OFFSET "
    "ANGLES_FILE ROTATION_AXIS_POSITION ROTATION_VERTICAL START_VOXEL_* END_VOXEL_* OPTIONS PADDING AXIS_TO_THE_CENTER "
    "AVOIDHALFTOMO PENTEZONE ZEROOFFMASK FBFILTER NO_SINOGRAM_FILTERING DO_CCD_FILTER CCD_FILTER CCD_FILTER_PARA "
    "DO_PAGANIN PAGANIN_Lmicron PUS PUC UNSHARP_LOG DO_AXIS_CORRECTION AXIS_CORRECTION_FILE DOUBLEFFCORRECTION "
    "DOUBLEFFCORRECTION_ONTHEFLY FF2_SIGMA FW_LEVELS FW_SIGMA FW_WNAME OUTPUT_FILE ";

/// They tune PyHST's own speed and memory, or count only with a feature above.
constexpr std::string_view idle =
    "OVERSAMPLING_FACTOR CACHE_KILOBYTES SINOGRAM_MEGABYTES DISPLAY_GRAPHICS OUTPUT_RECONSTRUCTION VERBOSITY TRY* "
    "NEEDGPU ALLOWBOTHGPUCPU NSLICESATONCE NPBUNCHES MAXNTOKENS ncpus_expansion RAWDATA_MEMORY_REUSE IF_* USE_DFI "
    "USE_DFP DFI_* JOSEPHNOCLIP PAGANIN_MARGE PAGANIN_TRY_* OUTPUT_PAGANIN_FILE SINO_FILTER* RING_* FW_FILTERPARAM "
    "SINOGRAM_PREFIX PROJECTION_ME* PROJ_OUTPUT_* JP2EDF_REMOVE SOURCE_* DETECTOR_D* TALBOT_* LT_* V3D_* W_* SF_* "
    "NNFBP_* NLM_* ITER_* BETA_* LIPSCHITZ* FISTA PENALTY_TYPE OPTIM_ALGORITHM SMOOTH_PENALTY_PARAM LINE_SEARCH_INIT "
    "DENOISING_TYPE N_ITERS_DENOISING DUAL_GAP_STOP DO_PRECONDITION PATCHES_FILE STEPFORPATCHES WEIGHT_OVERLAP "
    "VECTORIALITY FLUO_ITERS NUMBER_OF_RINGS CG_MU CALM_ZONE_LEN ESTIMATE_BETA";

bool matches(std::string_view pattern, std::string_view key) {
  return pattern.ends_with('*') ? key.starts_with(pattern.substr(0, pattern.size() - 1)) : key == pattern;
}

void review_unknown_keys(Translation& translation) {
  std::vector<std::string> known = split(lower_case(std::string(translated).append(idle)), " ");
  for (const Feature& feature : unsupported) known.push_back(lower_case(std::string(feature.key)));
  for (const auto& entry : translation.par.statements()) {
    const auto& [key, statement] = entry;
    const bool is_known =
        std::ranges::any_of(known, [&](const auto& pattern) { return matches(pattern, entry.first); });
    const bool is_variable = key == statement.name && !contains(key, "_");  // Such as the templates' `ar`.
    if (is_known || is_variable || !translation.par.seems_on(key)) continue;
    const std::string place = fmt::format("{}, line {}: {}", translation.par.name(), statement.line, statement.name);
    if (key.starts_with("do_") || is_one_of(lower_case(statement.rest), {"yes", "true"})) {
      translation.refusals.push_back(place + " is switched on, and raymill does not know it; switch it off");
    } else {
      translation.warnings.push_back(place + " is unknown, and has no effect");
    }
  }
}

}  // namespace

void review_features(Translation& translation) {
  for (const auto& [key, meaning, stand_in] : unsupported) {
    if (!translation.par.seems_on(key) || translation.overrides({stand_in})) continue;
    translation.refusals.push_back(fmt::format("{} asks for {}, which raymill does not support; switch it off{}{}",
                                               translation.par.origin(key), meaning,
                                               stand_in.empty() ? "" : ", or give --", stand_in));
  }
  review_unknown_keys(translation);
}

}  // namespace raymill::pyhst
