// What a scan is found to hold, and how the options change that.
#include <cmath>
#include <numbers>
#include <numeric>

#include "fixtures.hpp"

namespace raymill::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pointwise;

constexpr const char* data = "/exchange/data";
constexpr const char* white = "/exchange/data_white";
constexpr const char* dark = "/exchange/data_dark";
constexpr const char* theta = "/exchange/theta";
constexpr Shape shape{4, 3, 5};

class OpenScan : public testing::Test {
 protected:
  void write(const std::function<void(Hdf5File&)>& add) { add(Hdf5File(h5).array(data, {4, 3, 5}, values)); }
  void write_npy() { save_npy(npy, "<f4", "(4, 3, 5)", packed(values, DataType::float32)); }

  TempFolder folder;
  fs::path h5 = folder / "scan.h5";
  fs::path npy = folder / "scan.npy";
  fs::path other = folder / "other";
  Numbers values = pattern(shape);
  Numbers flats = pattern({2, 3, 5}, 2);
};

TEST(RealScan, Tooth) {
  REQUIRE_TEST_DATA(path, "parallel/tooth.h5");
  const Scan scan = open_scan({path});
  ASSERT_EQ(scan.projections->shape(), (Shape{181, 2, 640}));
  EXPECT_NEAR(scan.angles.at(180), 180.0 * 180 / 181, 1e-9);
  EXPECT_FALSE(scan.pixel_size);
  EXPECT_THAT(scan.warnings, IsEmpty());
  EXPECT_THAT(missing_from(scan), IsEmpty());

  const auto mean_of = [](const Source& frames, Index column) {
    const Numbers samples = read_box(frames, {Range{0, 10}, Range{0, 1}, Range{column, column + 1}});
    return std::reduce(samples.begin(), samples.end()) / 10;
  };
  double sum = 0;
  for (Index column = 0; column < 640; ++column) {
    const double flat = mean_of(*scan.flats, column);
    const double black = mean_of(*scan.darks, column);
    for (const double count : read_box(*scan.projections, {Range{0, 181}, Range{0, 1}, Range{column, column + 1}})) {
      sum -= std::log((count - black) / (flat - black));
    }
  }
  EXPECT_NEAR(sum / 181, 289.38, 0.005);
}

TEST(RealScan, StatedStepAndSamplePixel) {
  REQUIRE_TEST_DATA(path, "parallel/meta_mock.h5");
  const Scan scan = open_scan({path});
  ASSERT_EQ(scan.angles.size(), 11);
  EXPECT_NEAR(scan.angles.back(), 0.5625, 1e-9);
  EXPECT_NEAR(scan.pixel_size.value_or(0), 1.1806e-3, 1e-7);
  EXPECT_THAT(read_all(*scan.projections), testing::Each(0.5));
  EXPECT_THAT(fact(scan, "angles"), says("rotation_step"));
}

TEST_F(OpenScan, FactsSayWhereValuesCameFrom) {
  write([&](Hdf5File& file) { file.array(white, {2, 3, 5}, flats).numbers(theta, {0, 45, 90, 135}); });
  const Scan scan = open_scan({.input = h5, .pixel_size = 0.0012});
  EXPECT_THAT(fact(scan, "format"), says("DXchange"));
  EXPECT_THAT(fact(scan, "projections"), says("4 x 3 x 5 uint16, contiguous", data));
  EXPECT_THAT(fact(scan, "flats"), says("2 x 3 x 5", white));
  EXPECT_THAT(fact(scan, "darks"), says("none"));
  EXPECT_THAT(fact(scan, "angles"), says("4 from 0 to 135 degrees", theta));
  EXPECT_EQ(fact(scan, "pixel size"), "1.2 um (--pixel-size)");
  EXPECT_THAT(fact(scan, "values"), says("counts"));
  EXPECT_THAT(refusal({.input = h5, .pixel_size = 0}), says("--pixel-size"));
}

TEST_F(OpenScan, ThetaAndItsUnits) {
  constexpr double pi = std::numbers::pi;
  const Numbers radians{0, pi / 4, pi / 2, 3 * pi / 4};
  write([&](Hdf5File& file) { file.numbers(theta, radians).text(theta, "units", "Radians "); });
  EXPECT_THAT(open_scan({h5}).angles, Pointwise(DoubleNear(1e-12), Numbers{0, 45, 90, 135}));
  write([&](Hdf5File& file) { file.numbers(theta, radians).text(theta, "units", "deg"); });
  EXPECT_EQ(open_scan({h5}).angles, radians);
  write([&](Hdf5File& file) { file.numbers(theta, radians).text(theta, "units", "steps"); });
  EXPECT_THAT(refusal({h5}), says("steps", "--angles"));
  write([&](Hdf5File& file) { file.numbers(theta, radians); });
  EXPECT_THAT(refusal({h5}), says("look like radians", "--angles"));
  write([&](Hdf5File& file) { file.numbers(theta, {0, 0, 0, 0}); });
  EXPECT_THAT(refusal({h5}), says("all 4 angles are 0"));
  write([&](Hdf5File& file) { file.numbers(theta, {0, 60, 120}); });
  EXPECT_THAT(refusal({h5}), says("3 angles", "4 projections"));
  EXPECT_THAT(open_scan({h5, AngleSpan{0, 360}}).angles, ElementsAre(0, 90, 180, 270));
}

