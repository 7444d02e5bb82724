#pragma once

#include <concepts>
#include <cstring>
#include <optional>
#include <tuple>
#include <type_traits>

namespace raymill {
namespace detail {

/// Structs that kernels share are C's, and have no `==`. Equal bytes are enough.
template <class T>
bool is_same_value(const T& a, const T& b) {
  if constexpr (std::equality_comparable<T>) {
    return a == b;
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    return std::memcmp(&a, &b, sizeof(T)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison): a miss is harmless.
  }
}

}  // namespace detail

/// `Make(arguments...)`, which runs only if this thread's last call had other arguments. It cannot go stale, since
/// `Make` sees nothing else: it is a plain function of values. The result lasts until the thread's next call.
template <auto Make, class... Arguments>
const auto& remembered(const Arguments&... arguments) {
  struct Call {
    std::tuple<Arguments...> arguments;
    std::invoke_result_t<decltype(Make), const Arguments&...> result;
  };
  thread_local std::optional<Call> last;
  const auto are_same = [&](const Arguments&... earlier) { return (detail::is_same_value(earlier, arguments) && ...); };
  if (!last || !std::apply(are_same, last->arguments)) last = Call{{arguments...}, Make(arguments...)};
  return last->result;
}

}  // namespace raymill
