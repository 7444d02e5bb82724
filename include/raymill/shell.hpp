// For commands that are printed to be pasted.
#pragma once

#include <string>
#include <string_view>

namespace raymill {

/// Quoted where need be. Bytes that would not survive the clipboard, or would act on a terminal, are spelt out in
/// bash's `$'...'`.
std::string shell_word(std::string_view word);

}  // namespace raymill
