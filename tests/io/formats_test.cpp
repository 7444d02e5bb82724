// What the volume formats promise whatever the boxes. Independent readers open them in tests/cli.
#include <cmath>
#include <map>
#include <numeric>

#include "fixtures.hpp"
#include "io/volume.hpp"
#include "io/write/halve.hpp"
#include "io/write/statistics.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

void write(const fs::path& path, const VolumeInfo& info, const Shape& tile = {3, 300, 300}, bool overwrite = false) {
  const auto sink = create_volume(path, info, overwrite);
  fill(*sink, pattern(info.shape), tile);
  sink->finish();
}

std::map<fs::path, std::string> files_in(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = load(entry);
  }
  return files;
}

void expect_the_same_bytes(const char* name, const Shape& shape, std::initializer_list<Shape> tiles) {
  const TempFolder at_once;
  write(at_once / name, {shape}, shape);
  for (const Shape& tile : tiles) {
    const TempFolder in_parts;
    write(in_parts / name, {shape}, tile);
    EXPECT_TRUE(files_in(in_parts.path()) == files_in(at_once.path())) << name << ' ' << tile[0];
  }
}

TEST(VolumeFormats, AnyBoxesGiveTheSameBytes) {
  for (const char* name : {"rec.zarr", "rec.tif", "rec.edf", "rec_##.edf", "rec.vol", "rec.mha", "rec.mhd"}) {
    expect_the_same_bytes(name, {9, 259, 19}, {{1, 259, 19}, {3, 101, 19}, {5, 127, 7}});
  }
  expect_the_same_bytes("rec.zarr", {9, 5, 517}, {{1, 5, 517}, {3, 3, 99}});
}

TEST(VolumeFormats, ThreadsThatMeetOnARamDiskGiveTheSameBytes) {
  if (!fs::is_directory("/dev/shm")) GTEST_SKIP() << "needs a RAM disk at /dev/shm";
  const VolumeInfo info{{16, 67, 1031}};
  for (const std::string name : {"rec.edf", "rec.mha"}) {
    const TempFolder folder;
    write(folder / name, info, info.shape);
    const fs::path in_memory = "/dev/shm" / folder.path().filename().concat(name);
    write(in_memory, info, {9, 11, 1031});
    EXPECT_TRUE(load(in_memory) == load(folder / name)) << name;
    fs::remove(in_memory);
  }
}

TEST(VolumeFormats, AnUnfinishedVolumeLeavesNothing) {
  for (const char* name : {"rec.zarr", "rec.tif", "rec.edf", "rec_##.edf", "rec.vol", "rec.mha", "rec.mhd"}) {
    const TempFolder folder;
    {
      const auto sink = create_volume(folder / name, {{2, 3, 4}}, false);
      EXPECT_THAT(refusal([&] { create_volume(folder / name, {{2, 3, 4}}, true); }), says("another job"));
      EXPECT_THAT(refusal([&] { sink->finish(); }), says("0 of the output's 24"));
    }
    EXPECT_THAT(names_in(folder.path()), ElementsAre()) << name;
  }
}

TEST(VolumeFormats, AMissingTypeIsRefusedAtOnce) {
  const TempFolder folder;
  for (const char* name : {"rec.edf", "rec_##.edf", "rec.vol", "rec.mha"}) {
    EXPECT_THAT(refusal([&] { check_volume(folder / name, {{2, 3, 4}, DataType::float16}, false, {}); }),
                says("cannot hold float16", "--type"));
  }
}

TEST(MetaImage, HasRtksAxesAndTheGrid) {
  const TempFolder folder;
  const Grid grid{{4, 2, 3}, {1, -2, 3.5}, {Vector3{0, 0.5, 0}, Vector3{0, 0, 2}, Vector3{0.25, 0, 0}}};
  write(folder / "rec.mha", {.shape = grid.shape(), .grid = grid});
  EXPECT_THAT(load(folder / "rec.mha"), says("TransformMatrix = 0 1 0 0 0 1 1 0 0\n", "Offset = 1 -2 3.5\n",
                                             "ElementSpacing = 0.5 2 0.25\n", "DimSize = 4 2 3\n"));
  EXPECT_THAT(load(folder / "rec.mha"),
              EndsWith("LOCAL\n" + packed(transposed(pattern({2, 3, 4}), {2, 3, 4}), DataType::float32)));
  EXPECT_THAT(refusal([&] { write(folder / "50%d.mhd", {{2, 3, 4}}); }), says("%", ".mha"));
}

