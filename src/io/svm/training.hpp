// Trains a linear model, and spells it as OpenCV saves its own.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/svm_model.hpp"

namespace raymill {

struct SvmTraining {
  double cost = 1;        ///< LIBLINEAR's C: higher fits the examples more closely.
  bool balanced = false;  ///< Weighs a class's examples so that each class counts the same, however few they are.
};

/// `descriptors` holds `length` values for each label. Labels are whole numbers of 32 bits, of at least two kinds.
/// The result has them in ascending order, with a function for each pair, as OpenCV has. Its `setup` is left unset.
/// The same input gives the same model, on any thread.
SvmModel train_linear_svm(std::span<const float> descriptors, Index length, std::span<const double> labels,
                          const SvmTraining& options = {});

enum class StorageFormat : std::uint8_t { xml, yaml, json };

/// By the extension. Rejects any but `.xml`, `.yml`, `.yaml` and `.json`, so call it before training.
StorageFormat storage_format_of(const std::filesystem::path& path);

/// A trained model and its `setup`, as a file that both `cv::ml::SVM::load` and `read_svm_model` read.
std::string opencv_model_text(const SvmModel& model, StorageFormat format);

}  // namespace raymill
