#include <fmt/format.h>

#include <cstdlib>
#include <random>
#include <thread>

#include "hog/fixture.hpp"
#include "hog/grouping.hpp"
#include "kernels/instruction_sets.hpp"

namespace raymill::test {
namespace {

using Scoring = HogTest;
INSTANTIATE_FOR_CPU_AND_GPU(Scoring);

double kernel_of(const std::string& type, const std::vector<double>& s, const std::vector<double>& x) {
  double sum = 0;
  for (std::size_t i = 0; i < s.size(); ++i) {
    const double square = (s[i] - x[i]) * (s[i] - x[i]);
    sum += type == "RBF"     ? square
           : type == "CHI2"  ? (s[i] + x[i] == 0 ? 0 : square / (s[i] + x[i]))
           : type == "INTER" ? std::min(s[i], x[i])
                             : s[i] * x[i];
  }
  if (type == "POLY") return std::pow(0.1 * sum - 1, 3);
  if (type == "SIGMOID") return std::tanh(0.1 * sum - 1);
  return type == "RBF" || type == "CHI2" ? std::exp(-0.1 * sum) : sum;
}

TEST_P(Scoring, EveryKernelMatchesItsFormulaAloneAndInABatch) {
  const Pixels image = textured(200, 100, 3, 1);
  std::vector<ImageRegion> regions(19);
  for (Index at = 0; at < 19; ++at) regions[at] = {7 * at, 2 * at, 40 + at % 2, 32};
  const Vectors vectors = random_vectors(21, 4 * 3 * 36, 0.25, true);
  for (const std::string type : {"LINEAR", "POLY", "RBF", "SIGMOID", "CHI2", "INTER"}) {
    SCOPED_TRACE(type);
    const Hog hog =
        make(with_window({40, 32}), model_text(vectors, "type: " + type + ", gamma: 0.1, coef0: -1, degree: 3"));
    const std::vector<Score> scores = hog.score(std::vector{image.view()}, regions);
    for (std::size_t number = 0; number < regions.size(); ++number) {
      const std::vector<double> descriptor = region_descriptor(image, regions[number], hog.setup());
      double expected = -0.25;
      for (std::size_t k = 0; k < vectors.size(); ++k)
        expected += (k % 2 == 0 ? 1 : -1) * kernel_of(type, vectors[k], descriptor);
      EXPECT_NEAR(scores[number].score, expected, 1e-4);
      EXPECT_EQ(hog.score(image.view(), regions[number]), scores[number]);
    }
  }
}

TEST_P(Scoring, AModelOfSomeFeaturesIgnoresTheRest) {
  const Pixels image = textured(16, 16, 1, 2);
  const std::string subset =
      "  var_all: 36\n  var_idx: !!opencv-matrix\n    rows: 1\n    cols: 2\n    dt: i\n    data: [ 4, 30 ]\n";
  for (const std::string type : {"LINEAR", "RBF"}) {
    const Hog hog = make(with_window({16, 16}), model_text({{0.5, 0.75}}, "type: " + type + ", gamma: 0.1", subset));
    const std::vector<double> x = window_descriptor(image, 0, 0, hog.setup());
    EXPECT_NEAR(hog.score(image.view()).score, kernel_of(type, {0.5, 0.75}, {x[4], x[30]}) - 0.25, 1e-5);
  }
}

TEST_P(Scoring, LinearScoresOfAnySizeKeepTheirPrecisionInAnyBatch) {
  const Pixels image = textured(600, 300, 1, 3);
  const std::vector<ImageRegion> regions(700, {3, 4, 552, 48});
  for (const double size : {1e-3, 1.0, 1e20}) {
    const Vectors weights = random_vectors(1, 68 * 5 * 36, size, false);
    const Hog hog = make(with_window({552, 48}), model_text(weights));
    const Score alone = hog.score(image.view(), regions[0]);
    EXPECT_NEAR(alone.score, dot(weights[0], region_descriptor(image, regions[0], hog.setup())) - 0.25, 1e-4 * size);
    EXPECT_THAT(hog.score(std::vector{image.view()}, regions), testing::Each(alone));
  }
}

TEST_P(Scoring, ALinearModelOfManyClassesPicksTheHighest) {
  const Pixels image = textured(200, 100, 1, 4);
  for (const Index classes : {3, 700}) {
    const Vectors weights = random_vectors(classes, 72, 1, false);
    std::string text = fmt::format("solver_type L2R_LR\nnr_class {}\nlabel", classes);
    for (Index label = 0; label < classes; ++label) text += fmt::format(" {}", label);
    text += "\nnr_feature 72\nbias -1\nw\n";
    for (Index at = 0; at < 72 * classes; ++at)
      text += fmt::format("{}{}", weights[at % classes][at / classes], (at + 1) % classes == 0 ? "\n" : " ");
    const Hog hog = make(with_window({24, 16}), text);
    for (Index x = 0; x < 150; x += 15) {
      const std::vector<double> descriptor = region_descriptor(image, {x, 9, 24, 16}, hog.setup());
      const auto best = std::ranges::max_element(weights, {}, [&](const auto& row) { return dot(row, descriptor); });
      EXPECT_EQ(hog.score(image.view(), ImageRegion{x, 9, 24, 16}).label, best - weights.begin());
    }
  }
}

std::vector<Detection> every_window(const Pixels& image, const HogOptions& setup, const std::vector<double>& weights,
                                    const DetectOptions& search) {
  std::vector<Detection> hits;
  const auto [window, step, padding] = std::tuple(*setup.window, *search.step, search.padding);
  for (double scale = 1;; scale *= search.scale) {
    const auto scaled = [&](Index pixels, double by) -> Index { return std::lrint(double(pixels) * by); };
    const PixelSize size{std::lrint(double(image.width) / scale), std::lrint(double(image.height) / scale)};
    if (size.width < window.width || size.height < window.height) return hits;
    const Pixels level = resized(image, size);
    for (Index y = -padding.height; y + window.height <= size.height + padding.height; y += step.height) {
      for (Index x = -padding.width; x + window.width <= size.width + padding.width; x += step.width) {
        hits.push_back({{scaled(x, scale), scaled(y, scale), scaled(window.width, scale), scaled(window.height, scale)},
                        dot(weights, window_descriptor(level, x, y, setup)) - 0.25});
      }
    }
  }
}

TEST_P(Scoring, DetectionScoresEveryWindowOfEveryLevel) {
  struct Case {
    Pixels image;
    PixelSize window;
    PixelSize step;
    PixelSize padding;
  };
  for (const auto& [image, window, step, padding] : {Case{textured(60, 130, 3, 1), {24, 88}, {8, 8}, {8, 16}},
                                                     Case{textured(50, 41, 1, 2), {24, 16}, {4, 12}, {4, 0}},
                                                     Case{textured(1100, 24, 1, 3), {24, 16}, {16, 8}, {0, 32}},
                                                     Case{textured(19, 2100, 1, 4), {16, 24}, {3, 8}, {}}}) {
    const Vectors weights = random_vectors(1, make(with_window(window)).length(), 0.5, false);
    const Hog hog = make(with_window(window), model_text(weights));
    const DetectOptions search{.threshold = -1e9, .step = step, .padding = padding, .scale = 1.3, .group_threshold = 0};
    auto expected =
        hog::group_and_clip(every_window(image, hog.setup(), weights[0], search), 0, {image.width, image.height});
    const auto place = [](const Detection& hit) {
      return std::tuple(hit.box.x, hit.box.y, hit.box.width, hit.box.height);
    };
    std::ranges::stable_sort(expected, {}, place);
    const auto check = [&] {
      std::vector<Detection> found = hog.detect(image.view(), search);
      std::ranges::stable_sort(found, {}, place);
      ASSERT_EQ(found.size(), expected.size());
      for (std::size_t at = 0; at < found.size(); ++at) {
        ASSERT_EQ(found[at].box, expected[at].box);
        ASSERT_NEAR(found[at].score, expected[at].score, 1e-4);
      }
    };
    GetParam() == "cpu" ? for_each_instruction_set(check) : check();
  }
}

TEST_P(Scoring, ALargeImagesFirstLevelEqualsItsWindowsScores) {
  HogOptions options = with_window({64, 128});
  options.edges = HogEdges::image;
  const Hog hog = make(options, model_text(random_vectors(1, 3780, 0.1, false)));
  const Pixels image = textured(3000, 2100, 1, 5);
  const auto found = hog.detect(image.view(), {.threshold = -1e9, .step = {{4, 2}}, .scale = 1, .group_threshold = 0});
  ASSERT_EQ(found.size(), ((3000 - 64) / 4 + 1) * ((2100 - 128) / 2 + 1));
  for (std::size_t at = 0; at < found.size(); at += 3001) {
    EXPECT_NEAR(found[at].score, hog.score(image.view(), found[at].box).score, 1e-4);
  }
}

TEST(Grouping, EqualsComparingEveryPair) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::minstd_rand random(seed + 1);
    std::vector<Detection> hits(20 + 5 * seed);
    for (Detection& hit : hits) {
      const double scale = std::pow(1.1, double(random() % 12));
      const auto scaled = [&](auto pixels) -> Index { return std::lrint(double(pixels) * scale); };
      hit = {{scaled(random() % 12 * 8), scaled(random() % 12 * 8), scaled(32), scaled(64)}, double(random())};
    }
    const Index threshold = 1 + seed % 3;
    EXPECT_EQ(hog::group_and_clip(hits, threshold, {900, 900}),
              hog::group_and_clip(grouped(hits, threshold), 0, {900, 900}));
  }
}

