#include "io/svm/storage.hpp"

#include <pugixml.hpp>

#include <array>
#include <cstdint>
#include <cstring>

#include "io/svm/numbers.hpp"
#include "io/words.hpp"

namespace raymill::svm {
namespace {

std::string decoded(std::string_view base64, std::string_view what) {
  static constexpr auto digits = [] {
    constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<int, 256> table{};
    table.fill(-1);
    for (int value = 0; value < 64; ++value) table[alphabet[value]] = value;
    return table;
  }();
  std::string bytes;
  std::uint32_t bits = 0;
  int held = 0;
  for (const char letter : base64.substr(0, base64.find_last_not_of("= \t\r\n") + 1)) {
    if (is_blank(letter)) continue;
    const int digit = digits[static_cast<unsigned char>(letter)];
    if (digit < 0) reject("{} has '{}' in its base64", what, excerpt({&letter, 1}));
    bits = bits << 6 | digit;
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes.push_back(static_cast<char>(bits >> held));
  }
  return bytes;
}

template <class Stored, class T>
void append_stored(std::string_view bytes, std::vector<T>& numbers, std::string_view what) {
  if (bytes.size() % sizeof(Stored) != 0) reject("the base64 of {} ends within a number", what);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Stored)) {
    Stored number{};
    std::memcpy(&number, &bytes[at], sizeof(Stored));
    if (!fits<T>(number)) reject_number<T>(what, fmt::format("{}", number));
    numbers.push_back(static_cast<T>(number));
  }
}

/// The bytes start with a type such as `f` or `1i`, padded with spaces, and go on little-endian.
template <class T>
void append_base64(std::string_view text, std::vector<T>& numbers, std::string_view what) {
  constexpr std::size_t header = 24;
  const std::string bytes = decoded(text, what);
  if (bytes.size() < header) reject("the base64 of {} is cut off", what);
  std::string_view type = without_blanks(std::string_view(bytes).substr(0, header));
  take_while(type, [](char letter) { return letter >= '0' && letter <= '9'; });
  const std::string_view values = std::string_view(bytes).substr(header);
  if (type == "f") return append_stored<float>(values, numbers, what);
  if (type == "d") return append_stored<double>(values, numbers, what);
  if (type == "i") return append_stored<std::int32_t>(values, numbers, what);
  reject("the base64 of {} has the type '{}' rather than f, d or i", what, excerpt(type));
}

template <class T>
void append_text(std::string_view text, std::vector<T>& numbers, std::string_view what) {
  while (true) {
    take_while(text, [](char letter) { return is_blank(letter) || letter == ','; });
    if (text.empty()) return;
    numbers.push_back(take_number<T>(text, what, ","));
  }
}

Node converted(const pugi::xml_node& element, int depth) {
  if (depth > limits::nesting) reject("its elements are nested over {} deep", limits::nesting);
  Node node{.name = element.name(),
            .text = element.value(),
            .base64 = std::string_view(element.attribute("type_id").value()) == "binary"};
  if (element.first_child() == element.last_child() && element.first_child().type() == pugi::node_pcdata) {
    node.text = element.child_value();
  } else {
    for (const pugi::xml_node& child : element.children()) node.children.push_back(converted(child, depth + 1));
  }
  return node;
}

}  // namespace

const Node* Node::find(std::string_view key) const {
  const auto found = std::ranges::find(children, key, &Node::name);
  if (found == children.end()) return nullptr;
  if (std::ranges::count(children, key, &Node::name) > 1) reject("{} is given twice", key);
  return &*found;
}

const Node& Node::at(std::string_view key) const {
  const Node* const child = find(key);
  if (child == nullptr) reject("{} is missing{}", key, is_one_of(name, {"", "_"}) ? "" : " from " + excerpt(name));
  return *child;
}

std::string_view Node::word() const {
  const std::string_view bare = without_blanks(text);
  return bare.size() >= 2 && bare.front() == '"' && bare.back() == '"' ? bare.substr(1, bare.size() - 2) : bare;
}

template <class T>
void Node::append_to(std::vector<T>& numbers, std::string_view what) const {
  if (const Node* const data = find("data")) {
    const std::size_t before = numbers.size();
    data->append_to(numbers, what);
    require_count(numbers.size() - before, at("rows").number<Index>() * at("cols").number<Index>(), what);
  } else if (base64) {
    append_base64(text, numbers, what);
  } else {
    append_text(text, numbers, what);
    for (const Node& child : children) child.append_to(numbers, what);
  }
}

template <class T>
std::vector<T> Node::numbers(Index count) const {
  std::vector<T> all;
  append_to(all, name);
  if (count == 1 && all.size() != 1) reject("{} should be one number, but is '{}'", name, excerpt(text));
  require_count(all.size(), count, name);
  return all;
}

template void Node::append_to(std::vector<float>&, std::string_view) const;
template std::vector<double> Node::numbers(Index) const;
template std::vector<Index> Node::numbers(Index) const;

Index Node::whole(Index least, Index most) const { return within(number<Index>(), least, most, name); }

Index Node::most_numbers() const {
  Index most = (std::ssize(text) + 1) / 2;
  for (const Node& child : children) most += child.most_numbers();
  return most;
}

Node parse_xml(std::string& text) {
  // In place and as UTF-8, names and values stay in `text` and outlive the document.
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer_inplace(text.data(), text.size(), pugi::parse_minimal, pugi::encoding_utf8);
  if (!result) {
    const bool at_end = result.offset + 2 >= std::ssize(text);
    reject("line {}: {}", line_at(text, result.offset), at_end ? "the XML is cut off" : result.description());
  }
  return converted(document, 0);
}

}  // namespace raymill::svm
