// Models that OpenCV, LIBSVM and LIBLINEAR save, against those libraries' own scores.
#include <libsvm/svm.h>
#include <linear.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "io/file.hpp"
#include "io/npy.hpp"
#include "io/read/text.hpp"
#include "io/svm/training.hpp"
#include "io/words.hpp"
#include "support/files.hpp"
#include "svm_support.hpp"

namespace raymill::test {
namespace {

namespace fs = std::filesystem;

std::vector<float> row_of(const fs::path& path, Index row) {
  const File file = File::open(path);
  const RawLayout layout = npy_layout(file).values;
  std::vector<float> values(layout.shape[2]);
  file.read(layout.offset + row * std::ssize(values) * 4, std::as_writable_bytes(std::span(values)));
  return values;
}

TEST(GoldenModels, GiveTheGoldenScoresAndLabels) {
  REQUIRE_TEST_DATA(folder, "vision/opencv-golden");
  const std::vector<std::string> lines = split(contents_of(folder / "scores.csv", "scores"), "\r\n");
  ASSERT_GT(lines.size(), 100);
  for (const std::string& line : std::span(lines).subspan(1)) {
    const std::vector<std::string> cells = split(line, ",");  // With three classes there is no raw score.
    ASSERT_GE(cells.size(), 4);
    const SvmModel model = read_svm_model(folder / cells[0]);
    const std::vector<float> descriptor = row_of(folder / ("descriptors_" + cells[1] + ".npy"), std::stoi(cells[2]));
    ASSERT_EQ(model.length, std::ssize(descriptor)) << line;
    const Score found = evaluate(model, descriptor);
    EXPECT_NEAR(found.score, std::stod(cells[3]), 1e-5) << line;
    EXPECT_EQ(found.label, std::stod(cells.back())) << line;
    EXPECT_TRUE(model.warnings.empty()) << line;
  }
}

TEST(GoldenModels, ThePeopleDetectorHasItsSetUpAndBias) {
  REQUIRE_TEST_DATA(path, "vision/opencv-golden/people_64x128.yml");
  const SvmModel model = read_svm_model(path);
  EXPECT_EQ(model.setup.window, (PixelSize{64, 128}));
  EXPECT_EQ(model.setup.gamma, true);
  EXPECT_EQ(model.length, 3780);
  EXPECT_NEAR(evaluate(model, std::vector<float>(3780)).score, -6.66579151, 1e-6);
}

/// The system's Python, which is the one that has Debian's cv2.
bool python_succeeds(std::vector<const char*> words) {
  words.insert(words.begin(), "/usr/bin/python3");
  words.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  return posix_spawn(&child, words.front(), nullptr, nullptr, const_cast<char**>(words.data()), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

class LiveOpenCv : public testing::TestWithParam<std::vector<double>> {
 protected:
  void SetUp() override {
    if (!fs::exists(SVM_OPENCV_SCRIPT) || !python_succeeds({"-c", "import cv2"})) {
      GTEST_SKIP() << "needs the source tree and python3-opencv";
    }
    fs::create_directory(folder_ / "models");
    write_file(folder_ / "values", bytes_of(examples_.values));
    write_file(folder_ / "labels", bytes_of(examples_.labels));
  }

  template <class T>
  static std::string_view bytes_of(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
  }

  void expect_its_scores(const char* command, int models) const {
    ASSERT_TRUE(python_succeeds({SVM_OPENCV_SCRIPT, command, folder_.path().c_str()}));
    for (const fs::path& path : fs::directory_iterator(folder_ / "models")) {
      --models;
      const SvmModel model = read_svm_model(path);
      std::ifstream scores(folder_ / "scores" / (path.filename() += ".txt"));
      for (Index row = 0; row < std::ssize(examples_.labels); ++row) {
        Score expected;
        ASSERT_TRUE(scores >> expected.score >> expected.label) << path;
        const Score found = evaluate(model, examples_.row(row));
        ASSERT_NEAR(found.score, expected.score, 1e-4) << path;
        // OpenCV's float32 rounding decides a score this near to 0, as that of a one-class model's own vectors is.
        if (std::abs(expected.score) > 1e-5) {
          ASSERT_NEAR(found.label, expected.label, 1e-4) << path;
        }
      }
    }
    EXPECT_EQ(models, 0);
  }

  const TempFolder folder_;
  const Examples examples_{48, GetParam()};
};

TEST_P(LiveOpenCv, ItsModelsOfEveryTypeKernelAndEncodingScoreAlike) { expect_its_scores("train", 5 * 7 * 8); }

TEST_P(LiveOpenCv, LoadsOurModelsAndScoresAlike) {
  SvmModel model = train_linear_svm(examples_.values, Examples::length, examples_.labels);
  model.setup = {.preset = HogPreset::opencv_cuda, .window = PixelSize{32, 16}, .gamma = true, .clip = 1e-5};
  for (const char* name : {"a.xml", "a.yml", "a.json"}) {
    write_file(folder_ / "models" / name, opencv_model_text(model, storage_format_of(name)));
  }
  expect_its_scores("score", 3);
}

const auto label_sets = testing::Values(std::vector<double>{7, -3}, std::vector<double>{9, 2, 5, 1});
INSTANTIATE_TEST_SUITE_P(Labels, LiveOpenCv, label_sets);

/// The examples as both libraries take them. The first half is for training.
template <class Entry>
struct SparseExamples : Examples {
  SparseExamples(const std::vector<double>& kinds, double bias) : Examples(96, kinds) {
    for (Index index = 0; index < std::ssize(labels); ++index) {
      std::vector<Entry>& line = entries.emplace_back();
      for (int i = 0; i < length; ++i) {
        if (row(index)[i] != 0) line.push_back({i + 1, row(index)[i]});
      }
      if (bias >= 0) line.push_back({length + 1, bias});
      line.push_back({-1, 0});
      starts.push_back(line.data());
    }
  }

  /// `predict` is the library's own, and fills in its functions' values.
  template <class Predict>
  void expect_alike(const fs::path& path, Predict predict) const {
    SCOPED_TRACE(File::open(path).head(120));
    const SvmModel ours = read_svm_model(path);
    for (Index index = 48; index < std::ssize(labels); ++index) {
      std::array<double, 6> expected{};
      const double label = predict(starts[index], expected.data());
      const std::vector<double> found = function_values(ours, row(index));
      for (std::size_t k = 0; k < found.size(); ++k) ASSERT_NEAR(found[k], expected.at(k), 1e-4);
      ASSERT_NEAR(evaluate(ours, row(index)).label, label, 1e-4);
    }
  }

  std::vector<std::vector<Entry>> entries;
  std::vector<Entry*> starts;
};

using LiveLibraries = testing::TestWithParam<std::vector<double>>;

TEST_P(LiveLibraries, LibsvmModelsOfEveryTypeAndKernelScoreAlike) {
  const TempFolder folder;
  const fs::path path = folder / "model";
  SparseExamples<svm_node> examples(GetParam(), -1);
  const svm_problem problem{48, examples.labels.data(), examples.starts.data()};
  svm_set_print_string_function([](const char*) {});
  for (const int type : {C_SVC, NU_SVC, ONE_CLASS, EPSILON_SVR, NU_SVR}) {
    for (const int kernel : {LINEAR, POLY, RBF, SIGMOID}) {
      const svm_parameter options{.svm_type = type,
                                  .kernel_type = kernel,
                                  .degree = 3,
                                  .gamma = 0.8,
                                  .coef0 = -0.5,
                                  .cache_size = 10,
                                  .eps = 1e-3,
                                  .C = 2,
                                  .nu = 0.45,
                                  .p = 0.1,
                                  .probability = kernel == RBF && type != ONE_CLASS};
      svm_model* theirs = svm_train(&problem, &options);
      ASSERT_EQ(svm_save_model(path.c_str(), theirs), 0);
      examples.expect_alike(path, [&](svm_node* x, double* values) { return svm_predict_values(theirs, x, values); });
      svm_free_and_destroy_model(&theirs);
    }
  }
}

TEST_P(LiveLibraries, LiblinearModelsOfEverySolverAndBiasScoreAlike) {
  const TempFolder folder;
  const fs::path path = folder / "model";
  set_print_string_function([](const char*) {});
  for (const double bias : {-1.0, 0.0, 2.5}) {
    SparseExamples<feature_node> examples(GetParam(), bias);
    const int features = Examples::length + (bias >= 0 ? 1 : 0);
    const problem data{48, features, examples.labels.data(), examples.starts.data(), bias};
    for (const int solver : {0, 1, 2, 3, 4, 5, 6, 7, 11, 12, 13}) {
      const parameter options{.solver_type = solver, .eps = 0.01, .C = 2, .p = 0.1};
      model* theirs = train(&data, &options);
      ASSERT_EQ(save_model(path.c_str(), theirs), 0);
      examples.expect_alike(path, [&](feature_node* x, double* values) { return predict_values(theirs, x, values); });
      free_and_destroy_model(&theirs);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Labels, LiveLibraries, label_sets);

}  // namespace
}  // namespace raymill::test
