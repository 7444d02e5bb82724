#pragma once

#include <string_view>

namespace raymill::viewer {

/// The text of a file in `page/`, or nothing. The build embeds them.
std::string_view page_file(std::string_view name);

}  // namespace raymill::viewer
