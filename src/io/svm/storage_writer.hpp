// Writes what OpenCV's FileStorage reads.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "io/svm/training.hpp"

namespace raymill::svm {

/// Within a list, names are empty. Names and words are ours, and need no escapes.
class StorageWriter {
 public:
  using Body = std::function<void()>;

  explicit StorageWriter(StorageFormat format);

  void map(std::string_view name, const Body& body, std::string_view type = {});
  void list(std::string_view name, const Body& body);
  void word(std::string_view name, std::string_view text);
  void whole(std::string_view name, Index number);
  void real(std::string_view name, double number);

  /// T is float, double or Index.
  template <class T>
  void numbers(std::string_view name, std::span<const T> values);

  [[nodiscard]] std::string finished() &&;

 private:
  void new_line();
  void begin(std::string_view name, std::string_view type = {});
  void end(std::string_view name);
  void scalar(std::string_view name, std::string_view text);
  void nest(std::string_view brackets, const Body& body);

  StorageFormat format_;
  std::string text_;
  int depth_;
  bool first_ = true;
};

}  // namespace raymill::svm
