#include "svm_support.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "io/file.hpp"
#include "raymill/error.hpp"
#include "support/files.hpp"

namespace raymill::test {
namespace {

double kernel_of(const SvmModel& model, Index vector, std::span<const float> descriptor) {
  const Index used = model.features.empty() ? model.length : std::ssize(model.features);
  double dot = 0;
  double distance = 0;
  double chi2 = 0;
  double overlap = 0;
  for (Index i = 0; i < (model.features.empty() ? std::ssize(descriptor) : used); ++i) {
    const double s = i < used ? model.vectors.at(vector * used + i) : 0;
    const double x = descriptor[model.features.empty() ? i : model.features[i]];
    dot += s * x;
    distance += (s - x) * (s - x);
    if (s + x != 0) chi2 += (s - x) * (s - x) / (s + x);
    overlap += std::min(s, x);
  }
  const double base = model.gamma * dot + model.coef0;
  switch (model.kernel) {
    case SvmKernel::linear:
      return dot;
    case SvmKernel::polynomial:
      return std::pow(model.degree == std::round(model.degree) ? base : std::abs(base), model.degree);
    case SvmKernel::rbf:
      return std::exp(-model.gamma * distance);
    case SvmKernel::sigmoid:
      return std::tanh(base);
    case SvmKernel::chi2:
      return std::exp(-model.gamma * chi2);
    case SvmKernel::intersection:
      return overlap;
  }
  return NAN;
}

}  // namespace

std::vector<double> function_values(const SvmModel& model, std::span<const float> descriptor) {
  std::vector<double> values;
  for (const SvmFunction& function : model.functions) {
    double& sum = values.emplace_back(-function.rho);
    for (std::size_t k = 0; k < function.vectors.size(); ++k) {
      sum += function.alpha.at(k) * kernel_of(model, function.vectors[k], descriptor);
    }
  }
  return values;
}

Score evaluate(const SvmModel& model, std::span<const float> descriptor) {
  const std::vector<double> values = function_values(model, descriptor);
  if (model.decision == SvmDecision::value) return {values.at(0), values.at(0)};
  std::vector<double> merits = values;
  if (model.decision == SvmDecision::votes) {
    merits.assign(model.labels.size(), 0);
    for (std::size_t first = 0, pair = 0; first < merits.size(); ++first) {
      for (std::size_t second = first + 1; second < merits.size(); ++second) {
        const double value = values.at(pair++);
        ++merits[value > 0 || (value == 0 && model.zero_is_positive) ? first : second];
      }
    }
  }
  const double label = model.labels.at(std::ranges::max_element(merits) - merits.begin());
  return {model.labels.size() == 2 ? values.at(0) : label, label};
}

Examples::Examples(Index count, const std::vector<double>& kinds, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> noise(-0.1F, 0.6F);
  for (Index index = 0; index < count; ++index) {
    const Index kind = index % std::ssize(kinds);
    labels.push_back(kinds[kind]);
    for (Index i = 0; i < length; ++i) values.push_back(std::max(noise(random), 0.0F) + (i == kind ? 0.5F : 0));
  }
}

SvmModel model_from(const std::string& text) {
  const TempFolder folder;
  write_file(folder / "model", text);
  return read_svm_model(folder / "model");
}

std::string refusal_of(const std::string& text) {
  try {
    model_from(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string with(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

void expect_same(const SvmModel& found, const SvmModel& expected) {
  const auto parts = [](const SvmModel& model) {
    return std::tie(model.kernel, model.gamma, model.coef0, model.degree, model.length, model.features, model.vectors,
                    model.decision, model.labels, model.zero_is_positive, model.levels);
  };
  EXPECT_TRUE(parts(found) == parts(expected));
  EXPECT_TRUE(found.setup == expected.setup);
  EXPECT_TRUE(std::ranges::equal(found.functions, expected.functions, [](const auto& a, const auto& b) {
    return a.vectors == b.vectors && a.alpha == b.alpha && a.rho == b.rho;
  }));
}

}  // namespace raymill::test
