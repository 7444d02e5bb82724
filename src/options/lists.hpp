// Forms of several values with commas between.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/fail.hpp"
#include "options/forms.hpp"
#include "options/words.hpp"

namespace raymill::form {

/// From one to `most` items.
template <class T>
Form<std::vector<T>> list(std::string hint, const Form<T>& item, std::size_t most) {
  const auto parse = [=](std::string_view text) {
    const std::vector<std::string_view> parts = split(text, ',');
    if (parts.size() > most) reject("'{}' has {} values, and at most {} are taken", text, parts.size(), most);
    std::vector<T> items(parts.size());
    std::ranges::transform(parts, items.begin(), item.parse);
    return items;
  };
  const auto print = [=](const std::vector<T>& items) {
    std::string text;
    for (const T& value : items) text += (text.empty() ? "" : ",") + item.print(value);
    return text;
  };
  return {std::move(hint), parse, print, Option::Kind::list};
}

/// Exactly `Count` items. If they are the three axes, one may stand for all.
template <std::size_t Count, class T>
Form<std::array<T, Count>> tuple(const std::string& hint, const Form<T>& item) {
  const Form<std::vector<T>> any = list(hint, item, Count);
  const auto parse = [=](std::string_view text) {
    const std::vector<T> given = any.parse(text);
    if (given.size() != Count && (given.size() != 1 || Count != 3)) {
      reject("'{}' is not {} values with commas between{}", text, Count, Count == 3 ? ", or one for all axes" : "");
    }
    std::array<T, Count> items{};
    items.fill(given[0]);
    std::ranges::copy(given, items.begin());
    return items;
  };
  return {hint, parse, [=](const std::array<T, Count>& items) { return any.print({items.begin(), items.end()}); },
          any.kind};
}

}  // namespace raymill::form
