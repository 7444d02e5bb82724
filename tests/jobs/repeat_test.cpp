// Small calls one after another, as a viewer or a Python loop makes them. Nothing may carry over from one to the next.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>
#include <span>
#include <thread>

#include "raymill/engine.hpp"
#include "raymill/error.hpp"
#include "support/devices.hpp"

namespace raymill::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::uint16_t> noise(Index count, int least, int most) {
  std::mt19937 random(least);
  std::vector<std::uint16_t> values(count);
  std::ranges::generate(values, [&] { return std::uniform_int_distribution(least, most)(random); });
  return values;
}

/// Large enough to be carried in several pieces.
struct Call {
  [[nodiscard]] std::vector<double>& angles() { return std::get<std::vector<double>>(job.scan.angles); }

  template <class T = float>
  [[nodiscard]] std::vector<T> run(const Engine& engine) const {
    const Shape field{1, shape[1], shape[2]};
    const ScanArrays scan{
        {counts.data(), type, shape}, {flats.data(), DataType::uint16, field}, {darks.data(), DataType::uint16, field}};
    ReconJob rehearsal = job;
    rehearsal.dry_run = true;
    const Shape volume_shape = engine.reconstruct(scan, {.type = type_of<T>()}, rehearsal).shape;
    std::vector<T> volume(count_of(volume_shape));
    static_cast<void>(engine.reconstruct(scan, host_array(volume, volume_shape), job));
    return volume;
  }

  Shape shape{90, 2, 301};
  DataType type = DataType::uint16;
  std::vector<std::uint16_t> counts = noise(count_of(shape), 3000, 6000);
  std::vector<std::uint16_t> flats = noise(shape[1] * shape[2], 8000, 9000);
  std::vector<std::uint16_t> darks = noise(shape[1] * shape[2], 90, 110);
  ReconJob job{.center = 150.3, .rows = Range{0, 1}};
};

const std::vector<std::pair<const char*, std::function<void(Call&)>>> changes{
    {"center", [](Call& call) { *call.job.center += 0.01; }},
    {"one angle", [](Call& call) { call.angles()[40] += 0.5; }},
    {"rotation", [](Call& call) { call.job.scan.rotation = Rotation::clockwise; }},
    {"filter", [](Call& call) { call.job.filter = Filter::hann; }},
    {"padding", [](Call& call) { call.job.padding = Padding::zero; }},
    {"oversample", [](Call& call) { call.job.oversample = 2; }},
    {"pixel size", [](Call& call) { call.job.scan.pixel_size = 0.5; }},
    {"one sample", [](Call& call) { call.counts[100] = 1000; }},
    {"one flat", [](Call& call) { call.flats[100] = 7000; }},
    {"one dark", [](Call& call) { call.darks[100] = 500; }},
    {"row", [](Call& call) { call.job.rows = {1, 2}; }},
    {"type",
     [](Call& call) {
       call.type = DataType::uint8;
       call.darks.assign(call.darks.size(), 0);
     }},
    {"columns", [](Call& call) { call.shape[2] -= 1; }},
    {"views", [](Call& call) { call.angles().resize(call.shape[0] -= 1); }},
    {"stripes", [](Call& call) { call.job.steps.stripes = Stripes::sorting; }},
    {"mask", [](Call& call) { call.job.mask = true; }},
    {"region", [](Call& call) { call.job.parallel.region = {{10, 200}, {30, 150}}; }},
    {"precision", [](Call& call) { call.job.precision = Precision::high; }},
    {"method", [](Call& call) { call.job.method = Method::direct; }},
    {"bin", [](Call& call) { call.job.steps.bin = 2; }},
};

class Repeated : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "cpu" && !gpu_problem().empty()) GTEST_SKIP() << gpu_problem();
    call.job.run.devices = GetParam();
    call.job.scan.angles = std::vector<double>(call.shape[0]);
    std::ranges::generate(call.angles(), [angle = -2.0]() mutable { return angle += 2; });
  }

  Engine engine;
  Call call;
};

TEST_P(Repeated, EveryChangeGivesWhatAFreshEngineGives) {
  std::vector<float> last = call.run(engine);
  for (const auto& [name, change] : changes) {
    change(call);
    const std::vector<float> result = call.run(engine);
    EXPECT_FALSE(result == last) << name;
    EXPECT_TRUE(result == call.run(Engine())) << name;
    EXPECT_TRUE(result == call.run(engine)) << name;
    last = result;
  }
  call.job.range = {-0.1, 0.1};
  EXPECT_TRUE(call.run<std::uint8_t>(engine) == call.run<std::uint8_t>(Engine()));
}

TEST_P(Repeated, ThreadsWithTheirOwnCentresShareAnEngine) {
  std::vector<Call> calls(8, call);
  std::vector<std::vector<float>> serial;
  for (Call& own : calls) {
    *own.job.center += double(serial.size());
    serial.push_back(own.run(engine));
  }
  std::vector<std::jthread> threads;
  threads.reserve(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    threads.emplace_back([&, i] {
      for (int round = 0; round < 10; ++round) ASSERT_TRUE(calls[i].run(engine) == serial[i]);
    });
  }
}

TEST_P(Repeated, OneSliceIsThatOfTheWholeVolume) {
  call.shape[1] = 100;  // On a GPU, several batches.
  call = {.shape = call.shape, .job = call.job};
  call.job.rows.reset();
  const std::vector<float> volume = call.run(engine);
  call.job.rows = {37, 38};
  const std::vector<float> slice = call.run(engine);
  EXPECT_THAT(slice, testing::Pointwise(testing::FloatNear(1e-5F * std::ranges::max(slice)),
                                        std::span(volume).subspan(37 * slice.size(), slice.size())));
}

TEST_P(Repeated, EachCallIsCheckedAfresh) {
  const std::vector<float> expected = call.run(engine);
  const auto refused = [&](const std::function<void(Call&)>& spoil, const char* why) {
    Call spoilt = call;
    spoil(spoilt);
    EXPECT_THAT([&] { static_cast<void>(spoilt.run(engine)); }, ThrowsMessage<InputError>(HasSubstr(why)));
    EXPECT_TRUE(call.run(engine) == expected);
  };
  refused([](Call& bad) { bad.job.oversample = 0; }, "--oversample");
  refused([](Call& bad) { bad.angles()[50] = NAN; }, "--angles");
  refused([](Call& bad) { bad.job.run.memory = 1000; }, "--memory");
}

INSTANTIATE_TEST_SUITE_P(On, Repeated, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace raymill::test
