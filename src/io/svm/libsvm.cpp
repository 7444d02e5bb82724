// The files of LIBSVM and LIBLINEAR: lines of a key and its values, then a line for each vector or feature.
#include <map>
#include <numeric>

#include "io/svm/formats.hpp"
#include "io/words.hpp"

namespace raymill::svm {
namespace {

template <class T>
void append_numbers(std::string_view text, std::vector<T>& numbers, std::string_view what) {
  for (skip_blanks(text); !text.empty(); skip_blanks(text)) numbers.push_back(take_number<T>(text, what));
}

class Header {
 public:
  /// Takes the lines of `text` up to the one that is only `last`.
  Header(std::string_view& text, std::span<const std::string_view> keys, std::string_view last) {
    while (true) {
      std::string_view line = take_line(text);
      const std::string_view key = take_word(line);
      if (key.empty()) reject("it is cut off before the line '{}'", last);
      if (key == last) break;
      if (at_comment(key)) continue;
      place_of(key, keys, "a key of the header");
      if (!lines_.emplace(key, without_blanks(line)).second) reject("{} is given twice", key);
    }
  }

  [[nodiscard]] std::string_view word(std::string_view key) const {
    const auto found = lines_.find(key);
    if (found == lines_.end()) reject("{} is missing", key);
    return found->second;
  }

  template <class T>
  [[nodiscard]] std::vector<T> numbers(std::string_view key, Index count) const {
    std::vector<T> all;
    append_numbers(word(key), all, key);
    require_count(all.size(), count, key);
    return all;
  }

  [[nodiscard]] double real(std::string_view key) const { return numbers<double>(key, 1).front(); }

  [[nodiscard]] Index whole(std::string_view key, Index least, Index most) const {
    return within(numbers<Index>(key, 1).front(), least, most, key);
  }

  /// Both libraries say `nr_class 2` for one class and for regression, and list no labels.
  void read_labels(bool one_class, bool regression, SvmModel& model) const {
    if (regression) {
      model.decision = SvmDecision::value;
    } else if (one_class) {
      model.labels = {1, -1};
    } else {
      const Index classes = checked_classes(numbers<Index>("nr_class", 1).front(), "nr_class");
      model.labels = checked_labels(numbers<Index>("label", classes));
    }
  }

