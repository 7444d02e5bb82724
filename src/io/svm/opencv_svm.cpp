// What `cv::ml::SVM` saves, and `CvSVM` before it.
#include <numeric>

#include "io/svm/formats.hpp"
#include "io/svm/stored_setup.hpp"

namespace raymill::svm {
namespace {

enum class Type : std::uint8_t { c_svc, nu_svc, one_class, eps_svr, nu_svr };
constexpr std::array<std::string_view, 5> types{"C_SVC", "NU_SVC", "ONE_CLASS", "EPS_SVR", "NU_SVR"};

double positive(const Node& node) {
  const auto number = node.number<double>();
  if (number <= 0) reject("the kernel's {} is {}, but must be above 0", node.name, number);
  return number;
}

void read_kernel(const Node& node, SvmModel& model) {
  using enum SvmKernel;
  model.kernel = static_cast<SvmKernel>(place_of(node.at("type").word(), opencv_kernels, "the kernel's type"));
  if (model.kernel != linear && model.kernel != intersection) model.gamma = positive(node.at("gamma"));
  if (model.kernel == polynomial || model.kernel == sigmoid) model.coef0 = node.at("coef0").number<double>();
  if (model.kernel == polynomial) model.degree = positive(node.at("degree"));
}

/// Returns the length of a support vector, which in 2.4 may be of only some of a descriptor's values.
Index read_features(const Node& node, SvmModel& model) {
  const Node* const all = node.find("var_all");
  model.length = (all != nullptr ? *all : node.at("var_count")).whole(1, limits::model_length);
  const Node* const count = node.find("var_count");
  const Index used = count != nullptr ? count->whole(1, model.length) : model.length;
  if (used < model.length || node.find("var_idx") != nullptr) model.features = node.at("var_idx").numbers<Index>(used);
  for (const Index feature : model.features) within(feature, 0, model.length - 1, "a value of var_idx");
  return used;
}

/// Returns how many there are.
Index read_vectors(const Node& node, Index used, SvmModel& model) {
  const Index total = node.at("sv_total").whole(1, any_count);
  const Node& list = node.at("support_vectors");
  require_count(list.children.size(), total, "support_vectors");
  model.vectors.reserve(std::min(total * used, list.most_numbers()));
  for (Index row = 0; row < total; ++row) {
    const std::string what = fmt::format("support vector {}", row);
    list.children[row].append_to(model.vectors, what);
    require_count(model.vectors.size() - row * used, used, what);
  }
  return total;
}

SvmFunction function_in(const Node& node, Index total, bool indexed) {
  const Index count = node.at("sv_count").whole(1, any_count);
  SvmFunction function{.alpha = node.at("alpha").numbers<double>(count), .rho = node.at("rho").number<double>()};
  if (indexed && (total > 1 || node.find("index") != nullptr)) {
    function.vectors = node.at("index").numbers<Index>(count);
    for (const Index vector : function.vectors) within(vector, 0, total - 1, "a value of index");
  } else {
    require_count(function.alpha.size(), total, "alpha");
    function.vectors.resize(total);
    std::iota(function.vectors.begin(), function.vectors.end(), 0);
  }
  return function;
}

void read_functions(const Node& node, Index total, bool classifier, SvmModel& model) {
  const std::vector<Node>& functions = node.at("decision_functions").children;
  require_count(functions.size(), classifier ? pairs_of(std::ssize(model.labels)) : 1, "decision_functions");
  if (classifier && functions.size() == 1 && total > 1 && functions.front().find("index") == nullptr) {
    reject(
        "its decision function has no index. OpenCV 3.0 and 3.1 left that out of two-class models, so the file does "
        "not say which weight belongs to which vector; train it again with OpenCV 3.2 or later");
  }
  for (const Node& function : functions) model.functions.push_back(function_in(function, total, classifier));
}

}  // namespace

SvmModel opencv_svm(const Node& node) {
  const Node& type_node = node.at(node.find("svm_type") != nullptr ? "svm_type" : "svmType");
  const auto type = static_cast<Type>(place_of(type_node.word(), types, type_node.name));
  const bool classifier = type == Type::c_svc || type == Type::nu_svc;

  SvmModel model{.format = "OpenCV SVM"};
  read_kernel(node.at("kernel"), model);
  if (const Node* const cost = node.find("C")) model.cost = cost->number<double>();
  if (const Node* const setup = node.find(setup_key)) model.setup = stored_setup(*setup);
  if (classifier) {
    const Index classes = checked_classes(node.at("class_count").number<Index>(), "class_count");
    model.labels = checked_labels(node.at("class_labels").numbers<Index>(classes));
  } else if (type == Type::one_class) {
    model.labels = {1, 0};
  } else {
    model.decision = SvmDecision::value;
  }
  const Index total = read_vectors(node, read_features(node, model), model);
  read_functions(node, total, classifier, model);

  if (model.kernel == SvmKernel::sigmoid && type_node.name == "svm_type") {
    model.warnings.emplace_back(
        "OpenCV 2.4 saved this model, and its sigmoid kernel was -tanh. It is scored with tanh, as OpenCV has done "
        "since 2019, so scores and labels differ from 2.4's; train it again");
  }
  return model;
}

}  // namespace raymill::svm
