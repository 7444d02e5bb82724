#include "io/read/settings.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "io/read/text.hpp"
#include "io/words.hpp"

namespace raymill {
namespace {

constexpr std::size_t longest_heading = 100;  // Every key holds a copy.

std::string key_of(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\t'; });
  return lower_case(std::move(text));
}

/// Such as `60,000`.
bool may_be_thousands(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(1);
  const std::size_t comma = word.find(',');
  return comma <= 3 && word.size() == comma + 4 && !word.starts_with('0');
}

}  // namespace

Settings Settings::read(const std::filesystem::path& path) {
  Settings settings(path.string());
  const std::string text = contents_of(path, "the settings", limits::header_bytes);
  require_text(text, settings.name());
  for (const std::string& line : split(text, "\r\n")) settings.add(line);
  return settings;
}

void Settings::add(std::string_view line) {
  line = without_padding(line);
  if (line.starts_with('[')) heading_ = line.substr(0, std::min(line.find(']') + 1, longest_heading));
  const std::size_t sign = line.find('=');
  if (sign == std::string_view::npos) return;
  std::string_view value = without_padding(line.substr(sign + 1));
  if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) value = value.substr(1, value.size() - 2);
  values_.emplace(key_of(plain(heading_ + std::string(line.substr(0, sign)))), value);
  for (const std::string& word : contains(value, ",") ? split(value, " \t") : std::vector<std::string>()) {
    has_decimal_commas_ |= contains(word, ",") && number_in(word, ',') && !may_be_thousands(word);
  }
}

std::string Settings::origin(std::string_view key) const { return fmt::format("{}: {}", name_, key); }

bool Settings::has_heading(std::string_view part) const {
  return std::ranges::any_of(
      values_, [&](const auto& entry) { return contains(entry.first.substr(0, entry.first.find(']') + 1), part); });
}

std::string Settings::text(std::string_view key) const {
  const auto [first, end] = values_.equal_range(key_of(std::string(key)));
  if (first == end) return {};
  const auto other = std::find_if(first, end, [&one = *first](const auto& entry) { return entry != one; });
  if (other != end)
    reject("{} is given twice, as \"{:.40}\" and \"{:.40}\"", origin(key), first->second, other->second);
  return first->second;
}

std::string Settings::word(std::string_view key) const {
  const std::string value = lower_case(plain(text(key)));
  return std::string(without_blanks(std::string_view(value).substr(0, value.find_first_of("#;"))));
}

std::string_view Settings::first_of(std::initializer_list<std::string_view> keys) const {
  const auto* const present = std::ranges::find_if(keys, [&](std::string_view key) { return has(key); });
  return present == keys.end() ? *keys.begin() : *present;
}

std::vector<double> Settings::numbers(std::string_view key, Index count) const {
  const std::string expected = count == 1 ? "a number" : fmt::format("{} numbers", count);
  std::vector<double> numbers;
  for (const std::string& word : split(this->word(key), " \t")) {
    if (may_be_thousands(word) && !has_decimal_commas_) reject_value(key, "a number with a decimal point or none");
    const std::optional<double> number = number_in(word, contains(word, ",") ? ',' : '.');
    if (!number) reject_value(key, expected);
    numbers.push_back(*number);
  }
  if (std::ssize(numbers) != count) reject_value(key, expected);
  return numbers;
}

std::vector<Index> Settings::counts(std::string_view key, Index count, Index least) const {
  std::vector<Index> counts;
  for (const double number : numbers(key, count)) {
    if (number != std::floor(number) || number < static_cast<double>(least) || number > 0x1p50) {
      reject_value(key, fmt::format("a whole number from {}", least));
    }
    counts.push_back(static_cast<Index>(number));
  }
  return counts;
}

std::optional<Found<double>> Settings::found(std::string_view key, double scale) const {
  if (!has(key)) return std::nullopt;
  return Found<double>{number(key) * scale, origin(key)};
}

void Settings::reject_value(std::string_view key, std::string_view expected) const {
  if (!has(key)) reject("{} has no {}", name_, key);
  reject("{} is \"{:.60}\", not {}", origin(key), text(key), expected);
}

}  // namespace raymill
