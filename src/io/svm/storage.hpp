// The tree in an OpenCV FileStorage file, whether XML, YAML or JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "raymill/array.hpp"

namespace raymill::svm {

/// Points into the file's text. A list of numbers is one leaf, and is converted only if it is asked for.
struct Node {
  std::string_view name;
  std::string_view text;
  bool base64 = false;
  std::vector<Node> children;

  /// Null if there is no such key.
  [[nodiscard]] const Node* find(std::string_view key) const;
  [[nodiscard]] const Node& at(std::string_view key) const;

  [[nodiscard]] std::string_view word() const;

  /// The numbers of a scalar, a list or a matrix. T is float, double or Index.
  template <class T>
  void append_to(std::vector<T>& numbers, std::string_view what) const;

  /// Exactly `count` of them.
  template <class T>
  [[nodiscard]] std::vector<T> numbers(Index count) const;

  template <class T>
  [[nodiscard]] T number() const {
    return numbers<T>(1).front();
  }

  [[nodiscard]] Index whole(Index least, Index most) const;

  /// No fewer than it holds, for reserving memory that the file's size justifies.
  [[nodiscard]] Index most_numbers() const;
};

/// Overwrites parts of `text`.
Node parse_xml(std::string& text);

/// OpenCV's YAML, and JSON, which is the same as its bracketed style.
Node parse_yaml(std::string_view text);

}  // namespace raymill::svm
