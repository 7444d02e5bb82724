// What is done to a whole job by going through its options.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "options/words.hpp"
#include "raymill/hog_jobs.hpp"
#include "raymill/options.hpp"
#include "raymill/registration.hpp"

namespace raymill {
namespace {

/// The range checks live in the parsers, so typed values take the same way in. `passed` has each option's last text
/// that did pass.
void check_values(const Options& options, std::vector<std::optional<std::string>>& passed) {
  passed.resize(options.size());
  for (std::size_t i = 0; i < options.size(); ++i) {
    std::optional<std::string> text = options[i].print();
    if (!text || text == passed[i]) continue;
    options[i].parse(*text);
    passed[i] = std::move(text);
  }
}

template <class Job>
void parse_again(Job job) {
  std::vector<std::optional<std::string>> passed;
  check_values(options_of(job), passed);
}

template <class Job>
std::string json_of(Job job) {
  using Json = nlohmann::ordered_json;
  Json object = Json::object();
  for (const Option& option : options_of(job)) {
    const auto text = option.print();
    if (!text) continue;
    const bool literal =
        (option.kind == Option::Kind::number || option.kind == Option::Kind::flag) && Json::accept(*text);
    object[option.name] = literal ? Json::parse(*text) : Json(*text);
  }
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

const Option& find_option(const Options& options, std::string_view name) {
  const std::string wanted = folded(name);
  std::vector<std::string_view> names;
  for (const Option& option : options) {
    if (option.name == wanted) return option;
    names.emplace_back(option.name);
  }
  const std::string_view near = nearest(wanted, names);
  if (near.empty()) reject("unknown option '{}'", name);
  reject("unknown option '{}'; did you mean '{}'?", name, near);
}

// Making the table, or parsing a list of angles, would each take longer than a small reconstruction.
void validate(const ReconJob& job) {
  thread_local ReconJob copy;
  thread_local const Options options = options_of(copy);
  thread_local std::vector<std::optional<std::string>> passed;
  copy = job;
  if (auto* angles = std::get_if<std::vector<double>>(&copy.scan.angles); angles != nullptr && !angles->empty()) {
    const auto bad = std::ranges::find_if(*angles, [](double angle) { return !std::isfinite(angle); });
    *angles = {bad != angles->end() ? *bad : 0};
  }
  check_values(options, passed);
}

void validate(const CenterJob& job) { parse_again(job); }
void validate(const RtkFdkJob& job) { parse_again(job); }
void validate(const ParallelSimulation& job) { parse_again(job); }
void validate(const ConeSimulation& job) { parse_again(job); }
void validate(const HogOptions& hog) { parse_again(hog); }
void validate(const DetectOptions& detect) { parse_again(detect); }
void validate(const HogDescribeJob& job) { parse_again(job); }
void validate(const HogScoreJob& job) { parse_again(job); }
void validate(const HogDetectJob& job) { parse_again(job); }
void validate(const HogTrainJob& job) { parse_again(job); }
void validate(const MatchOptions& match) { parse_again(match); }
void validate(const RegisterJob& job) { parse_again(job); }
void validate(const FrameSimulation& job) { parse_again(job); }

std::string to_json(const ReconJob& job) { return json_of(job); }
std::string to_json(const ParallelSimulation& job) { return json_of(job); }
std::string to_json(const ConeSimulation& job) { return json_of(job); }
std::string to_json(const HogOptions& hog) { return json_of(hog); }
std::string to_json(const RegisterJob& job) { return json_of(job); }
std::string to_json(const FrameSimulation& job) { return json_of(job); }

ReconJob with_absolute_paths(ReconJob job) {
  for (const Option& option : options_of(job)) {
    std::filesystem::path* path = option.path();
    if (path != nullptr && !path->empty()) *path = std::filesystem::absolute(*path);
  }
  return job;
}

}  // namespace raymill