 private:
  std::map<std::string_view, std::string_view> lines_;
};

/// Nothing else shows that a file stops within its last line.
void warn_if_unfinished(std::string_view text, SvmModel& model) {
  if (text.find_first_of("\r\n", text.find_last_not_of(" \t\r\n")) == std::string_view::npos) {
    model.warnings.emplace_back("its last line has no end, so the file may be cut off");
  }
}

void read_kernel(const Header& header, SvmModel& model) {
  using enum SvmKernel;
  constexpr std::array<std::string_view, 4> kernels{"linear", "polynomial", "rbf", "sigmoid"};
  if (header.word("kernel_type") == "precomputed") {
    reject("its kernel is precomputed, so it holds no vectors to compare a descriptor with");
  }
  model.kernel = static_cast<SvmKernel>(place_of(header.word("kernel_type"), kernels, "kernel_type"));
  if (model.kernel != linear) model.gamma = header.real("gamma");
  if (model.gamma < 0) reject("gamma is {}, but cannot be negative", model.gamma);
  if (model.kernel == polynomial || model.kernel == sigmoid) model.coef0 = header.real("coef0");
  if (model.kernel == polynomial) model.degree = static_cast<double>(header.whole("degree", 0, any_count));
}

/// A support vector's line.
struct Row {
  std::vector<double> coefficients;
  std::string_view pairs;  ///< Such as `1:0.5 3:0.25`.
  std::string what;
};

std::vector<Row> rows_in(std::string_view text, Index total, Index coefficients) {
  std::vector<Row> rows;
  for (std::string_view line = take_line(text); !line.empty(); line = take_line(text)) {
    if (std::ssize(rows) == total) reject("it has more than the {} vectors of total_sv", total);
    Row row{.what = fmt::format("the line of support vector {}", rows.size() + 1)};
    for (; std::ssize(row.coefficients) < coefficients; skip_blanks(line)) {
      row.coefficients.push_back(take_number<double>(line, row.what));
    }
    row.pairs = without_blanks(line);
    rows.push_back(std::move(row));
  }
  if (std::ssize(rows) < total) reject("it is cut off after {} of the {} vectors of total_sv", rows.size(), total);
  return rows;
}

Index take_index(std::string_view& pair, std::string_view what) {
  Index index = -1;
  const char* const last = pair.data() + pair.size();
  const char* const colon = std::from_chars(pair.data(), pair.data() + pair.size(), index).ptr;
  if (index < 0 || colon == last || *colon != ':') reject("{} has '{}' rather than index:value", what, excerpt(pair));
  pair = {colon + 1, last};
  return within(index, 0, limits::model_length, "an index");
}

/// Indices ascend, so each row's ends give the range before any memory is taken.
std::pair<Index, Index> index_range(const std::vector<Row>& rows) {
  Index least = 1;
  Index most = -1;
  for (const Row& row : rows) {
    if (row.pairs.empty()) continue;
    std::string_view first = row.pairs;
    std::string_view last = row.pairs.substr(row.pairs.find_last_of(" \t") + 1);
    least = std::min(least, take_index(first, row.what));
    most = std::max(most, take_index(last, row.what));
  }
  if (most < least) reject("its vectors have no values");
  return {least, most};
}

void read_vectors(const std::vector<Row>& rows, Index text_bytes, SvmModel& model) {
  const auto [least, most] = index_range(rows);
  if (least == 0) model.warnings.emplace_back("it has the index 0, so its indices are counted from 0 rather than 1");
  model.length = most - least + 1;

  // A dense vector takes 12 bytes of text a value, so only one that is 99% zeros comes near this.
  const Index most_values = std::max(Index{1} << 24, std::min(8 * text_bytes, Index{1} << 31));
  if (std::ssize(rows) * model.length > most_values) {
    reject("{} vectors of {} values are more than the {} values allowed for a file of its size", rows.size(),
           model.length, most_values);
  }
  model.vectors.resize(rows.size() * model.length);
  float* vector = model.vectors.data();
  for (const Row& row : rows) {
    Index previous = -1;
    for (std::string_view pairs = row.pairs; !pairs.empty(); skip_blanks(pairs)) {
      const Index index = take_index(pairs, row.what);
      if (index <= previous || index < least || index > most) reject("the indices on {} do not ascend", row.what);
      vector[index - least] = take_number<float>(pairs, row.what);
      previous = index;
    }
    vector += model.length;
  }
}

/// Vectors are listed class by class, each with a coefficient against every other class in order.
std::vector<SvmFunction> pairwise_functions(const Header& header, const std::vector<Row>& rows, Index classes) {
  std::vector<Index> starts{0};
  for (const Index count : header.numbers<Index>("nr_sv", classes)) {
    starts.push_back(starts.back() + within(count, 0, any_count, "a value of nr_sv"));
  }
  if (starts.back() != std::ssize(rows)) reject("nr_sv adds up to {}, but total_sv is {}", starts.back(), rows.size());

  const std::vector<double> rho = header.numbers<double>("rho", pairs_of(classes));
  std::vector<SvmFunction> functions;
  for (Index first = 0; first < classes; ++first) {
    for (Index second = first + 1; second < classes; ++second) {
      SvmFunction function{.rho = rho[functions.size()]};
      for (const auto& [own, column] : {std::pair(first, second - 1), std::pair(second, first)}) {
        for (Index row = starts[own]; row < starts[own + 1]; ++row) {
          function.vectors.push_back(row);
          function.alpha.push_back(rows[row].coefficients[column]);
        }
      }
      functions.push_back(std::move(function));
    }
  }
  return functions;
}

SvmFunction single_function(const Header& header, const std::vector<Row>& rows) {
  SvmFunction function{.vectors = std::vector<Index>(rows.size()), .rho = header.real("rho")};
  std::iota(function.vectors.begin(), function.vectors.end(), 0);
  for (const Row& row : rows) function.alpha.push_back(row.coefficients.front());
  return function;
}

}  // namespace

SvmModel libsvm_model(std::string_view text) {
  constexpr auto keys =
      std::to_array<std::string_view>({"svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv",
                                       "rho", "label", "probA", "probB", "prob_density_marks", "nr_sv"});
  constexpr std::array<std::string_view, 5> types{"c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"};
  SvmModel model{.format = "LIBSVM", .sparse = true};
  warn_if_unfinished(text, model);
  const Header header(text, keys, "SV");
  const std::string_view type = types[place_of(header.word("svm_type"), types, "svm_type")];
  read_kernel(header, model);
  header.read_labels(type == "one_class", type.ends_with("svr"), model);

  const Index classes = std::max<Index>(std::ssize(model.labels), 2);
  const std::vector<Row> rows = rows_in(text, header.whole("total_sv", 1, any_count), classes - 1);
  model.functions =
      type.ends_with("svc") ? pairwise_functions(header, rows, classes) : std::vector{single_function(header, rows)};
  read_vectors(rows, std::ssize(text), model);
  return model;
}

SvmModel liblinear_model(std::string_view text) {
  constexpr std::array<std::string_view, 6> keys{"solver_type", "nr_class", "label", "nr_feature", "bias", "rho"};
  constexpr auto solvers = std::to_array<std::string_view>(
      {"L2R_LR", "L2R_L2LOSS_SVC_DUAL", "L2R_L2LOSS_SVC", "L2R_L1LOSS_SVC_DUAL", "MCSVM_CS", "L1R_L2LOSS_SVC", "L1R_LR",
       "L2R_LR_DUAL", "L2R_L2LOSS_SVR", "L2R_L2LOSS_SVR_DUAL", "L2R_L1LOSS_SVR_DUAL", "ONECLASS_SVM"});
  SvmModel model{.format = "LIBLINEAR", .sparse = true};
  warn_if_unfinished(text, model);
  const Header header(text, keys, "w");
  const std::string_view solver = solvers[place_of(header.word("solver_type"), solvers, "solver_type")];
  const bool one_class = solver == "ONECLASS_SVM";
  header.read_labels(one_class, contains(solver, "SVR"), model);
  model.length = header.whole("nr_feature", 1, limits::model_length);
  const double bias = header.real("bias");

  // With two classes Crammer and Singer's solver saves two columns, and only the first decides.
  const Index classes = std::ssize(model.labels);
  if (classes > 2) model.decision = SvmDecision::highest;
  const Index functions = classes > 2 ? classes : 1;
  const Index columns = solver == "MCSVM_CS" ? classes : functions;
  std::vector<float> weights;
  append_numbers(text, weights, "w");
  require_count(weights.size(), (model.length + (bias >= 0 ? 1 : 0)) * columns, "w");

  for (Index column = 0; column < functions; ++column) {
    for (Index i = 0; i < model.length; ++i) model.vectors.push_back(weights[i * columns + column]);
    const double offset = bias >= 0 ? bias * weights[model.length * columns + column] : 0;
    model.functions.push_back(
        {.vectors = {column}, .alpha = {1}, .rho = (one_class ? header.real("rho") : 0) - offset});
  }
  return model;
}

}  // namespace raymill::svm
