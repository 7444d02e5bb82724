// Frames in many files and in part, and what programs that name every file can ask for.
#include <fmt/core.h>
#include <sys/resource.h>
#include <tiffio.h>
#include <zlib.h>

#include "core/memory_io.hpp"
#include "fixtures.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct TiffStyle {
  const char* mode = "w";
  int compression = COMPRESSION_NONE;
  int predictor = PREDICTOR_NONE;
  int strip_rows = 5;
  int tile = 0;
};

void save_page(TIFF* tiff, const Shape& shape, const Numbers& values, Index frame, const TiffStyle& style) {
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, int(shape[1]));
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, int(shape[2]));
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 16);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, style.compression);
  TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 50.0);
  TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 40.0);
  TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
  if (style.predictor != PREDICTOR_NONE) TIFFSetField(tiff, TIFFTAG_PREDICTOR, style.predictor);
  const bool is_tiled = style.tile > 0;
  TIFFSetField(tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, is_tiled ? style.tile : style.strip_rows);
  if (is_tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, style.tile);
  const Shape block{1, is_tiled ? style.tile : style.strip_rows, is_tiled ? style.tile : shape[2]};
  int number = 0;
  for (const Box& box : tiles_of({Range{frame, frame + 1}, Range{0, shape[1]}, Range{0, shape[2]}}, block)) {
    const std::string part = packed(cropped(values, shape, box), DataType::uint16);
    std::string bytes(2 * count_of(is_tiled ? block : shape_of(box)), '\0');
    copy_array({part.data(), DataType::uint16, shape_of(box)},
               {bytes.data(), DataType::uint16, shape_of(box), dense_strides(block)});
    ASSERT_GT((is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, number++, bytes.data(), bytes.size()), 0);
  }
  TIFFWriteDirectory(tiff);
}

