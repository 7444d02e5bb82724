// Files that other programs and instruments wrote.
#include <cmath>
#include <numeric>
#include <sstream>

#include "fixtures.hpp"

namespace raymill::test {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;

double sum_of(const Numbers& values) { return std::accumulate(values.begin(), values.end(), 0.0); }
double mean_of(const Numbers& values) { return sum_of(values) / static_cast<double>(values.size()); }

Numbers read_frames(const Source& source, const Range& frames) {
  return read_box(source, {frames, Range{0, source.shape()[1]}, Range{0, source.shape()[2]}});
}

Numbers mean_frame(const Source& source) {
  const Numbers all = read_all(source);
  Numbers mean(all.size() / source.shape()[0]);
  for (std::size_t at = 0; at < all.size(); ++at) mean[at % mean.size()] += all[at] / double(source.shape()[0]);
  return mean;
}

Numbers transmission(const Scan& scan) {
  const Numbers flat = mean_frame(*scan.flats);
  const Numbers dark = mean_frame(*scan.darks);
  Numbers values = read_all(*scan.projections);
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = (values[at] - dark[at % dark.size()]) / (flat[at % flat.size()] - dark[at % dark.size()]);
  }
  return values;
}

/// Of the line integrals along a row, averaged over the views.
double row_sum(const Scan& scan, Index row) {
  const Shape shape = scan.projections->shape();
  double sum = 0;
  for (const double value :
       cropped(transmission(scan), shape, {Range{0, shape[0]}, Range{row, row + 1}, Range{0, shape[2]}})) {
    sum -= std::log(value);
  }
  return sum / static_cast<double>(shape[0]);
}

TEST(Samples, EsrfFolder) {
  REQUIRE_TEST_DATA(path, "parallel/tooth_pyhst");
  const Scan scan = open_scan({path});
  ASSERT_EQ(scan.projections->shape(), (Shape{181, 2, 640}));
  EXPECT_NEAR(row_sum(scan, 0), 289.38, 0.005);
  EXPECT_NEAR(row_sum(scan, 1), 288.77, 0.005);
  ASSERT_EQ(scan.flat_series.size(), 2);
  EXPECT_EQ(scan.flat_series[1].view, 181);
  EXPECT_THAT(fact(scan, "darks"), says("big-endian"));
}

TEST(Samples, BigEndianSinogram) {
  REQUIRE_TEST_DATA(path, "parallel/sinogram_360_neutron_image.tif");
  const Scan scan = open_scan({path});
  ASSERT_EQ(scan.projections->shape(), (Shape{459, 1, 503}));
  const auto columns = [&](Index begin, Index end) {
    return read_box(*scan.projections, {Range{0, 459}, Range{0, 1}, Range{begin, end}});
  };
  EXPECT_NEAR(mean_of(columns(0, 30)), 46904.15, 0.005);
  EXPECT_EQ(std::ranges::count(columns(314, 315), 0.0), 99);
  EXPECT_EQ(std::ranges::count(columns(346, 347), 0.0), 115);
}

TEST(Samples, TiffFolderWithFieldsAboveIt) {
  REQUIRE_TEST_DATA(path, "parallel/savu_tiff");
  const Scan scan = open_scan({path});
  ASSERT_EQ(scan.projections->shape(), (Shape{91, 135, 160}));
  EXPECT_NEAR(row_sum(scan, 67), 86.43, 0.005);
  EXPECT_NEAR(row_sum(scan, 80), 138.78, 0.005);
  EXPECT_THAT(refusal({path, path / "angles.txt"}), says("111 angles", "91 projections"));
}

TEST(Samples, NexusWithoutADefinition) {
  REQUIRE_TEST_DATA(path, "parallel/k11_diad/k11-18014.nxs");
  EXPECT_THAT(refusal({path}), says("--h5-data", "/entry/imaging/data"));
  const Scan scan = open_scan({.input = path,
                               .data_sets = {.projections = "/entry/imaging/data",
                                             .angles = "/entry/imaging/gts_theta_value",
                                             .keys = "entry/instrument/imaging/image_key"}});
  ASSERT_EQ(scan.projections->shape(), (Shape{3001, 22, 26}));
  EXPECT_EQ(sum_of(read_all(*scan.projections)), 65768562345);
  EXPECT_NEAR(mean_of(transmission(scan)), 0.84510, 5e-6);
  EXPECT_NEAR(scan.angles.front(), 89.9951, 5e-5);
  EXPECT_NEAR(scan.angles.back(), 269.9946, 5e-5);
  ASSERT_EQ(scan.flat_series.size(), 2);
  EXPECT_NEAR(mean_of(read_frames(*scan.flats, scan.flat_series[0].frames)), 44974.6, 0.05);
  EXPECT_NEAR(mean_of(read_frames(*scan.flats, scan.flat_series[1].frames)), 45659.9, 0.05);
  EXPECT_EQ(scan.flat_series[1].view, 3000.5);
  EXPECT_EQ(scan.darks->shape()[0], 100);
}