TEST(MetaImage, ProjectionsKeepTheirOrder) {
  const TempFolder folder;
  const auto sink =
      create_metaimage_stack(folder / "views.mhd", {{2, 3, 4}, DataType::uint16, {0.5, 2}, {-1, 7}}, false);
  fill(*sink, pattern({2, 3, 4}), {1, 2, 4});
  sink->finish();
  EXPECT_THAT(load(folder / "views.mhd"), says("Offset = -1 7 0\n", "ElementSpacing = 0.5 2 1\n", "DimSize = 4 3 2\n"));
  EXPECT_EQ(load(folder / "views.raw"), packed(pattern({2, 3, 4}), DataType::uint16));
}

TEST(EdfSlices, ReplaceOnlyTheirOwnSeries) {
  const TempFolder folder;
  save(folder / "rec_0009.edf", "{ a projection }");
  write(folder / "rec_####.edf", {.shape = {3, 2, 2}, .first_slice = 1});
  const VolumeInfo one{.shape = {1, 2, 2}, .first_slice = 5};
  EXPECT_THAT(refusal([&] { write(folder / "rec_####.edf", one); }), says("--overwrite"));
  write(folder / "rec_####.edf", one, {1, 2, 2}, true);
  EXPECT_THAT(names_in(folder.path()), ElementsAre("rec_0005.edf", "rec_0009.edf"));
}

TEST(Zarr, ReplacesAllLevelsAndKeepsOtherFiles) {
  const TempFolder folder;
  const fs::path store = folder / "rec.ome.zarr";
  write(store, {{2, 2, 300}});
  EXPECT_THAT(names_in(store), ElementsAre(".zattrs", ".zgroup", "0", "1", "2"));
  save(store / "notes.txt", "mine");
  save(store / ".zmetadata", "{}");
  const VolumeInfo small{{2, 2, 2}};
  EXPECT_THAT(refusal([&] { write(store, small); }), says("--overwrite"));
  EXPECT_THAT(refusal([&] { check_volume(store, small, true, std::array{store / "1/0/0/0"}); }), says("input"));
  write(store / "", small, small.shape, true);
  EXPECT_THAT(names_in(store), ElementsAre(".zattrs", ".zgroup", "0", "notes.txt"));
  EXPECT_THAT(names_in(store / "0/0/0"), ElementsAre("0"));

  fs::remove(store / "0/.zarray");
  EXPECT_THAT(refusal([&] { write(store, small, small.shape, true); }), says("choose another output"));
}

TEST(Halve, AveragesWhatThereIsAndRoundsTiesToEven) {
  const std::array<std::uint8_t, 7> fine{0, 1, 1, 2, 255, 255, 9};
  std::array<std::uint8_t, 4> coarse{};
  halve({fine.data(), DataType::uint8, {1, 1, 7}}, {coarse.data(), DataType::uint8, {1, 1, 4}});
  EXPECT_THAT(coarse, ElementsAre(0, 2, 255, 9));
}

TEST(Statistics, ALargeVolumeHasExactExtremesAndCloseQuantiles) {
  constexpr Shape shape{40, 512, 512};
  std::vector<float> slice(shape[1] * shape[2]);
  std::iota(slice.begin(), slice.end(), 0.0F);
  slice[1000] = std::nanf("");
  Statistics statistics(shape);
  for (Index index = 0; index < shape[0]; ++index) {
    slice[1001] = index == 7 ? -5 : 1001;
    statistics.add({Range{index, index + 1}, Range{0, 512}, Range{0, 512}}, {slice.data(), 1, 512, 512});
  }
  EXPECT_EQ(statistics.extremes().low, -5);
  EXPECT_EQ(statistics.extremes().high, 512 * 512 - 1);
  const ValueRange range = statistics.trimmed(0.002);
  EXPECT_NEAR(range.low, 0.002 * 512 * 512, 2);
  EXPECT_NEAR(range.high, 0.998 * 512 * 512, 2);
}

TEST(RoomFor, IsThatOfTheNearestFolder) {
  const TempFolder folder;
  const auto room = static_cast<double>(fs::space(folder.path()).available);
  EXPECT_NEAR(static_cast<double>(room_for(folder / "not/yet/rec.h5")), room, room / 10);
}

}  // namespace
}  // namespace raymill::test
