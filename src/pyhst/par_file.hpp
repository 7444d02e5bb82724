// The values of a PyHST parameter file.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/read/settings.hpp"
#include "pyhst/statements.hpp"

namespace raymill::pyhst {

/// Keys ignore letter case, and the last assignment wins. `N.A.` and `None` count as absent. A value is judged only
/// when it is asked for, so that code does no harm in a feature that is off.
class ParFile {
 public:
  explicit ParFile(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return numbers_.name(); }
  [[nodiscard]] std::string origin(std::string_view key) const { return numbers_.origin(key); }

  /// By their keys in lower case.
  [[nodiscard]] const std::map<std::string, Statement>& statements() const { return statements_; }

  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }

  /// Whether it is anything but absent, zero, `NO` or empty. This alone takes code, as on.
  [[nodiscard]] bool seems_on(std::string_view key) const;

  [[nodiscard]] bool flag(std::string_view key, bool absent = false) const;
  [[nodiscard]] std::string text(std::string_view key) const;  ///< Refuses an absent key, as `number` does.
  [[nodiscard]] std::string text_or(std::string_view key, std::string absent) const;
  [[nodiscard]] double number(std::string_view key) const;
  [[nodiscard]] double number_or(std::string_view key, double absent) const;
  [[nodiscard]] double positive_or(std::string_view key, double absent) const;
  [[nodiscard]] Index integer_or(std::string_view key, Index absent, Index least, Index most) const;

  [[nodiscard]] bool is_list(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> list(std::string_view key) const;

  /// A flat dictionary. Empty if the key is absent.
  [[nodiscard]] Settings dictionary(std::string_view key) const;

  [[noreturn]] void reject_value(std::string_view key, std::string_view expected) const;

 private:
  /// As `has`, but refuses a key with nothing after its sign, where a default would hide the slip.
  [[nodiscard]] bool is_filled(std::string_view key) const;
  [[nodiscard]] const Statement* find(std::string_view key) const;
  [[nodiscard]] const std::string& value(std::string_view key) const;
  [[nodiscard]] std::vector<std::string_view> items(std::string_view key, std::string_view expected) const;

  std::map<std::string, Statement> statements_;
  std::map<std::string, Index> empty_lines_;
  Settings numbers_;
};

}  // namespace raymill::pyhst
