// An output is whole or absent, and harms nothing that was there.
#include <sys/resource.h>

#include <csignal>

#include "fixtures.hpp"
#include "io/volume.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Output : public testing::Test {
 protected:
  static std::unique_ptr<Sink> filled(const fs::path& path, bool overwrite, unsigned seed = 1, Index slices = 2) {
    auto sink = create_volume(path, {.shape = {slices, 3, 4}}, overwrite);
    fill(*sink, pattern(sink->shape(), seed), sink->shape());
    return sink;
  }

  static std::string refused(const fs::path& path, bool overwrite = false, const std::vector<fs::path>& inputs = {}) {
    return refusal([&] { check_volume(path, {.shape = {2, 3, 4}}, overwrite, inputs); });
  }

  TempFolder folder;
};

class EveryFormat : public Output, public testing::WithParamInterface<const char*> {
 protected:
  fs::path path = folder / GetParam();
  fs::path partial = path.string() + ".partial";
  fs::path first_file = path.has_extension() ? path : path / "slice_00000.tif";
};

TEST_P(EveryFormat, UnfinishedWorkLeavesNothing) {
  auto sink = filled(path, false, 1, 40);
  EXPECT_THAT(names_in(folder.path()), ElementsAre(partial.filename().string()));
  sink.reset();
  EXPECT_THAT(refusal([&] { create_volume(path, {.shape = {2, 3, 4}}, false)->finish(); }), says("0 of", "24"));
  EXPECT_THAT(names_in(folder.path()), IsEmpty());
}

TEST_P(EveryFormat, TheOldOutputStaysUntilTheNewIsWhole) {
  filled(path, false)->finish();
  const std::string old = load(first_file);
  EXPECT_THAT(refused(path), says("--overwrite"));
  EXPECT_THAT(refusal([&] { filled(path, false); }), says("--overwrite"));
  filled(path, true, 2);
  const auto sink = filled(path, true, 2);
  EXPECT_EQ(load(first_file), old);
  sink->finish();
  EXPECT_NE(load(first_file), old);
  EXPECT_FALSE(fs::exists(partial));
}

TEST_P(EveryFormat, AFileThatAppearsMeanwhileIsKept) {
  const auto sink = filled(path, false);
  save(first_file, "precious");
  EXPECT_THAT(refusal([&] { sink->finish(); }), says("--overwrite"));
  EXPECT_EQ(load(first_file), "precious");
}

TEST_P(EveryFormat, ASecondJobIsRefusedAndHarmsNothing) {
  const auto sink = filled(path, true);
  EXPECT_THAT(refusal([&] { filled(path, true); }), says("another job"));
  sink->finish();
  EXPECT_TRUE(fs::exists(first_file));
}

TEST_P(EveryFormat, AJobWhoseFolderWasRemovedHarmsNoOther) {
  auto first = filled(path, true);
  fs::remove_all(partial);
  const auto second = filled(path, true);
  EXPECT_THAT(refusal([&] { first->finish(); }), says("removed from"));
  first.reset();
  second->finish();
  const auto third = filled(path, true);
  fs::remove(partial / "new" / first_file.filename());
  EXPECT_THAT(refusal([&] { third->finish(); }), says("removed from"));
  EXPECT_TRUE(fs::exists(first_file));
}

TEST_P(EveryFormat, WhatAKilledJobLeftIsReplaced) {
  EXPECT_EXIT(
      {
        const auto sink = filled(path, false, 1, 5);
        kill(getpid(), SIGKILL);
      },
      testing::KilledBySignal(SIGKILL), "");
  ASSERT_TRUE(fs::exists(partial));
  filled(path, false)->finish();
  EXPECT_FALSE(fs::exists(path.parent_path() / "rec/slice_00002.tif"));
  EXPECT_FALSE(fs::exists(partial));
}

TEST_P(EveryFormat, SomeoneElsesPartialFolderIsKept) {
  save(partial / "notes.txt", "precious");
  EXPECT_THAT(refusal([&] { filled(path, true); }), says("in the way", "notes.txt"));
  EXPECT_THAT(names_in(partial), ElementsAre("notes.txt"));
  fs::rename(partial / "notes.txt", partial / first_file.filename());
  EXPECT_THAT(refusal([&] { filled(path, true); }), says("in the way", first_file.filename().string()));
  fs::remove_all(partial);
  save(partial, "a download");
  EXPECT_THAT(refusal([&] { filled(path, true); }), says("in the way"));
  EXPECT_EQ(load(partial), "a download");
}

