// Small model files whose scores can be worked out by hand, and what is wrong with their damaged copies.
#include <gmock/gmock.h>
#include <zlib.h>

#include <cmath>
#include <regex>

#include "io/read/text.hpp"
#include "raymill/error.hpp"
#include "support/files.hpp"
#include "svm_support.hpp"

namespace raymill::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// All three score x as 2 (3, 4).x - (1, 2).x - 0.5.
const std::string yaml = R"(%YAML:1.0
---
opencv_ml_svm:
   format: 3
   svmType: C_SVC
   kernel:
      type: LINEAR
   C: 1.
   term_criteria: { epsilon:1.19e-07, iterations:1000 }
   var_count: 2
   class_count: 2
   class_labels: !!opencv-matrix
      rows: 2
      cols: 1
      dt: i
      data: [ 3, 7 ]
   sv_total: 2
   support_vectors:
      - [ 1., 2. ]
      - [ 3.,
          4. ]
   decision_functions:
      -
         sv_count: 2
         rho: 5.0e-01
         alpha: [ 2., -1. ]
         index: [ 1, 0 ]
)";

const std::string json = R"({
    "opencv_ml_svm": { "svmType": "C_SVC", "kernel": { "type": "LINEAR" }, "var_count": 2, "class_count": 2,
        "class_labels": { "type_id": "opencv-matrix", "rows": 2, "cols": 1, "dt": "i", "data": [ 3, 7 ] },
        "sv_total": 2, "support_vectors": [ [ 1., 2. ], [ 3., 4. ] ],
        "decision_functions": [ { "sv_count": 2, "rho": 0.5, "alpha": [ 2., -1. ], "index": [ 1, 0 ] } ] }
}
)";

const std::string xml_2_4 = R"(<?xml version="1.0"?>
<opencv_storage>
<my_svm type_id="opencv-ml-svm">
  <svm_type>C_SVC</svm_type>
  <kernel><type>LINEAR</type></kernel>
  <var_all>2</var_all>
  <var_count>2</var_count>
  <class_count>2</class_count>
  <class_labels type_id="opencv-matrix"><rows>1</rows><cols>2</cols><dt>i</dt><data>
      3 7</data></class_labels>
  <sv_total>2</sv_total>
  <support_vectors><_>1. 2.</_><_>
      3. 4.</_></support_vectors>
  <decision_functions>
    <_><sv_count>2</sv_count><rho>0.5</rho><alpha>2. -1.</alpha><index>1 0</index></_></decision_functions></my_svm>
</opencv_storage>
)";

const std::string detector = R"(%YAML:1.0
any name: !!opencv-object-detector-hog
   winSize: [ 8, 4 ]
   blockSize: [ 4, 4 ]
   blockStride: [ 4, 2 ]
   cellSize: [ 4, 4 ]
   nbins: 1
   winSigma: -1.
   L2HysThreshold: 2.5e-01
   gammaCorrection: 0
   nlevels: 12
   SVMDetector: [ 5., 6., -11. ]
)";

const std::string libsvm = R"(svm_type c_svc
kernel_type linear
nr_class 2
total_sv 2
rho 0.5
label 7 3
nr_sv 1 1
SV
2 1:3 2:4
-1 2:2
)";

const std::string liblinear = "solver_type L2R_LR\nnr_class 2\nlabel 7 3\nnr_feature 2\nbias 2\nw\n5\n6\n-0.25\n";

const std::array samples{yaml, json, xml_2_4, detector, libsvm, liblinear};

Score score_of(const std::string& text, const std::vector<float>& descriptor) {
  return evaluate(model_from(text), descriptor);
}

std::string everywhere(const std::string& text, const char* pattern, const char* to) {
  return std::regex_replace(text, std::regex(pattern), to);
}

// https://github.com/opencv/opencv/issues/6301
TEST(OpenCvFiles, EveryVersionsLayoutGivesOneModel) {
  EXPECT_EQ(score_of(yaml, {1, 10}), (Score{64.5, 3}));
  const std::string at_the_root = everywhere(with(yaml, "---\nopencv_ml_svm:\n", ""), "\n   ", "\n");
  const std::string yaml_2_4 =
      with(with(yaml, "---\nopencv_ml_svm:", "my_svm: !!opencv-ml-svm"), "svmType", "svm_type");
  for (const std::string& text : {json, xml_2_4, at_the_root, yaml_2_4, everywhere(xml_2_4, "</?my_svm.*>", "")}) {
    expect_same(model_from(text), model_from(yaml));
  }
}

