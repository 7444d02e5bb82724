// A support vector machine, in one form for every library's files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "raymill/hog.hpp"

namespace raymill {

enum class SvmKernel : std::uint8_t { linear, polynomial, rbf, sigmoid, chi2, intersection };

/// How the functions' values become a label. The earliest label wins a tie.
enum class SvmDecision : std::uint8_t {
  votes,    ///< One function for each pair (0,1), (0,2), ..., (1,2), ...; positive votes for the first of the pair.
  highest,  ///< One function for each label.
  value,    ///< Regression: one function, and no labels.
};

/// The sum of `alpha[k]` times the kernel of vector `vectors[k]`, less `rho`.
struct SvmFunction {
  std::vector<Index> vectors;
  std::vector<double> alpha;
  double rho = 0;
};

struct SvmModel {
  std::string format;  ///< Such as `OpenCV SVM` or `LIBSVM`.
  SvmKernel kernel = SvmKernel::linear;
  double gamma = 0;
  double coef0 = 0;
  double degree = 0;  ///< One that is not whole raises the magnitude of the base, as in OpenCV.
  double cost = 1;    ///< The C of training. It plays no part in a score.

  Index length = 0;             ///< Of the descriptors that it takes.
  bool sparse = false;          ///< The file omits zeros, so descriptors may be a little longer than `length`.
  std::vector<Index> features;  ///< The values of a descriptor that it uses. Empty: all.
  std::vector<float> vectors;   ///< Dense rows, each of as many values as it uses.

  std::vector<SvmFunction> functions;
  SvmDecision decision = SvmDecision::votes;
  std::vector<double> labels;     ///< With two, a positive score means the first. So it is for one class and detectors.
  bool zero_is_positive = false;  ///< As in a HOGDescriptor.

  HogOptions setup;             ///< What the file records of how its descriptors were made.
  std::optional<Index> levels;  ///< A HOGDescriptor's `nlevels`.
  std::vector<std::string> warnings;
};

}  // namespace raymill