TEST_P(EveryFormat, AnInputIsNeverReplaced) {
  save(first_file, "scan");
  save(partial, "scan");
  fs::create_symlink(first_file, folder / "soft");
  fs::create_hard_link(first_file, folder / "hard");
  for (const fs::path& input : {first_file, partial, folder / "soft", folder / "hard"}) {
    EXPECT_THAT(refused(path, true, {input}), says("replace the input", input.string()));
  }
}

TEST_P(EveryFormat, TooLittleRoomIsRefusedWithBothSizes) {
  EXPECT_THAT(refusal([&] { create_volume(path, {.shape = {10, 10'000'000, 10'000'000}}, false); }),
              says("needs 4 PB", "B free"));
  EXPECT_THAT(names_in(folder.path()), IsEmpty());
}

TEST_P(EveryFormat, AFailedWriteIsAnErrorAndLeavesNothing) {
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{.rlim_cur = 100'000, .rlim_max = original.rlim_max};
  const std::vector<float> zeros(90'000);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = refusal([&] {
    const Shape shape{1, 300, 300};
    create_volume(path, {shape}, false)->write(whole(shape), {zeros.data(), DataType::float32, shape});
  });
  setrlimit(RLIMIT_FSIZE, &original);
  EXPECT_EQ(std::signal(SIGXFSZ, handler), SIG_IGN);
  EXPECT_THAT(message, says("failure: cannot write", GetParam(), "File too large"));
  EXPECT_THAT(names_in(folder.path()), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(, EveryFormat, testing::Values("rec", "rec.h5", "rec.npy"));

TEST_F(Output, AFolderLosesItsOldVolumeAndNothingElse) {
  const fs::path path = folder / "rec";
  save(path / "notes.txt", "precious");
  save(path / "slice_00007.tif", "another program's");
  filled(path, false, 1, 6)->finish();
  fs::copy_file(path / "slice_00003.tif", path / "slice_00003 best.tif");
  filled(path, true)->finish();
  EXPECT_THAT(names_in(path), ElementsAre("notes.txt", "slice_00000.tif", "slice_00001.tif", "slice_00003 best.tif",
                                          "slice_00007.tif"));
  EXPECT_THAT(refusal([&] { create_volume(path, {.shape = {1, 3, 4}, .first_slice = 50}, false); }),
              says("--overwrite", "2 files"));
}

TEST_F(Output, ALinkToAFolderIsFollowed) {
  fs::create_directory(folder / "disk.2");
  fs::create_directory_symlink("disk.2", folder / "rec");
  filled(folder / "rec", false)->finish();
  EXPECT_TRUE(fs::is_symlink(folder / "rec"));
  EXPECT_THAT(names_in(folder / "disk.2"), testing::SizeIs(2));
}

TEST_F(Output, UnusableNamesAndTypesAreRefused) {
  save(folder / "file", "precious");
  save(folder / "rec.npy.json", "precious");
  fs::create_directory(folder / "folder.h5");
  EXPECT_THAT(refused(folder / "rec.png"), says(".png", "rec.png/"));
  EXPECT_THAT(refused(folder / "file", true), says("not a folder"));
  EXPECT_THAT(refused(folder / "file/rec.h5", true), says("not a folder"));
  EXPECT_THAT(refused(folder / "folder.h5", true), says("not a plain file"));
  EXPECT_THAT(refused(folder / "rec.npy"), says("rec.npy.json", "--overwrite"));
  EXPECT_THAT(refused(""), says("no output"));
  EXPECT_THAT(refusal([&] { check_volume(folder / "rec", {{1, 1, 1}, DataType::int32}, false, {}); }), says("int32"));
  EXPECT_EQ(refused(folder / "a/b/rec"), "nothing was thrown");
  EXPECT_FALSE(fs::exists(folder / "a"));
}

}  // namespace
}  // namespace raymill::test
