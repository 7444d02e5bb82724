#include "pyhst/open.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.hpp"
#include "io/read/listing.hpp"
#include "pyhst/translation.hpp"
#include "pyhst/transposed.hpp"
#include "raymill/many.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace pyhst {
namespace {

/// Says which key set the option that a message starts with.
void validate_values(const Translation& translation) {
  try {
    validate(translation.job);
  } catch (const InputError& error) {
    const std::string message = error.what();
    const auto credit = translation.credits.find(message.substr(0, message.find(':')));
    if (credit == translation.credits.end()) throw;
    reject("{}, as {}", credit->second, message);
  }
}

void check_detector(const Translation& translation, const Shape& shape) {
  const ParFile& par = translation.par;
  const ReconJob& job = translation.job;
  const Index columns = shape[2] / translation.binning;
  const Index rows = shape[1] / translation.binning;
  for (const auto& [key, count] : {std::pair("NUM_IMAGE_1", columns), std::pair("NUM_IMAGE_2", rows)}) {
    if (par.integer_or(key, count, 0, largest_number) == count) continue;
    par.reject_value(
        key, fmt::format("{}: the frames have {} columns and {} rows, once turned and binned", count, columns, rows));
  }
  if (!translation.overrides({"rows"}) && job.rows->end > shape[1]) {
    par.reject_value("END_VOXEL_3", fmt::format("within the detector's {} rows", rows));
  }
  if (!translation.overrides({"center"}) && job.center && (job.center < -0.5 || job.center > double(shape[2]) - 0.5)) {
    par.reject_value("ROTATION_AXIS_POSITION", fmt::format("within the detector's {} columns", columns));
  }
}

Scan open_translated(const Translation& translation) {
  Scan scan = open_scan(translation.job.scan);
  if (!translation.par.flag("ROTATION_VERTICAL", true)) {
    for (auto* frames : {&scan.projections, &scan.flats, &scan.darks}) *frames = transposed(*frames);
    scan.facts.push_back({"frames", "transposed", translation.par.origin("ROTATION_VERTICAL")});
  }
  check_detector(translation, scan.projections->shape());
  // With a dark and no flat, PyHST divides by nothing.
  if (!scan.flats && !scan.flat_level && !translation.overrides({"values"})) scan.values = Values::transmission;
  scan.facts.front().value = "PyHST parameters, with " + scan.facts.front().value;
  scan.facts.front().origin = translation.par.name();
  scan.files.insert(scan.files.end(), translation.files.begin(), translation.files.end());
  scan.warnings.insert(scan.warnings.end(), translation.warnings.begin(), translation.warnings.end());
  if (!translation.refusals.empty()) scan.missing = {fmt::format("{}", fmt::join(translation.refusals, ". "))};
  return scan;
}

}  // namespace

Translation::Translation(const ReconJob& given)
    : par(given.scan.input), job(given), binning(par.integer_or("BINNING", 1, 1, 1024)), given_options(given.stated) {
  ReconJob unset;
  const Options defaults = options_of(unset);
  const Options options = options_of(job);
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (options[i].print() != defaults[i].print()) given_options.insert(options[i].name);
  }
}

bool Translation::overrides(std::initializer_list<std::string_view> options) const {
  return std::ranges::any_of(options, [&](std::string_view option) { return given_options.contains(option); });
}

bool Translation::takes(std::string_view option, std::string_view key) {
  if (overrides({option})) return false;
  credits[fmt::format("--{}", option)] = par.origin(key);
  return true;
}

}  // namespace pyhst

bool is_pyhst_file(const std::filesystem::path& input) { return extension_of(input) == ".par" && !names_many(input); }

void OpenJob::credit(std::vector<Fact>& facts) const {
  for (Fact& fact : facts) {
    const auto credit = credits.find(fact.origin.substr(0, fact.origin.find(' ')));
    if (credit != credits.end()) fact.origin = credit->second;
  }
}

OpenJob open_job(const ReconJob& job) {
  if (!is_pyhst_file(job.scan.input)) return {job, open_scan(job.scan)};
  if (asks_for_cone_beam(job.scan))
    reject("{} is a parallel-beam job, so it takes no cone-beam geometry", job.scan.input.string());
  pyhst::Translation translation(job);
  pyhst::review_features(translation);
  pyhst::translate_frames(translation);
  pyhst::translate_settings(translation);
  pyhst::validate_values(translation);
  OpenJob open{translation.job, pyhst::open_translated(translation), translation.credits};
  open.credit(open.scan.facts);
  return open;
}

}  // namespace raymill
