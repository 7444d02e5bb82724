#include "hog/plan.hpp"

#include <algorithm>

#include "core/box.hpp"

namespace raymill::hog {
namespace {

std::vector<float> cell_weights(const BlockSide& side, double sigma, double gain) {
  std::vector<float> weights;
  for (int cell = 0; cell < side.cells(); ++cell) {
    for (int pixel = 0; pixel < side.block; ++pixel) {
      const double from_middle = (pixel - side.block / 2.0) / sigma;
      const double share = std::max(0.0, 1 - std::abs((pixel + 0.5) / side.cell - 0.5 - cell));
      weights.push_back(float(gain * share * std::exp(-from_middle * from_middle / 2)));
    }
  }
  return weights;
}

/// Calls `visit(place in a descriptor, value)` for one support vector.
template <class Visitor>
void for_each_feature(const SvmModel& model, Index vector, const Visitor& visit) {
  const Index count = model.features.empty() ? model.length : std::ssize(model.features);
  for (Index i = 0; i < count; ++i) {
    visit(model.features.empty() ? i : model.features[i], model.vectors[vector * count + i]);
  }
}

std::vector<float> collapsed_vectors(const SvmModel& model, Index row) {
  std::vector<float> rows;
  for (const SvmFunction& function : model.functions) {
    std::vector<double> sum(row);
    for (std::size_t k = 0; k < function.vectors.size(); ++k) {
      for_each_feature(model, function.vectors[k],
                       [&](Index at, float value) { sum[at] += function.alpha[k] * value; });
    }
    rows.insert(rows.end(), sum.begin(), sum.end());
  }
  return rows;
}

void add_kernel_model(const SvmModel& model, Plan& plan) {
  Index count = 0;
  plan.first_member = {0};
  for (const SvmFunction& function : model.functions) {
    for (std::size_t k = 0; k < function.vectors.size(); ++k) {
      plan.members.push_back({function.vectors[k], function.alpha[k]});
      count = std::max(count, function.vectors[k] + 1);
    }
    plan.first_member.push_back(std::ssize(plan.members));
  }
  const Index row = plan.padded_length();
  std::vector<float> rows(count * row);
  for (Index vector = 0; vector < count; ++vector) {
    for_each_feature(model, vector, [&](Index at, float value) { rows[vector * row + at] = value; });
  }
  plan.vectors = std::make_shared<const std::vector<float>>(std::move(rows));
  plan.used.resize(model.features.empty() ? 0 : row);
  for (const Index feature : model.features) plan.used[feature] = 1;
}

}  // namespace

Index Plan::padded_length() const { return round_up(length(), row_multiple); }

Plan make_plan(const HogOptions& setup, const SvmModel& model) {
  const bool as_cuda = setup.preset == HogPreset::opencv_cuda;
  Plan plan;
  plan.shape = {{int(setup.block->width), int(setup.stride->width), int(setup.cell->width)},
                {int(setup.block->height), int(setup.stride->height), int(setup.cell->height)},
                int(*setup.bins)};
  plan.rules = {
      .grey = setup.colour == HogColour::grey_14bit ? GreyWeights{2 * 1868, 2 * 9617, 2 * 4899} : GreyWeights{},
      .max_channel = setup.colour == HogColour::max_channel,
      .gamma = *setup.gamma,
      .exact_angle = as_cuda,
      .bins_per_radian = float(double(*setup.bins) / std::numbers::pi / (*setup.signed_gradient ? 2 : 1)),
      .clip = float(*setup.clip)};
  plan.columns = int((setup.window->width - setup.block->width) / setup.stride->width + 1);
  plan.rows = int((setup.window->height - setup.block->height) / setup.stride->height + 1);
  // cv::cuda::HOG halves the histograms of 4-pixel cells.
  plan.weights_x = cell_weights(plan.shape.x, *setup.sigma, as_cuda && plan.shape.x.cell == 4 ? 0.5 : 1);
  plan.weights_y = cell_weights(plan.shape.y, *setup.sigma, 1);

  plan.kernel = {model.kernel, model.gamma, model.coef0, model.degree};
  for (const SvmFunction& function : model.functions) plan.rho.push_back(function.rho);
  if (plan.is_linear()) {
    plan.vectors = std::make_shared<const std::vector<float>>(collapsed_vectors(model, plan.padded_length()));
  } else {
    add_kernel_model(model, plan);
  }
  return plan;
}

std::vector<float> weights_by_column(const Plan& plan) {
  if (!plan.is_linear() || plan.functions() != 1) return {};
  const Index values = plan.shape.values();
  const Index rows = round_up(plan.rows, weight_run);
  std::vector<float> weights(plan.columns * values * rows);
  for (Index at = 0; at < plan.length(); ++at) {
    const Index block = at / values;
    weights[(block / plan.rows * values + at % values) * rows + block % plan.rows] = (*plan.vectors)[at];
  }
  return weights;
}

Score decide(const SvmModel& model, std::span<const double> sums) {
  const auto value_of = [&](std::size_t function) { return sums[function] - model.functions[function].rho; };
  const auto is_positive = [&](double value) { return value > 0 || (value == 0 && model.zero_is_positive); };
  if (model.decision == SvmDecision::value) return {value_of(0), value_of(0)};
  if (sums.size() == 1) return {value_of(0), model.labels[is_positive(value_of(0)) ? 0 : 1]};

  std::vector<double> merit(model.labels.size());
  for (std::size_t first = 0, function = 0; first < merit.size(); ++first) {
    if (model.decision == SvmDecision::highest) {
      merit[first] = value_of(first);
      continue;
    }
    for (std::size_t second = first + 1; second < merit.size(); ++second) {
      ++merit[is_positive(value_of(function++)) ? first : second];
    }
  }
  const double label = model.labels[std::ranges::max_element(merit) - merit.begin()];
  return {label, label};
}

}  // namespace raymill::hog
