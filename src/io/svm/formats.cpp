#include "io/svm/formats.hpp"

#include <fmt/format.h>

namespace raymill::svm {

std::size_t place_of(std::string_view word, std::span<const std::string_view> names, std::string_view what) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) reject("{} is '{}', which is not one of {}", what, excerpt(word), fmt::join(names, ", "));
  return found - names.begin();
}

Index checked_classes(Index count, std::string_view what) {
  if (count == 1) reject("the classifier was trained on a single class, so it has no score");
  return within(count, 2, limits::model_classes, what);
}

std::vector<double> checked_labels(const std::vector<Index>& labels) {
  for (const Index label : labels) {
    if (std::ranges::count(labels, label) > 1) reject("two classes have the label {}", label);
  }
  return {labels.begin(), labels.end()};
}

}  // namespace raymill::svm
