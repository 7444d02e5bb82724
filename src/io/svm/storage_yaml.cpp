// OpenCV's YAML is its own dialect: `%YAML:1.0` and `{ a:1 }` stop other parsers, which also make a node a number.
#include <optional>

#include "io/svm/numbers.hpp"
#include "io/svm/storage.hpp"
#include "io/words.hpp"

namespace raymill::svm {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : whole_(text), rest_(text) {}

  Node document() {
    Node root;
    // Appending to a file starts a new document, whose keys join the others.
    for (skip(); !rest_.empty(); skip()) {
      if (rest_.starts_with('%') || at_marker()) {
        rest_of_line();
      } else if (rest_.starts_with('{')) {
        flow(root, 0);
      } else {
        block(root, 0);
      }
    }
    return root;
  }

 private:
  [[nodiscard]] std::size_t offset() const { return whole_.size() - rest_.size(); }
  [[nodiscard]] std::string_view since(std::size_t start) const { return whole_.substr(start, offset() - start); }

  [[noreturn]] void expected(std::string_view what) const {
    const Index line = line_at(whole_, offset());
    if (rest_.empty()) reject("line {}: the text is cut off before {}", line, what);
    reject("line {}: expected {}, but found '{}'", line, what, excerpt(rest_));
  }

  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::string_view take_until(std::string_view ends) {
    return take_while(rest_, [&](char letter) { return !is_line_end(letter) && ends.find(letter) == ends.npos; });
  }

  std::string_view rest_of_line() { return take_until({}); }

  /// Passes blanks and comments, and says whether a line ended among them.
  bool skip() {
    const std::size_t start = offset();
    for (skip_blanks(rest_); at_comment(rest_); skip_blanks(rest_)) rest_of_line();
    return rest_.empty() || std::ranges::any_of(since(start), is_line_end);
  }

  /// The width of the blanks and dashes that lead to this place, which is the column of a key or a dash.
  [[nodiscard]] Index column() const {
    const std::string_view before = since(0);
    return std::ssize(before) - static_cast<Index>(before.find_last_not_of(" \t-") + 1);
  }

  [[nodiscard]] bool at_marker() const { return rest_.starts_with("---") || rest_.starts_with("..."); }
  [[nodiscard]] bool at_dash() const { return rest_.starts_with('-') && (rest_.size() == 1 || is_blank(rest_[1])); }
  [[nodiscard]] bool at_bracket() const { return rest_.starts_with('[') || rest_.starts_with('{'); }

  [[nodiscard]] bool at_key() const {
    Parser ahead = *this;
    if (!ahead.quoted()) ahead.take_until(":#[{");
    return ahead.take(":");
  }

  std::optional<std::string_view> quoted() {
    if (!rest_.starts_with('"') && !rest_.starts_with('\'')) return std::nullopt;
    const char quote = rest_.front();
    rest_.remove_prefix(1);
    bool escaped = false;
    const std::string_view text = take_while(rest_, [&](char letter) {
      const bool inside = escaped || letter != quote;
      escaped = !escaped && letter == '\\' && quote == '"';
      return inside;
    });
    if (!take({&quote, 1})) expected("a closing quote");
    return text;
  }

  std::string_view key() {
    const std::optional<std::string_view> in_quotes = quoted();
    const std::string_view name = in_quotes ? *in_quotes : without_blanks(take_until(":,[]{}"));
    skip_blanks(rest_);
    if (!take(":")) expected(fmt::format("a colon after '{}'", excerpt(name)));
    return name;
  }

  void scalar(Node& node, std::string_view ends) {
    const std::optional<std::string_view> in_quotes = quoted();
    node.text = in_quotes ? *in_quotes : take_until(ends);
    constexpr std::string_view mark = "$base64$";
    node.base64 = node.text.starts_with(mark);
    if (node.base64) node.text.remove_prefix(mark.size());
  }

  void require_depth(int depth) const {
    if (depth > limits::nesting) expected(fmt::format("at most {} levels of nesting", limits::nesting));
  }

  /// Takes a list that is only numbers as one leaf.
  bool plain_list(Node& node) {
    std::string_view ahead = rest_;
    const std::string_view inside = take_while(ahead, [](char letter) {
      return letter != ']' && letter != '[' && letter != '{' && letter != '"' && letter != '\'' && letter != '#' &&
             letter != '/';
    });
    if (!ahead.starts_with(']')) return false;
    node.text = inside;
    rest_ = ahead.substr(1);
    return true;
  }

  void flow(Node& node, int depth) {
    require_depth(depth);
    const bool map = take("{");
    if (!map && !take("[")) return scalar(node, ",]}#");
    if (!map && plain_list(node)) return;
    const std::string_view close = map ? "}" : "]";
    for (skip(); !take(close); skip()) {
      Node& child = node.children.emplace_back();
      if (map) child.name = key();
      skip();
      flow(child, depth + 1);
      skip();
      if (!take(",") && !rest_.starts_with(close)) expected(fmt::format("a comma or '{}'", close));
    }
  }

  /// The lines after `|` that lie deeper than their key.
  void literal(Node& node, Index indent) {
    rest_of_line();
    const std::size_t start = offset();
    for (skip_blanks(rest_); !rest_.empty() && column() > indent; skip_blanks(rest_)) rest_of_line();
    node.text = since(start);
  }

  /// What follows a key or a dash that stands at `indent`.
  void value(Node& node, Index indent, bool item, int depth) {
    bool below = skip();
    if (!below && rest_.starts_with('!')) {
      node.base64 = take_word(rest_).ends_with("binary");
      below = skip();
    }
    // A list may stand level with its key.
    if (rest_.empty() || (below && column() + (!item && at_dash() ? 1 : 0) <= indent)) return;
    if (rest_.starts_with('|')) return literal(node, indent);
    if ((below || item) && (at_dash() || at_key())) return block(node, depth);
    if (at_bracket()) {
      flow(node, depth);
    } else {
      scalar(node, "#");
    }
    if (!skip()) expected("the end of the line");
  }

  /// The keys, or the dashes, that stand in this column.
  void block(Node& node, int depth) {
    require_depth(depth);
    const Index indent = column();
    const bool list = at_dash();
    do {
      Node& child = node.children.emplace_back();
      if (list) {
        take("-");
      } else {
        child.name = key();
      }
      value(child, indent, list, depth + 1);
      if (!rest_.empty() && column() > indent) expected("less indentation");
    } while (!rest_.empty() && column() == indent && at_dash() == list && !at_marker());
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

Node parse_yaml(std::string_view text) { return Parser(text).document(); }

}  // namespace raymill::svm
