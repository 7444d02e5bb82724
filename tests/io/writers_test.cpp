// What is written, as libtiff, HDF5 and libpng read it.
#include <png.h>
#include <tiffio.h>

#include "fixtures.hpp"
#include "io/dxchange_writer.hpp"
#include "io/png.hpp"
#include "io/volume.hpp"
#include "io/write/tiff_header.hpp"
#include "raymill/whole_file.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;
using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

constexpr Shape shape{3, 5, 7};

template <class T>
T tag_of(const Tiff& tiff, std::uint32_t tag) {
  T value{};
  EXPECT_EQ(TIFFGetField(tiff.get(), tag, &value), 1) << tag;
  return value;
}

Numbers read_hdf5(const fs::path& path, const char* name, const char* attribute = nullptr) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t set = H5Dopen2(file, name, H5P_DEFAULT);
  const hid_t held = attribute == nullptr ? H5I_INVALID_HID : H5Aopen(set, attribute, H5P_DEFAULT);
  Numbers values(H5Sget_simple_extent_npoints(held < 0 ? H5Dget_space(set) : H5Aget_space(held)));
  if (held < 0) {
    EXPECT_GE(H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0);
  } else {
    EXPECT_GE(H5Aread(held, H5T_NATIVE_DOUBLE, values.data()), 0);
    H5Aclose(held);
  }
  H5Dclose(set);
  H5Fclose(file);
  return values;
}

class EveryVolumeType : public testing::TestWithParam<DataType> {
 protected:
  fs::path write(const char* name) {
    const VolumeInfo info{shape,
                          GetParam(),
                          99,
                          std::array{0.004, 0.002, 0.00125},
                          std::nullopt,
                          "1/mm",
                          ValueRange{-1, 2.5},
                          R"({"input": "caf\u00e9 \"1\".h5"})"};
    const auto sink = create_volume(folder / name, info, false);
    fill(*sink, values, {2, 2, 4});
    sink->finish();
    return folder / name;
  }

  TempFolder folder;
  Numbers values = pattern(shape);
};

TEST_P(EveryVolumeType, TiffSlices) {
  const fs::path path = write("deep/down/rec.v2/");
  ASSERT_THAT(names_in(path), ElementsAre("slice_00099.tif", "slice_00100.tif", "slice_00101.tif"));
  std::string pixels;
  for (const std::string& name : names_in(path)) {
    const Tiff tiff(TIFFOpen((path / name).c_str(), "r"), TIFFClose);
    ASSERT_TRUE(tiff);
    EXPECT_EQ(tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH), 7);
    EXPECT_EQ(tag_of<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT),
              is_integer(GetParam()) ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
    EXPECT_EQ(tag_of<std::uint16_t>(tiff, TIFFTAG_RESOLUTIONUNIT), RESUNIT_CENTIMETER);
    EXPECT_FLOAT_EQ(tag_of<float>(tiff, TIFFTAG_XRESOLUTION), 8000);
    EXPECT_FLOAT_EQ(tag_of<float>(tiff, TIFFTAG_YRESOLUTION), 5000);
    EXPECT_THAT(tag_of<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION),
                says("1/mm", "[-1.0,2.5]", R"(caf\u00e9 \"1\".h5)"));
    std::string strip(TIFFStripSize(tiff.get()), '\0');
    EXPECT_EQ(TIFFReadEncodedStrip(tiff.get(), 0, strip.data(), -1), std::ssize(strip));
    pixels += strip;
  }
  EXPECT_EQ(pixels, packed(values, GetParam()));
}

TEST_P(EveryVolumeType, Hdf5) {
  const fs::path path = write("rec.HDF5");
  EXPECT_THAT(names_in(folder.path()), ElementsAre("rec.HDF5"));
  EXPECT_EQ(read_hdf5(path, "/exchange/data"), values);
  EXPECT_THAT(read_hdf5(path, "/exchange/data", "voxel_size_mm"), ElementsAre(0.004, 0.002, 0.00125));
  EXPECT_THAT(read_hdf5(path, "/exchange/data", "range"), ElementsAre(-1, 2.5));
}