TEST(OpenCvFiles, MayUseSomeOfADescriptor) {
  const std::string subset =
      with(xml_2_4, "<var_all>2</var_all>",
           "<var_all>4</var_all><var_idx><rows>1</rows><cols>2</cols><dt>i</dt><data>1 3</data></var_idx>");
  EXPECT_EQ(model_from(subset).length, 4);
  EXPECT_EQ(score_of(subset, {99, 1, 99, 10}).score, 64.5);
  EXPECT_THAT(refusal_of(with(subset, "1 3", "1 4")), HasSubstr("var_idx is 4, but must be from 0 to 3"));
  EXPECT_THAT(refusal_of(with(xml_2_4, "<var_all>2", "<var_all>4")), HasSubstr("var_idx is missing"));
}

// https://github.com/opencv/opencv/issues/5054
TEST(OpenCvFiles, NeedAnIndexUnlessThereIsOneVector) {
  std::string text = with(xml_2_4, "<index>1 0</index>", "");
  EXPECT_THAT(refusal_of(text), HasSubstr("OpenCV 3.0 and 3.1 left that out"));
  text = with(with(text, "<sv_total>2", "<sv_total>1"), "<_>1. 2.</_>", "");
  EXPECT_EQ(score_of(with(with(text, "<sv_count>2", "<sv_count>1"), "2. -1.", "1."), {1, 10}).score, 42.5);
}

// https://github.com/opencv/opencv/issues/13621
TEST(OpenCvFiles, TheSigmoidIsTanhAndOldFilesWarn) {
  const std::string old = with(xml_2_4, "LINEAR</type>", "SIGMOID</type><gamma>0.25</gamma><coef0>0.</coef0>");
  EXPECT_DOUBLE_EQ(score_of(old, {1, 0}).score, 2 * std::tanh(0.75) - std::tanh(0.25) - 0.5);
  EXPECT_THAT(model_from(old).warnings, ElementsAre(HasSubstr("-tanh")));
  EXPECT_THAT(model_from(everywhere(old, "svm_type", "svmType")).warnings, ElementsAre());
}

TEST(OpenCvFiles, MayBeCommentedOrLaidOutByOtherTools) {
  const SvmModel clean = model_from(yaml);
  expect_same(model_from(with(with(yaml, "[ 3.,", "[ 3., # three ]"), "   C:", "# note\n   C:")), clean);
  expect_same(model_from(with(yaml, "-\n         sv_count", "-  sv_count")), clean);
  expect_same(model_from(with(yaml, "alpha: [ 2., -1. ]", "alpha:\n         - 2.\n         - -1.")), clean);
  expect_same(model_from(with(yaml, "---\n", "---\nnote: \"a: [\"\nnames:\n  - \"b: c\"\n...\n---\n")), clean);
  expect_same(model_from(with(json, "[ 1., 2. ],", "[ 1., // one\n 2. ],")), clean);
  expect_same(model_from("// note\n" + json), clean);
  expect_same(model_from(with(xml_2_4, "3. 4.", "3. <!-- 5. --> 4.")), clean);
}

TEST(HogDescriptorFiles, GiveTheirSetUpAndCountZeroAsAHit) {
  const SvmModel model = model_from(detector);
  const HogOptions setup{.window = PixelSize{8, 4},
                         .block = PixelSize{4, 4},
                         .stride = PixelSize{4, 2},
                         .cell = PixelSize{4, 4},
                         .bins = 1,
                         .gamma = false,
                         .signed_gradient = false,
                         .sigma = 1,
                         .clip = 0.25};
  EXPECT_TRUE(model.setup == setup);
  EXPECT_EQ(model.levels, 12);
  EXPECT_EQ(score_of(detector, {1, 1}), (Score{0, 1}));
  EXPECT_EQ(score_of(detector, {1, 0}), (Score{-6, 0}));
  EXPECT_EQ(score_of(with(detector, ", -11.", ""), {1, 0}), (Score{5, 1}));
  EXPECT_EQ(model_from(detector + "   signedGradient: 1\n").setup.signed_gradient, true);
}

