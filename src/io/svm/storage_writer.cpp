#include "io/svm/storage_writer.hpp"

#include <fmt/core.h>

namespace raymill::svm {
namespace {

using enum StorageFormat;

std::string spelt(Index number) { return std::to_string(number); }

/// Nine digits survive OpenCV's reading them as a double first.
std::string spelt(float number) { return fmt::format("{:.8e}", number); }

/// OpenCV takes a number with no point or exponent for a 32-bit integer.
std::string spelt(double number) {
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string_view tag_of(std::string_view name) { return name.empty() ? "_" : name; }

}  // namespace

StorageWriter::StorageWriter(StorageFormat format) : format_(format), depth_(format == json ? 1 : 0) {
  text_ = format == xml ? "<?xml version=\"1.0\"?>\n<opencv_storage>" : (format == yaml ? "%YAML:1.0\n---" : "{");
}

void StorageWriter::new_line() { text_.append("\n").append(2 * depth_, ' '); }

void StorageWriter::begin(std::string_view name, std::string_view type) {
  if (format_ == json && !first_) text_ += ',';
  new_line();
  if (format_ == xml) {
    text_ += fmt::format("<{}{}>", tag_of(name), type.empty() ? "" : fmt::format(" type_id=\"{}\"", type));
  } else if (format_ == yaml) {
    text_ += name.empty() ? "-" : fmt::format("{}:", name);
    if (!type.empty()) text_ += fmt::format(" !!{}", type);
  } else if (!name.empty()) {
    text_ += fmt::format("\"{}\":", name);
  }
}

void StorageWriter::end(std::string_view name) {
  if (format_ == xml) text_ += fmt::format("</{}>", tag_of(name));
  first_ = false;
}

void StorageWriter::nest(std::string_view brackets, const Body& body) {
  if (format_ == json) text_.append(" ") += brackets.front();
  first_ = true;
  ++depth_;
  body();
  --depth_;
  if (format_ != yaml) new_line();
  if (format_ == json) text_ += brackets.back();
}

void StorageWriter::map(std::string_view name, const Body& body, std::string_view type) {
  begin(name, type);
  nest("{}", [&] {
    if (format_ == json && !type.empty()) word("type_id", type);
    body();
  });
  end(name);
}

void StorageWriter::list(std::string_view name, const Body& body) {
  begin(name);
  nest("[]", body);
  end(name);
}

void StorageWriter::scalar(std::string_view name, std::string_view text) {
  begin(name);
  text_.append(format_ == xml ? "" : " ").append(text);
  end(name);
}

void StorageWriter::word(std::string_view name, std::string_view text) {
  scalar(name, format_ == json ? fmt::format("\"{}\"", text) : std::string(text));
}

void StorageWriter::whole(std::string_view name, Index number) { scalar(name, spelt(number)); }

void StorageWriter::real(std::string_view name, double number) { scalar(name, spelt(number)); }

template <class T>
void StorageWriter::numbers(std::string_view name, std::span<const T> values) {
  constexpr std::size_t a_line = 4;
  begin(name);
  if (format_ != xml) text_ += " [ ";
  ++depth_;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i > 0 && format_ != xml) text_ += ',';
    if (i > 0 && i % a_line == 0) {
      new_line();
    } else if (i > 0) {
      text_ += ' ';
    }
    text_ += spelt(values[i]);
  }
  --depth_;
  if (format_ != xml) text_ += " ]";
  end(name);
}

template void StorageWriter::numbers(std::string_view, std::span<const float>);
template void StorageWriter::numbers(std::string_view, std::span<const double>);
template void StorageWriter::numbers(std::string_view, std::span<const Index>);

std::string StorageWriter::finished() && {
  text_ += format_ == xml ? "\n</opencv_storage>\n" : (format_ == yaml ? "\n" : "\n}\n");
  return std::move(text_);
}

}  // namespace raymill::svm
