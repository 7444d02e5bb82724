// Each maker's keys, in raymill's terms. docs/input.md says which signs were checked, and against what.
#include <algorithm>
#include <numbers>

#include "core/fail.hpp"
#include "io/read/scanners/scanner.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

/// Beyond it, an axis that leans towards the beam is no misalignment.
constexpr double steepest_tilt = 10;

Found<double> required(const Settings& settings, std::string_view key, double scale = 1) {
  return {settings.number(key) * scale, settings.origin(key)};
}

std::optional<Found<double>> unless_zero(std::optional<Found<double>> found) {
  return found && found->value != 0 ? std::move(found) : std::nullopt;
}

fs::path folder_of(const Settings& settings) { return fs::absolute(settings.name()).parent_path(); }

/// For a value whose sign no other reader confirms.
void leave_unapplied(const Settings& settings, std::string_view key, std::string_view option, FoundScan& scan) {
  if (settings.number_or(key, 0) == 0) return;
  scan.facts.push_back(
      {"not applied", fmt::format("{:g}; see {}", settings.number(key), option), settings.origin(key)});
}

/// Newer files give the axis at the object; older ones give its shadow on the top and bottom rows.
void read_nikon_axis(const Settings& settings, double height, FoundCircle& circle) {
  const double top = settings.number_or("[XTekCT] CentreOfRotationTop", 0);
  const double bottom = settings.number_or("[XTekCT] CentreOfRotationBottom", 0);
  const std::string origin = settings.origin("[XTekCT] CentreOfRotationTop and Bottom");
  const double shrink = circle.source_distance->value / circle.detector_distance->value;
  circle.axis_offset =
      settings.found("[XTekCT] ObjectOffsetX").value_or(Found<double>{(top + bottom) / 2 * shrink, origin});
  circle.roll = settings.found("[XTekCT] ObjectRoll")
                    .value_or(Found<double>{std::atan2(bottom - top, height) * 180 / std::numbers::pi, origin});
  circle.axis_tilt = settings.found("[XTekCT] ObjectTilt", -1);
  if (circle.axis_tilt && std::abs(circle.axis_tilt->value) > steepest_tilt) {
    reject_trajectory(settings, "[XTekCT] ObjectTilt", "laminography");
  }
}

}  // namespace

ScannerScan read_nikon(const Settings& settings) {
  if (settings.has_heading("helix")) reject_trajectory(settings, "[XTekHelixCT]", "helical");
  if (settings.has_heading("lamino")) reject_trajectory(settings, "its heading says so", "laminography");
  if (!is_one_of(settings.word("[XTekCT] Units"), {"", "mm"})) settings.reject_value("[XTekCT] Units", "mm");
  std::string subfolder = settings.text("[XTekCT] InputFolderName");
  std::ranges::replace(subfolder, '\\', '/');
  const std::string_view name = settings.first_of({"[XTekCT] InputName", "[XTekCT] Name"});
  ScannerScan nikon{.scan = {.format = {"Nikon .xtekct"},
                             .flats = {.level = settings.found("[XTekCT] WhiteLevel")},
                             .pixel_size = required(settings, "[XTekCT] DetectorPixelSizeX"),
                             .rotation = Found<Rotation>{Rotation::clockwise, "as CIL and TIGRE read Nikon's scans"}},
                    .shape = {settings.count("[XTekCT] Projections"), settings.count("[XTekCT] DetectorPixelsY"),
                              settings.count("[XTekCT] DetectorPixelsX")},
                    .step = required(settings, "[XTekCT] AngularStep"),
                    .first_angle = settings.number_or("[XTekCT] InitialAngle", 0),
                    .row_pitch = settings.number("[XTekCT] DetectorPixelSizeY"),
                    .folders = {folder_of(settings) / subfolder, folder_of(settings)},
                    .prefix = settings.text(name) + settings.text("[XTekCT] InputSeparator")};
  FoundCircle& circle = nikon.scan.circle.emplace(
      FoundCircle{required(settings, "[XTekCT] SrcToObject"), required(settings, "[XTekCT] SrcToDetector"),
                  settings.found("[XTekCT] DetectorOffsetX", -1 / nikon.scan.pixel_size->value),
                  settings.found("[XTekCT] DetectorOffsetY", 1 / nikon.row_pitch)});
  if (circle.center) circle.center->value += middle_of(nikon.shape[2]);
  if (circle.center_row) circle.center_row->value += middle_of(nikon.shape[1]);
  read_nikon_axis(settings, nikon.row_pitch * static_cast<double>(nikon.shape[1]), circle);
  const fs::path refined = fs::path(settings.name()).replace_extension().concat("_recon.xtekct");
  if (std::error_code unreachable; circle.axis_offset->value == 0 && fs::exists(refined, unreachable)) {
    nikon.scan.warnings.push_back(
        fmt::format("{} leaves the axis in the middle; {} may hold the one that Nikon's software found",
                    settings.name(), refined.string()));
  }
  return nikon;
}

