// Joins a job's member to a form, which makes an option.
#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "core/fail.hpp"
#include "options/forms.hpp"

namespace raymill {
namespace detail {

// The member's value, or null if it is unset.
template <class T>
const T* value_in(const T& member) {
  return &member;
}
template <class T>
const T* value_in(const std::optional<T>& member) {
  return member ? &*member : nullptr;
}
template <class T>
const std::vector<T>* value_in(const std::vector<T>& member) {
  return member.empty() ? nullptr : &member;
}
inline const std::filesystem::path* value_in(const std::filesystem::path& member) {
  return member.empty() ? nullptr : &member;
}
inline const Angles* value_in(const Angles& member) {
  return std::holds_alternative<std::monostate>(member) ? nullptr : &member;
}

template <class Member>
std::filesystem::path* path_in(Member& member) {
  if constexpr (std::is_same_v<Member, std::filesystem::path>) return member.empty() ? nullptr : &member;
  if constexpr (std::is_same_v<Member, Angles>) return std::get_if<std::filesystem::path>(&member);
  return nullptr;
}

}  // namespace detail

template <class Member, class T>
Option option(const char* name, Member& member, Form<T> form, const char* help) {
  auto parse = [name, &member, parse_value = std::move(form.parse)](std::string_view text) {
    try {
      member = static_cast<Member>(parse_value(text));
    } catch (const InputError& error) {
      reject("--{}: {}", name, error.what());
    }
  };
  auto print = [&member, print_value = std::move(form.print)]() -> std::optional<std::string> {
    const auto* value = detail::value_in(member);
    return value == nullptr ? std::nullopt : std::optional(print_value(*value));
  };
  return {name, std::move(form.hint), help, form.kind, std::move(parse), std::move(print), [&member] {
            return detail::path_in(member);
          }};
}

}  // namespace raymill