TEST(Samples, NxtomoWhoseFramesAreMissing) {
  REQUIRE_TEST_DATA(path, "parallel/24888.nxs");
  EXPECT_THAT(refusal({path}), says("pco1-24888.hdf", "missing"));

  const TempFolder folder;
  fs::copy(path, folder.path());
  Hdf5File(folder / "pco1-24888.hdf").array("/entry/instrument/detector/data", {111, 2, 3}, pattern({111, 2, 3}));
  const Scan scan = open_scan({folder / "24888.nxs"});
  ASSERT_EQ(scan.angles.size(), 91);
  EXPECT_NEAR(scan.angles.front(), -89.1, 1e-3);
  EXPECT_NEAR(scan.angles.back(), 90.9, 1e-3);
  EXPECT_EQ(scan.flats->shape()[0], 10);
  EXPECT_FALSE(scan.pixel_size || scan.distance || scan.energy);
  EXPECT_THAT(scan.warnings, IsEmpty());
}

TEST(Samples, Edf) {
  REQUIRE_TEST_DATA(path, "parallel/edf/face.edf");
  const Scan scan = open_scan({path});
  ASSERT_EQ(scan.projections->shape(), (Shape{456, 1, 123}));
  const Numbers values = read_all(*scan.projections);
  EXPECT_NEAR(sum_of(values), 10034, 0.5);
  EXPECT_EQ(std::ranges::max_element(values) - values.begin(), 20 * 123 + 69);
  EXPECT_THAT(refusal({path.parent_path() / "F2K_Seb_Lyso0675_header_only.edf"}),
              says("cut off", "10000 bytes", std::to_string(3072 + 2 * 2048 * 2048)));
}

TEST(Samples, MetaImage) {
  REQUIRE_TEST_DATA(path, "cone/metaimage/HeadMRVolume.mhd");
  const Scan scan = open_scan({path});
  ASSERT_EQ(scan.projections->shape(), (Shape{42, 62, 48}));
  EXPECT_EQ(sum_of(read_all(*scan.projections)), 3058332);
  EXPECT_THAT(read_box(*scan.projections, {Range{21, 22}, Range{31, 32}, Range{24, 25}}), ElementsAre(79));
  EXPECT_EQ(scan.pixel_size, 4);
  EXPECT_EQ(scan.flat_level, 255);
  EXPECT_THAT(missing_from(scan), ElementsAre(says("--angles", "--geometry")));

  const fs::path oblique = path.parent_path() / "ora_header_only.mhd";
  const Grid grid = read_grid(oblique);
  EXPECT_THAT(grid.size, ElementsAre(1440, 1440, 1));
  EXPECT_EQ(grid.origin.y, -276.247);
  EXPECT_DOUBLE_EQ(grid.steps[0].z, 0.3 * 0.995545);
  EXPECT_THAT(refusal({oblique}), says("absent.raw"));
}

struct Scanner {
  const char* file;
  Shape shape;
  double source, detector, pitch, first_angle, step, open_beam;
  const char* fact;
  const char* says;
};

