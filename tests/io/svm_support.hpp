// A plain float64 evaluator of a model, and examples to give it.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/svm/models.hpp"

namespace raymill::test {

std::vector<double> function_values(const SvmModel& model, std::span<const float> descriptor);
Score evaluate(const SvmModel& model, std::span<const float> descriptor);

/// Overlapping clouds with some zeros, one for each label in turn.
struct Examples {
  Examples(Index count, const std::vector<double>& kinds, unsigned seed = 1);

  [[nodiscard]] std::span<const float> row(Index index) const {
    return std::span(values).subspan(index * length, length);
  }

  static constexpr Index length = 7;
  std::vector<float> values;
  std::vector<double> labels;
};

SvmModel model_from(const std::string& text);

/// The message with which the text is refused.
std::string refusal_of(const std::string& text);

/// Changes the first `from`, which must be there.
std::string with(std::string text, const std::string& from, const std::string& to);

void expect_same(const SvmModel& found, const SvmModel& expected);

}  // namespace raymill::test