void save_tiff(const fs::path& path, const Shape& shape, const Numbers& values, const TiffStyle& style = {}) {
  TIFF* tiff = TIFFOpen(path.c_str(), style.mode);
  for (Index frame = 0; frame < shape[0]; ++frame) save_page(tiff, shape, values, frame, style);
  TIFFClose(tiff);
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string result(size, '\0');
  compress2(reinterpret_cast<Bytef*>(result.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
            1);
  return result.substr(0, size);
}

class Frames : public testing::Test {
 protected:
  /// Some frames of `values` as a TIFF stack.
  fs::path part(const char* name, const Range& frames) {
    const Box box{frames, Range{0, shape[1]}, Range{0, shape[2]}};
    save_tiff(folder / name, shape_of(box), cropped(values, shape, box));
    return folder / name;
  }

  static constexpr Shape shape{6, 37, 41};
  TempFolder folder;
  Numbers values = pattern(shape);
};

TEST_F(Frames, TiffInEveryStyle) {
  for (const char* mode : {"wl", "wb", "w8"}) {
    for (const auto& [compression, predictor] : {std::pair(COMPRESSION_NONE, 1),
                                                 {COMPRESSION_LZW, 2},
                                                 {COMPRESSION_ADOBE_DEFLATE, 2},
                                                 {COMPRESSION_PACKBITS, 1}}) {
      for (const int tile : {0, 16}) {
        SCOPED_TRACE(fmt::format("{} {} {}", mode, compression, tile));
        save_tiff(folder / "a", shape, values, {mode, compression, predictor, 5, tile});
        const Scan scan = open_scan({folder / "a"});
        expect_holds(*scan.projections, shape, values);
        const Shape strip = compression == COMPRESSION_NONE ? Shape{1, 1, 1} : Shape{1, 5, 41};
        EXPECT_EQ(scan.projections->unit(), (tile > 0 ? Shape{1, 16, 16} : strip));
      }
    }
  }
}

TEST_F(Frames, AZlibStreamIsReadInAnyOrderAndChecked) {
  constexpr Shape large{7, 150, 400};  // Two frames between marks.
  const Numbers numbers = pattern(large);
  const std::string stream = deflated(packed(numbers, DataType::float64));
  const auto open = [&](const char* size, const std::string& bytes) {
    save(folder / "a.mha", fmt::format("NDims = 3\nDimSize = {}\nElementType = MET_DOUBLE\nCompressedData = True\n"
                                       "ElementDataFile = LOCAL\n",
                                       size) +
                               bytes);
    return open_scan({folder / "a.mha"}).projections;
  };
  const auto source = open("400 150 7", stream);
  EXPECT_EQ(source->unit(), (Shape{2, 150, 400}));
  const Box late{Range{5, 7}, Range{3, 9}, Range{1, 8}};
  EXPECT_EQ(read_box(*source, late), cropped(numbers, large, late));
  expect_holds(*open("400 150 7", stream), large, numbers);

  const auto refused = [&](const char* size, const std::string& bytes) {
    return refusal([&] { read_all(*open(size, bytes)); });
  };
  EXPECT_THAT(refused("400 150 7", stream.substr(0, stream.size() / 2)), says("cut off"));
  EXPECT_THAT(refused("400 150 7", stream.substr(0, stream.size() - 4) + "1234"), says("damaged"));
  EXPECT_THAT(refused("400 150 8", stream), says("end before"));
  EXPECT_THAT(refused("400 150 6", stream), says("more"));
  EXPECT_THAT(refusal([&] { open("40000 15000 7", stream); }), says("cannot hold"));
}

TEST_F(Frames, MoreFilesThanDescriptors) {
  constexpr Shape many{300, 1, 2};
  const Numbers numbers = pattern(many);
  for (Index frame = 0; frame < many[0]; ++frame) {
    save_tiff(folder / fmt::format("p{}.tif", frame), {1, 1, 2}, {numbers[2 * frame], numbers[2 * frame + 1]});
  }
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few{64, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  EXPECT_NO_THROW(expect_holds(*open_scan({folder.path()}).projections, many, numbers));
  setrlimit(RLIMIT_NOFILE, &usual);
}

TEST_F(Frames, ListsKeepTheirOrder) {
  const Scan scan = open_scan({.lists = {.frames = {part("z", {0, 1}), part("b", {1, 5}), part("a", {5, 6})},
                                         .flats = {{{folder / "b"}, -0.5}, {{folder / "a", folder / "z"}, 6}},
                                         .darks = {folder / "z"}}});
  expect_holds(*scan.projections, shape, values);
  ASSERT_EQ(scan.flat_series.size(), 2);
  EXPECT_EQ(scan.flat_series[1].frames, (Range{4, 6}));
  EXPECT_EQ(scan.darks->shape(), (Shape{1, 37, 41}));
  EXPECT_EQ(scan.files.size(), 3);
  EXPECT_EQ(open_scan({.lists = {.frames = {folder / "z"}}}).projections->shape(), (Shape{1, 37, 41}));
}

TEST_F(Frames, SelectionMovesEverythingThatGoesWithAView) {
  ScanOptions options{.input = part("all", {0, 6}),
                      .pixel_size = 1,
                      .circle = {100, 150},
                      .lists = {.flats = {{{part("f", {0, 2})}, -0.5}, {{folder / "f"}, 2.5}, {{folder / "f"}, 5.5}}}};
  const Scan whole = open_scan(options);
  options.selection = {.projections = Range{1, 5}, .excluded = {{2, 3}}, .excluded_flats = {{0, 1}}};
  const Scan scan = open_scan(options);
  EXPECT_THAT(scan.view_numbers, ElementsAre(1, 3, 4));
  EXPECT_THAT(scan.angles, ElementsAre(60, 180, 240));
  EXPECT_EQ(scan.cone.value().views.at(2).source.x, whole.cone.value().views.at(4).source.x);
  Numbers kept = values;
  for (const Index frame : {5, 2, 0}) kept.erase(kept.begin() + frame * 37 * 41, kept.begin() + (frame + 1) * 37 * 41);
  expect_holds(*scan.projections, {3, 37, 41}, kept);
  const auto series = [](const Range& frames, double view) { return testing::FieldsAre(frames, view); };
  EXPECT_THAT(scan.flat_series, ElementsAre(series({0, 1}, -1.5), series({1, 3}, 0.75), series({3, 5}, 3.5)));

  options.selection = {.excluded_flats = {{0, 4}}};
  EXPECT_THAT(open_scan(options).flat_series, IsEmpty());
  options.selection = {.excluded = {{6, 7}}};
  EXPECT_THAT(refusal(options), says("--exclude", "number 6", "0 to 5"));
  options.selection = {.excluded = {{0, 6}}};
  EXPECT_THAT(refusal(options), says("no views"));
  options.selection = {.excluded_darks = {{0, 1}}};
  EXPECT_THAT(refusal(options), says("no darks"));
}

TEST_F(Frames, AWrapperSeesTheGridAndChangesTheViews) {
  save(folder / "g.xml",
       "<RTKThreeDCircularGeometry version='3'><Projection><Matrix>1 0 0 0 0 1 0 0 0 0 0 1</Matrix></Projection>"
       "</RTKThreeDCircularGeometry>");
  ScanOptions options{.geometry = folder / "g.xml", .lists = {.frames = {part("one", {0, 1})}}};
  EXPECT_THAT(missing_from(open_scan(options)), ElementsAre(says("--pixel-size")));
  options.pixel_size = 2;
  EXPECT_EQ(open_scan(options).cone.value().views.at(0).first_pixel.x, -40);

  options.pixel_size.reset();
  options.image.as_rtk = true;
  const Scan scan = open_scan(options, [&](ImageStack& stack) {
    EXPECT_THAT(stack.grid.size, ElementsAre(41, 37, 1));
    stack.source = std::make_shared<ArraySource>(ConstArray{values.data(), DataType::float64, {1, 2, 3}});
    stack.grid.origin = stack.grid.voxel(10, 20, 0);
  });
  EXPECT_EQ(scan.projections->shape(), (Shape{1, 2, 3}));
  EXPECT_DOUBLE_EQ(scan.cone.value().views.at(0).first_pixel.x, 2);
  EXPECT_DOUBLE_EQ(scan.cone.value().views.at(0).first_pixel.y, 5);
  EXPECT_EQ(scan.flat_level, 65535);
}

}  // namespace
}  // namespace raymill::test
