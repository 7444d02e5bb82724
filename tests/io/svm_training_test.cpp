#include <gmock/gmock.h>

#include <cmath>
#include <future>

#include "io/svm/training.hpp"
#include "raymill/error.hpp"
#include "svm_support.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

SvmModel trained_on(const Examples& examples, const SvmTraining& options = {}) {
  return train_linear_svm(examples.values, Examples::length, examples.labels, options);
}

// With +-1 at x = +-1, w^2/2 + 2C(1 - w)^2 is least at w = 4C/(1 + 4C).
TEST(Training, FindsTheKnownOptimum) {
  const SvmModel model = train_linear_svm(std::vector<float>{-1, 1}, 1, std::vector<double>{7, 3}, {.cost = 2});
  EXPECT_THAT(model.labels, ElementsAre(3, 7));
  EXPECT_NEAR(model.vectors.at(0), 8.0 / 9, 1e-6);
  EXPECT_NEAR(model.functions.at(0).rho, 0, 1e-6);
}

// With nothing to go by but three examples against one, b^2/2 + 3(1 - b)^2 + (1 + b)^2 is least at b = 4/9.
TEST(Training, BalancingRemovesTheLeanToTheLargerClass) {
  const std::vector<float> zeros(4);
  const std::vector<double> labels{1, 0, 0, 0};
  EXPECT_NEAR(train_linear_svm(zeros, 1, labels).functions.at(0).rho, -4.0 / 9, 1e-6);
  EXPECT_NEAR(train_linear_svm(zeros, 1, labels, {.balanced = true}).functions.at(0).rho, 0, 1e-6);
}

TEST(Training, TellsFourClassesApartInNewExamples) {
  const std::vector<double> kinds{9, -2, 5, 1};
  const SvmModel model = trained_on(Examples(400, kinds));
  EXPECT_THAT(model.labels, ElementsAre(-2, 1, 5, 9));
  const Examples fresh(400, kinds, 2);
  int right = 0;
  for (Index row = 0; row < 400; ++row) right += evaluate(model, fresh.row(row)).label == fresh.labels[row] ? 1 : 0;
  EXPECT_GT(right, 340);
}

TEST(Training, IsQuietRepeatableOnAnyThreadAndLeavesRandAlone) {
  const Examples examples(300, {1, 2, 3});
  std::srand(5);
  const int next = std::rand();
  std::srand(5);
  testing::internal::CaptureStdout();
  std::vector<std::future<SvmModel>> models(8);
  for (auto& model : models) model = std::async(std::launch::async, [&] { return trained_on(examples); });
  for (auto& model : models) model.wait();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(std::rand(), next);
  for (auto& model : models) expect_same(model.get(), trained_on(examples));
}

TEST(Training, EndsAtBothLimitsOfTheCost) {
  for (const double cost : {1e-12, 1e12}) {
    const SvmModel model = trained_on(Examples(40, {1, 2}), {.cost = cost});
    EXPECT_GT(model.vectors.at(0), 0);
    EXPECT_LT(model.vectors.at(1), 0);
  }
}

TEST(Training, RefusesWhatItCannotLearnFrom) {
  const auto refuses = [](std::vector<float> values, std::vector<double> labels, double cost, const char* cause) {
    EXPECT_THAT([&] { train_linear_svm(values, 1, labels, {.cost = cost}); },
                testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refuses({}, {}, 1, "number of examples is 0");
  refuses({1, 2}, {4, 4}, 1, "every example has the label 4");
  refuses({1, 2}, {0, 0.5}, 1, "label 0.5");
  refuses({1, 2}, {0, 3e9}, 1, "32 bits");
  refuses({1, NAN}, {0, 1}, 1, "descriptor 1 holds nan");
  refuses({1, 2, 3}, {0, 1}, 1, "descriptors is 3, but should be 2");
  refuses({1, 2}, {0, 1}, 0, "cost 0");
  refuses({1, 2}, {0, 1}, NAN, "cost nan");
}

const HogOptions every_member{.preset = HogPreset::opencv_cuda,
                              .window = PixelSize{48, 96},
                              .block = PixelSize{12, 24},
                              .stride = PixelSize{6, 12},
                              .cell = PixelSize{3, 4},
                              .bins = 18,
                              .gamma = false,
                              .edges = HogEdges::image,
                              .colour = HogColour::grey_14bit,
                              .signed_gradient = true,
                              .sigma = 4.5,
                              .clip = 0.1};

TEST(SavedModels, ComeBackBitForBitWithTheirSetUp) {
  SvmModel model = trained_on(Examples(30, {4, -1, 8}));
  for (const char* name : {"a.XML", "a.yaml", "a.json"}) {
    for (const HogOptions& setup : {every_member, HogOptions{}}) {
      model.setup = setup;
      expect_same(model_from(opencv_model_text(model, storage_format_of(name))), model);
    }
  }
  EXPECT_THROW(storage_format_of("a.model"), InputError);
}

TEST(SavedModels, KeepTheFirstVersionOfTheSetUp) {
  const std::string version_1 = R"(  raymill_hog:
    version: 1
    preset: opencv-cuda
    window: [ 48, 96 ]
    block: [ 12, 24 ]
    stride: [ 6, 12 ]
    cell: [ 3, 4 ]
    bins: 18
    gamma: off
    edges: image
    colour: grey-14bit
    signed_gradient: on
    sigma: 4.5
    clip: 0.1
)";
  const std::string bare = opencv_model_text(trained_on(Examples(10, {0, 1})), StorageFormat::yaml);
  const std::string text = with(bare, "  raymill_hog:\n    version: 1\n", version_1);
  EXPECT_TRUE(model_from(text).setup == every_member);
  EXPECT_THAT(refusal_of(with(text, "version: 1", "version: 2")), HasSubstr("use a later raymill"));
  EXPECT_THAT(refusal_of(with(text, "gamma:", "gama:")), HasSubstr("'gama'"));
  EXPECT_THAT(refusal_of(with(text, "image", "wrap")), HasSubstr("not one of crop, image"));
}

}  // namespace
}  // namespace raymill::test