TEST_F(OpenScan, WithoutThetaHalfATurnIsAssumedWithAWarning) {
  write([](Hdf5File&) {});
  const Scan scan = open_scan({h5});
  EXPECT_THAT(scan.angles, ElementsAre(0, 60, 120, 180));
  EXPECT_THAT(scan.warnings, ElementsAre(says("assumed", "--angles")));
  EXPECT_THAT(missing_from(scan), ElementsAre(says("--flats")));
}

TEST_F(OpenScan, ConstantsStandForAbsentOrBlankFields) {
  for (const double level : {900.0, 0.0}) {
    write([&](Hdf5File& file) {
      file.array(white, {1, 3, 5}, Numbers(15)).numbers("/process/acquisition/flat_fields/flat_field_value", {level});
      file.numbers("/process/acquisition/dark_fields/dark_field_value", {7});
    });
    const Scan scan = open_scan({h5});
    EXPECT_FALSE(scan.flats);
    EXPECT_EQ(scan.flat_level, level > 0 ? std::optional(level) : std::nullopt);
    EXPECT_EQ(scan.dark_level, 7);
    EXPECT_EQ(missing_from(scan).empty(), level > 0);
  }
}

TEST_F(OpenScan, PixelSizeObeysItsUnit) {
  constexpr const char* size = "/measurement/instrument/detection_system/objective/resolution";
  write([&](Hdf5File& file) { file.numbers(size, {500}).text(size, "units", "nm"); });
  EXPECT_DOUBLE_EQ(open_scan({h5}).pixel_size.value_or(0), 5e-4);
  write([&](Hdf5File& file) { file.numbers(size, {2}).text(size, "units", "pixels"); });
  EXPECT_FALSE(open_scan({h5}).pixel_size);
  EXPECT_THAT(open_scan({h5}).warnings, testing::Contains(says("pixels", "--pixel-size")));
}

TEST_F(OpenScan, SinogramsBecomeProjections) {
  const Storage gzip{.chunk = {1, 4, 5}, .tune = [](hid_t properties) { H5Pset_deflate(properties, 1); }};
  Hdf5File(h5)
      .array(data, {3, 4, 5}, transposed(values, shape), gzip)
      .text(data, "axes", "y:theta:x")
      .array(white, {2, 3, 5}, flats)
      .array(dark, {3, 2, 5}, transposed(flats, {2, 3, 5}));
  const Scan scan = open_scan({h5});
  expect_holds(*scan.projections, shape, values);
  expect_holds(*scan.flats, {2, 3, 5}, flats);
  expect_holds(*scan.darks, {2, 3, 5}, flats);
  EXPECT_EQ(scan.projections->unit(), (Shape{4, 1, 5}));

  const Numbers tall = pattern({3, 1500, 2});  // More rows than one system call takes pieces.
  save_npy(npy, "|u1", "(3, 1500, 2)", packed(tall, DataType::uint8));
  expect_holds(*open_scan({.input = npy, .order = Order::sinograms}).projections, {1500, 3, 2},
               transposed(tall, {3, 1500, 2}));
}

TEST_F(OpenScan, OtherAxesAreRefusedUnlessAnOrderIsGiven) {
  for (const char* axes : {"theta:x:y", "z:y:x"}) {
    write([&](Hdf5File& file) { file.text(data, "axes", axes); });
    EXPECT_THAT(refusal({h5}), says(axes, "--order"));
    EXPECT_EQ(open_scan({.input = h5, .order = Order::projections}).projections->shape(), shape);
  }
}

TEST_F(OpenScan, CorrectedValuesTakeNoFlats) {
  write([&](Hdf5File& file) { file.array(white, {2, 3, 5}, flats); });
  const Scan scan = open_scan({.input = h5, .values = Values::transmission});
  EXPECT_FALSE(scan.flats);
  EXPECT_THAT(fact(scan, "flats"), says("ignored"));
  EXPECT_THAT(refusal({.input = h5, .flats = h5, .values = Values::line_integrals}), says("flats", "line-integrals"));
}

TEST_F(OpenScan, FieldsFromOtherFiles) {
  write_npy();
  save_npy(other, "<f8", "(3, 5)", packed(pattern({1, 3, 5}), DataType::float64));
  Hdf5File(h5).array(data, {2, 3, 5}, flats);
  const Scan scan = open_scan({.input = npy, .angles = AngleSpan{}, .flats = h5, .darks = other});
  expect_holds(*scan.flats, {2, 3, 5}, flats);
  expect_holds(*scan.darks, {1, 3, 5}, pattern({1, 3, 5}));
  EXPECT_EQ(scan.values, Values::counts);
  EXPECT_THAT(scan.files, testing::UnorderedElementsAre(npy, h5, other));

  save_npy(other, "<f4", "(2, 5, 3)", packed(flats, DataType::float32));
  EXPECT_THAT(refusal({.input = npy, .flats = other}), says("flats", "5 rows of 3", "3 rows of 5"));
  EXPECT_THAT(refusal({.input = npy, .flats = npy}), says("projections themselves"));
}

