// A reader for each kind of model file. Their messages leave the file's name to the caller.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "core/svm_model.hpp"
#include "io/svm/numbers.hpp"
#include "io/svm/storage.hpp"

namespace raymill::svm {

/// In the order of `SvmKernel`.
inline constexpr std::array<std::string_view, 6> opencv_kernels{"LINEAR", "POLY", "RBF", "SIGMOID", "CHI2", "INTER"};

SvmModel opencv_svm(const Node& node);
SvmModel hog_descriptor(const Node& node);
SvmModel libsvm_model(std::string_view text);
SvmModel liblinear_model(std::string_view text);

std::size_t place_of(std::string_view word, std::span<const std::string_view> names, std::string_view what);

/// Rejects a count of classes that is too small to score or over the limit.
Index checked_classes(Index count, std::string_view what);

/// Rejects a label that comes twice.
std::vector<double> checked_labels(const std::vector<Index>& labels);

constexpr Index pairs_of(Index classes) { return classes * (classes - 1) / 2; }

}  // namespace raymill::svm
