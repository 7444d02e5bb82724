// The `key = value` entries of image headers and scanners' settings files.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/read/found_scan.hpp"

namespace raymill {

/// Keys ignore letter case and spaces. One under a heading is asked for as `[Heading] key`. An empty value counts as
/// absent. A value that is asked for is refused if it is malformed, or given twice and differently.
class Settings {
 public:
  explicit Settings(std::string name) : name_(std::move(name)) {}

  /// Reads a whole INI file.
  static Settings read(const std::filesystem::path& path);

  /// Takes an entry or a heading, and passes over any other line.
  void add(std::string_view line);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string origin(std::string_view key) const;
  [[nodiscard]] bool has(std::string_view key) const { return !text(key).empty(); }
  [[nodiscard]] bool has_heading(std::string_view part) const;  ///< Of any entry; `part` is in lower case.
  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] std::string word(std::string_view key) const;  ///< In lower case, and without a comment after it.

  /// The first of several spellings that is present, else the first.
  [[nodiscard]] std::string_view first_of(std::initializer_list<std::string_view> keys) const;

  /// These refuse an absent key.
  [[nodiscard]] std::vector<double> numbers(std::string_view key, Index count) const;
  [[nodiscard]] double number(std::string_view key) const { return numbers(key, 1).front(); }
  [[nodiscard]] std::vector<Index> counts(std::string_view key, Index count, Index least = 1) const;
  [[nodiscard]] Index count(std::string_view key, Index least = 1) const { return counts(key, 1, least).front(); }

  [[nodiscard]] double number_or(std::string_view key, double absent) const { return has(key) ? number(key) : absent; }

  /// A number times `scale`, with its origin.
  [[nodiscard]] std::optional<Found<double>> found(std::string_view key, double scale = 1) const;

  [[noreturn]] void reject_value(std::string_view key, std::string_view expected) const;

 private:
  std::string name_;
  std::string heading_;
  std::multimap<std::string, std::string> values_;
  bool has_decimal_commas_ = false;
};

}  // namespace raymill
