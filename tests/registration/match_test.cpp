#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <thread>

#include "raymill/data.hpp"
#include "raymill/error.hpp"
#include "raymill/registration.hpp"
#include "registration/oracle.hpp"
#include "support/devices.hpp"

namespace raymill::test {
namespace {

using Frames = std::vector<Frame>;
using Shifts = std::vector<FrameShift>;

template <class T>
struct Stored {
  explicit Stored(const Frames& frames) : shape{std::ssize(frames), frames[0].rows, frames[0].columns} {
    for (const Frame& frame : frames) values.insert(values.end(), frame.values.begin(), frame.values.end());
  }
  Array array() { return host_array(values, shape); }

  Shape shape;
  std::vector<T> values;
};

const Engine& engine() {
  static const Engine& shared = *new Engine;  // Never destroyed: CUDA may have shut down by then.
  return shared;
}

double error(const FrameShift& found, const Shift& truth) {
  return std::hypot(found.dy - truth[0], found.dx - truth[1]);
}

class Matching : public EveryDevice {
 protected:
  static RunOptions run() { return {.devices = GetParam() == "cpu" ? "cpu" : "cuda:0"}; }

  template <class T = std::uint16_t>
  static Shifts measure(const Frame& base, const Frames& frames, const MatchOptions& match = {},
                        BaseArrays arrays = {}) {
    Stored<T> stored_base({base});
    arrays.base = stored_base.array();
    Shifts shifts(frames.size());
    Registrar(engine(), arrays, match, run()).measure(Stored<T>(frames).array(), shifts);
    return shifts;
  }

