// Scratch folders and real data for tests.
#pragma once

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace raymill::test {

/// A new, empty folder that removes itself and its contents.
class TempFolder {
 public:
  TempFolder() {
    std::string name = std::filesystem::temp_directory_path() / "raymill-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
    path_ = name;
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Empty if RAYMILL_TEST_DATA is not set.
inline std::filesystem::path test_data(const std::filesystem::path& name) {
  const char* root = std::getenv("RAYMILL_TEST_DATA");
  return root == nullptr || *root == '\0' ? std::filesystem::path() : root / name;
}

}  // namespace raymill::test

/// Declares `variable` as the path of a real data file. Skips without RAYMILL_TEST_DATA; fails if the file is absent.
#define REQUIRE_TEST_DATA(variable, name)                                                      \
  const std::filesystem::path variable = ::raymill::test::test_data(name);                     \
  if ((variable).empty()) GTEST_SKIP() << "set RAYMILL_TEST_DATA to a folder with " << (name); \
  ASSERT_TRUE(std::filesystem::exists(variable)) << (variable) << " is missing"