TEST(Samples, ScannersWithoutTheirProjections) {
  REQUIRE_TEST_DATA(folder, "cone/vendor");
  for (const Scanner& expected : std::initializer_list<Scanner>{
           {"nikon.xtekct",
            {3142, 2000, 2000},
            76.719252,
            1127.464,
            0.2,
            -5.8475,
            -0.1145767,
            60000,
            "rotation",
            "cw (as CIL"},
           {"skyscan1272_rec.log", {319, 1092, 1632}, 67.11594, 174.07267, 0.0222, 0, 0.6, 57000, "center row", "580"},
           {"skyscan2214.log", {1104, 972, 1536}, 27.251, 313.563, 0.1496, 0, -0.2, 58000, "center row", "501"},
           {"phoenix.pca", {1800, 2024, 2024}, 163.1925, 802.775348, 0.2, 0, 0.2, 5909, "beam column", "-1.231"}}) {
    SCOPED_TRACE(expected.file);
    const Scan scan = open_scan({folder / expected.file});
    ASSERT_EQ(scan.projections->shape(), expected.shape);
    const ConeView& view = scan.cone.value().views.at(1);
    EXPECT_NEAR(length(view.source), expected.source, 1e-6);
    EXPECT_NEAR(dot(view.source - view.first_pixel, normalised(view.source)), expected.detector, 1e-6);
    EXPECT_NEAR(length(view.column_step), expected.pitch, 2e-6);
    EXPECT_NEAR(length(view.row_step), expected.pitch, 2e-6);
    EXPECT_NEAR(scan.angles[0], expected.first_angle, 1e-6);
    EXPECT_NEAR(scan.angles[1] - scan.angles[0], expected.step, 1e-7);
    EXPECT_EQ(scan.flat_level, expected.open_beam);
    EXPECT_THAT(fact(scan, expected.fact), says(expected.says));
    EXPECT_THAT(missing_from(scan), ElementsAre(says("projections", "missing")));
    EXPECT_THAT(refusal([&] { read_box(*scan.projections, whole({1, 1, 1})); }), says("missing"));
  }
}

/// The twelve numbers of each `Matrix`, found without an XML parser.
std::vector<Numbers> matrices_in(const std::string& xml) {
  std::vector<Numbers> matrices;
  for (std::size_t at = 0; (at = xml.find("<Matrix>", at)) != std::string::npos;) {
    std::istringstream text(xml.substr(at += 8, 400));
    for (double& number : matrices.emplace_back(12)) text >> number;
  }
  return matrices;
}

TEST(Samples, RtkMatricesTakeEveryRayToItsPixel) {
  REQUIRE_TEST_DATA(folder, "cone");
  for (const char* name : {"geometry/varian_obi.xml", "geometry/elekta_first6.xml", "geometry/ora_yawtilt.xml",
                           "rtkfdk/tilted.xml", "rtkfdk/parallel.xml"}) {
    SCOPED_TRACE(name);
    const std::vector<Numbers> matrices = matrices_in(load(folder / name));
    const Numbers zeros(matrices.size() * 12);
    const Scan scan =
        open_scan({{zeros.data(), DataType::float64, {std::ssize(matrices), 3, 4}}},
                  {.geometry = folder / name, .image = {.origin = {{-70, 40, 0}}, .spacing = {{9, 7, 1}}}});
    EXPECT_EQ(scan.cone.value().parallel, std::string_view(name).ends_with("parallel.xml"));
    for (std::size_t index = 0; index < matrices.size(); ++index) {
      const ConeView& view = scan.cone->views.at(index);
      const Vector3 pixel = view.pixel(3, 2);
      const Vector3 point = pixel + 0.3 * (scan.cone->parallel ? view.source : view.source - pixel);
      const auto row = [&](int first) {
        const double* numbers = &matrices[index][first];
        return dot({numbers[0], numbers[1], numbers[2]}, point) + numbers[3];
      };
      EXPECT_NEAR(row(0) / row(8), -70 + 3 * 9, 1e-8);
      EXPECT_NEAR(row(4) / row(8), 40 + 2 * 7, 1e-8);
    }
  }
}

TEST(Samples, RtkStacks) {
  REQUIRE_TEST_DATA(folder, "cone/rtkfdk");
  const Scan floats = open_scan({.input = folder / "tilted_proj.mha", .geometry = folder / "tilted.xml"});
  const Scan counts = open_scan({.input = folder / "counts_proj.mha", .geometry = folder / "tilted.xml"});
  EXPECT_EQ(floats.values, Values::line_integrals);
  EXPECT_EQ(counts.flat_level, 65535);
  EXPECT_THAT(counts.warnings, Contains(says("65535", "--flat-level")));
  Numbers expected = read_all(*floats.projections);
  for (double& value : expected) value = 100 + 49900 * std::exp(-0.02 * value);
  EXPECT_THAT(read_all(*counts.projections), testing::Pointwise(DoubleNear(0.51), expected));
  EXPECT_THAT(refusal({.input = folder / "short_proj.mha", .geometry = folder / "tilted.xml"}),
              says("60 views", "55 projections"));
}

}  // namespace
}  // namespace raymill::test
