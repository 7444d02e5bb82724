// HOG from image files to result files: `raymill hog describe`, `score`, `detect` and `train`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "raymill/hog.hpp"
#include "raymill/options.hpp"

namespace raymill {

/// Results keep the order of the table's rows, or else of the images.
struct RegionInput {
  std::vector<std::filesystem::path> images;  ///< Files, folders or patterns. Empty: those that the table names.
  std::filesystem::path regions;              ///< A CSV table. Empty: each whole image is a region.
  bool same_regions = false;                  ///< The table has no `image` column, and holds for every image.
};

struct HogDescribeJob {
  RegionInput input;
  std::filesystem::path output;  ///< `.npy`: float32, regions x length. `NAME.npy.json` gets the set-up.
  HogOptions hog;
  RunOptions run;
};

struct HogScoreJob {
  RegionInput input;
  std::filesystem::path model;
  std::filesystem::path output;  ///< `.csv`: image, x, y, width, height, score, label.
  HogOptions hog;
  RunOptions run;
};

struct HogDetectJob {
  std::vector<std::filesystem::path> images;  ///< Files, folders or patterns.
  std::filesystem::path model;
  std::filesystem::path output;   ///< `.csv`: image, x, y, width, height, score.
  std::filesystem::path picture;  ///< Optional. A `.png` file for one image's boxes, or a folder for each image's.
  DetectOptions detect;
  HogOptions hog;
  RunOptions run;
};

/// The examples are regions with a `label` column, whole images of each kind, or both.
struct HogTrainJob {
  RegionInput input;
  std::vector<std::filesystem::path> positives;  ///< Files, folders or patterns, which get the label 1.
  std::vector<std::filesystem::path> negatives;  ///< These get -1.
  std::filesystem::path output;                  ///< `.xml`, `.yml` or `.json`, which `cv::ml::SVM::load` reads.
  double cost = 1;                               ///< LIBLINEAR's C.
  bool balanced = false;                         ///< Each class counts the same, however few its examples.
  HogOptions hog;
  RunOptions run;
};

struct HogReport {
  std::filesystem::path output;
  Index images = 0;
  Index regions = 0;                ///< Described, scored or trained on.
  Index resized_regions = 0;        ///< Those of another size than the window.
  std::optional<Index> detections;  ///< Only from `detect_objects`.
  Index length = 0;                 ///< Of a descriptor.
  HogOptions setup;
  std::vector<std::string> devices;
  std::vector<Fact> facts;  ///< The set-up, the model, and which label a positive score means.
  std::vector<std::string> warnings;
  std::vector<StageTime> stages;
  double seconds = 0;
};

HogReport describe_images(const Engine& engine, const HogDescribeJob& job, const Control& control = {});
HogReport score_images(const Engine& engine, const HogScoreJob& job, const Control& control = {});
HogReport detect_objects(const Engine& engine, const HogDetectJob& job, const Control& control = {});
HogReport train_model(const Engine& engine, const HogTrainJob& job, const Control& control = {});

/// As options, `input`, `positives` and `negatives` each take one path, which replaces the list.
Options options_of(HogOptions& hog);
Options options_of(DetectOptions& detect);
Options options_of(HogDescribeJob& job);
Options options_of(HogScoreJob& job);
Options options_of(HogDetectJob& job);
Options options_of(HogTrainJob& job);
void validate(const HogOptions& hog);
void validate(const DetectOptions& detect);
void validate(const HogDescribeJob& job);
void validate(const HogScoreJob& job);
void validate(const HogDetectJob& job);
void validate(const HogTrainJob& job);
std::string to_json(const HogOptions& hog);

std::string_view name_of(HogPreset preset);
std::string_view name_of(HogEdges edges);
std::string_view name_of(HogColour colour);

std::string summary(const HogReport& report);
std::string to_json(const HogReport& report);

}  // namespace raymill