TEST(HogDescriptorFiles, MayHaveNoDetector) {
  const SvmModel model = model_from(with(detector, "   SVMDetector: [ 5., 6., -11. ]\n", ""));
  EXPECT_EQ(model.length, 2);
  EXPECT_TRUE(model.functions.empty());
}

TEST(SparseFiles, PositiveMeansTheFirstLabelAndZeroTheSecond) {
  EXPECT_EQ(score_of(libsvm, {1, 10}), (Score{65.5, 7}));
  EXPECT_EQ(score_of(with(libsvm, "rho 0.5", "rho 0"), {0, 0}), (Score{0, 3}));
  EXPECT_EQ(score_of(liblinear, {1, 10}), (Score{64.5, 7}));
  EXPECT_EQ(score_of(with(liblinear, "-0.25", "0"), {0, 0}), (Score{0, 3}));
}

TEST(SparseFiles, MayHaveWhatLaterVersionsAdded) {
  const std::string marks = with(libsvm, "label 7 3\nnr_sv 1 1", "prob_density_marks 0 1 2 3 4 5 6 7 8 9");
  EXPECT_EQ(score_of(with(marks, "c_svc", "one_class"), {0, 0}), (Score{-0.5, -1}));
  const std::string one_class = "solver_type ONECLASS_SVM\nnr_class 2\nnr_feature 2\nbias -1\nrho 4\nw\n5\n6\n";
  EXPECT_EQ(score_of(one_class, {1, 0}), (Score{1, 1}));
}

TEST(SparseFiles, WarnOfCountingFromZeroAndOfAnUnfinishedLine) {
  const SvmModel from_zero = model_from(with(with(libsvm, "1:3 2:4", "0:3 1:4"), "2:2", "1:2"));
  expect_same(from_zero, model_from(libsvm));
  EXPECT_THAT(from_zero.warnings, ElementsAre(HasSubstr("counted from 0")));
  EXPECT_THAT(model_from(with(liblinear, "-0.25\n", "-0.2")).warnings, ElementsAre(HasSubstr("may be cut off")));
}

TEST(ModelFiles, ReadAlikeWithAnyLineEndsOrAByteOrderMark) {
  for (const std::string& text : samples) {
    for (const std::string& variant : {"\uFEFF" + text, everywhere(text, "\n", "\r\n"), everywhere(text, "\n", "\r"),
                                       everywhere(text, "\n", " \t\n\n"), "\n" + text}) {
      expect_same(model_from(variant), model_from(text));
    }
  }
}

TEST(ModelFiles, ThatAreCutOffNeverScoreWronglyInSilence) {
  for (const std::string& text : samples) {
    for (std::size_t size = 0; size < text.size(); ++size) {
      if (refusal_of(text.substr(0, size)) != "accepted") continue;
      const SvmModel model = model_from(text.substr(0, size));
      if (model.warnings.empty() && !model.functions.empty()) expect_same(model, model_from(text));
    }
  }
}

std::string gzipped(const std::string& text) {
  const TempFolder folder;
  gzFile file = gzopen((folder / "z").c_str(), "wb1");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return contents_of(folder / "z", "gzip");
}

TEST(ModelFiles, MayBeLongAndGzipped) {
  const std::string text = with(libsvm, "SV\n", "SV\n" + std::string(3 << 20, '\n'));
  expect_same(model_from(text), model_from(libsvm));
  std::string packed = gzipped(text);
  expect_same(model_from(packed), model_from(libsvm));
  EXPECT_THAT(refusal_of(packed.substr(0, packed.size() - 3)), HasSubstr("gzip data is cut off"));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(refusal_of(packed), HasSubstr("gzip data is damaged"));
}

TEST(ModelFiles, AreNamedWhenTheyCannotBeRead) {
  const TempFolder folder;
  EXPECT_THAT([&] { read_svm_model(folder / "absent.xml"); },
              testing::ThrowsMessage<InputError>(HasSubstr("absent.xml: No such file")));
  EXPECT_THAT([&] { read_svm_model(folder.path()); }, testing::ThrowsMessage<InputError>(HasSubstr("Is a directory")));
}

