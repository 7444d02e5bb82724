#include "device/opencl/disk_cache.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <thread>

#include "support/files.hpp"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(folder / "new"), {}}; }

  TempFolder folder;
  opencl::DiskCache cache{folder / "new"};
  std::string binary{"a\0b\nc", 5};
};

TEST_F(Cache, GivesBackWhatWasStoredUnderTheSameKey) {
  EXPECT_EQ(cache.load("key"), std::nullopt);
  cache.store("key", binary);
  EXPECT_EQ(cache.load("key"), binary);
  EXPECT_EQ(cache.load("key "), std::nullopt);
}

TEST_F(Cache, IgnoresAnEntryThatIsCutOrChangedAnywhere) {
  cache.store("key", binary);
  const fs::path file = files().at(0);
  for (auto place = fs::file_size(file); place-- > 0;) {
    cache.store("key", binary);
    std::fstream(file, std::ios::in | std::ios::out).seekp(std::streamoff(place)).put('!');
    EXPECT_EQ(cache.load("key"), std::nullopt) << place;
    fs::resize_file(file, place);
    EXPECT_EQ(cache.load("key"), std::nullopt) << place;
  }
}

TEST_F(Cache, ReadersSeeOnlyWholeEntriesWhileOthersWrite) {
  constexpr std::size_t size = 100'000;
  std::vector<std::jthread> threads;
  for (const char letter : {'a', 'b', 'c'}) {
    threads.emplace_back([this, letter] {
      for (int round = 0; round < 20; ++round) {
        cache.store("key", std::string(size, letter));
        const std::string found = cache.load("key").value_or("missing");
        EXPECT_TRUE(found == std::string(size, found.front()));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(files().size(), 1);
}

TEST_F(Cache, DoesWithoutAFolderThatCannotBeMade) {
  std::ofstream(folder / "new") << "a file";
  cache.store("key", binary);
  EXPECT_EQ(cache.load("key"), std::nullopt);
}

}  // namespace
}  // namespace raymill::test