// OpenCV's issues 5721, 4769 and 6788: races, shared constants and threads.
TEST_P(Scoring, SixteenThreadsWithMixedSetUpsRepeatBitForBit) {
  // compute-sanitizer's race check is so slow that it gets fewer calls, on lower windows.
  const bool is_checked = std::getenv("RAYMILL_RACE_CHECK") != nullptr;
  const Index height = is_checked ? 24 : 128;
  const int calls = is_checked || GetParam() == "cpu" ? 100 : 10000;
  const Pixels image = textured(300, is_checked ? 52 : 280, 3, 6);
  std::vector<Hog> hogs;
  const auto add = [&](const HogOptions& options, Index vectors, const std::string& kernel) {
    hogs.push_back(make(options, model_text(random_vectors(vectors, make(options).length(), 0.25, true), kernel)));
  };
  add({HogPreset::opencv_cuda, {{256, is_checked ? height : 256}}}, 1, "type: LINEAR");
  add(with_window({64, height}), 5, "type: RBF, gamma: 0.01");
  add({HogPreset::opencv, {{48, 36}}, {{18, 12}}, {{6, 4}}, {{6, 6}}, 7, false, HogEdges::image, HogColour::grey}, 1,
      "type: LINEAR");
  // Also OpenCV's fault of keeping the first clip that a process uses.
  HogOptions clipped = with_window({64, height});
  clipped.clip = 0.05;
  add(clipped, 1, "type: LINEAR");

  constexpr int kinds = 28;
  const auto answer = [&](int kind) {
    const Hog& hog = hogs[kind % 4];
    const ImageRegion region{kind, kind / 2, hog.setup().window->width + kind % 3, hog.setup().window->height};
    if (kind == kinds - 1)
      return std::pair(std::vector<float>(), hog.detect(image.view(), {-1e9, {}, {}, 2}).front().score);
    if (kind % 7 == 0) return std::pair(hog.describe(image.view(), region), 0.0);
    return std::pair(std::vector<float>(), hog.score(image.view(), region).score);
  };
  std::vector<std::pair<std::vector<float>, double>> expected(kinds);
  for (int kind = 0; kind < kinds; ++kind) expected[kind] = answer(kind);
  EXPECT_LT(distance(expected[7].first, region_descriptor(image, {7, 3, 65, height}, hogs[3].setup())), 1e-5);
  std::atomic<int> same = 0;
  {
    std::vector<std::jthread> threads(16);
    for (int thread = 0; thread < 16; ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (int call = thread; call < thread + calls; ++call)
          same += int(answer(call % kinds) == expected[call % kinds]);
      });
    }
  }
  EXPECT_EQ(same, 16 * calls);
}