TEST_P(EveryVolumeType, Npy) {
  const fs::path path = write("rec.npy");
  EXPECT_THAT(names_in(folder.path()), ElementsAre("rec.npy", "rec.npy.json"));
  EXPECT_THAT(load(path), testing::EndsWith(" \n" + packed(values, GetParam())));
  EXPECT_EQ(open_scan({path}).projections->type(), GetParam());
  expect_holds(*open_scan({path}).projections, shape, values);
  EXPECT_THAT(load(folder / "rec.npy.json"), says(R"("voxel_size_mm":[0.004,0.002,0.00125])"));
}

INSTANTIATE_TEST_SUITE_P(, EveryVolumeType,
                         testing::Values(DataType::float32, DataType::float16, DataType::uint16, DataType::uint8),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST(TiffHeader, IsBigTiffBeyondFourGigabytes) {
  const TempFolder folder;
  for (const Index rows : {32767, 32768}) {
    const std::string header = tiff_header({rows, 32768, DataType::float32, std::array{0.001, 0.001}, "{}"});
    EXPECT_TRUE(is_our_tiff(header));
    save(folder / "big.tif", header);
    fs::resize_file(folder / "big.tif", header.size() + rows * 32768 * 4);
    const Tiff tiff(TIFFOpen((folder / "big.tif").c_str(), "rcm"), TIFFClose);
    ASSERT_TRUE(tiff);
    EXPECT_EQ(TIFFIsBigTIFF(tiff.get()) != 0, rows == 32768);
    EXPECT_EQ(TIFFGetStrileOffset(tiff.get(), 0), header.size());
    EXPECT_EQ(TIFFGetStrileByteCount(tiff.get(), 0), rows * 32768 * 4);
    EXPECT_FLOAT_EQ(tag_of<float>(tiff, TIFFTAG_XRESOLUTION), 10000);
    EXPECT_STREQ(tag_of<const char*>(tiff, TIFFTAG_SOFTWARE), "raymill volume");
  }
}

TEST(DxchangeWriter, WritesAScanThatOpens) {
  for (const bool gzip : {false, true}) {
    const TempFolder folder;
    const ScanLayout layout{shape, DataType::uint16, 2, 0, {0, 60, 120}, 0.0015, gzip, "{}"};
    create_dxchange(folder / "abandoned.h5", layout, false);
    const auto sinks = create_dxchange(folder / "scan.h5", layout, false);
    fill(sinks->projections(), pattern(shape), sinks->projections().unit());
    fill(sinks->flats(), pattern({2, 5, 7}, 2), {2, 5, 7});
    sinks->finish();

    EXPECT_THAT(names_in(folder.path()), ElementsAre("scan.h5"));
    EXPECT_EQ(read_hdf5(folder / "scan.h5", "/exchange/data"), pattern(shape));
    EXPECT_EQ(read_hdf5(folder / "scan.h5", "/exchange/data_white"), pattern({2, 5, 7}, 2));
    const Scan scan = open_scan({folder / "scan.h5"});
    EXPECT_THAT(fact(scan, "projections"), says(gzip ? "gzip" : "contiguous"));
    EXPECT_EQ(scan.angles, layout.angles);
    EXPECT_DOUBLE_EQ(scan.pixel_size.value_or(0), 0.0015);
    EXPECT_FALSE(scan.darks);
  }
}

TEST(Png, HoldsTheGreyValues) {
  const TempFolder folder;
  const fs::path path = folder / "slice.png";
  const std::array<std::uint8_t, 8> grey{0, 1, 2, 9, 253, 254, 255, 9};
  const View3<const std::uint8_t> view{grey.data(), 1, 2, 3, 8, 4};
  write_whole_file(path, png_of(view), false);
  png_image image{.version = PNG_IMAGE_VERSION};
  ASSERT_NE(png_image_begin_read_from_file(&image, path.c_str()), 0);
  std::vector<std::uint8_t> pixels(PNG_IMAGE_SIZE(image));
  ASSERT_NE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr), 0);
  EXPECT_THAT(pixels, ElementsAre(0, 1, 2, 253, 254, 255));
  EXPECT_THAT(refusal([&] { write_whole_file(path, png_of(view), false); }), says("--overwrite"));
}

}  // namespace
}  // namespace raymill::test
