#include "io/svm/stored_setup.hpp"

#include "core/hog_words.hpp"
#include "io/svm/formats.hpp"

namespace raymill::svm {
namespace {

constexpr Index version = 1;

// Saved files hold these words and keys, so they stay as they are even if the options are renamed.
using Words = std::vector<std::string_view>;
Words words_of(HogPreset) { return {hog::preset_words.begin(), hog::preset_words.end()}; }
Words words_of(HogEdges) { return {hog::edges_words.begin(), hog::edges_words.end()}; }
Words words_of(HogColour) { return {hog::colour_words.begin(), hog::colour_words.end()}; }
Words words_of(bool) { return {"off", "on"}; }

template <class Setup, class Visit>
void for_each_member(Setup& setup, Visit visit) {
  // The binding stops compiling when HogOptions gains a member.
  auto& [preset, window, block, stride, cell, bins, gamma, edges, colour, signed_gradient, sigma, clip] = setup;
  visit("preset", preset);
  visit("window", window);
  visit("block", block);
  visit("stride", stride);
  visit("cell", cell);
  visit("bins", bins);
  visit("gamma", gamma);
  visit("edges", edges);
  visit("colour", colour);
  visit("signed_gradient", signed_gradient);
  visit("sigma", sigma);
  visit("clip", clip);
}

template <class T>
T member_in(const Node& node) {
  if constexpr (std::is_same_v<T, PixelSize>) {
    return size_in(node);
  } else if constexpr (std::is_same_v<T, Index> || std::is_same_v<T, double>) {
    return node.number<T>();
  } else {
    return static_cast<T>(place_of(node.word(), words_of(T{}), node.name));
  }
}

template <class T>
void store_member(std::string_view key, const T& value, StorageWriter& writer) {
  if constexpr (std::is_same_v<T, PixelSize>) {
    writer.numbers<Index>(key, std::array{value.width, value.height});
  } else if constexpr (std::is_same_v<T, Index>) {
    writer.whole(key, value);
  } else if constexpr (std::is_same_v<T, double>) {
    writer.real(key, value);
  } else {
    writer.word(key, words_of(value).at(static_cast<std::size_t>(value)));
  }
}

}  // namespace

PixelSize size_in(const Node& node) {
  const std::vector<Index> sides = node.numbers<Index>(2);
  if (std::ranges::min(sides) < 1) reject("{} is {}x{}, but must be positive", node.name, sides[0], sides[1]);
  return {sides[0], sides[1]};
}

HogOptions stored_setup(const Node& node) {
  if (const auto found = node.at("version").number<Index>(); found != version) {
    reject("its set-up, {}, has version {}, and this raymill reads only {}; use a later raymill", setup_key, found,
           version);
  }
  HogOptions setup;
  Words keys{"version"};
  for_each_member(setup, [&]<class T>(std::string_view key, std::optional<T>& member) {
    keys.push_back(key);
    if (const Node* const child = node.find(key)) member = member_in<T>(*child);
  });
  for (const Node& child : node.children) place_of(child.name, keys, fmt::format("a key of {}", setup_key));
  return setup;
}

void store_setup(const HogOptions& setup, StorageWriter& writer) {
  writer.map(setup_key, [&] {
    writer.whole("version", version);
    for_each_member(setup, [&](std::string_view key, const auto& member) {
      if (member) store_member(key, *member, writer);
    });
  });
}

}  // namespace raymill::svm