TEST(ModelFiles, AreRefusedWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {"x,y\n1,2\n", "unlike an OpenCV SVM"},
      {std::string("\xFF\xFE<\0?\0", 6), "not UTF-8"},
      {"<opencv_storage><cascade/></opencv_storage>", "holds no OpenCV SVM"},
      {yaml + with(detector, "%YAML:1.0\n", ""), "holds 2 models"},
      {"{\"a\":" + std::string(100'000, '['), "levels of nesting"},
      {everywhere(std::string(40, 'a'), "a", "<a>") + everywhere(std::string(40, 'a'), "a", "</a>"), "nested over"},
      {xml_2_4.substr(0, 300), "cut off"},
      {with(yaml, "   C: 1.", "     C: 1."), "line 8: expected less indentation"},
      {with(yaml, "   C: 1.", "   sv_total: 1"), "sv_total is given twice"},
      {with(yaml, "LINEAR", "Unknown_-1"), "not one of LINEAR, POLY"},
      {with(yaml, "LINEAR", "RBF"), "gamma is missing"},
      {with(yaml, "LINEAR", "RBF\n      gamma: 0."), "must be above 0"},
      {with(yaml, "5.0e-01", "0,5"), "rho should be one number"},
      {with(yaml, "4. ]", ".Nan ]"), "support vector 1 has '.Nan'"},
      {with(yaml, "4. ]", "1e39 ]"), "finite float32"},
      {with(yaml, "4. ]", "4., 5. ]"), "support vector 1 is 3, but should be 2"},
      {with(yaml, "[ 1, 0 ]", "[ 2, 0 ]"), "index is 2, but must be from 0 to 1"},
      {with(yaml, "[ 3, 7 ]", "[ 3, 3 ]"), "two classes have the label 3"},
      {with(yaml, "[ 3, 7 ]", "[ 3, 7.5 ]"), "whole number"},
      {with(yaml, "class_count: 2", "class_count: 1"), "single class"},
      {with(yaml, "class_count: 2", "class_count: 2000000000"), "from 2 to 1000"},
      {with(yaml, "sv_total: 2", "sv_total: 2000000000"), "support_vectors is 2, but should be 2000000000"},
      {with(yaml, "var_count: 2", "var_count: 200000000"), "but should be 200000000"},
      {with(yaml, "sv_count: 2", "sv_count: 2000000000"), "alpha is 2"},
      {with(json, "[ 1., 2. ]", "\"$base64$ZiAg\""), "base64 of support vector 0 is cut off"},
      {with(json, "[ 1., 2. ]", "\"$base64$Zi*g\""), "has '*' in its base64"},
      {with(detector, "-11.", "1., 2."), "has 4 values, but its 8x4 window needs 2"},
      {with(detector, "[ 4, 2 ]", "[ 0, 2 ]"), "blockStride is 0x2"},
      {with(detector, "[ 8, 4 ]", "[ 9, 4 ]"), "whole number of strides"},
      {with(detector, "[ 8, 4 ]", "[ 2000000000, 2000000000 ]"), "the limit is"},
      {with(libsvm, "linear", "precomputed"), "kernel is precomputed"},
      {with(libsvm, "nr_class 2", "nr_class 1"), "single class"},
      {with(libsvm, "total_sv 2", "total_sv 2000000000"), "cut off after 2 of the 2000000000"},
      {libsvm + "1 1:1\n", "more than the 2 vectors"},
      {with(libsvm, "nr_sv 1 1", "nr_sv 1 2"), "adds up to 3"},
      {with(libsvm, "1:3 2:4", "1:3 5:1 2:4"), "do not ascend"},
      {with(libsvm, "2:4", "2:4,5"), "support vector 1 has '4,5'"},
      {with(libsvm, "2:2", "2"), "rather than index:value"},
      {with(libsvm, "2:2", "200000000:2"), "allowed for a file of its size"},
      {with(liblinear, "L2R_LR", "NEW"), "solver_type is 'NEW'"},
      {with(liblinear, "nr_feature 2", "nr_feature 200000000"), "w is 3, but should be 200000001"},
      {with(liblinear, "6\n", "nan\n"), "w has 'nan'"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(cause));
}

}  // namespace
}  // namespace raymill::test