TEST_F(OpenScan, AnotherScansProjectionsAreNotTakenAsDarks) {
  write_npy();
  write([&](Hdf5File& file) { file.array(white, {2, 3, 5}, flats); });
  EXPECT_EQ(read_all(*open_scan({.input = npy, .flats = h5}).flats), flats);
  EXPECT_THAT(refusal({.input = npy, .darks = h5}), says(dark));
}

TEST_F(OpenScan, NpyOfEveryVersionAndByteOrder) {
  for (const int version : {1, 2, 3}) {
    save_npy(npy, "<f2", "(4, 3, 5)", packed(values, DataType::float16), version);
    expect_holds(*open_scan({npy}).projections, shape, values);
  }
  const std::string little = packed(values, DataType::int16);
  save_npy(npy, ">i2", "(4L, 3L, 5L)", '\0' + little.substr(0, little.size() - 1));
  expect_holds(*open_scan({npy}).projections, shape, values);
  EXPECT_THAT(missing_from(open_scan({npy})), ElementsAre(says("--angles"), says("--values")));
}

TEST_F(OpenScan, ATwoDimensionalArrayIsOneSinogram) {
  save_npy(npy, "<u2", "(12, 5)", packed(values, DataType::uint16));
  save_npy(other, "<u2", "(6, 5)", packed(flats, DataType::uint16));
  const Scan scan = open_scan({.input = npy, .flats = other});
  expect_holds(*scan.projections, {12, 1, 5}, values);
  expect_holds(*scan.flats, {6, 1, 5}, flats);
}

TEST_F(OpenScan, UnusableNpyIsRefusedByName) {
  const std::string bytes = packed(values, DataType::float32);
  const auto refused = [&](const char* descr, const char* lengths, bool fortran = false) {
    save_npy(npy, descr, lengths, bytes, 1, fortran);
    return refusal({npy});
  };
  EXPECT_THAT(refused("<f4", "(4, 3, 5)", true), says("Fortran"));
  EXPECT_THAT(refused("<c8", "(2, 3, 5)"), says("<c8"));
  EXPECT_THAT(refused("<f4", "(60,)"), says("1-D"));
  EXPECT_THAT(refused("<f4", "(2, 2, 3, 5)"), says("4 dimensions"));
  EXPECT_THAT(refused("<f4", "(0, 3, 5)"), says("empty"));
  EXPECT_THAT(refused("<f4", "(4, x, 5)"), says("damaged"));
  EXPECT_THAT(refused("<f4", "(4294967296, 4294967296, 5)"), says("impossible"));
  EXPECT_THAT(refused("<f4", "(5, 3, 5)"), says("cut off", "has 313 bytes", "needs 373"));
}

TEST_F(OpenScan, WhatIsNoScan) {
  EXPECT_THAT(refusal({h5}), says(h5.string(), "No such file"));
  EXPECT_THAT(refusal({folder.path()}), says("folder"));
  save(h5, "");
  EXPECT_THAT(refusal({h5}), says("empty"));
  save(h5, "some words");
  EXPECT_THAT(refusal({h5}), says("unknown format"));
}

TEST_F(OpenScan, ArraysInMemory) {
  const ConstArray frames{values.data(), DataType::float64, shape};
  const Scan scan = open_scan({frames, {flats.data(), DataType::float64, {2, 3, 5}}}, {.angles = Numbers{0, 1, 2, 3}});
  expect_holds(*scan.projections, shape, values);
  EXPECT_THAT(missing_from(scan), IsEmpty());
  EXPECT_FALSE(open_scan({frames}, {}).values);

  ConstArray on_gpu = frames;
  on_gpu.gpu = 1;
  const auto resident = open_scan({on_gpu}, {.order = Order::sinograms}).projections->resident();
  EXPECT_EQ(resident.value_or(ConstArray{}).gpu, 1);
  EXPECT_EQ(resident.value_or(ConstArray{}).strides, (Shape{5, 15, 1}));

  const auto refused = [](const ScanArrays& arrays) { return refusal([&] { open_scan(arrays, {}); }); };
  EXPECT_THAT(refused({{nullptr, DataType::uint8, shape}}), says("null"));
  EXPECT_THAT(refused({{values.data(), DataType::uint8, shape, {30, 10, 2}}}), says("contiguous"));
  EXPECT_THAT(refused({frames, {}, {flats.data(), DataType::float64, {2, 3, 4}}}), says("darks", "4 columns"));
}

}  // namespace
}  // namespace raymill::test
