#include "raymill/options.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <limits>
#include <random>

#include "raymill/error.hpp"
#include "support/files.hpp"

namespace raymill {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

ReconJob with(std::string_view name, std::string_view text) {
  ReconJob job;
  find_option(options_of(job), name).parse(text);
  return job;
}

/// The message of the `InputError` that `action` throws.
std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Options, Sizes) {
  EXPECT_EQ(with("memory", "8G").run.memory, 8'000'000'000);
  EXPECT_EQ(with("memory", "8 GB").run.memory, 8'000'000'000);
  EXPECT_EQ(with("memory", "1.5g").run.memory, 1'500'000'000);
  EXPECT_EQ(with("memory", "512MiB").run.memory, 512 << 20);
  EXPECT_EQ(with("memory", "4000000000").run.memory, 4'000'000'000);
}

TEST(Options, Lengths) {
  for (const char* text : {"1.2um", "1.2 \u00b5m", "1.2\u03bcm", "1200NM", "0.0012mm", "1.2e-6m", " 1.2 microns "}) {
    EXPECT_DOUBLE_EQ(with("pixel-size", text).scan.pixel_size.value(), 0.0012) << text;
  }
}

TEST(Options, OneValueFillsTheAxesAndBareLengthsAreMillimetres) {
  EXPECT_EQ(with("size", "7").cone.grid.size, (Shape{7, 7, 7}));
  EXPECT_EQ(with("size", "7, 8,9").cone.grid.size, (Shape{7, 8, 9}));
  EXPECT_EQ(with("spacing", "0.5,250um,2cm").cone.grid.spacing, (std::array{0.5, 0.25, 20.0}));
  EXPECT_EQ(with("origin", "-1m").cone.grid.origin, (std::array{-1000.0, -1000.0, -1000.0}));
  EXPECT_THAT(refusal([] { with("spacing", "0,5"); }), HasSubstr("--spacing"));
  EXPECT_THAT(refusal([] { with("direction", "1"); }), HasSubstr("9 values"));
}

TEST(Options, Rows) {
  EXPECT_EQ(with("rows", "3:7").rows, (Range{3, 7}));
  EXPECT_EQ(with("rows", "5").rows, (Range{5, 6}));
  EXPECT_EQ(with("rows", ":10").rows, (Range{0, 10}));
  EXPECT_EQ(with("rows", "5:").rows, (Range{5, std::numeric_limits<Index>::max()}));
}

TEST(Options, AnglesAreASpanAListOrAFile) {
  const auto span = std::get<AngleSpan>(with("angles", "-90:+90").scan.angles);
  EXPECT_EQ(span.first, -90);
  EXPECT_EQ(span.last, 90);
  EXPECT_EQ(std::get<std::vector<double>>(with("angles", "0, 45,90").scan.angles), (std::vector<double>{0, 45, 90}));
  for (const char* name : {"angles.txt", "180.txt", "2024-05-01T10:30.txt", "info,1.txt"}) {
    EXPECT_EQ(std::get<std::filesystem::path>(with("angles", name).scan.angles), name);
  }
}

TEST(Options, WordsInAnyCase) {
  EXPECT_EQ(with("FILTER", "Shepp_Logan").filter, Filter::shepp_logan);
  EXPECT_EQ(with("filter", "parzen").filter, Filter::parzen);
  EXPECT_EQ(with("method", "AUTO").method, Method::automatic);
  EXPECT_EQ(with("method", "direct").method, Method::direct);
  EXPECT_EQ(with("padding", "zero").padding, Padding::zero);
  EXPECT_EQ(with("precision", "default").precision, Precision::standard);
  EXPECT_EQ(with("values", "line-integrals").scan.values, Values::line_integrals);
  EXPECT_EQ(with("order", "sinograms").scan.order, Order::sinograms);
  EXPECT_EQ(with("type", "UInt8").type, DataType::uint8);
  EXPECT_EQ(with("devices", "CUDA:0, cuda:1").run.devices, "cuda:0,cuda:1");
  EXPECT_TRUE(with("dry_run", "Yes").dry_run);
}

TEST(Options, RefusalsNameTheOptionAndTheCause) {
  const std::vector<std::array<std::string, 3>> cases{{"center", "middle", "not a number"},
                                                      {"center", "nan", "finite"},
                                                      {"center", "295,9", "point for decimals"},
                                                      {"center", "1e999", "not a number"},
                                                      {"center", "12x", "not a number"},
                                                      {"memory", "8", "needs a unit"},
                                                      {"memory", "-1G", "usable"},
                                                      {"memory", "1e30T", "usable"},
                                                      {"memory", "8 bits", "not a size"},
                                                      {"pixel-size", "1.2", "needs a unit"},
                                                      {"pixel-size", "0um", "between"},
                                                      {"pixel-size", "1in", "nm, um"},
                                                      {"rows", "5:5", "empty"},
                                                      {"rows", "-1:5", "between"},
                                                      {"rows", "1.5", "whole"},
                                                      {"rows", "1:5:2", "colon"},
                                                      {"rows", "1-5", "colon"},
                                                      {"angles", "0:inf", "finite"},
                                                      {"angles", "0:3.14rad", "degrees"},
                                                      {"angles", "0:179,5", "point for decimals"},
                                                      {"angles", "7:7", "no angle"},
                                                      {"range", "1:-1", "less than"},
                                                      {"oversample", "17", "between 1 and 16"},
                                                      {"type", "float64", "float32, float16, uint16, uint8"},
                                                      {"output", "", "empty"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(refusal([&] { with(bad[0], bad[1]); }), AllOf(HasSubstr("--" + bad[0] + ": "), HasSubstr(bad[2])));
  }
}

TEST(Options, UnknownNamesSuggestANearOne) {
  EXPECT_THAT(refusal([] { with("centre", "1"); }), HasSubstr("did you mean 'center'"));
  EXPECT_THAT(refusal([] { with("pixel", "1"); }), HasSubstr("did you mean 'pixel-size'"));
  EXPECT_EQ(refusal([] { with("colour", "1"); }), "unknown option 'colour'");
}

TEST(Options, PrintedValuesParseBackExactly) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> any(0.001, 1000);
  for (int trial = 0; trial < 50; ++trial) {
    ReconJob job{.scan = {.angles = std::vector{any(random), -any(random)}, .pixel_size = any(random)},
                 .center = -any(random),
                 .range = ValueRange{-any(random), any(random)},
                 .run = {.memory = static_cast<Index>(random() >> 20)}};
    ReconJob copy;
    const Options into = options_of(copy);
    for (const Option& option : options_of(job)) {
      if (const auto text = option.print()) find_option(into, option.name).parse(*text);
    }
    EXPECT_EQ(std::get<3>(copy.scan.angles), std::get<3>(job.scan.angles));
    EXPECT_EQ(copy.scan.pixel_size, job.scan.pixel_size);
    EXPECT_EQ(copy.center, job.center);
    EXPECT_EQ(copy.range->low, job.range->low);
    EXPECT_EQ(copy.run.memory, job.run.memory);
  }
}

TEST(Validate, HoldsTypedValuesToTheSameRanges) {
  EXPECT_NO_THROW(validate(ReconJob{}));
  EXPECT_NO_THROW(validate(ParallelSimulation{}));
  const std::vector<std::pair<ReconJob, std::string>> cases{
      {{.center = NAN}, "--center"},
      {{.rows = Range{4, 2}}, "--rows"},
      {{.filter = static_cast<Filter>(99)}, "--filter"},
      {{.oversample = 0}, "--oversample"},
      {{.type = DataType::int32}, "--type"},
      {{.run = {.memory = 0}}, "--memory"},
      {{.scan = {.pixel_size = -1}}, "--pixel-size"},
      {{.scan = {.angles = std::vector<double>{NAN, 1}}}, "--angles"}};
  for (const auto& bad : cases) EXPECT_THAT(refusal([&] { validate(bad.first); }), HasSubstr(bad.second));
}

TEST(Json, KeepsTypesAndEscapesNames) {
  const std::string json = to_json(ReconJob{.scan = {.input = "a\"b\xff.h5"}, .output = "12", .center = 295.9});
  EXPECT_THAT(json, AllOf(HasSubstr("\"input\":\"a\\\"b\uFFFD.h5\""), HasSubstr(R"("output":"12")"),
                          HasSubstr(R"("center":295.9)"), HasSubstr(R"("overwrite":false)"), Not(HasSubstr("rows"))));
}

TEST(Paths, BecomeAbsoluteUnlessUnset) {
  const ReconJob job =
      with_absolute_paths({.scan = {.input = "a.h5", .angles = std::filesystem::path("b.txt")}, .output = "/c"});
  EXPECT_EQ(job.scan.input, std::filesystem::current_path() / "a.h5");
  EXPECT_EQ(std::get<std::filesystem::path>(job.scan.angles), std::filesystem::current_path() / "b.txt");
  EXPECT_EQ(job.output, "/c");
  EXPECT_TRUE(job.scan.flats.empty());
}

class Config : public ::testing::Test {
 protected:
  ReconJob load(const std::string& text) {
    std::ofstream(folder_ / "job.toml") << text;
    ReconJob job;
    load_config(folder_ / "job.toml", options_of(job));
    return job;
  }

  test::TempFolder folder_;
};

TEST_F(Config, ReadsAFileAsWindowsSavesIt) {
  const ReconJob job = load(
      "\uFEFFinput = 'scan.h5'\r\noutput = '/abs'\r\nCenter = 295.9\r\npixel_size = '2um'\r\nrows = 5\r\n"
      "angles = [0, 60.5]\r\ndry-run = true\r\n");
  EXPECT_EQ(job.scan.input, folder_ / "scan.h5");
  EXPECT_EQ(job.output, "/abs");
  EXPECT_EQ(job.center, 295.9);
  EXPECT_EQ(job.scan.pixel_size, 0.002);
  EXPECT_EQ(job.rows, (Range{5, 6}));
  EXPECT_EQ(std::get<std::vector<double>>(job.scan.angles), (std::vector{0.0, 60.5}));
  EXPECT_TRUE(job.dry_run);
}

TEST_F(Config, RefusalsNameTheLine) {
  const std::vector<std::array<std::string, 2>> cases{{"centre = 1", "did you mean 'center'"},
                                                      {"center = nan", "finite"},
                                                      {"filter = hann", "quotes"},
                                                      {"[recon]", "top level"},
                                                      {"dry_run = true", "twice"},
                                                      {"input = ['a', 'b']", "one name"},
                                                      {"exclude = [[1, 5]]", "range in quotes"},
                                                      {R"(output = "rec\new.h5")", "backslash"},
                                                      {"rows = [1, 5]", "colon"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(refusal([&] { load("dry-run = true\n" + bad[0]); }),
                AllOf(HasSubstr("job.toml, line 2"), HasSubstr(bad[1])));
  }
}

TEST_F(Config, MayBeEmptyButMustBeAFile) {
  EXPECT_EQ(to_json(load("")), to_json(ReconJob{}));
  EXPECT_THAT(refusal([&] { load_config(folder_ / "none.toml", {}); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal([&] { load_config(folder_.path(), {}); }), HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace raymill
