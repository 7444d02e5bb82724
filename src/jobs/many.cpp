#include "raymill/many.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "io/read/listing.hpp"
#include "io/volume.hpp"
#include "pyhst/open.hpp"
#include "raymill/options.hpp"

namespace raymill {
namespace {

namespace fs = std::filesystem;

fs::path without_last_slash(const fs::path& path) { return path.has_filename() ? path : path.parent_path(); }

/// One spelling for each place, whether or not anything is there yet.
fs::path place_of(const fs::path& path) {
  std::error_code unreachable;
  const fs::path place = fs::weakly_canonical(fs::absolute(path), unreachable);
  return without_last_slash(unreachable ? fs::absolute(path).lexically_normal() : place);
}

struct Traffic {
  Paths read;
  Paths written;
};

Traffic traffic_of(ReconJob job) {
  Traffic traffic{.written = {job.preview}};
  for (const Option& option : options_of(job.scan)) {
    if (const fs::path* path = option.path()) traffic.read.push_back(*path);
  }
  Paths volume{job.output};
  try {
    OpenJob open = open_job(job);
    traffic.read = std::move(open.scan.files);
    if (!open.job.output.empty()) volume = files_at(open.job.output);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the job will meet the fault again, and write nothing.
  }
  traffic.written.insert(traffic.written.end(), volume.begin(), volume.end());
  std::erase(traffic.written, fs::path());
  return traffic;
}

}  // namespace

fs::path fill_pattern(const fs::path& pattern, const fs::path& input) {
  const fs::path whole = fs::absolute(input).lexically_normal();
  const fs::path place = is_pattern(input) ? whole.parent_path() : without_last_slash(whole);
  const std::map<std::string_view, std::string> values{{"{name}", names_many(input) ? place.filename() : place.stem()},
                                                       {"{folder}", place.parent_path().filename()}};
  std::string filled;
  for (std::string_view rest = pattern.native(); !rest.empty();) {
    const std::string_view next = rest.substr(0, rest.starts_with('{') ? rest.find('}') + 1 : 0);
    const auto value = values.find(next);
    filled += value == values.end() ? rest.substr(0, 1) : value->second;
    rest.remove_prefix(value == values.end() ? 1 : next.size());
  }
  return filled;
}

ReconJob job_for(ReconJob job, const fs::path& input) {
  const bool names_folder = !job.output.has_extension();
  job.scan.input = input;
  job.output = fill_pattern(job.output, input);
  job.preview = fill_pattern(job.preview, input);
  if (names_folder && job.output.has_extension()) job.output /= "";  // A dot in the name does not pick a format.
  return job;
}

void check_together(std::span<const ReconJob> jobs, std::span<const fs::path> reports) {
  std::vector<Paths> read;
  std::map<fs::path, std::size_t> writers;
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    Traffic traffic = traffic_of(jobs[at]);
    if (!reports.empty() && !reports[at].empty()) {
      if (std::ranges::count(traffic.written, place_of(reports[at]), place_of) > 0) {
        reject("--report {}: the job's output uses this name; choose another", reports[at].string());
      }
      traffic.written.push_back(reports[at]);
    }
    read.push_back(std::move(traffic.read));
    for (const fs::path& path : traffic.written) {
      const std::size_t writer = writers.emplace(place_of(path), at).first->second;
      if (writer == at) continue;
      reject("the scans {} and {} would both write {}; tell them apart with {{name}} or {{folder}} in it",
             jobs[writer].scan.input.string(), jobs[at].scan.input.string(), path.string());
    }
  }
  for (const Paths& paths : read) {
    for (const fs::path& path : paths) {
      const auto writer = writers.find(place_of(path));
      if (writer == writers.end()) continue;
      reject("an output of {} would replace the input {}; choose another name",
             jobs[writer->second].scan.input.string(), path.string());
    }
  }
}

}  // namespace raymill
