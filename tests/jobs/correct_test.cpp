// The corrections on their own: against their formulas, in turn against together, and against a reconstruction.
#include "raymill/correct.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "raymill/error.hpp"
#include "support/devices.hpp"

namespace raymill::test {
namespace {

using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

struct Stack {
  [[nodiscard]] ConstArray array() const { return {.data = values.data(), .shape = shape}; }

  Shape shape;
  std::vector<float> values = std::vector<float>(count_of(shape));
};

Stack swapped(const Stack& stack) {
  Stack result{{stack.shape[1], stack.shape[0], stack.shape[2]}};
  copy_array(swap_axes(stack.array()), host_array(result.values, result.shape));
  return result;
}

class Correct : public testing::TestWithParam<std::string> {
 protected:
  static constexpr Shape shape{61, 38, 83};
  static constexpr Shape field_shape{2, shape[1], shape[2]};

  /// An uneven beam through a rod that circles the axis, with noise and stripes.
  void SetUp() override {
    if (const std::string problem = problem_with(GetParam()); !problem.empty()) GTEST_SKIP() << problem;
    job.run.devices = devices_for(GetParam());
    std::mt19937 random(1);
    std::uniform_real_distribution<double> jitter(0.98, 1.02);
    const Index pixels = shape[1] * shape[2];
    for (Index i = 0; i < 2 * pixels; ++i) {
      flats.push_back(std::uint16_t(double(9000 + 7 * (i % pixels)) * jitter(random)));
      darks.push_back(std::uint16_t(100 * jitter(random)));
    }
    for (Index i = 0; i < count_of(shape); ++i) {
      const Index view = i / pixels;
      const double offset = (double(i % shape[2]) - 41 - 15 * std::cos(0.05 * double(view))) / 12;
      const double beam = double(9000 + 7 * (i % pixels)) * jitter(random);
      counts.push_back(std::uint16_t(100 + beam * std::exp(-std::exp(-offset * offset))));
    }
  }

  /// Zingers, a dead pixel, a lone zero and an opaque run.
  void add_faults() {
    for (Index i = 77; i < count_of(shape); i += 997) counts[i] = 60000;
    flats[500] = flats[500 + shape[1] * shape[2]] = 0;
    counts[7000] = 0;
    std::fill_n(counts.begin() + 9000, 5, 0);
  }

  static const Engine& engine() {
    static const Engine& shared = *new Engine;  // Never destroyed: CUDA may have shut down by then.
    return shared;
  }

  ScanArrays raw() {
    return {host_array(counts, shape), host_array(flats, field_shape), host_array(darks, field_shape)};
  }

  Stack run(const ScanArrays& scan, ReconJob asked) {
    asked.dry_run = true;
    Stack result{correct(engine(), scan, {}, asked).shape};
    asked.dry_run = false;
    report = correct(engine(), scan, host_array(result.values, result.shape), asked);
    return result;
  }

  /// One step on what the last one left.
  Stack then(const Stack& stack, const StepOptions& steps) {
    ReconJob next = job;
    next.scan.values = report.values;
    next.steps = steps;
    return run({stack.array()}, next);
  }

  static std::vector<float> reconstruct(const ScanArrays& scan, ReconJob asked) {
    asked.dry_run = true;
    Stack volume{engine().reconstruct(scan, {}, asked).shape};
    asked.dry_run = false;
    static_cast<void>(engine().reconstruct(scan, host_array(volume.values, volume.shape), asked));
    return volume.values;
  }

