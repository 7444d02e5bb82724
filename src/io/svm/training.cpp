#include "io/svm/training.hpp"

#include <linear.h>

#include <map>
#include <memory>
#include <mutex>

#include "io/svm/formats.hpp"

namespace raymill {
namespace {

using namespace svm;

using Examples = std::vector<feature_node*>;

/// The descriptors as LIBLINEAR wants them: the values that are not zero, a constant for the bias, and an end mark.
class TrainingSet {
 public:
  TrainingSet(std::span<const float> descriptors, Index length, std::span<const double> labels) {
    nodes_.reserve(descriptors.size() - std::ranges::count(descriptors, 0.0F) + 2 * labels.size());
    for (Index row = 0; row < std::ssize(labels); ++row) {
      if (!fits<Index>(labels[row])) reject("the label {} is not a whole number of 32 bits", labels[row]);
      classes_[static_cast<Index>(labels[row])].push_back(nodes_.data() + nodes_.size());
      for (int i = 0; i < length; ++i) {
        const float value = descriptors[row * length + i];
        if (!std::isfinite(value)) reject("descriptor {} holds {}", row, value);
        if (value != 0) nodes_.push_back({i + 1, value});
      }
      nodes_.push_back({static_cast<int>(length) + 1, 1});
      nodes_.push_back({-1, 0});
    }
  }

  [[nodiscard]] const std::map<Index, Examples>& classes() const { return classes_; }

 private:
  std::vector<feature_node> nodes_;
  std::map<Index, Examples> classes_;
};

/// Adds the function that is positive on `first` and negative on `second`.
void add_function(const Examples& first, const Examples& second, const SvmTraining& options, SvmModel& result) {
  Examples both = first;
  both.insert(both.end(), second.begin(), second.end());
  std::vector<double> signs(first.size(), 1);
  signs.resize(both.size(), -1);
  const problem examples{.l = static_cast<int>(both.size()),
                         .n = static_cast<int>(result.length) + 1,
                         .y = signs.data(),
                         .x = both.data(),
                         .bias = 1};

  const double half = static_cast<double>(both.size()) / 2;
  std::array weights{half / static_cast<double>(first.size()), half / static_cast<double>(second.size())};
  std::array weighted{1, -1};
  // The primal solver, since the dual ones shuffle with the process's rand().
  parameter solver{};
  solver.solver_type = L2R_L2LOSS_SVC;
  solver.eps = 0.01;  // Its default. On 1000 descriptors of 34,596 values, 1e-4 took 50 times as long.
  solver.C = options.cost;
  solver.nr_weight = options.balanced ? 2 : 0;
  solver.weight_label = weighted.data();
  solver.weight = weights.data();
#if LIBLINEAR_VERSION >= 240
  solver.regularize_bias = 1;
#endif
  if (const char* const fault = check_parameter(&examples, &solver)) fail("LIBLINEAR: {}", fault);

  const auto destroy = [](model* trained) { free_and_destroy_model(&trained); };
  const std::unique_ptr<model, decltype(destroy)> trained(train(&examples, &solver), destroy);
  for (int i = 1; i <= result.length; ++i) {
    result.vectors.push_back(static_cast<float>(get_decfun_coef(trained.get(), i, 0)));
  }
  result.functions.push_back(
      {.vectors = {std::ssize(result.functions)}, .alpha = {1}, .rho = -get_decfun_bias(trained.get(), 0)});
}

}  // namespace

SvmModel train_linear_svm(std::span<const float> descriptors, Index length, std::span<const double> labels,
                          const SvmTraining& options) {
  // Far outside this range LIBLINEAR's sums overflow or vanish, and its solver then never ends.
  if (!(options.cost >= 1e-12 && options.cost <= 1e12)) reject("the cost {} is not from 1e-12 to 1e12", options.cost);
  within(length, 1, limits::model_length, "the length of a descriptor");
  within(std::ssize(labels), 2, any_count, "the number of examples");
  require_count(descriptors.size(), std::ssize(labels) * length, "the descriptors");
  const TrainingSet set(descriptors, length, labels);
  const std::map<Index, Examples>& classes = set.classes();
  if (classes.size() == 1) reject("every example has the label {}; training needs two labels or more", labels.front());
  const Index pairs = pairs_of(within(std::ssize(classes), 2, limits::model_classes, "the number of labels"));
  if (pairs * length > limits::model_length) {
    reject("{} labels make {} pairs of {} weights each; the limit is {} weights", classes.size(), pairs, length,
           limits::model_length);
  }

  static std::once_flag silenced;
  std::call_once(silenced, set_print_string_function, [](const char*) {});

  SvmModel result{.format = "OpenCV SVM", .cost = options.cost, .length = length};
  for (auto first = classes.begin(); first != classes.end(); ++first) {
    result.labels.push_back(static_cast<double>(first->first));
    for (auto second = std::next(first); second != classes.end(); ++second) {
      add_function(first->second, second->second, options, result);
    }
  }
  return result;
}

}  // namespace raymill