TEST_P(Scoring, AStoppedCallIsCancelledAndTheNextWorks) {
  const Hog hog = make(plain, model_text(random_vectors(1, 3780, 1, false)));
  const Pixels image = textured(64, 128, 1, 7);
  const std::vector<ImageRegion> regions(200000, {0, 0, 64, 128});
  std::stop_source source;
  const Control control{.on_progress = [&](const Progress&) { source.request_stop(); }, .stop = source.get_token()};
  EXPECT_THROW(std::ignore = hog.score(std::vector{image.view()}, regions, control), Cancelled);
  EXPECT_EQ(hog.score(image.view()), hog.score(image.view()));
}

TEST_P(Scoring, WhatCouldGiveAWrongScoreIsRefused) {
  const std::string model = model_text(random_vectors(1, 3780, 1, false));
  const Pixels colour = textured(128, 128, 3, 8);
  EXPECT_REFUSED(make({}, model), "give --preset");
  EXPECT_REFUSED(make({HogPreset::opencv}, model), "needs --gamma");
  EXPECT_REFUSED(make({.preset = HogPreset::opencv, .gamma = true}, model).score(colour.view()), "give --colour");
  EXPECT_REFUSED(make(with_window({256, 256}), model),
                 "3780 values, but a window of 256x256 gives 34596; --window 64x128");
  EXPECT_REFUSED(make(with_window({65, 128})), "whole number of 8x8 strides");
  EXPECT_REFUSED(make({.preset = HogPreset::opencv_cuda, .edges = HogEdges::image}), "cannot see beyond");
  EXPECT_REFUSED(make(plain).score(colour.view()), "need a --model");

  const Hog hog = make(plain, model);
  EXPECT_REFUSED(hog.score(colour.view(), ImageRegion{0, 0, 128, 64}), "give the model's --window");
  EXPECT_REFUSED(hog.score(std::vector{colour.view()}, std::vector<ImageRegion>{{0, 0, 64, 128}, {65, 0, 64, 128}}),
                 "region 1: the region of 64x128 at (65, 0) lies outside its image of 128x128");
  EXPECT_REFUSED(hog.score(colour.view()), "give the model's --window");
  EXPECT_REFUSED(hog.detect(colour.view()), "give the model's --window");
  EXPECT_REFUSED(make(with_window({24, 16}), "solver_type L2R_LR\nnr_class 2\nlabel 1 2\nnr_feature 60\nbias -1\nw\n" +
                                                 fmt::format("{}\n", fmt::join(std::vector(60, 1), "\n"))),
                 "60 values, but a window of 24x16 gives 72");
  // OpenCV's issue 23989.
  EXPECT_REFUSED(make(with_window({64, 128}), model).detect(textured(40, 50, 1, 9).view()),
                 "image of 40x50 does not hold the window of 64x128");
}

}  // namespace
}  // namespace raymill::test