ScannerScan read_skyscan(const Settings& settings) {
  constexpr std::string_view trajectory = "[Acquisition] Scanning Trajectory";
  constexpr std::string_view offsets = "[Acquisition] Number Of Horizontal Offset Positions";
  constexpr std::string_view direction = "[Acquisition] Rotation Direction";
  if (!is_one_of(settings.word(trajectory), {"", "round"})) reject_trajectory(settings, trajectory, "helical");
  if (settings.number_or(offsets, 1) > 1) settings.reject_value(offsets, "1: raymill does not stitch camera positions");
  if (!is_one_of(settings.word(direction), {"", "cc", "ccw", "cw"})) settings.reject_value(direction, "CC or CW");
  FoundCircle circle{required(settings, "[Acquisition] Object to Source (mm)"),
                     required(settings, "[Acquisition] Camera to Source (mm)")};
  const Found<double> pitch = required(settings, "[Acquisition] Image Pixel Size (um)",
                                       circle.detector_distance->value / circle.source_distance->value / 1000);
  ScannerScan skyscan{
      .scan = {.format = {"Bruker SkyScan .log"},
               .flats = {.level = unless_zero(settings.found("[Acquisition] Reference Intensity"))},
               .pixel_size = Found<double>{pitch.value, pitch.origin + ", magnified"},
               .rotation =
                   Found<Rotation>{settings.word(direction) == "cw" ? Rotation::clockwise : Rotation::counterclockwise,
                                   settings.origin(direction)}},
      .shape = {settings.count("[Acquisition] Number of Files"), settings.count("[Acquisition] Number of Rows"),
                settings.count("[Acquisition] Number of Columns")},
      .step = required(settings, "[Acquisition] Rotation Step (deg)"),
      .row_pitch = pitch.value,
      .folders = {folder_of(settings), folder_of(settings).parent_path()},
      .prefix = settings.text("[Acquisition] Filename Prefix"),
      .first_number = 0,
      .may_lack_last = true};
  if (!skyscan.scan.flats.level && settings.has("[Acquisition] Depth (bits)")) {
    skyscan.scan.flats.level = {std::exp2(settings.number("[Acquisition] Depth (bits)")) - 1,
                                settings.origin("[Acquisition] Depth (bits)")};
  }
  if (const auto line = settings.found("[Acquisition] Optical Axis (line)")) {
    circle.center_row = {static_cast<double>(skyscan.shape[1]) - 0.5 - line->value,
                         fmt::format("{} = {:g}, from the bottom", line->origin, line->value)};
  }
  leave_unapplied(settings, "[Reconstruction] Postalignment", "--center", skyscan.scan);
  skyscan.scan.circle = circle;
  return skyscan;
}

ScannerScan read_waygate(const Settings& settings) {
  if (settings.number_or("[Helixscan] Active", 0) != 0) reject_trajectory(settings, "[Helixscan] Active", "helical");
  if (settings.number_or("[Trajectory] Active", 0) != 0) {
    reject_trajectory(settings, "[Trajectory] Active", "laminography or free-trajectory");
  }
  if (std::abs(settings.number_or("[Geometry] Tilt", 0)) > steepest_tilt) {
    reject_trajectory(settings, "[Geometry] Tilt", "laminography");
  }
  FoundCircle circle{required(settings, "[Geometry] FOD"), required(settings, "[Geometry] FDD"),
                     settings.found("[Geometry] cx"), settings.found("[Geometry] cy")};
  const double magnification = circle.detector_distance->value / circle.source_distance->value;
  const Found<double> pitch = required(settings, "[Geometry] VoxelSizeX", magnification);
  const Index views = settings.count("[CT] NumberImages");
  ScannerScan waygate{
      .scan = {.format = {"Waygate .pca"},
               .flats = {.level = unless_zero(settings.found("[Image] FreeRay"))},
               .pixel_size = Found<double>{pitch.value, pitch.origin + ", magnified"},
               .rotation = Found<Rotation>{Rotation::counterclockwise, "as Tomviz reads Waygate's scans"}},
      .shape = {views, settings.count("[Image] DimY"), settings.count("[Image] DimX")},
      .step = required(settings, "[CT] RotationSector", 1 / static_cast<double>(views)),
      .row_pitch =
          settings.number(settings.first_of({"[Geometry] VoxelSizeY", "[Geometry] VoxelSizeX"})) * magnification,
      .folders = {folder_of(settings)},
      .prefix = fs::path(settings.name()).stem()};
  if (const auto correction = unless_zero(settings.found("[Geometry] CalibValue"))) {
    circle.center = {
        settings.number_or("[Geometry] cx", middle_of(waygate.shape[2])) + correction->value,
        fmt::format("{} + CalibValue, which is {:g}", settings.origin("[Geometry] cx"), correction->value)};
  }
  leave_unapplied(settings, "[Geometry] DetectorRot", "--roll", waygate.scan);
  leave_unapplied(settings, "[Geometry] Tilt", "--tilt", waygate.scan);
  waygate.scan.circle = circle;
  return waygate;
}

}  // namespace raymill