  static void expect_what_the_cpu_finds(Index rows, Index columns, const Shift& shift) {
    const Frame base = blobs(rows, columns, {}, 100, 1);
    const Frames frames{base, blobs(rows, columns, shift, 100, 2)};
    const MatchOptions match{.min_confidence = 3};  // The smallest frames reach little more.
    Shifts expected(2);
    Registrar(engine(), {Stored<std::uint16_t>({base}).array()}, match, {.devices = "cpu"})
        .measure(Stored<std::uint16_t>(frames).array(), expected);
    const FrameShift found = measure(base, frames, match)[1];
    EXPECT_LT(error(found, {expected[1].dy, expected[1].dx}), 1e-3) << rows << " x " << columns;
    EXPECT_NEAR(found.confidence / expected[1].confidence, 1, 0.01) << rows << " x " << columns;
  }
};
INSTANTIATE_TEST_SUITE_P(On, Matching, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; });

// On a GPU the first size has kernels of its own, the second fits whole in a block, and the third takes the general
// ones.
constexpr std::array<std::array<Index, 2>, 3> all_paths{{{256, 256}, {120, 144}, {120, 288}}};
constexpr Shift moved{3.37, -5.81};

TEST_P(Matching, AgreesWithTheOracle) {
  for (const auto [rows, columns] :
       {all_paths[0], all_paths[1], {99, 191}, {191, 65}, {127, 127}, {65, 257}, {257, 65}}) {
    const Frame base = blobs(rows, columns, {}, 100, 1);
    const Frame frame = blobs(rows, columns, moved, 100, 2);
    for (const MatchOptions& match : {MatchOptions{Recipe::precise},
                                      {Recipe::fast},
                                      {Recipe::plain},
                                      {Recipe::precise, FrameKernel::gaussian, 1.5},
                                      {Recipe::fast, FrameKernel::gradient}}) {
      EXPECT_LT(error(measure(base, {frame}, match)[0], oracle_shift(base, frame, match)), 1e-3)
          << rows << " rows, " << name_of(match.recipe) << ", " << name_of(match.kernel);
    }
  }
}

// The oracle would take a minute. On a GPU the first two sizes fit whole in a block, two have kernels of their own,
// the next cover the general ones' radices, and four lines of 7500 fit in no card's shared memory.
TEST_P(Matching, AgreesWithTheCpuOnSmallAndLargeFrames) {
  if (GetParam() == "cpu") GTEST_SKIP() << "the CPU is the reference";
  for (const auto [rows, columns] : {std::array<Index, 2>{64, 62},
                                     {127, 128},
                                     {512, 505},
                                     {1024, 1024},
                                     {2048, 2040},
                                     {777, 777},
                                     {515, 515},
                                     {1080, 1920},
                                     {480, 640},
                                     {4096, 300},
                                     {90, 2560},
                                     {50, 16384},
                                     {16384, 50},
                                     {7499, 60},
                                     {60, 7499}}) {
    expect_what_the_cpu_finds(rows, columns, moved);
  }
}

// Each padded length up to 256 comes along each axis, with and without padding, and some twice in the largest frames.
TEST_P(Matching, AgreesWithTheCpuOnFramesThatFitInABlock) {
  if (GetParam() == "cpu") GTEST_SKIP() << "the CPU is the reference";
  for (const Index side :
       {16, 19, 24, 32, 33, 40, 47, 49, 64, 72, 79, 81, 100, 108, 119, 128, 144, 160, 161, 192, 200, 216, 240, 255}) {
    expect_what_the_cpu_finds(side, 90, {1.37, -0.81});
    expect_what_the_cpu_finds(77, side, {1.37, -0.81});
    expect_what_the_cpu_finds(side, side, {1.37, -0.81});
  }
}

// Several go through one of a GPU's blocks, which blank ones leave early.
TEST_P(Matching, SmallFramesDoNotDisturbEachOther) {
  for (const auto [rows, columns] : {std::array<Index, 2>{40, 47}, {64, 64}}) {
    const Frame base = blobs(rows, columns, {}, 1000, 1);
    Frames frames(23, Frame{rows, columns});
    for (unsigned at = 0; at < frames.size(); ++at) {
      if (at % 5 != 0) frames[at] = blobs(rows, columns, {0.1 * at, -0.07 * at}, 1000, at + 1);
    }
    const MatchOptions match{.min_confidence = 3};
    const Shifts together = measure(base, frames, match);
    for (std::size_t at = 0; at < frames.size(); ++at) {
      EXPECT_EQ(together[at].flag, at % 5 == 0 ? ShiftFlag::blank : ShiftFlag::good) << at;
      if (at % 5 == 0) continue;
      EXPECT_EQ(error(measure(base, {frames[at]}, match)[0], {together[at].dy, together[at].dx}), 0) << at;
    }
  }
}

// A GPU shares out the work on a frame in another way when it has only a few.
TEST_P(Matching, ManyFramesGiveTheShiftOfOne) {
  for (const auto [rows, columns] : {std::array<Index, 2>{99, 191}, {99, 600}, {301, 515}}) {
    const Frame base = blobs(rows, columns, {}, 100, 1);
    const Frame frame = blobs(rows, columns, moved, 100, 2);
    for (const Recipe recipe : {Recipe::precise, Recipe::fast, Recipe::plain}) {
      const FrameShift alone = measure(base, {frame}, {recipe})[0];
      EXPECT_LT(error(measure(base, Frames(70, frame), {recipe}).back(), {alone.dy, alone.dx}), 1e-5)
          << rows << " rows, " << name_of(recipe);
    }
  }
}

TEST_P(Matching, RemovesAFixedPatternAsTheOracleDoes) {
  for (const auto [rows, columns] : all_paths) {
    Frames pair{blobs(rows, columns, {}, 10000, 1), blobs(rows, columns, {0.4, -0.3}, 10000, 2)};
    for (Frame& frame : pair) {
      std::mt19937 random(5);
      std::normal_distribution<double> gain(1, 0.03);
      for (double& value : frame.values) value = std::round(value * gain(random));
    }
    const FrameShift found = measure(pair[0], {pair[1]}, {.repair = false})[0];
    EXPECT_LT(error(found, oracle_shift(pair[0], pair[1], {})), 1e-3);
    EXPECT_LT(error(found, {0.4, -0.3}), 0.015);
  }
}

TEST_P(Matching, FindsCleanShiftsAtAnySize) {
  for (const auto [rows, columns] :
       {std::array<Index, 2>{128, 128}, {199, 201}, {253, 255}, {256, 256}, {512, 512}, {64, 700}, {2048, 2048}}) {
    const Frame base = blobs(rows, columns, {}, 10000, 0);
    const Frame frame = blobs(rows, columns, moved, 10000, 0);
    EXPECT_LT(error(measure(base, {frame})[0], moved), 0.002) << rows << " x " << columns;
  }
}

TEST_P(Matching, FollowsLargeShifts) {
  const Shifts found = measure(blobs(256, 256, {}, 10000, 0),
                               {blobs(256, 256, {-12.3, 9.5}, 10000, 0), blobs(256, 256, {55.2, -31.6}, 10000, 0)});
  EXPECT_LT(error(found[0], {-12.3, 9.5}), 0.002);
  EXPECT_LT(error(found[1], {55.2, -31.6}), 0.002);
}

TEST_P(Matching, EqualImagesGiveZeroAtAnySizeAndForPureNoise) {
  for (const auto [rows, columns] : {std::array<Index, 2>{75, 75}, {16, 17}, {33, 250}, {256, 256}}) {
    for (const Frame& image : {blobs(rows, columns, {}, 100, 1), blobs(rows, columns, {}, 0.5, 1)}) {
      for (const Recipe recipe : {Recipe::precise, Recipe::fast, Recipe::plain}) {
        EXPECT_LT(error(measure(image, {image}, {.recipe = recipe, .min_confidence = 3})[0], {}), 1e-3)
            << rows << " rows, " << name_of(recipe);
      }
    }
  }
}

TEST_P(Matching, FlagsBlankUnrelatedAndDistantFrames) {
  for (const auto [rows, columns] : all_paths) {
    const Frames frames{Frame{rows, columns}, Frame{rows, columns, std::vector<double>(rows * columns, 777)},
                        blobs(rows, columns, {}, 100, 2, 9), blobs(rows, columns, {0, 6.8}, 100, 3),
                        blobs(rows, columns, moved, 100, 4)};
    for (const Recipe recipe : {Recipe::precise, Recipe::fast}) {
      const Shifts found = measure(blobs(rows, columns, {}, 100, 1), frames, {.recipe = recipe, .max_shift = 6});
      using enum ShiftFlag;
      for (int at = 0; at < 5; ++at) {
        EXPECT_EQ(found[at].flag, (std::array{blank, blank, no_match, too_far, good}[at])) << at;
        EXPECT_EQ(std::isnan(found[at].dy) && std::isnan(found[at].dx), at < 4);
      }
      EXPECT_GT(found[4].confidence, 18);
    }
  }
}

TEST_P(Matching, EveryTypeGivesTheSameShift) {
  const Frame base = blobs(256, 256, {}, 30, 1);
  const Frame frame = blobs(256, 256, moved, 30, 2);
  const FrameShift expected = measure(base, {frame})[0];
  for (int type = 0; type <= int(DataType::float64); ++type) {
    const FrameShift found = with_type(DataType(type), [&]<class T>(T) { return measure<T>(base, {frame})[0]; });
    EXPECT_LT(error(found, {expected.dy, expected.dx}), 1e-3) << name_of(DataType(type));
  }
}

TEST_P(Matching, KeepsHighNegativeTinyAndHugeValues) {
  for (const auto [scale, offset] : {std::array{1.0, 30000.0}, {1.0, -40000.0}, {1e-16, 0.0}, {1e14, 0.0}}) {
    Frames pair{blobs(256, 256, {}, 10000, 0), blobs(256, 256, moved, 10000, 0)};
    for (Frame& frame : pair) {
      for (double& value : frame.values) value = value * scale + offset;
    }
    EXPECT_LT(error((offset > 0 ? measure(pair[0], {pair[1]}) : measure<float>(pair[0], {pair[1]}))[0], moved), 0.002)
        << scale << ", " << offset;
  }
}

TEST_P(Matching, RepairsHotPixelsAndValuesThatAreNotFinite) {
  Frames pair{blobs(256, 256, {}, 1000, 1), blobs(256, 256, moved, 1000, 2)};
  for (std::size_t at = 0; at < pair[0].values.size(); at += 2111) {
    pair[0].values[at] = pair[1].values[at] = 65535;
    pair[1].values[at + 7] = at % 2 == 0 ? NAN : INFINITY;
  }
  EXPECT_LT(error(measure<float>(pair[0], {pair[1]})[0], moved), 0.01);
}

TEST_P(Matching, DarksFlatsAndAMaskTakeOutWhatIsFixedToTheDetector) {
  for (const auto [rows, columns] : all_paths) {
    const Frame dark = blobs(rows, columns, {}, 3000, 0, 7);
    Frame flat = blobs(rows, columns, {}, 1000, 0, 8);
    Frame mask{rows, columns};
    Frames pair{blobs(rows, columns, {}, 1000, 1), blobs(rows, columns, moved, 1000, 2)};
    for (Index at = 0; at < rows * columns; ++at) {
      mask.values[at] = at / columns > rows / 2 && std::abs(at % columns - columns / 2) < 10 ? 1 : 0;
      for (Frame& frame : pair)
        frame.values[at] =
            mask.values[at] > 0 ? 60000 : dark.values[at] + frame.values[at] * (0.5 + flat.values[at] / 2000);
      flat.values[at] += 1000 + dark.values[at];
    }
    Stored<float> stored({dark, flat, mask});
    const auto one = [&](Index at) {
      return crop(stored.array(), {Range{at, at + 1}, {0, stored.shape[1]}, {0, stored.shape[2]}});
    };
    EXPECT_LT(error(measure(pair[0], {pair[1]}, {}, {.darks = one(0), .flats = one(1), .mask = one(2)})[0], moved),
              0.03);  // The mask stays put, and so pulls as the fast recipe's window does.
  }
}

TEST_P(Matching, GradientMagnitudeMatchesReversedContrast) {
  for (const auto [rows, columns] : {std::array<Index, 2>{256, 256}, {199, 201}}) {
    Frame frame = blobs(rows, columns, moved, 3000, 0);
    for (double& value : frame.values) value = 30000 - value;
    EXPECT_LT(error(measure(blobs(rows, columns, {}, 3000, 0), {frame}, {.kernel = FrameKernel::gradient_magnitude})[0],
                    moved),
              0.05);
  }
}

TEST_P(Matching, AGivenKernelActsAsTheNamedOne) {
  const Frame base = blobs(128, 128, {}, 20, 1);
  const Frame frame = blobs(128, 128, moved, 20, 2);
  Frame kernel{21, 21};
  for (int at = 0; at < 21 * 21; ++at)
    kernel.values[at] = std::exp(-std::pow(std::hypot(at / 21 - 10, at % 21 - 10) / 2, 2) / 2);
  EXPECT_LT(error(measure(base, {frame}, {}, {.kernel = Stored<double>({kernel}).array()})[0],
                  oracle_shift(base, frame, {.kernel = FrameKernel::gaussian, .sigma = 2})),
            1e-3);
}

TEST_P(Matching, BatchesAndMemoryDoNotChangeTheBits) {
  Frames frames;
  for (unsigned at = 0; at < 21; ++at) frames.push_back(blobs(256, 256, {0.3 * at, -0.2 * at}, 100, at + 1));
  Stored<std::uint16_t> stored(frames);
  const DeviceArray<std::uint16_t> resident(device(), stored.shape, stored.values);
  RegisterJob job{.base_frame = 0, .run = run()};
  const Shifts whole = register_frames(engine(), resident.array(), job).shifts;
  job.run.device_memory = 12'000'000;
  const Shifts cramped = register_frames(engine(), stored.array(), job).shifts;
  const FrameShift alone = measure(frames[0], {frames[20]})[0];
  for (int at = 0; at < 21; ++at) {
    EXPECT_LT(error(whole[at], {0.3 * at, -0.2 * at}), 0.05);
    EXPECT_EQ(error(whole[at], {cramped[at].dy, cramped[at].dx}), 0);
  }
  EXPECT_EQ(error(whole[20], {alone.dy, alone.dx}), 0);
}

// Cores share a lone frame, and take whole ones of many. The shifts call for four margins of the window.
TEST_P(Matching, SharingAFrameAmongCoresDoesNotChangeTheBits) {
  const Frame base = blobs(400, 420, {}, 100, 1);
  Frames frames;
  for (const double by : {3.3, -12.1, 25.6, -47.2}) frames.push_back(blobs(400, 420, {by, by / 2}, 100, 2));
  for (const FrameKernel kernel : {FrameKernel::none, FrameKernel::gradient_magnitude}) {
    const MatchOptions match{.kernel = kernel, .repair = false};
    const Shifts together = measure(base, frames, match);
    for (std::size_t at = 0; at < frames.size(); ++at) {
      Stored<std::uint16_t> stored_base({base});
      Stored<std::uint16_t> frame({frames[at]});
      const RegisterData data{.frames = frame.array(), .base = stored_base.array()};
      const FrameShift alone = register_frames(engine(), data, {.match = match, .run = run()}).shifts[0];
      EXPECT_EQ(error(alone, {together[at].dy, together[at].dx}), 0) << at;
      EXPECT_EQ(alone.confidence, together[at].confidence) << at;
    }
  }
}

// A GPU starts with the margins that the sampled frames call for, and frame 1 is not among those.
TEST_P(Matching, AFrameThatMovesFarBeyondTheSampleGetsItsMargin) {
  Frames frames;
  for (unsigned at = 0; at < 200; ++at) frames.push_back(blobs(128, 128, {at % 3 * 0.7, at % 5 * -0.4}, 100, at + 1));
  frames[1] = blobs(128, 128, {-26.3, 12.4}, 100, 2);
  Stored<std::uint16_t> stored(frames);
  const Shifts expected = register_frames(engine(), stored.array(), {.run = {.devices = "cpu"}}).shifts;
  const Shifts found = register_frames(engine(), stored.array(), {.run = run()}).shifts;
  EXPECT_LT(error(found[1], {-26.3, 12.4}), 0.2);
  for (int at = 0; at < 200; ++at) EXPECT_LT(error(found[at], {expected[at].dy, expected[at].dx}), 1e-3) << at;
}

// Small frames are fetched from a GPU together for this check. They are windows on one field, with gaps between rows.
TEST_P(Matching, FlagsWrappedShiftsAmongManySmallFrames) {
  constexpr Index side = 64;
  constexpr std::array<Index, 3> drifts{2, 11, 38};
  constexpr Shape shape{150, side, side + 8};
  std::vector<std::uint16_t> field(2 * side * shape[2]);
  std::minstd_rand random(1);
  std::ranges::generate(field, [&] { return 1000 + random() % 1000; });
  std::vector<std::uint16_t> values;
  for (Index at = 0; at < shape[0]; ++at) {
    const auto first = field.begin() + drifts[at % 3] * shape[2];
    values.insert(values.end(), first, first + side * shape[2]);
  }
  const DeviceArray<std::uint16_t> resident(device(), shape, values);
  const auto windows = [&](const ConstArray& array) { return crop(array, whole({array.shape[0], side, side})); };
  Shifts shifts(shape[0]);
  Registrar(engine(), {windows({field.data(), DataType::uint16, {1, side, shape[2]}})}, {.min_confidence = 5}, run())
      .measure(windows(resident.array()), shifts);
  for (Index at = 0; at < shape[0]; ++at) {
    if (drifts[at % 3] > side / 2) {
      EXPECT_EQ(shifts[at].flag, ShiftFlag::too_far) << at;
    } else {
      EXPECT_LT(error(shifts[at], {-double(drifts[at % 3]), 0}), 0.05) << at;
    }
  }
}

TEST_P(Matching, ThreadsShareARegistrar) {
  const Frame base = blobs(64, 64, {}, 1000, 1);
  Registrar registrar(engine(), {Stored<float>({base}).array()}, {}, run());
  std::vector<std::jthread> threads;
  for (unsigned at = 0; at < 6; ++at) {
    const Frame frame = blobs(64, 64, {0.5 * at, -0.3 * at}, 1000, at + 2);
    const FrameShift alone = measure<float>(base, {frame})[0];
    threads.emplace_back([&registrar, frame, alone] {
      for (int call = 0; call < 200; ++call) {
        const Frames frames(call == 100 ? 300 : 1, frame);  // The many go through the engine.
        Shifts shifts(frames.size());
        registrar.measure(call % 2 == 0 ? Stored<float>(frames).array() : Stored<double>(frames).array(), shifts);
        ASSERT_EQ(error(shifts.back(), {alone.dy, alone.dx}), 0);
      }
    });
  }
}

TEST_P(Matching, RefusesABlankBaseAndFramesOfAnotherSize) {
  using testing::HasSubstr;
  using testing::ThrowsMessage;
  EXPECT_THAT([] { measure(Frame{32, 32}, {Frame{32, 32}}); }, ThrowsMessage<InputError>(HasSubstr("blank")));
  EXPECT_THAT([] { measure(blobs(32, 32, {}, 100, 1), {Frame{32, 48}}); },
              ThrowsMessage<InputError>(HasSubstr("1 x 32 x 48")));
}

}  // namespace
}  // namespace raymill::test
