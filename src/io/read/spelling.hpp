// File names that a text file holds. macOS stores `é` as two characters, and a keyboard types it as one.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace raymill {

/// In Unicode's composed form, for comparing. Bytes that are not UTF-8 stay as they are.
std::string composed(const std::string& name);

/// Each part that is not on the disk as it is spelt takes the normal form that is, if any.
std::filesystem::path as_on_disk(const std::filesystem::path& path);

/// The end of a message about a name that was not found. Empty if the name is UTF-8.
std::string_view encoding_advice(std::string_view name);

}  // namespace raymill