  ReconJob job{.scan = {.pixel_size = 0.01}};
  std::vector<std::uint16_t> counts;
  std::vector<std::uint16_t> flats;
  std::vector<std::uint16_t> darks;
  CorrectReport report;
};

TEST_P(Correct, FlatsAndTheLogarithmFollowTheirFormulas) {
  const Index pixels = shape[1] * shape[2];
  std::vector<float> transmission;
  std::vector<float> line_integrals;
  for (Index i = 0; i < count_of(shape); ++i) {
    const auto mean = [&](const auto& field) { return (field[i % pixels] + field[i % pixels + pixels]) / 2.0; };
    const double value = (counts[i] - mean(darks)) / (mean(flats) - mean(darks));
    transmission.push_back(float(value));
    line_integrals.push_back(float(-std::log(value)));
  }
  EXPECT_THAT(run(raw(), job).values, Pointwise(FloatNear(1e-6), line_integrals));
  EXPECT_EQ(report.values, Values::line_integrals);
  job.steps.logarithm = false;
  EXPECT_THAT(run(raw(), job).values, Pointwise(FloatNear(1e-6), transmission));
  EXPECT_EQ(report.values, Values::transmission);
  EXPECT_TRUE(report.warnings.empty());
}

TEST_P(Correct, StepsInTurnEqualOneReconstruction) {
  add_faults();
  job.scan.angles = AngleSpan{};
  for (const Stripes stripes : {Stripes::none, Stripes::vo, Stripes::sorting, Stripes::wavelet, Stripes::double_flat}) {
    SCOPED_TRACE(name_of(stripes));
    job.steps = {.logarithm = false};
    Stack stack = then(run(raw(), job), {.zingers = 0.2, .logarithm = false});
    stack = then(stack, {.stripes = stripes, .logarithm = false});
    stack = then(stack, {.paganin_length = 0.05, .unsharp = 0.3, .logarithm = false});
    stack = then(stack, {});
    stack = then(stack, {.polynomial = {0, 1, 0.1}});
    stack = then(stack, {.bin = 2});

    job.steps = {.zingers = 0.2,
                 .stripes = stripes,
                 .paganin_length = 0.05,
                 .unsharp = 0.3,
                 .polynomial = {0, 1, 0.1},
                 .bin = 2};
    EXPECT_THAT(stack.values, Pointwise(FloatNear(1e-5), run(raw(), job).values));

    ReconJob at_once = job;
    at_once.center = 41;
    const ReconJob afterwards{.scan = {.angles = AngleSpan{}, .pixel_size = 0.02, .values = Values::line_integrals},
                              .center = (41 + 0.5) / 2 - 0.5,
                              .run = job.run};
    const std::vector<float> expected = reconstruct(raw(), at_once);
    EXPECT_THAT(reconstruct({stack.array()}, afterwards),
                Pointwise(FloatNear(1e-5F * std::ranges::max(expected)), expected));
  }
}

TEST_P(Correct, RepairsAreTheSameWithAndWithoutTheLogarithm) {
  add_faults();
  const Stack together = run(raw(), job);
  job.steps.logarithm = false;
  const Stack transmission = run(raw(), job);
  EXPECT_EQ(report.dead_pixels, 1);
  EXPECT_EQ(report.repaired_samples, shape[0] + 1);
  EXPECT_EQ(report.clipped_samples, 5);
  EXPECT_EQ(report.warnings.size(), 2);
  EXPECT_THAT(then(transmission, {}).values, Pointwise(FloatNear(1e-5), together.values));
}

TEST_P(Correct, LineIntegralsStayLineIntegrals) {
  const Stack line_integrals = run(raw(), job);
  EXPECT_EQ(then(line_integrals, {.logarithm = false}).values, line_integrals.values);
  job.steps.paganin_length = 0.05;
  const Stack expected = run(raw(), job);
  EXPECT_THAT(then(line_integrals, {.paganin_length = 0.05, .logarithm = false}).values,
              Pointwise(FloatNear(1e-5), expected.values));
  EXPECT_EQ(report.values, Values::line_integrals);
}

TEST_P(Correct, SmallBatchesAndChosenRowsGiveTheSameValues) {
  add_faults();
  for (const Stripes stripes : {Stripes::none, Stripes::sorting}) {
    ReconJob asked = job;
    asked.steps = {.zingers = 0.2,
                   .stripes = stripes,
                   .paganin_length = stripes == Stripes::none ? std::optional(0.02) : std::nullopt};
    const Stack all = run(raw(), asked);
    const Index repaired = report.repaired_samples;

    ReconJob tight = asked;
    (GetParam() == "cpu" ? tight.run.memory : tight.run.device_memory) = 1'000'000;
    EXPECT_THAT(run(raw(), tight).values, Pointwise(FloatNear(1e-5), all.values));
    EXPECT_EQ(report.repaired_samples, repaired);

    asked.rows = {20, 23};
    Stack expected{{shape[0], 3, shape[2]}};
    copy_array(crop(all.array(), {Range{0, shape[0]}, *asked.rows, Range{0, shape[2]}}),
               host_array(expected.values, expected.shape));
    EXPECT_THAT(run(raw(), asked).values, Pointwise(FloatNear(1e-5), expected.values));
  }
}

TEST_P(Correct, SinogramsComeBackAsSinograms) {
  const Stack projections = run(raw(), job);
  for (const StepOptions& steps : {StepOptions{.zingers = 0.01}, StepOptions{.stripes = Stripes::sorting}}) {
    job.scan.order = Order::projections;
    const Stack expected = swapped(then(projections, steps));
    job.scan.order = Order::sinograms;
    const Stack result = then(swapped(projections), steps);
    EXPECT_EQ(result.shape, expected.shape);
    EXPECT_EQ(result.values, expected.values);
  }
}

TEST_P(Correct, ArraysOnTheDeviceGiveTheSameValues) {
  if (GetParam() == "opencl") GTEST_SKIP() << "callers cannot pass arrays that lie on an OpenCL device";
  job.steps.stripes = Stripes::double_flat;
  const Stack expected = run(raw(), job);
  const auto device = open_for_test(GetParam());
  const DeviceArray<std::uint16_t> projections(*device, shape, counts);
  const DeviceArray<std::uint16_t> bright(*device, field_shape, flats);
  const DeviceArray<std::uint16_t> dark(*device, field_shape, darks);
  const DeviceArray<float> wider(*device, {shape[0], shape[1], shape[2] + 3});
  const Box inside{Range{0, shape[0]}, Range{0, shape[1]}, Range{1, shape[2] + 1}};
  correct(engine(), {projections.array(), bright.array(), dark.array()}, crop(wider.array(), inside), job);

  std::vector<float> framed(count_of(wider.array().shape));
  copy_array(expected.array(), crop(host_array(framed, wider.array().shape), inside));
  EXPECT_EQ(wider.download(), framed);
}

TEST_P(Correct, BadRequestsAreRefused) {
  Stack stack{shape};
  const Array result = host_array(stack.values, shape);
  const auto refused = [&](const ScanArrays& scan, const Array& into, const char* why) {
    EXPECT_THAT([&] { correct(engine(), scan, into, job); }, ThrowsMessage<InputError>(HasSubstr(why)));
  };
  refused(raw(), host_array(counts, shape), "must be float32");
  refused(raw(), host_array(stack.values, field_shape), "must be an array of 61");
  refused({stack.array()}, result, "kind of values");
  job.scan.values = Values::transmission;
  refused({stack.array()}, result, "shares memory");
  job.scan.values.reset();
  job.steps = {.logarithm = false, .bin = 2};
  refused(raw(), result, "need the logarithm");
  job.steps = {.delta_beta = 100};
  refused(raw(), result, "--energy");
}

TEST_P(Correct, ARequestToStopCancels) {
  std::stop_source stop;
  stop.request_stop();
  Stack stack{shape};
  EXPECT_THROW(correct(engine(), raw(), host_array(stack.values, shape), job, {.stop = stop.get_token()}), Cancelled);
}

INSTANTIATE_ON(Correct, "cpu", "cuda", "opencl");

}  // namespace
}  // namespace raymill::test
