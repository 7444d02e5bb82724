#include "rtk/files.hpp"

#include <regex.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <tuple>

#include "core/fail.hpp"
#include "io/words.hpp"

namespace raymill::rtk {
namespace {

class Pattern {
 public:
  Pattern(const std::string& text, Index group) : group_(group) {
    if (const int error = regcomp(&compiled_, text.c_str(), REG_EXTENDED); error != 0) {
      std::array<char, 200> cause{};
      regerror(error, &compiled_, cause.data(), cause.size());
      reject("--regexp '{}' is not a regular expression: {}. For all TIFF files, write '.*\\.tif'", text, cause.data());
    }
  }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  /// The group's text, if the pattern occurs in `name`.
  [[nodiscard]] std::optional<std::string> find_in(const std::string& name) const {
    std::array<regmatch_t, 10> groups{};
    if (regexec(&compiled_, name.c_str(), groups.size(), groups.data(), 0) != 0) return std::nullopt;
    const auto [begin, end] = groups.at(group_);
    if (begin < 0) reject("--submatch {}: --regexp has no such group in {}", group_, name);
    return name.substr(begin, end - begin);
  }

 private:
  regex_t compiled_{};
  Index group_;
};

struct Match {
  std::string name;
  std::string key;
  double number = 0;
};

std::vector<Match> matches_in_folder(const RtkProjections& options) {
  const Pattern pattern(options.regexp.value_or(""), options.submatch);
  std::error_code error;
  const std::filesystem::directory_iterator entries(options.path, error);
  if (error) reject("--path {}: {}", options.path.string(), error.message());
  std::vector<Match> matches;
  for (const auto& entry : entries) {
    if (entry.is_directory(error)) continue;
    if (const auto key = pattern.find_in(entry.path().filename())) matches.push_back({entry.path().filename(), *key});
  }
  if (matches.empty())
    reject("no file in {} matches --regexp '{}'", options.path.string(), options.regexp.value_or(""));
  return matches;
}

void keep_images(std::vector<Match>& matches, std::vector<std::string>& warnings) {
  const auto others = std::ranges::partition(matches, [](const Match& match) {
    return is_one_of(lower_case(std::filesystem::path(match.name).extension()), {".mha", ".mhd", ".tif", ".tiff"});
  });
  if (others.empty()) return;
  const std::string example = std::ranges::min(others, {}, &Match::name).name;
  if (others.size() == matches.size()) {
    reject("--regexp matches only files such as {}, and rtkfdk reads MetaImage and TIFF", example);
  }
  warnings.push_back(
      fmt::format("ignoring {} matches that are neither MetaImage nor TIFF, such as {}", others.size(), example));
  matches.erase(others.begin(), others.end());
}

double leading_number(const Match& match) {
  double number = 0;
  if (std::from_chars(match.key.data(), match.key.data() + match.key.size(), number).ec != std::errc()) {
    reject("--nsort: '{}', matched in {}, does not start with a number; put the digits in ( ) and add --submatch 1",
           match.key, match.name);
  }
  return number;
}

bool counts_before(const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; }

void sort_matches(std::vector<Match>& matches, bool by_number, std::vector<std::string>& warnings) {
  if (by_number && matches.size() > 1) {
    for (Match& match : matches) match.number = leading_number(match);
  }
  // RTK leaves files with equal keys in no particular order.
  std::ranges::sort(matches, counts_before, &Match::name);
  std::ranges::stable_sort(
      matches, [=](const Match& a, const Match& b) { return by_number ? a.number < b.number : a.key < b.key; });
  const auto late = std::ranges::is_sorted_until(matches, counts_before, &Match::key);
  if (!by_number && late != matches.end()) {
    warnings.push_back(fmt::format("sorted as text, {} comes before {}; --nsort with --submatch sorts by number",
                                   std::prev(late)->name, late->name));
  }
}

}  // namespace

std::vector<std::filesystem::path> matching_files(const RtkProjections& options, std::vector<std::string>& warnings) {
  std::vector<Match> matches = matches_in_folder(options);
  keep_images(matches, warnings);
  sort_matches(matches, options.nsort, warnings);
  std::vector<std::filesystem::path> files;
  files.reserve(matches.size());
  for (const Match& match : matches) files.push_back(options.path / match.name);
  return files;
}

}  // namespace raymill::rtk
